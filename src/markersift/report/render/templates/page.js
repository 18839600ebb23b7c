
document.querySelectorAll("#calculator").forEach(startCalculator);
document.querySelectorAll("#slider").forEach(startSlider);

// On paper nothing can be clicked, so folded tables are opened. Folded sections stay shut.
let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("details:not(.section, [open])")];
  opened.forEach((details) => { details.open = true; });
});
addEventListener("afterprint", () => opened.forEach((details) => { details.open = false; }));

// In a notebook's frame, a link to a section would load the notebook's own address.
document.querySelectorAll("a[href^='#']").forEach((link) => link.addEventListener("click", (event) => {
  event.preventDefault();
  const target = document.getElementById(link.getAttribute("href").slice(1));
  target.scrollIntoView();
  target.tabIndex = -1;
  target.focus({ preventScroll: true }); // so that the keyboard goes on from there
}));
