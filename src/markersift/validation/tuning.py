"""One method's settings, judged and calibrated by its predictions in the inner folds."""

from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.methods.base import Proposal, Training, Traits, Tuning
from markersift.methods.common.refit import baseline_panel
from markersift.model.learners import Learner
from markersift.model.panel import Panel
from markersift.stats.calibration import log_loss, recalibrate, recalibration
from markersift.stats.roc import best_threshold, mean_fold_auc, required_threshold
from markersift.validation.recommend import InnerFolds, standings

NONE = -1  # the setting of a method none of whose panels fits
_LADDER = (*range(1, 13), 15, 20, 25, 30, 40, 50, 75, 100, 200, 500, 1000)


def best_of(losses: Floats, sizes: Ints | Floats) -> int:
    """The least loss; then the fewest markers; then the first."""
    return int(np.where(losses <= losses.min() + 1e-12, sizes, np.inf).argmin())


class Tuned:
    """``risks`` (settings, rows, classes) are held out, by the inner folds."""

    def __init__(
        self,
        proposal: Proposal,
        traits: Traits,
        training: Training,
        inner: InnerFolds,
        risks: Floats,
    ) -> None:
        self.proposal, self.sizes, self._training, self._y = (
            proposal,
            proposal.sizes,
            training,
            inner.y,
        )
        self._panels: dict[int, Panel] = {}
        demands, aucs = training.demands, None
        if traits.choose_by == "auc":
            aucs = np.array([mean_fold_auc(inner.y, inner.fold[None], one[None]) for one in risks])
        self._raw = self.risks = risks
        if traits.raw_scores or traits.resample != "none":  # these losses mean nothing uncalibrated
            self.risks = recalibrate(risks, *recalibration(inner.y, risks))
        self.tuning = Tuning(log_loss(inner.y, self.risks).mean(axis=1), aucs)
        self._ranking = self.tuning.losses if aucs is None else -aucs

        self.burdens: Floats = self.sizes.astype(float)
        if demands.prices is not None:
            self.burdens = np.array(
                [demands.burden(proposal.markers(k)) for k in range(len(risks))]
            )
        # A panel without markers is the last resort: whether there is a signal is for the verdict.
        self._usable = (self.sizes > 0) & ((self.burdens <= demands.budget) | traits.yardstick)
        self.setting = self._choose(traits, inner) if self._usable.any() else NONE

    def _choose(self, traits: Traits, inner: InnerFolds) -> int:
        if traits.choose_by == "itself":
            own = cast(Any, self.proposal).choice
            return own if self._usable[own] or not self.sizes[own] else self.setting_within(np.inf)
        if traits.choose_by == "rule":
            rungs = self.rungs
            kin, last = np.ones(len(rungs), bool), len(rungs) - 1
            ranked = standings(
                inner, self.risks[rungs], self.sizes[rungs], self.burdens[rungs], kin, last
            )
            return int(rungs[ranked.winner])
        return best_of(np.where(self._usable, self._ranking, np.inf), self.sizes)

    @cached_property
    def rungs(self) -> Ints:
        """The best setting of each size, or with prices of each cost. Rising."""
        settings = np.flatnonzero(self._usable)
        order = settings[np.lexsort((self._ranking[settings], self.burdens[settings]))]
        return order[np.unique(self.burdens[order], return_index=True)[1]]

    def limits(self) -> list[float]:
        """The limits that give the points of its front. Past 12 markers, only round ones."""
        if self._training.demands.prices is not None:
            return self._training.demands.cost_limits()
        n_markers = len(self._training.design.markers.names)
        ladder = np.array([*(limit for limit in _LADDER if limit < n_markers), n_markers])
        return np.unique(ladder[np.searchsorted(ladder, self.sizes[self.rungs])]).tolist()

    def setting_within(self, limit: float) -> int:
        """The rung that makes the most use of this size or cost."""
        within = self.rungs[self.burdens[self.rungs] <= limit]
        return int(within[-1]) if len(within) else NONE

    @property
    def panel(self) -> Panel:
        return self.finished(self.setting)

    def within(self, limit: float) -> Panel:
        return self.finished(self.setting_within(limit))

    @cached_property
    def _calibrations(self) -> dict[int, tuple[float, Floats]]:
        settings = np.union1d(self.rungs, [self.setting])
        slopes, shifts = recalibration(self._y, self._raw[settings])
        return dict(zip(settings.tolist(), zip(slopes.tolist(), shifts, strict=True), strict=True))

    def finished(self, setting: int) -> Panel:
        """With its risks recalibrated and its threshold placed, both by the inner folds.

        The fitted shift also undoes resampling. The textbook one, the difference of the logit
        prevalences, holds only for a calibrated model.
        """
        if setting not in self._panels:
            if setting != NONE and self.sizes[setting] > 0:
                self._panels[setting] = self._finish(setting)
            else:
                self._panels[setting] = self._as_required(baseline_panel(self._training))
        return self._panels[setting]

    def _finish(self, setting: int) -> Panel:
        panel, (slope, shift) = self.proposal.panel(setting), self._calibrations[setting]
        predictor, demands = panel.predictor.recalibrated(slope, shift), self._training.demands
        panel = replace(panel, predictor=predictor)
        # A learner's scores on its training rows are far too good to place even Youden's by.
        if self._y.max() > 1 or not (demands.has_rate or isinstance(predictor, Learner)):
            return panel
        risks = recalibrate(self._raw[[setting]], np.array([slope]), shift[None])[0, :, 1]
        if demands.has_rate:
            return self._as_required(panel, risks)
        return _with_threshold(panel, best_threshold(self._y == 1, risks))

    def _as_required(self, panel: Panel, held_out: Floats | None = None) -> Panel:
        """At the safer of the thresholds that its held-out risks and its own give.

        Patients who tie under this panel differ a little between the inner folds, so a threshold
        from those alone could leave all of them on the wrong side.
        """
        training = self._training
        demands, design = training.demands, training.design
        if not demands.has_rate:
            return panel
        own = panel.predict(design.markers.values, design.rows).probabilities[:, 1]
        found = [
            required_threshold(y == 1, risks, demands.sensitivity, demands.specificity)
            for y, risks in ((training.y, own), (self._y, held_out))
            if risks is not None
        ]
        return _with_threshold(panel, min(found) if demands.sensitivity else max(found))


def _with_threshold(panel: Panel, threshold: float) -> Panel:
    return replace(panel, predictor=panel.predictor.model_copy(update={"threshold": threshold}))
