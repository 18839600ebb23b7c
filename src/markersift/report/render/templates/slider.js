
// It opens with the headline figures, which no one threshold need give. Moving it leaves them.
function startSlider(tool) {
  const content = JSON.parse(tool.dataset.content);
  const [chosen, range, stated] = tool.querySelectorAll("select, input");
  const reset = tool.querySelector("button");
  const current = () => content.classes[chosen.selectedIndex];
  let prevalence;
  let moved;

  function usualPrevalence() {
    prevalence = content.prevalence ?? current().share;
    stated.value = Number((100 * prevalence).toPrecision(3));
  }

  function update(event) {
    if (event?.target === range) moved = true;
    if (event?.target === chosen) usualPrevalence();
    if (event?.target === stated) prevalence = writtenNumber(keyOf(stated.value), { units: ["%"] }) / 100;
    const share = prevalence > 0 && prevalence < 1 ? prevalence : NaN;
    stated.setAttribute("aria-invalid", Number.isNaN(share));
    const { own } = current();
    const [sensitivity, specificity] = moved ? [current().sensitivity[range.value], current().specificity[range.value]] : own;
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
    const threshold = moved ? `${(100 * range.value) / range.max}%` : "the model's own";
    tool.querySelector("output[name=threshold]").value = threshold;
    range.setAttribute("aria-valuetext", threshold);
    tool.querySelector(".note").textContent = moved
      ? `Every risk of at least ${threshold} counts as positive here. The reported sensitivity of ${percent(own[0])} and specificity of ${percent(own[1])} may differ, because there ${content.rule}.`
      : `These are the reported figures: ${content.rule}. Move the slider to apply one threshold to all patients.`;
  }

  function restart() {
    moved = false;
    range.value = Math.round(content.threshold * range.max);
    usualPrevalence();
    update();
  }
  tool.addEventListener("input", update);
  reset.addEventListener("click", restart);
  addEventListener("pageshow", restart);
  restart();
}
