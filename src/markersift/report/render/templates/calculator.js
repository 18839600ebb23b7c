
const DASH = "\u2013";

function percent(share) {
  if (!Number.isFinite(share)) return DASH;
  const extreme = Math.min(share, 1 - share);
  return `${(100 * share).toFixed(extreme > 0 && extreme < 0.02 ? 1 : 0)}%`;
}

function showRisks(tool, model, classes, { risks, called }) {
  tool.querySelectorAll("[name=risk]").forEach((output, k) => {
    output.value = percent(risks[k]);
    output.dataset.exact = risks[k];
  });
  tool.querySelector("[name=called]").value = classes[called] ?? DASH;
  if (model.prevalence) {
    const weighted = [1 - model.prevalence, model.prevalence].map((p, k) => (p * risks[k]) / model.class_shares[k]);
    tool.querySelector("[name=population]").value = percent(weighted[1] / sum(weighted));
  }
}

// The twins of the links in markersift/outcomes/survival.py and continuous.py.
function showScore(tool, link, score) {
  const [main, beside] = ["risk", "called"].map((name) => tool.querySelector(`[name=${name}]`));
  if (link.kind === "survival") {
    main.dataset.exact = -Math.expm1(-link.baseline_hazard * Math.exp(score));
    main.value = percent(Number(main.dataset.exact));
    beside.value = ["low", "intermediate", "high"][link.cuts.filter((cut) => score > cut).length];
  } else {
    const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(link.errors[1] - link.errors[0] || 1)), 0), 20);
    main.dataset.exact = score;
    main.value = score.toFixed(decimals);
    beside.value = link.errors.map((error) => (score + error).toFixed(decimals)).join(" to ");
  }
  if (!Number.isFinite(score)) main.value = beside.value = DASH;
}

function startCalculator(tool) {
  const { model, steps, measuring, possible, parts, ratios, words, fields: about, names: classes } = JSON.parse(tool.dataset.content);
  const { markers } = model;
  const fields = [...tool.querySelectorAll("input:not(.part), select")];
  const effects = [...tool.querySelectorAll(".effect")];
  const partFields = [...tool.querySelectorAll(".part")];
  markers.forEach((marker, j) => {
    if (!about[j].choices) {
      fields[j].placeholder = `such as ${SCALES[about[j].scale].write(beforeSteps(steps[j], marker.fill))}`;
    }
  });

  function update() {
    const typed = partFields.map((field, k) => readField(field.value, parts[k], words));
    const read = fields.map((field, j) => (about[j].choices ? (field.value ? Number(field.value) : null) : readField(field.value, about[j], words)));
    const assay = (name) => {
      const k = parts.findIndex((part) => part.name === name);
      return k < 0 ? read[about.findIndex((field) => field.name === name)] : typed[k];
    };
    markers.forEach(({ name }, j) => {
      if (!Object.hasOwn(ratios, name)) return;
      const value = ratioOf(ratios[name], assay(ratios[name].numerator), assay(ratios[name].denominator));
      read[j] = value;
      fields[j].value = value === null ? "" : Number.isNaN(value) ? "?" : Number(value.toPrecision(12));
    });
    const after = (wanted) => read.map((value, j) => (value === null ? null : afterSteps(steps[j].filter(wanted), value)));
    const values = after(() => true);
    const measured = after((step) => measuring.includes(step.kind));
    const named = (test) => about.filter((_, j) => test(measured[j], markers[j])).map(({ label }) => label);
    const wrong = named(Number.isNaN);
    const lacking = named((value) => value === null);
    const far = named((value, { usual }) => usual && value !== null && (value < usual[0] || value > usual[1]));
    const impossible = about.filter((_, j) => measured[j] !== null && (measured[j] < possible[j][0] || measured[j] > possible[j][1])).map(({ label }) => label);
    const enough = !wrong.length && !impossible.length && 2 * lacking.length <= markers.length;
    const made = enough ? predict(model, values) : { risks: classes.map(() => NaN), score: NaN };
    fields.forEach((field, j) => field.setAttribute("aria-invalid", Number.isNaN(values[j])));
    partFields.forEach((field, k) => field.setAttribute("aria-invalid", Number.isNaN(typed[k])));
    const shown = classes.length === 2 ? 1 : made.called;
    const logOdds = ({ risks }) => Math.log(risks[shown] / sum(risks.filter((_, k) => k !== shown)));
    const scoreOf = model.link ? ({ score }) => score : logOdds;
    if (model.link) showScore(tool, model.link, made.score);
    else showRisks(tool, model, classes, made);
    if (model.predictor.kind === "points") tool.querySelector("[name=points]").value = made.points ?? DASH;

    const moves = values.map((_, j) => (enough ? scoreOf(made) - scoreOf(predict(model, values.with(j, markers[j].fill ?? 0))) : NaN));
    const widest = Math.max(1, ...moves.filter(Number.isFinite).map(Math.abs));
    effects.forEach((effect, j) => {
      const known = Number.isFinite(moves[j]) && values[j] !== null;
      const width = known ? (50 * Math.abs(moves[j])) / widest : 0;
      Object.assign(effect.querySelector("i").style, { width: `${width}%`, left: `${moves[j] < 0 ? 50 - width : 50}%` });
      effect.classList.toggle("down", moves[j] < 0);
      effect.querySelector("output").value = known ? `${Math.abs(moves[j]) < 0.005 ? "" : moves[j] < 0 ? "\u2212" : "+"}${Math.abs(moves[j]).toFixed(2)}` : "";
    });

    const notes = [];
    if (wrong.length) notes.push(`Not a number: ${wrong.join(", ")}. Write it as 1234.5 or <2, in the study's unit.`);
    else if (impossible.length) notes.push(`No patient can have this value: ${impossible.join(", ")}.`);
    else if (!enough) notes.push("Enter at least half of the markers.");
    else if (classes.length > 2) notes.push(`The bars are for ${classes[shown]} against the others.`);
    if (enough && lacking.length) notes.push(`Imputed: ${lacking.join(", ")}.`);
    const [entries, numbers] = [[...parts, ...about], [...typed, ...read]];
    [...partFields, ...fields].forEach(({ value: text }, k) => {
      const isLimit = !entries[k].choices && entries[k].scale === "number" && /^\s*[<>\u2264\u2265a-z]/i.test(text);
      if (isLimit && Number.isFinite(numbers[k])) notes.push(`${entries[k].label}: ${text.trim()} counts as ${numbers[k]}.`);
    });
    if (far.length) notes.push(`Far from the study's values, so check the unit: ${far.join(", ")}.`);
    tool.querySelector(".note").textContent = notes.join(" ");
  }
  tool.addEventListener("input", update);
  addEventListener("pageshow", update); // after Back, whatever the browser has kept in the fields
  update();
}
