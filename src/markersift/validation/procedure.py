"""The procedure that is validated: from training rows to one panel, with every choice made inside.

Each outer fold runs it, and so does the final fit to all rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.cohort.types import Cohort
from markersift.methods.base import Method, Proposal, Training
from markersift.model.panel import Panel
from markersift.parallel import child_seed, spread
from markersift.stats.calibration import log_loss
from markersift.stats.splits import stratified_folds

INNER_FOLDS = 5


@dataclass(frozen=True)
class Tuned:
    """One method's panel, at the setting that did best in the inner folds."""

    proposal: Proposal
    setting: int
    losses: Floats | None  # of each setting; None where there was nothing to choose
    panel: Panel


@dataclass(frozen=True)
class Fitted:
    methods: dict[str, Tuned]
    winner: str

    @property
    def panel(self) -> Panel:
        return self.methods[self.winner].panel


def fit_procedure(
    methods: Mapping[str, Method],
    cohort: Cohort,
    rows: Ints,
    seed: np.random.SeedSequence,
    jobs: int = 1,
) -> Fitted:
    """Choose each method's setting, and then the method, by log-loss in inner folds of ``rows``."""
    training = Training.of(cohort, rows, child_seed(seed, 0), jobs)
    proposals = {name: method.propose(training) for name, method in methods.items()}
    sizes = {name: proposal.sizes for name, proposal in proposals.items()}
    if sum(map(len, sizes.values())) == 1:
        ((name, proposal),) = proposals.items()
        return Fitted({name: Tuned(proposal, 0, None, proposal.panel(0))}, name)

    losses = _inner_losses(methods, cohort, training, child_seed(seed, 1))
    best = {name: _best(losses[name], sizes[name]) for name in methods}
    winner = _best(
        np.array([losses[name][setting] for name, setting in best.items()]),
        np.array([sizes[name][setting] for name, setting in best.items()]),
    )
    tuned = {
        name: Tuned(proposals[name], setting, losses[name], proposals[name].panel(setting))
        for name, setting in best.items()
    }
    return Fitted(tuned, list(methods)[winner])


def _best(losses: Floats, sizes: Ints) -> int:
    """The least loss; then the fewest markers; then the first.

    An empty panel is the last resort: whether there is a signal is for the verdict to say.
    """
    losses = np.where((sizes > 0) | (sizes.max() == 0), losses, np.inf)
    return int(np.where(losses <= losses.min() + 1e-12, sizes, np.inf).argmin())


def _inner_losses(
    methods: Mapping[str, Method], cohort: Cohort, outer: Training, seed: np.random.SeedSequence
) -> dict[str, Floats]:
    rows = outer.design.rows
    fold = stratified_folds(outer.y, outer.groups, INNER_FOLDS, np.random.default_rng(seed))

    def summed_losses(k: int) -> dict[str, Floats]:
        training, held_out = Training.of(cohort, rows[fold != k], child_seed(seed, k)), fold == k
        return {
            name: log_loss(
                outer.y[held_out], method.propose(training).probabilities(rows[held_out])
            ).sum(axis=1)
            for name, method in methods.items()
        }

    folds = list(spread(summed_losses, range(fold.max() + 1), outer.jobs))
    return {name: np.sum([sums[name] for sums in folds], axis=0) / len(rows) for name in methods}
