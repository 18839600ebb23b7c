
function startSlider(tool) {
  const content = JSON.parse(tool.dataset.content);
  const [chosen, range, stated] = tool.querySelectorAll("select, input");
  const current = () => content.classes[chosen.selectedIndex];
  let prevalence;

  function usualPrevalence() {
    prevalence = content.prevalence ?? current().share;
    stated.value = Number((100 * prevalence).toPrecision(3));
  }

  function update(event) {
    if (event?.target === chosen) usualPrevalence();
    if (event?.target === stated) prevalence = typedNumber(stated.value) / 100;
    const share = prevalence > 0 && prevalence < 1 ? prevalence : NaN;
    stated.setAttribute("aria-invalid", Number.isNaN(share));
    const sensitivity = current().sensitivity[range.value];
    const specificity = current().specificity[range.value];
    const [found, cleared] = [share * sensitivity, (1 - share) * specificity];
    const figures = {
      sensitivity,
      specificity,
      positive: found / (found + (1 - share) * (1 - specificity)),
      negative: cleared / (cleared + share * (1 - sensitivity)),
    };
    for (const [name, value] of Object.entries(figures)) {
      tool.querySelector(`output[name=${name}]`).value = percent(value);
    }
    tool.querySelector("output[name=threshold]").value = `${(100 * range.value) / range.max}%`;
  }
  range.value = Math.round(content.threshold * range.max);
  tool.addEventListener("input", update);
  usualPrevalence();
  update();
}
