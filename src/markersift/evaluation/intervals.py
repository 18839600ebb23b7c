"""95% confidence intervals: after a search, and for a model that was fixed beforehand."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.evaluation.held_out import Ranking
from markersift.outcomes.base import CHANCE, Outcome
from markersift.results.estimates import Band, Estimate
from markersift.stats.bands import Smooth, roc_band
from markersift.stats.delong import standard_error, standard_errors, two_sided_p
from markersift.stats.intervals import score_interval, wilson_interval
from markersift.stats.roc import Z_95
from markersift.stats.splits import effective_patients, out_of_bag, patients_per_class
from markersift.stats.subsets import Subsets

DRAWS = 1000
# Of a concordance's standard error, after a search.
INFLATION_AT_CHANCE = 1.3
LEARNING_INFLATION = 15  # more at a concordance of 1, for each unit of the standard error at chance
_MOST_LEARNING_ERROR = 0.1  # past that, the values of an interval would no longer be one range
_CELLS = 2_000_000  # draws times rows that are scored at once
# With so many rows, and patients in each stratum, a concordance is a mean of pseudo-values.
LINEAR_ROWS = 5000
LINEAR_PATIENTS = 50
_FEWEST_FOR_VARIANCE = 5  # patients of a stratum


class Intervals(ABC):
    """Gives figures of predictions for these rows, each with its 95% confidence interval."""

    _band_inflation = 1.0  # of the standard errors of a calibration curve

    def __init__(self, outcome: Outcome, groups: Ints | None) -> None:
        self.outcome = outcome
        self.groups = groups
        self.patients = patients_per_class(outcome.strata, groups)  # of each stratum
        # A concordance counts rows, so a few patients with many of them can decide it.
        self._effective_patients = effective_patients(outcome.strata, groups)

    @abstractmethod
    def for_rows(self, outcome: Outcome, groups: Ints | None) -> "Intervals":
        """Return intervals of the same kind for other rows, such as a subgroup."""

    @abstractmethod
    def concordance(self, ranking: Ranking) -> Estimate:
        """Return the concordance."""

    @abstractmethod
    def difference(self, first: Ranking, second: Ranking) -> Estimate:
        """Return the paired difference of two concordances, the first minus the second."""

    @abstractmethod
    def mean(self, values: Floats) -> Estimate:
        """Return the mean of values (repeats, rows)."""

    @abstractmethod
    def proportion(self, hits: Sequence[Bools], among: Sequence[Bools]) -> Estimate:
        """Return the mean of several proportions, each of ``hits`` (repeats, rows) in some rows."""

    @abstractmethod
    def wald_limits(
        self, estimate: float, error: float, *, by_patient: bool = True
    ) -> tuple[float, float] | None:
        """Return the limits from a standard error for independent rows, or None if none hold.

        Without ``by_patient``, the error already allows for the groups of rows.
        """

    def roc_limits(self, sensitivity: Floats, stratum: int) -> tuple[Floats, Floats]:
        """Return the band of one stratum's ROC curve, which is given at equal steps from 0 to 1."""
        patients = self._effective_patients
        n_positive = patients[stratum]
        rates = np.linspace(0, 1, len(sensitivity))
        return roc_band(rates, sensitivity, n_positive, patients.sum() - n_positive)

    def smooth_band(
        self, x: Floats, fits: Sequence[Smooth], from_link: Callable[[Floats], Floats]
    ) -> Band:
        """Return the mean of some fitted curves at ``x``, with Wald's limits on the link's scale.

        A patient's rows count as one, which errs on the safe side.
        """
        fitted = np.mean([one.fitted for one in fits], axis=0)
        variance = np.mean([one.errors**2 for one in fits], axis=0) * self._rows_per_patient
        margin = Z_95 * self._band_inflation * np.sqrt(variance)
        low = from_link(fitted - margin)
        high = from_link(fitted + margin)
        return Band(x=x, y=from_link(fitted), low=low, high=high)

    @property
    def _rows_per_patient(self) -> float:
        return 1.0 if self.groups is None else len(self.groups) / len(np.unique(self.groups))

    def _standard_error(self, influence: Floats) -> float:
        return standard_error(influence, self.outcome.strata, self.groups)

    def _usual_error(self, concordance: float) -> float:
        return self.outcome.concordance_error(concordance, self._effective_patients)

    def _wilson_limits(self, estimate: float, among: Sequence[Bools]) -> tuple[float, float]:
        strata = np.unique(self.outcome.strata[np.any(among, axis=0)])
        return wilson_interval(estimate, self.patients[strata].sum())


