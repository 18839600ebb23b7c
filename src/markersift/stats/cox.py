"""Unpenalised Cox regression with Efron's ties, its Wald limits, and the check of its hazards.

With competing events the model is that of Fine and Gray. With a matched set for each risk set, it
is conditional logistic regression.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.likelihood import RiskSets
from markersift.kernels.cox import cox_ridge_fit, partial_likelihood
from markersift.stats.firth import full_rank_design
from markersift.stats.follow_up import EVENT, risk_sets
from markersift.stats.incidence import Incidence
from markersift.stats.matched_sets import MatchedSets
from markersift.stats.roc import Z_95
from markersift.stats.within_blocks import centred_within

# These three are for uncorrelated columns of unit variance.
_NO_RIDGE = 1e-8
_SEPARATION_RIDGE = 0.5
_LEAST_INFORMATION = 1e-4
_WIDEST_SCORES = 250  # past that range the kernel's hazards underflow


class ScoreTest(NamedTuple):
    """A chi-squared statistic and its degrees of freedom."""

    chi_squared: float
    df: int

    @property
    def p(self) -> float:
        """The p-value."""
        return float(chdtrc(self.df, self.chi_squared))


class _PartialFit(ABC):
    """A regression on ``x`` (rows, columns) within risk sets, with ``coef`` in the units of ``x``.

    A column that the others determine is left out: its coefficient is 0 and ``used`` is False. If
    the likelihood has no finite maximum, ``separated`` is True and a ridge keeps the fit finite.
    """

    def __init__(self, x: Floats, event: Bools, sets: RiskSets) -> None:
        self._event = event.astype(np.float64)
        self._sets = sets
        design, self.used, self._mean, sd = full_rank_design(x)
        root = np.linalg.cholesky(design[1:] @ design[1:].T / len(x))
        whitening = np.linalg.inv(root)
        self._z = np.ascontiguousarray(whitening @ design[1:])
        self._from_z = root.T * sd[self.used]  # coefficients of x to those of z
        self._to_x = whitening.T / sd[self.used, None]
        self._fit(_NO_RIDGE)
        self.separated = bool(
            not np.ptp(self._scores) < _WIDEST_SCORES
            or (np.linalg.eigvalsh(self._information) < _LEAST_INFORMATION).any()
        )
        if self.separated:
            self._fit(_SEPARATION_RIDGE)
        self.coef: Floats = np.zeros(x.shape[1])
        self.coef[self.used] = self._to_x @ self._coef

    def _fit(self, ridge: float) -> None:
        z = self._z
        self._coef = cox_ridge_fit(z, self._event, self._sets, ridge) if len(z) else np.zeros(0)
        self._scores = self._coef @ z
        _, self._expected, self._steps, information = partial_likelihood(
            z, self._event, self._sets, self._scores
        )
        self._information = information + ridge * np.eye(len(z))

    @abstractmethod
    def _score_residuals(self) -> Floats:
        """Return each row's contribution to the gradient of the log-likelihood."""

    def errors(self, groups: Ints | None = None) -> Floats:
        """Return the coefficients' standard errors, with NaN for an unused column.

        With groups or competing events they are the robust ones of Lin and Wei (1989).
        """
        variance = np.linalg.inv(self._information)
        if not self.separated and (groups is not None or self._sets.lingering.any()):
            residuals = self._score_residuals()
            if groups is not None:
                residuals = _sums(groups, residuals, groups.max() + 1)
            variance = variance @ (residuals.T @ residuals) @ variance
        errors = np.full(len(self.coef), np.nan)
        errors[self.used] = np.sqrt(np.maximum(np.diag(self._to_x @ variance @ self._to_x.T), 0))
        return errors

    def intervals(self, groups: Ints | None = None) -> Floats:
        """Return Wald's 95% limits (columns, 2), with NaN for an unused column."""
        return self.coef[:, None] + Z_95 * self.errors(groups)[:, None] * [-1, 1]


class ConditionalFit(_PartialFit):
    """Conditional logistic regression, by the exact likelihood as in R's ``clogit``.

    A column that is constant within every set is not used. Any groups must be of whole sets.
    """

    def __init__(self, x: Floats, is_case: Bools, sets: Ints) -> None:
        within = centred_within(x.T, sets).T
        super().__init__(within, is_case, MatchedSets(sets, is_case).risk_sets)

    def _score_residuals(self) -> Floats:
        return ((self._event - self._expected) * self._z).T


