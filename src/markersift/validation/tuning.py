"""One method's settings, judged and calibrated by its predictions in the inner folds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.evaluation.held_out import Ranking
from markersift.methods.base import Proposal, Training, Tuning
from markersift.methods.common.refit import baseline_panel
from markersift.methods.spec import Traits
from markersift.model.panel import Panel
from markersift.outcomes.base import Link, Outcome, calibrating_links
from markersift.preprocessing.gaps import with_regression_fill
from markersift.validation.points import PointScorer
from markersift.validation.selection_rule import (
    Candidate,
    InnerFolds,
    ranked,
    size_penalties,
    weighted_concordances,
)

NO_SETTING = -1  # the setting of a method none of whose panels fits
_SCORES_AT_ONCE = 50_000  # which stay in the processor's cache
_SIZE_LIMITS = (*range(1, 13), 15, 20, 25, 30, 40, 50, 75, 100, 200, 500, 1000)


def least_loss(losses: Floats, sizes: Ints | Floats) -> int:
    """Return the index of the least loss. Ties go to the smallest size, and then to the first."""
    return int(np.where(losses <= losses.min() + 1e-12, sizes, np.inf).argmin())


def meeting_requirement(
    panel: Panel, training: Training, held_out: Sequence[tuple[Outcome, Floats]] = ()
) -> Panel:
    """Return the panel with a threshold that meets the user's requirement, if there is one.

    It is the safer of those that held-out predictions and the panel's own give. Patients who tie
    under this panel differ a little between the inner folds, so a threshold from those alone could
    leave all of them on the wrong side.
    """
    requirement = training.constraints.requirement
    if requirement is None:
        return panel
    apparent = panel.predict(training.design.markers.values, training.design.rows).response
    samples = [(training.outcome, apparent), *held_out]
    return replace(panel, link=panel.link.meeting(requirement, samples))


class Tuned:
    """A method's proposal, with each setting's performance in the inner folds.

    Attributes
    ----------
    sizes, costs : of each setting's panel. Without prices, its cost is its size.
    tuning : each setting's loss.
    setting : the one that the method would choose on its own.
    """

    def __init__(
        self,
        proposal: Proposal,
        traits: Traits,
        training: Training,
        inner: InnerFolds,
        scores: Floats,
        *,
        ignore_budget: bool = False,
        scorer: PointScorer | None = None,
    ) -> None:
        """Judge the settings by their held-out ``scores`` (settings, rows, n_scores).

        With a ``scorer`` its panels are point scores, though the settings are judged unrounded.
        """
        self._scorer = scorer
        self._point_scores: dict[int, Panel] = {}
        self.proposal = proposal
        self.traits = traits
        self.sizes = proposal.sizes
        self._training = training
        self._inner = inner
        self._scores = scores
        self._panels: dict[int, Panel] = {}
        self._link = inner.outcome.identity_link()
        concordances = self._concordances() if traits.choose_by == "concordance" else None
        self._own_links: Sequence[Link] | None = None
        if traits.raw_scores or traits.resample != "none":  # these losses mean nothing uncalibrated
            self._own_links = calibrating_links(inner.outcome, scores)
        at_once = max(1, _SCORES_AT_ONCE // scores[0].size)
        blocks = (slice(first, first + at_once) for first in range(0, len(scores), at_once))
        losses = [inner.outcome.loss(self._responses(block)) for block in blocks]
        self.tuning = Tuning(np.concatenate(losses), concordances)
        self._criterion = self.tuning.losses if concordances is None else -concordances
        constraints = training.constraints
        self.costs: Floats = self.sizes.astype(float)
        if constraints.prices is not None:
            markers = map(proposal.markers, range(len(scores)))
            self.costs = np.array(list(map(constraints.prices.cost, markers)))
        # A panel without markers is the last resort: whether there is a signal is for the verdict.
        self._usable = self.sizes > 0
        if not ignore_budget:
            self._usable &= self.costs <= constraints.budget
        self.setting = self._choose() if self._usable.any() else NO_SETTING

    def _responses(self, settings: slice) -> Floats:
        """Return the held-out responses (settings, rows, columns) by which settings are judged."""
        scores = self._scores[settings]
        if self._own_links is None:
            return self._link.response(scores)
        pairs = zip(self._own_links[settings], scores, strict=True)
        return np.array([link.response(own) for link, own in pairs])

    def _concordances(self) -> Floats:
        responses = map(self._link.response, self._scores)
        rankings = (Ranking(self._inner.fold[None], own[None]) for own in responses)
        return np.array([ranking.concordance(self._inner.outcome) for ranking in rankings])

    def _choose(self) -> int:
        own = self.proposal.choice
        if own is not None:
            over_budget = self.sizes[own] and not self._usable[own]
            return self.setting_within(np.inf) if over_budget else own
        if self.traits.choose_by == "rule":
            return int(self.best_of_each_cost[ranked(self._candidates, self.size_scores)[0]])
        return least_loss(np.where(self._usable, self._criterion, np.inf), self.sizes)

    def candidate(self, setting: int) -> Candidate:
        """Return a setting as the selection rules see it."""
        (response,) = self._responses(slice(setting, setting + 1))
        return Candidate(response, self.sizes[setting], self.costs[setting])

    @cached_property
    def _candidates(self) -> list[Candidate]:
        return [self.candidate(setting) for setting in self.best_of_each_cost]

    @cached_property
    def _apparent_scores(self) -> Floats:
        return self.proposal.scores(self._inner.rows)

    @cached_property
    def _weighted_concordances(self) -> Floats:
        scores = self._apparent_scores[self.best_of_each_cost]
        fitted = self._link.response(scores)
        return weighted_concordances(self._inner, self._candidates, fitted)

    @cached_property
    def size_scores(self) -> Floats:
        """The score of each of ``best_of_each_cost`` under the rule for the size. The best is 0."""
        penalties = size_penalties(self._inner.outcome, self._candidates, self._candidates[-1])
        scores = self._weighted_concordances - penalties
        return scores - scores.max()

    @cached_property
    def best_of_each_cost(self) -> Ints:
        """The best usable setting of each size or, with prices, of each cost. They rise."""
        settings = np.flatnonzero(self._usable)
        order = settings[np.lexsort((self._criterion[settings], self.costs[settings]))]
        return order[np.unique(self.costs[order], return_index=True)[1]]

    def limits(self) -> list[float]:
        """Return the limits that give the points of its front. Past 12 markers they are round."""
        if self._training.constraints.prices is not None:
            return self._training.constraints.cost_limits()
        n_markers = self._training.n_markers
        limits = np.array([*(limit for limit in _SIZE_LIMITS if limit < n_markers), n_markers])
        sizes = self.sizes[self.best_of_each_cost]
        return np.unique(limits[np.searchsorted(limits, sizes)]).tolist()

    def setting_within(self, limit: float) -> int:
        """Return the setting of the largest panel within a limit on the size or the cost.

        A dearer panel need not be a larger one, so with prices the rule takes the best within it.
        """
        settings = self.best_of_each_cost
        within = np.flatnonzero(self.costs[settings] <= limit)
        if not len(within):
            return NO_SETTING
        if self.traits.choose_by == "rule" and self._training.constraints.prices is not None:
            return int(settings[self._weighted_concordances[within].argmax()])
        return int(settings[within[-1]])

    @property
    def panel(self) -> Panel:
        """The panel that the method would choose on its own."""
        return self.calibrated_panel(self.setting)

    def panel_within(self, limit: float) -> Panel:
        """Return the largest panel within a limit on the size or the cost."""
        return self.calibrated_panel(self.setting_within(limit))

    def calibrated_panel(self, setting: int) -> Panel:
        """Return a setting's panel as it would be saved, which may be as a point score."""
        panel = self.unrounded_panel(setting)
        if self._scorer is None:
            return panel
        if setting not in self._point_scores:
            was_tuned = setting != NO_SETTING and self.sizes[setting] > 0
            held_out = [self._held_out(setting)] if was_tuned else []
            self._point_scores[setting] = self._scorer.rounded(panel, held_out)
        return self._point_scores[setting]

    def unrounded_panel(self, setting: int) -> Panel:
        """Return a setting's panel, with its calibration and threshold from the inner folds."""
        if setting not in self._panels:
            if setting != NO_SETTING and self.sizes[setting] > 0:
                panel = self._calibrate(setting)
            else:
                panel = meeting_requirement(baseline_panel(self._training), self._training)
            self._panels[setting] = panel
        return self._panels[setting]

    @cached_property
    def _calibrations(self) -> dict[int, Link]:
        settings = np.union1d(self.best_of_each_cost, [self.setting])
        outcome = self._inner.outcome
        held_out = self._scores[settings]
        if self.traits.default:
            # The inner folds' panels come from fewer patients, so their slope is too small for
            # this one. Its apparent slope is too bold. The geometric mean of the two is taken,
            # in which the apparent one weighs as much as one fold.
            both = np.concatenate([held_out, self._apparent_scores[settings]])
            slopes, apparent = np.split(outcome.calibration_slopes(both), 2)
            slopes *= (apparent / slopes) ** (1 / (self._inner.fold.max() + 1))
        else:
            slopes = outcome.calibration_slopes(held_out)
        links = outcome.fit_links(held_out, slopes)
        return dict(zip(settings.tolist(), links, strict=True))

    def _held_out(self, setting: int) -> tuple[Outcome, Floats]:
        return self._inner.outcome, self._calibrations[setting].response(self._scores[setting])

    def _calibrate(self, setting: int) -> Panel:
        calibration = self._calibrations[setting]
        panel = self.proposal.panel(setting).recalibrated(calibration)
        design = self._training.design
        if panel.encoding.slopes is None and panel.ratios is None:
            encoding = with_regression_fill(panel.encoding, design.markers, design.rows)
            panel = replace(panel, encoding=encoding)
        has_requirement = self._training.constraints.requirement is not None
        if not (has_requirement or panel.predictor.flexible):
            return panel
        held_out = self._held_out(setting)
        if has_requirement:
            return meeting_requirement(panel, self._training, [held_out])
        return replace(panel, link=panel.link.with_best_threshold(*held_out))