class BootstrapIntervals(Intervals):
    """The intervals for predictions after a search.

    All but a concordance's are from the out-of-bag bootstrap of Tsamardinos et al. (2018).
    Each draw uses one repeat. Averaging the repeats first, or DeLong's formula, gives intervals
    that are too narrow. One set of draws is shared by every figure and method of a study.
    """

    _band_inflation = INFLATION_AT_CHANCE

    def __init__(
        self, outcome: Outcome, groups: Ints | None, n_repeats: int, rng: np.random.Generator
    ) -> None:
        super().__init__(outcome, groups)
        self._rng = rng
        self._n_repeats = n_repeats
        self._drawn_concordances: dict[Ranking, Floats] = {}

    @cached_property
    def _draws(self) -> list[list[Subsets]]:
        """The rows that each draw leaves out, in batches for each repeat."""
        per_repeat = -(-DRAWS // self._n_repeats)
        batch = max(25, _CELLS // len(self.outcome))
        sizes = [min(batch, per_repeat - first) for first in range(0, per_repeat, batch)]
        strata = self.outcome.strata
        return [
            [Subsets(out_of_bag(strata, self.groups, size, self._rng)) for size in sizes]
            for _ in range(self._n_repeats)
        ]

    def for_rows(self, outcome: Outcome, groups: Ints | None) -> Intervals:
        """Return the bootstrap of other rows, with new draws."""
        return BootstrapIntervals(outcome, groups, self._n_repeats, self._rng.spawn(1)[0])

    def _of_draws(self, statistic: Callable[[int, Subsets], Floats], n_repeats: int) -> Floats:
        """Return ``statistic(repeat, draws)`` for all draws.

        Predictions that have only the first ``n_repeats`` of the study's share all its draws.
        """
        values = [
            statistic(repeat % n_repeats, draws)
            for repeat, batches in enumerate(self._draws)
            for draws in batches
        ]
        return np.concatenate(values)

    def concordance(self, ranking: Ranking) -> Estimate:
        """Return the mean concordance over folds, with a score interval that allows for a search.

        Its standard error is the usual one for so many patients or, if these predictions vary more
        than that says, DeLong's. Below the estimate it is inflated near chance, where the folds
        share their luck most. Above it is inflated more for a strong signal in a small cohort,
        where the final model gains most from the patients that each fold's model lacks. The factors
        were chosen on simulations: see docs/validation.md.
        """
        estimate = ranking.concordance(self.outcome)
        pooled, influences = self._pooled_influence(ranking)
        errors = standard_errors(influences, self.outcome.strata, self.groups)
        observed = np.sqrt(np.mean(errors**2))
        excess = max(1.0, observed / self._usual_error(float(np.clip(pooled.mean(), 0.001, 0.999))))
        if (within := self.outcome.within) is not None:  # which leaves fewer pairs to compare
            excess = max(excess, within.inflation(ranking.folds[0]))

        most_learning = LEARNING_INFLATION * min(self._usual_error(CHANCE), _MOST_LEARNING_ERROR)

        def error_below(value: float) -> float:
            error = self._usual_error(value)
            inflation = np.interp(
                value, [CHANCE - error / 2, CHANCE, 1], [1, INFLATION_AT_CHANCE, 1]
            )
            return float(inflation * excess * error)

        def error_above(value: float) -> float:
            learning = most_learning * max(2 * value - 1, 0) ** 3
            inflation = max(INFLATION_AT_CHANCE + learning, INFLATION_AT_CHANCE * excess)
            return inflation * self._usual_error(value)

        return _spanning(estimate, score_interval(estimate, error_below, error_above))

    def difference(self, first: Ranking, second: Ranking) -> Estimate:
        """Return the difference of two concordances, both scored on the same draws."""
        for ranking in (first, second):
            if ranking not in self._drawn_concordances:
                self._drawn_concordances[ranking] = self._concordances_of_draws(ranking)
        estimate = first.concordance(self.outcome) - second.concordance(self.outcome)
        drawn = self._drawn_concordances[first] - self._drawn_concordances[second]
        return _percentile_interval(estimate, drawn)

    def _concordances_of_draws(self, ranking: Ranking) -> Floats:
        """Return each draw's concordance, with the folds pooled.

        In a large cohort it is the mean of the rows' jackknife pseudo-values, so that no draw's
        pairs need be compared.
        """
        outcome = self.outcome
        if len(outcome) >= LINEAR_ROWS and self._effective_patients.min() >= LINEAR_PATIENTS:
            pooled, influences = self._pooled_influence(ranking)
            return self._means_of_draws(pooled[:, None] + len(outcome) * influences)
        return self._of_draws(
            lambda repeat, draws: outcome.concordance(ranking.percentiles[repeat], draws.masks()),
            len(ranking.folds),
        )

    def _pooled_influence(self, ranking: Ranking) -> tuple[Floats, Floats]:
        one_fold = np.zeros(len(self.outcome), np.int64)
        return self.outcome.concordance_influence(ranking.percentiles, one_fold)

    def mean(self, values: Floats) -> Estimate:
        """Return the mean of values (repeats, rows)."""
        return _percentile_interval(values.mean(), self._means_of_draws(values))

    def _means_of_draws(self, values: Floats) -> Floats:
        return self._of_draws(lambda repeat, draws: draws.means(values[repeat]), len(values))

    def proportion(self, hits: Sequence[Bools], among: Sequence[Bools]) -> Estimate:
        """Return the mean of several proportions, with an interval no narrower than Wilson's."""
        pairs = list(zip(hits, among, strict=True))

        def statistic(repeat: int, draws: Subsets) -> Floats:
            each = [draws.counts(hit[repeat] & rows) / draws.counts(rows) for hit, rows in pairs]
            return np.mean(each, axis=0)

        estimate = float(np.mean([hit[:, rows].mean() for hit, rows in pairs]))
        drawn = self._of_draws(statistic, len(hits[0]))
        return _percentile_interval(estimate, drawn, self._wilson_limits(estimate, among))

    def wald_limits(self, estimate: float, error: float, *, by_patient: bool = True) -> None:
        """Return no limits, since such a standard error ignores the search."""


class AnalyticIntervals(Intervals):
    """DeLong's and Wilson's intervals, for a model that was fixed before it met these rows.

    There is one repeat. The influences of one patient's rows are summed before they are squared
    (Obuchowski 1997).
    """

    def for_rows(self, outcome: Outcome, groups: Ints | None) -> "AnalyticIntervals":
        """Return the analytic intervals of other rows."""
        return AnalyticIntervals(outcome, groups)

    def _influence(self, *rankings: Ranking) -> tuple[Floats, Floats]:
        values = np.concatenate([ranking.values for ranking in rankings])
        return self.outcome.concordance_influence(values, np.zeros(len(self.outcome), np.int64))

    def concordance(self, ranking: Ranking) -> Estimate:
        """Return the concordance, with the variance of its influence function."""
        (estimate,), (influence,) = self._influence(ranking)
        error = self._standard_error(influence)
        limits = list(np.clip(_normal_limits(estimate, error), 0, 1))
        if error < 1e-12 or self.patients.min() < _FEWEST_FOR_VARIANCE:
            limits += score_interval(estimate, self._usual_error, self._usual_error)
        return _spanning(estimate, limits)

    def paired_test(self, first: Ranking, second: Ranking) -> tuple[Estimate, float | None]:
        """Return the difference of two concordances and its p-value, if that is defined."""
        concordances, influence = self._influence(first, second)
        difference = concordances[0] - concordances[1]
        error = self._standard_error(influence[0] - influence[1])
        p = two_sided_p(difference, error)
        return _spanning(difference, _normal_limits(difference, error)), None if np.isnan(p) else p

    def difference(self, first: Ranking, second: Ranking) -> Estimate:
        """Return the paired difference of two concordances."""
        return self.paired_test(first, second)[0]

    def mean(self, values: Floats) -> Estimate:
        """Return the mean. The interval of values that are never negative stops at zero."""
        (own,) = values
        error = self._standard_error((own - own.mean()) / len(own))
        low, high = _normal_limits(own.mean(), error)
        return Estimate(estimate=own.mean(), low=max(low, float(min(own.min(), 0))), high=high)

    def proportion(self, hits: Sequence[Bools], among: Sequence[Bools]) -> Estimate:
        """Return the mean of several proportions, with an interval no narrower than Wilson's."""
        shares = [hit[0, rows].mean() for hit, rows in zip(hits, among, strict=True)]
        estimate = float(np.mean(shares))
        limits = list(self._wilson_limits(estimate, among))
        if len(hits) > 1:  # a mean of proportions in strata of unequal size varies more
            influences = [
                rows * (hit[0] - share) / rows.sum()
                for hit, rows, share in zip(hits, among, shares, strict=True)
            ]
            error = self._standard_error(np.mean(influences, axis=0))
            limits += list(np.clip(_normal_limits(estimate, error), 0, 1))
        return _spanning(estimate, limits)

    def wald_limits(
        self, estimate: float, error: float, *, by_patient: bool = True
    ) -> tuple[float, float] | None:
        """Return Wald's limits. A patient's rows count as one, which errs on the safe side."""
        if not np.isfinite(error):
            return None
        if by_patient:
            error *= np.sqrt(self._rows_per_patient)
        return _normal_limits(estimate, error)


def _percentile_interval(
    estimate: float, drawn: Floats, narrowest: tuple[float, ...] = ()
) -> Estimate:
    """Return the estimate with the draws' percentiles, widened to hold it and the ``narrowest``."""
    return _spanning(estimate, [*np.quantile(drawn, [0.025, 0.975]), *narrowest])


def _normal_limits(estimate: float, error: float) -> tuple[float, float]:
    return estimate - Z_95 * error, estimate + Z_95 * error


def _spanning(estimate: float, limits: Sequence[float]) -> Estimate:
    """Return the estimate with the narrowest interval that holds it and all these limits."""
    return Estimate(estimate=estimate, low=min(estimate, *limits), high=max(estimate, *limits))
