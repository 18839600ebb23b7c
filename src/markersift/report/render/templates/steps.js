// The twins of markersift/preprocessing/steps, for one value. Each takes its step's record,
// restricted to one marker. `undo` is needed only to suggest a typical value.
const STEPS = {
  log: { apply: (value) => Math.log2(1 + Math.max(value, 0)), undo: (value) => 2 ** value - 1 },
};

const afterSteps = (steps, value) => steps.reduce((x, step) => STEPS[step.kind].apply(x, step), value);
const beforeSteps = (steps, value) => steps.reduceRight((x, step) => STEPS[step.kind].undo(x, step), value);