class CoxFit(_PartialFit):
    """Cox's regression or, with competing events, that of Fine and Gray."""

    def __init__(self, x: Floats, time: Floats, status: Ints) -> None:
        self._time = time
        self._status = status
        super().__init__(x, status == EVENT, risk_sets(time, status))

    def _score_residuals(self) -> Floats:
        return self._events.score_residuals()

    @cached_property
    def _events(self) -> "_Events":
        return _Events(self._z.T, self._event, self._sets, self._scores)

    def cumulative_hazard(self, time: float) -> float:
        """Return the cumulative hazard by a time, at the columns' means."""
        return float(self._steps[np.unique(self._time) <= time].sum())

    def risk(self, x: Floats, time: float) -> Floats:
        """Return the risk by a time for each row of ``x``."""
        scores = np.minimum((x - self._mean) @ self.coef, _WIDEST_SCORES)
        return -np.expm1(-self.cumulative_hazard(time) * np.exp(scores))

    def log_hazard_errors(self, x: Floats, time: float) -> Floats:
        """Return the standard error of the log cumulative hazard by a time, for each row of ``x``.

        It is the model-based one, of both the baseline and the coefficients (Tsiatis 1981).
        """
        variance, centre = self._events.baseline_error(self.event_times <= time)
        distance = (x - self._mean)[:, self.used] @ self._to_x - centre
        of_coef = (distance @ np.linalg.inv(self._information) * distance).sum(axis=1)
        return np.sqrt(variance + of_coef)

    @cached_property
    def event_times(self) -> Floats:
        """The time of each event, in rising order."""
        return self._time[self._events.rows]

    def proportional_hazards(self, terms: Ints) -> tuple[dict[int, ScoreTest], ScoreTest] | None:
        """Return the score test of each term against time, and the global one, as ``cox.zph`` does.

        ``terms`` has a code for each column. Time is transformed to the observed risk just before
        it. There is no test under separation, or if the events are too few to tell.
        """
        d = len(self._z)
        if self.separated or not d:
            return None
        events = self._events
        clock = Incidence(self._time, self._status).curve().before(self.event_times)
        clock -= clock.mean()
        mixed = events.information(clock)
        squared = events.information(clock**2)
        variance = squared - mixed @ np.linalg.solve(self._information, mixed)
        if np.linalg.eigvalsh(variance)[0] < 1e-9:
            return None
        score = clock @ events.schoenfeld_residuals()

        def test(directions: Floats) -> ScoreTest:
            basis = np.linalg.qr(directions)[0]
            own = score @ basis
            statistic = own @ np.linalg.solve(basis.T @ variance @ basis, own)
            return ScoreTest(float(statistic), len(own))

        codes = terms[self.used]
        each = {int(code): test(self._from_z[:, codes == code]) for code in np.unique(codes)}
        return each, test(np.eye(d))

    def scaled_schoenfeld_residuals(self) -> Floats:
        """Return each event's estimate of the coefficients at its time, as (events, columns)."""
        residuals = self._events.schoenfeld_residuals()
        scaled = len(residuals) * np.linalg.solve(self._information, residuals.T)
        estimates = np.tile(self.coef, (len(residuals), 1))
        estimates[:, self.used] += (self._to_x @ scaled).T
        return estimates


class _Events:
    """The risk set of each event, from which Efron's method takes a share of the tied events."""

    def __init__(self, x: Floats, event: Floats, sets: RiskSets, scores: Floats) -> None:
        self._x = x
        self._event = event[:, None]
        self._uncensored = sets.uncensored[:, None]
        self._lingering = sets.lingering[:, None]
        self._risk = np.exp(scores - scores.max())[:, None]
        self._n_times = len(sets.starts) - 1
        self._index = np.empty(len(x), np.int64)  # of each row's time
        self._index[sets.order] = np.repeat(np.arange(self._n_times), np.diff(sets.starts))
        self.rows = sets.order[event[sets.order] > 0]
        when = self._index[self.rows]
        self._when = when
        self._n_tied = np.bincount(when)[when, None]
        self._gone = (np.arange(len(when)) - np.searchsorted(when, when))[:, None] / self._n_tied

        weighted = self._risk * np.column_stack([np.ones(len(x)), x])
        followed = np.cumsum(self._by_time(weighted)[::-1], axis=0)[::-1]
        competing = self._by_time(self._lingering * weighted)
        at_risk = followed + self._uncensored * (np.cumsum(competing, axis=0) - competing)
        sums = at_risk[when] - self._gone * self._by_time(self._event * weighted)[when]
        self._totals = sums[:, :1]
        self._means = sums[:, 1:] / self._totals

    def _by_time(self, values: Floats) -> Floats:
        return _sums(self._index, values, self._n_times)

    def _expected(self, values: Floats) -> Floats:
        """Return each row's sum of ``values`` (events, columns), by its share of each risk set."""
        steps = _sums(self._when, values / self._totals, self._n_times)
        missed = _sums(self._when, self._gone * values / self._totals, self._n_times)
        lingering_steps = self._uncensored * steps
        later = np.cumsum(lingering_steps[::-1], axis=0)[::-1] - lingering_steps
        own = np.cumsum(steps, axis=0)[self._index] - self._event * missed[self._index]
        return self._risk * (own + self._lingering * later[self._index])

    def baseline_error(self, counted: Bools) -> tuple[float, Floats]:
        """Return the variance of the log of the hazard that some events sum to, and its centre.

        The centre is the columns' value at which the coefficients' errors add nothing to that.
        """
        steps = 1 / self._totals[counted, 0]
        shares = steps / steps.sum()
        return float(shares @ shares), shares @ self._means[counted]

    def information(self, weights: Floats) -> Floats:
        """Return the weighted sum over the events of the columns' covariance in the risk set."""
        second_moments = self._x.T @ (self._expected(weights[:, None]) * self._x)
        return second_moments - self._means.T @ (weights[:, None] * self._means)

    def schoenfeld_residuals(self) -> Floats:
        """Return each event's columns, less their means in the risk set."""
        means = _sums(self._when, self._means, self._n_times)[self._when] / self._n_tied
        return self._x[self.rows] - means

    def score_residuals(self) -> Floats:
        """Return each row's contribution to the gradient of the log partial likelihood."""
        expected = self._expected(np.ones_like(self._totals))
        residuals = self._expected(self._means) - expected * self._x
        residuals[self.rows] += self.schoenfeld_residuals()
        return residuals


def _sums(codes: Ints, values: Floats, n_codes: int) -> Floats:
    """Return the sum of the rows of ``values`` that have each code."""
    sums = np.zeros((n_codes, values.shape[1]))
    for k, column in enumerate(values.T):
        sums[:, k] = np.bincount(codes, column, n_codes)
    return sums
