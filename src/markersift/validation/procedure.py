"""The procedure that is validated: from training rows to one panel, with every choice made inside.

Each outer fold runs it, and so does the final fit to all rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.cohort.types import Cohort
from markersift.methods.base import (
    Method,
    PanelList,
    Proposal,
    Training,
    Traits,
    Tuning,
    empty_panel,
)
from markersift.methods.penalized import logistic_refit
from markersift.model.panel import Panel
from markersift.parallel import child_seed, spread
from markersift.preprocessing.arrays.steps import ArraySteps, Prepared
from markersift.preprocessing.resample import Resampler
from markersift.stats.calibration import log_loss, recalibrate, recalibration
from markersift.stats.roc import best_threshold, mean_fold_auc
from markersift.stats.splits import stratified_folds

INNER_FOLDS = 5
_REFIT = "-logistic"


class Tuned(NamedTuple):
    """One method's panel, at the setting that did best in the inner folds."""

    proposal: Proposal
    setting: int
    tuning: Tuning
    panel: Panel


@dataclass(frozen=True)
class Fitted:
    prepared: Prepared  # whose markers the panels refer to
    methods: dict[str, Tuned]
    winner: str

    @property
    def panel(self) -> Panel:
        return self.methods[self.winner].panel


@dataclass(frozen=True)
class Procedure:
    methods: Mapping[str, Method]
    resample: Resampler | None = None
    arrays: ArraySteps | None = None
    inner_folds: int = INNER_FOLDS

    @cached_property
    def entries(self) -> dict[str, Traits]:
        """The methods. In company, one that stores rows is followed by its logistic stand-in."""
        entries = {}
        for name, method in self.methods.items():
            traits = replace(method.traits, resample=self.resample or method.traits.resample)
            entries[name] = traits
            if traits.stores_rows and len(self.methods) > 1:
                entries[name + _REFIT] = replace(traits, raw_scores=False, stores_rows=False)
        return entries

    @cached_property
    def contestants(self) -> list[str]:
        """Those whose model may be saved. A reference competes only among references."""
        savable = [
            n for n, t in self.entries.items() if not t.stores_rows or len(self.methods) == 1
        ]
        return [name for name in savable if not self.entries[name].reference] or savable

    def prepare(self, cohort: Cohort, rows: Ints) -> Prepared:
        return self.arrays.fit(cohort, rows) if self.arrays else Prepared.unchanged(cohort, rows)

    def fit(
        self, cohort: Cohort, rows: Ints, seed: np.random.SeedSequence, jobs: int | None = 1
    ) -> Fitted:
        """Choose each method's setting, and then the method, in inner folds of ``rows``."""
        prepared = self.prepare(cohort, rows)
        training = Training.of(prepared.cohort, prepared.rows, child_seed(seed, 0), jobs)
        proposals = self._propose(training)
        y, groups = (
            cohort.outcome.codes[rows],
            None if cohort.groups is None else cohort.groups[rows],
        )
        fold = stratified_folds(
            y, groups, self.inner_folds, np.random.default_rng(child_seed(seed, 1))
        )

        def held_out(k: int) -> dict[str, Floats]:
            inner = self.prepare(cohort, rows[fold != k])
            made = self._propose(Training.of(inner.cohort, inner.rows, child_seed(seed, 1, k)))
            return {
                name: proposal.probabilities(rows[fold == k]) for name, proposal in made.items()
            }

        parts = list(spread(held_out, range(fold.max() + 1), jobs))
        in_order, tuned = np.argsort(np.argsort(fold, kind="stable")), {}
        for name, traits in self.entries.items():
            risks = np.concatenate([part.pop(name) for part in parts], axis=1)[:, in_order]
            tuned[name] = _tune(proposals[name], traits, training, y, fold, risks)
        rivals = [tuned[name] for name in self.contestants]
        winner = _best(
            np.array([rival.tuning.losses[rival.setting] for rival in rivals]),
            np.array([len(rival.panel.markers) for rival in rivals]),
        )
        return Fitted(prepared, tuned, self.contestants[winner])

    def _propose(self, training: Training) -> dict[str, Proposal]:
        samples = {
            how: training.resampled(how) for how in {t.resample for t in self.entries.values()}
        }
        proposals: dict[str, Proposal] = {}
        for name, method in self.methods.items():
            rows = samples[self.entries[name].resample]
            proposals[name] = proposal = method.propose(rows)
            if name + _REFIT in self.entries:
                sets = (proposal.panel(k).markers for k in range(len(proposal.sizes)))
                proposals[name + _REFIT] = PanelList(
                    rows, [logistic_refit(rows, one) for one in sets]
                )
        return proposals


def _tune(
    proposal: Proposal, traits: Traits, training: Training, y: Ints, fold: Ints, risks: Floats
) -> Tuned:
    """``risks`` (settings, rows, classes) are held out, by the inner folds in ``fold``."""
    aucs = None
    if traits.choose_by == "auc":
        aucs = np.array([mean_fold_auc(y, fold[None], one[None]) for one in risks])
    # After resampling, a shift brings the risks back to the prevalence. It is fitted, because the
    # textbook one, the difference of the logit prevalences, holds only for a model that is
    # calibrated.
    calibrated = traits.raw_scores or traits.resample != "none"
    if calibrated:
        slope, shift = recalibration(y, risks, free_slope=traits.raw_scores)
        risks = recalibrate(risks, slope, shift)
    losses = log_loss(y, risks).mean(axis=1)
    setting = _best(losses if aucs is None else -aucs, proposal.sizes)
    panel = proposal.panel(setting)
    if not len(panel.markers):
        panel = empty_panel(training)
    elif calibrated:
        predictor = panel.predictor.recalibrated(float(slope[setting]), shift[setting])
        if traits.raw_scores and risks.shape[2] == 2:  # its training scores are far too good
            threshold = best_threshold(y == 1, risks[setting, :, 1])
            predictor = predictor.model_copy(update={"threshold": threshold})
        panel = replace(panel, predictor=predictor)
    return Tuned(proposal, setting, Tuning(losses, aucs), panel)


def _best(losses: Floats, sizes: Ints) -> int:
    """The least loss; then the fewest markers; then the first.

    An empty panel is the last resort: whether there is a signal is for the verdict to say.
    """
    losses = np.where((sizes > 0) | (sizes.max() == 0), losses, np.inf)
    return int(np.where(losses <= losses.min() + 1e-12, sizes, np.inf).argmin())
