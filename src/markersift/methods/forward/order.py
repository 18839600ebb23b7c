"""The order in which forward selection adds markers, under a ridge penalty.

With r the columns' correlations with the outcome and R those among them, each step adds the marker
that most raises r'(R + penalty I)^-1 r. That is the variance which a ridge regression explains.
Without the penalty, the later steps would chase differences between correlated markers.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from markersift.core.arrays import Floats, Ints, Singles
from markersift.methods.base import Training

_LEAST_PENALTY = 10  # patients
_PROGNOSTIC_CAUTION = 12
_N_STRONGEST = 10  # columns, whose strength decides the penalty
_MOST_CANDIDATES = 1000  # columns for each equation
_MOST_CREDIT = 4  # times a marker's own gain, so that narrowness alone selects none


class NonlinearPart(NamedTuple):
    """Further columns that join the equation as soon as all of some markers are in it."""

    markers: tuple[int, ...]
    columns: Floats  # (degrees of freedom, rows), standardised


class Order(NamedTuple):
    """Markers in the order of their selection, and the variance that each one explained."""

    markers: Ints
    gains: Floats


class ForwardSelection:
    """The correlations of one training set with its outcome, and the orders that follow.

    Attributes
    ----------
    penalty : of the ridge regression, on the scale of a correlation matrix.
    """

    def __init__(self, training: Training) -> None:
        self._training = training
        design = training.design
        self._x = design.x[:, : training.n_rows]
        self._covariates = design.columns_of(training.constraints.covariates)
        residuals = training.outcome.residuals()
        if len(self._covariates):
            covariates = self._x[self._covariates].astype(np.float64)
            residuals = residuals - np.linalg.lstsq(covariates.T, residuals.T)[0].T @ covariates
        self._residuals = residuals / np.maximum(residuals.std(axis=1, keepdims=True), 1e-6)
        self._correlations = self._correlate(self._x)
        self.penalty = self._estimate_penalty()
        self._credits = self._credits_for_narrowness()

    def _credits_for_narrowness(self) -> Floats:
        """Return the gain that each marker is credited with, for being in a narrower table.

        If each table has the same prior probability, which its markers share, that is 2 ln(greatest
        width / width) in chi-square: about what the best of so many more gains by chance.
        """
        training = self._training
        design = training.design
        credits = np.zeros(training.n_markers)
        if training.constraints.tables is None:
            return credits
        varies = np.bincount(design.marker, design.sd > 0, training.n_markers) > 0
        tables = [own[varies[own]] for own in training.constraints.candidates_by_table().values()]
        tables = [own for own in tables if len(own)]
        for own in tables:
            credits[own] = 2 * np.log(max(map(len, tables)) / len(own))
        return credits / training.n_patients / (1 + self.penalty)

    def _correlate(self, x: Singles) -> Floats:
        products = x @ self._residuals.T.astype(np.float32)
        return products.astype(np.float64) / x.shape[1]

    def _estimate_penalty(self) -> float:
        """Return the ratio of noise to signal in the strongest correlations, within limits.

        The noise is what the strongest of so many columns would show by chance. This ratio is the
        penalty that an empirical Bayes estimate of their effects would have. For a time to an event
        it rises faster: weak prognostic markers do best as an average of similar ones.
        """
        varies = self._training.design.sd > 0
        varies[self._covariates] = False
        squares = self._correlations[varies] ** 2
        count = min(_N_STRONGEST, len(squares))
        n_patients = self._training.n_patients
        if not count:
            return 1.0
        observed = np.partition(squares, -count, axis=0)[-count:].mean()
        noise = np.mean(ndtri((np.arange(count) + 0.5) / len(squares) / 2) ** 2) / n_patients
        ratio = float(noise / max(observed - noise, noise))
        if self._training.outcome.kind == "survival":
            ratio += _PROGNOSTIC_CAUTION * ratio**2
        return max(ratio, _LEAST_PENALTY / n_patients)

    def _candidates(self, parts: Sequence[NonlinearPart]) -> Ints:
        """Return the columns of the covariates, and of the markers that are worth trying."""
        training = self._training
        design = training.design
        # With prices, a weak marker may be the only affordable one.
        if len(self._x) <= _MOST_CANDIDATES or training.constraints.prices is not None:
            return np.arange(len(self._x))
        ranked = np.argpartition(-abs(self._correlations), _MOST_CANDIDATES, axis=0)
        wanted = np.zeros(training.n_markers, bool)
        wanted[design.marker[ranked[:_MOST_CANDIDATES]]] = True
        wanted[training.constraints.covariates] = True
        wanted[[marker for part in parts for marker in part.markers]] = True
        for own in training.constraints.candidates_by_table().values():
            wanted[own] |= len(own) <= _MOST_CANDIDATES
        return np.flatnonzero(wanted[design.marker])

    def order(
        self, count: int, *, per_cost: bool = False, parts: Sequence[NonlinearPart] = ()
    ) -> Order:
        """Return up to ``count`` affordable markers, as they are added to the covariates.

        If ``per_cost``, a marker's gain is divided by what it adds to the panel's cost.
        """
        constraints = self._training.constraints
        prices = constraints.prices
        columns = self._candidates(parts)
        x = self._x if len(columns) == len(self._x) else self._x[columns]
        if parts:
            x = np.vstack([x, *(part.columns for part in parts)], dtype=np.float32)
        ridge = _GrowingRidge(x, self._correlate(x), self.penalty)
        equation = _GrowingEquation(self._training, ridge, columns, parts)
        credits = self._credits[equation.markers]
        gains = []
        for _ in range(count):
            gain = equation.gains()
            merit = gain + np.minimum(credits, _MOST_CREDIT * gain)
            eligible = equation.is_open
            if prices is not None:
                affordable = np.asarray(constraints.affordable(equation.selected))
                eligible = eligible & affordable[equation.markers]
            if prices is not None and per_cost:
                # The share of the mean price keeps a marker that is free from always winning.
                price = prices.extra(equation.selected) + 0.05 * prices.price.mean() + 1e-12
                merit = merit / price[equation.markers]
            best = int(np.where(eligible, merit, -1).argmax()) if len(merit) else None
            if best is None or not eligible[best]:
                break
            gains.append(gain[best])
            equation.add(best)
        return Order(equation.selected[len(constraints.covariates) :], np.array(gains))


class _GrowingEquation:
    """The markers of a growing ridge regression on the design's columns and any nonlinear parts.

    Attributes
    ----------
    markers : the candidates.
    is_open : which of them vary, and are not yet selected.
    selected : the covariates, and then the markers as they were added.
    """

    def __init__(
        self,
        training: Training,
        ridge: "_GrowingRidge",
        columns: Ints,
        parts: Sequence[NonlinearPart],
    ) -> None:
        design = training.design
        self._ridge = ridge
        owners = design.marker[columns]
        is_first = design.starts[owners] == columns
        self.markers = owners[is_first]
        self._owner = is_first.cumsum() - 1
        self._starts = np.append(np.flatnonzero(is_first), len(columns))
        self.selected = training.constraints.covariates
        is_covariate = (self.markers[:, None] == self.selected).any(axis=1)
        n_columns = np.bincount(self._owner, design.sd[columns] > 0)
        self.is_open = (n_columns > 0) & ~is_covariate
        # As in the AIC, each further column of a marker pays twice what it explains by chance.
        by_chance = training.outcome.n_scores / training.n_patients / (1 + ridge.penalty)
        self._charges = 2 * by_chance * (n_columns - 1)
        ends = len(columns) + np.cumsum([0, *(len(part.columns) for part in parts)])
        # For each part that is not in yet: the markers that it still lacks, and its columns.
        self._pending = [
            (set(part.markers), np.arange(ends[k], ends[k + 1])) for k, part in enumerate(parts)
        ]
        ridge.add(np.flatnonzero(is_covariate[self._owner]).tolist(), penalised=False)
        self._add_complete_parts()

    def gains(self) -> Floats:
        """Return what each candidate would explain. The markers that a part lacks share it."""
        explained = self._ridge.gains()
        gain = np.bincount(self._owner, explained[: len(self._owner)])
        for lacking, columns in self._pending:
            share = explained[columns].sum() / len(lacking)
            gain[np.searchsorted(self.markers, list(lacking))] += share
        # The floor keeps markers that do not beat chance in the order of what they explain.
        return np.maximum(gain - self._charges, 1e-3 * gain)

    def add(self, candidate: int) -> None:
        """Add the candidate of this index."""
        self.is_open[candidate] = False
        self.selected = np.concatenate([self.selected, self.markers[candidate : candidate + 1]])
        self._ridge.add(range(self._starts[candidate], self._starts[candidate + 1]))
        self._add_complete_parts()

    def _add_complete_parts(self) -> None:
        for lacking, columns in self._pending:
            lacking.difference_update(self.selected.tolist())
            if not lacking:
                self._ridge.add(columns.tolist())
        self._pending = [(lacking, columns) for lacking, columns in self._pending if lacking]


class _GrowingRidge:
    """The ridge regression on a growing set of columns, by one Cholesky update for each."""

    def __init__(self, x: Singles, correlations: Floats, penalty: float) -> None:
        self._x = x
        self.penalty = penalty
        self._factor = np.zeros((0, len(x)))
        # Each column's covariances with the outcome, and its variance, given the columns so far.
        self._covariances = correlations
        self._variances = np.ones(len(x))

    def gains(self) -> Floats:
        """Return the variance that each column would explain if it were added."""
        squares = np.einsum("ce,ce->c", self._covariances, self._covariances)
        return squares / (np.maximum(self._variances, 0) + self.penalty)

    def add(self, columns: Iterable[int], *, penalised: bool = True) -> None:
        """Add columns to the regression."""
        for column in columns:
            variance = float(self._variances[column]) + self.penalty * penalised
            if variance < 1e-5:
                continue
            sd = math.sqrt(variance)
            correlations = self._x @ self._x[column] / self._x.shape[1]
            row = (correlations - self._factor[:, column] @ self._factor) / sd
            self._covariances = self._covariances - row[:, None] * (self._covariances[column] / sd)
            self._variances -= row * row
            self._factor = np.concatenate([self._factor, row[None]])
