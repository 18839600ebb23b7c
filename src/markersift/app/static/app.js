// The pages work as plain forms. This keeps what is typed, shows progress, and guards large uploads.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const busy = document.getElementById("busy");
const NO_ANSWER = "The app does not answer. If it was stopped, start it again and open its new address.";

// The cookie has taken the token's place, and is sent only under the root.
if (new URLSearchParams(location.search).has("token")) {
  const { root } = document.body.dataset;
  history.replaceState(null, "", root + location.pathname.replace(root, ""));
}

// A field is kept as soon as it changes. Saves go one after another, and leaving waits for them.
let saving = Promise.resolve();
let unsaved = 0;

function keep(field) {
  const was = field.form.elements[`was:${field.name}`];
  if (!was) return;
  const value = field.type === "checkbox" && !field.checked ? "" : field.value;
  unsaved += 1;
  saving = saving.then(async () => {
    const body = new URLSearchParams({ [field.name]: value, [was.name]: was.value });
    const answer = await fetch(field.form.dataset.keep, { method: "POST", body, keepalive: true });
    if (!answer.ok) throw new Error(answer.statusText);
    was.value = value;
  }).catch(() => { busy.textContent = NO_ANSWER; }).finally(() => { unsaved -= 1; });
  if (field.name !== "title") all(".stale").forEach((note) => { note.classList.add("shown"); });
}

// A file past the limit is not sent, so that the page stays as it is.
function isTooLarge(input) {
  const files = all("input[type=file]", input.form).flatMap((one) => [...one.files]);
  const limit = Number(document.body.dataset.mostBytes);
  input.parentElement.querySelector(".problem")?.remove();
  if (files.reduce((sum, file) => sum + file.size, 0) <= limit) return false;
  const problem = Object.assign(document.createElement("p"), { className: "problem", role: "alert" });
  problem.textContent = `${[...input.files].map((file) => file.name).join(", ")}: is larger than the ` +
    `limit of ${limit / 1e9} GB. Save a part of it, chosen without looking at the outcome.`;
  input.after(problem);
  input.value = "";
  return true;
}

document.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    // A study's form sends a file at once, so that it cannot be lost.
    if (!isTooLarge(target) && target.files.length && target.form.dataset.keep) {
      sessionStorage.place = `#${target.id}`;
      target.form.requestSubmit();
    }
  } else if (target.form?.dataset.keep) {
    keep(target);
  }
  if (target.name === "kind") {
    all("[data-kinds]").forEach((field) => { field.hidden = !field.dataset.kinds.split(" ").includes(target.value); });
  }
});
// Text that is still being typed has had no change event.
addEventListener("pagehide", () => {
  const field = document.activeElement;
  if (!sending && field?.form?.dataset.keep && field.matches("input[type=text], textarea")) keep(field);
});

let sending = false;
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (sending || unsaved) event.preventDefault();  // a second click would do the work twice
  if (sending) return;
  if (unsaved) {
    saving.then(() => setTimeout(() => form.requestSubmit(event.submitter)));
    return;
  }
  sending = true;
  setTimeout(() => { sending = false; }, 10000);  // in case the user stops the browser
  busy.textContent = `${form.dataset.busy ?? "Working"}…`;
});
addEventListener("pageshow", (event) => { if (event.persisted) location.reload(); });

// A link to an option opens the sections around it, and puts the cursor there.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let around = target; around; around = around.parentElement) {
    if (around.matches("details")) around.open = true;
    around.hidden = false;  // a question of another kind of outcome
  }
  target?.focus();
}
reveal(sessionStorage.place ?? location.hash);
delete sessionStorage.place;
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link?.getAttribute("href").startsWith("#option-")) {
    event.preventDefault();
    reveal(link.hash);
  } else if (link && unsaved) {
    event.preventDefault();
    saving.then(() => setTimeout(() => link.click()));
  }
});

// A wide table has too many columns for a menu, so names are suggested as they are typed.
document.addEventListener("input", async ({ target }) => {
  if (!target.list?.dataset.source) return;
  const typed = target.value;
  const answer = await fetch(`${target.list.dataset.source}?${new URLSearchParams({ search: typed })}`);
  const names = await answer.json();
  if (target.value === typed) target.list.replaceChildren(...names.map((name) => new Option(name, name)));
});

async function follow(panel) {
  const bar = panel.querySelector("progress");
  const text = panel.querySelector("p");
  try {
    const answer = await fetch(panel.dataset.source);
    const state = answer.status === 404 ? { active: false } : await answer.json();
    if (!state.active) return location.reload();
    text.textContent = state.text;
    if (state.share === null) bar.removeAttribute("value");
    else bar.value = state.share;
  } catch {
    text.textContent = NO_ANSWER;
  }
  setTimeout(follow, 700, panel);
}
all("#progress").forEach(follow);
