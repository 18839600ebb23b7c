"""One method's settings, judged and calibrated by its predictions in the inner folds."""

from dataclasses import replace
from typing import cast

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.methods.base import PanelList, Proposal, Training, Traits, Tuning, empty_panel
from markersift.model.learners import Learner
from markersift.model.panel import Panel
from markersift.stats.calibration import log_loss, recalibrate, recalibration
from markersift.stats.roc import best_threshold, mean_fold_auc

_LADDER = (*range(1, 13), 15, 20, 25, 30, 40, 50, 75, 100, 200, 500, 1000)


def best_of(losses: Floats, sizes: Ints) -> int:
    """The least loss; then the fewest markers; then the first.

    An empty panel is the last resort: whether there is a signal is for the verdict to say.
    """
    losses = np.where((sizes > 0) | (sizes.max() == 0), losses, np.inf)
    return int(np.where(losses <= losses.min() + 1e-12, sizes, np.inf).argmin())


class Tuned:
    """``risks`` (settings, rows, classes) are held out, by the inner folds in ``fold``."""

    def __init__(
        self,
        proposal: Proposal,
        traits: Traits,
        training: Training,
        y: Ints,
        fold: Ints,
        risks: Floats,
    ) -> None:
        self.proposal, self._empty, self._sizes = proposal, empty_panel(training), proposal.sizes
        aucs, self._calibration = None, None
        if traits.choose_by == "auc":
            aucs = np.array([mean_fold_auc(y, fold[None], one[None]) for one in risks])
        # After resampling, a shift brings the risks back to the prevalence. It is fitted, because
        # the textbook one, the difference of the logit prevalences, holds only for a calibrated
        # model.
        if traits.raw_scores or traits.resample != "none":
            self._calibration = recalibration(y, risks, free_slope=traits.raw_scores)
            risks = recalibrate(risks, *self._calibration)
        self._y, self._risks = y, risks
        self.tuning = Tuning(log_loss(y, risks).mean(axis=1), aucs)
        self._ranking = self.tuning.losses if aucs is None else -aucs
        self.setting = best_of(self._ranking, self._sizes)
        if traits.choose_by == "itself":
            self.setting = cast(PanelList, proposal).choice
        self.panel = self._finished(self.setting)

    def _finished(self, setting: int) -> Panel:
        panel = self.proposal.panel(setting)
        if not len(panel.markers):
            return self._empty
        predictor = panel.predictor
        if self._calibration is not None:
            slope, shift = self._calibration
            predictor = predictor.recalibrated(float(slope[setting]), shift[setting])
        if isinstance(predictor, Learner) and predictor.threshold is not None:
            # Its scores on the training rows are far too good to place a threshold by.
            threshold = best_threshold(self._y == 1, self._risks[setting, :, 1])
            predictor = predictor.model_copy(update={"threshold": threshold})
        return replace(panel, predictor=predictor)

    def limits(self, n_markers: int) -> list[int]:
        """The size limits that give the points of its front. Past 12, only round ones."""
        ladder = np.array([*(limit for limit in _LADDER if limit < n_markers), n_markers])
        return np.unique(ladder[np.searchsorted(ladder, self._sizes[self._sizes > 0])]).tolist()

    def setting_within(self, limit: int) -> int:
        """The best of the settings with the most markers that the limit allows; -1 if none fits."""
        size = self._sizes[self._sizes <= limit].max(initial=-1)
        if size in (-1, self._sizes[self.setting]):
            return -1 if size < 0 else self.setting
        return int(np.where(self._sizes == size, self._ranking, np.inf).argmin())

    def within(self, limit: int) -> Panel:
        setting = self.setting_within(limit)
        return self._empty if setting < 0 else self._finished(setting)
