"""Forward selection of log ratios, and of the clinical markers beside them.

A log ratio is a difference of two columns, so the covariances of p columns give the gain of all
p^2 ratios. Each step adds the term that explains most variance, under a ridge penalty, for each
assay that it adds to the panel.
"""

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.methods.base import Training
from markersift.methods.ratios.relative import (
    adjusted_residuals,
    centred_log_ratios,
    parts_of,
    training_values,
)
from markersift.stats.within_blocks import centred_within

# In patients. Under a higher one, a strong ratio would gain by more partners that are only noise.
PENALTY = 5.0
_N_STRONGEST = 100
_N_STABLE = 30
_N_PARTNERED = 20
_LEAST_VARIANCE = 1e-10  # of a log ratio, below which its parts are copies of each other

# The markers of one term: a numerator and a denominator, or one that enters as itself.
Term = tuple[int, ...]


def affordable_pairs(training: Training, panel: Ints, candidates: Ints) -> Bools:
    """Return which pairs (candidates, candidates) the budget lets one add to a panel."""
    constraints = training.constraints
    if constraints.prices is None or np.isinf(constraints.budget):
        return np.ones((len(candidates), len(candidates)), bool)
    rows = (constraints.affordable(np.union1d(panel, [j])) for j in candidates.tolist())
    return np.array([np.asarray(row)[candidates] for row in rows])


def screen(x: Floats, residuals: Floats) -> Ints:
    """Return the parts that are worth pairing, given their centred log ratios (parts, rows).

    A good denominator has no signal of its own. So beside the strongest parts, the most stable are
    kept, and for each of the very strongest the partner that gives it the best ratio.
    """
    if len(x) <= _N_STRONGEST + _N_STABLE + _N_PARTNERED:
        return np.arange(len(x))
    squares = np.einsum("pr,pr->p", x, x) + _LEAST_VARIANCE
    products = x @ residuals.T
    strongest = np.argsort(-(products**2).sum(axis=1) / squares)[:_N_STRONGEST]
    stable = np.argsort(np.where(squares > 2 * _LEAST_VARIANCE, squares, np.inf))[:_N_STABLE]
    first = strongest[:_N_PARTNERED]
    spread = squares[first, None] + squares - 2 * x[first] @ x.T
    merit = ((products[first, None] - products) ** 2).sum(axis=2) / np.maximum(spread, 1e-6)
    return np.unique(np.concatenate([strongest, stable, merit.argmax(axis=1)]))


def _of_differences(covariances: Floats) -> Floats:
    """Return the variance of the difference of each two columns."""
    variances = covariances.diagonal()
    return np.asarray(variances[:, None] + variances - 2 * covariances)


class RatioSelection:
    """A growing ridge regression, whose columns are the screened parts and then the clinical."""

    def __init__(self, training: Training) -> None:
        self._training = training
        design = training.design
        n_rows = training.n_rows
        parts = parts_of(training)
        residuals = adjusted_residuals(training)
        relative = centred_log_ratios(training_values(training, parts.markers), logged=parts.logged)
        if training.outcome.blocks is not None:
            relative = centred_within(relative, training.outcome.blocks)
            relative -= relative.mean(axis=1, keepdims=True)
        screened = screen(relative, residuals)
        self._parts = parts.markers[screened]
        is_clinical = ~np.isin(design.marker, parts.markers) & (design.sd > 0)
        self._marker = np.append(self._parts, design.marker[is_clinical])
        x = np.vstack([relative[screened], design.x[is_clinical, :n_rows]])
        # The columns' covariances with each other and with the outcome, given the terms so far.
        self._among = x @ x.T / n_rows
        self._with_outcome = x @ residuals.T / n_rows
        self._own = slice(len(self._parts))
        self._ratio_variances = _of_differences(self._among[self._own, self._own])
        self._penalty = PENALTY / training.n_patients
        self._panel = training.constraints.covariates
        for marker in self._panel.tolist():
            self._add((marker,), 1e-6)

    def terms(self, max_size: int) -> list[Term]:
        """Return the terms in the order of their selection, until the panel has no room."""
        terms: list[Term] = []
        while (room := max_size - len(self._panel)) > 0:
            merit, term = max(self._best_ratio(room), self._best_clinical())
            if merit < 0:
                break
            terms.append(term)
            self._add(term, self._penalty)
            self._panel = np.union1d(self._panel, term)
        return terms

    def _best_ratio(self, room: int) -> tuple[float, Term]:
        if len(self._parts) < 2:
            return -1.0, ()
        is_new = (~np.isin(self._parts, self._panel)).astype(np.int64)
        n_new = is_new[:, None] + is_new
        eligible = (n_new > 0) & (n_new <= room) & (self._ratio_variances > _LEAST_VARIANCE)
        eligible &= affordable_pairs(self._training, self._panel, self._parts)
        own = self._with_outcome[self._own]
        explained = _of_differences(own @ own.T).clip(0)
        variances = _of_differences(self._among[self._own, self._own]).clip(0)
        divisor = n_new * (variances + self._penalty * self._ratio_variances)
        merit = np.divide(explained, divisor, out=np.full(n_new.shape, -1.0), where=eligible)
        i, j = divmod(int(merit.argmax()), len(merit))
        if own[i, -1] < own[j, -1]:  # the numerator is the part that rises with the outcome
            i, j = j, i
        return float(merit.max()), (int(self._parts[i]), int(self._parts[j]))

    def _best_clinical(self) -> tuple[float, Term]:
        training = self._training
        gains = (self._with_outcome**2).sum(axis=1) / (self._among.diagonal() + self._penalty)
        clinical = self._marker[self._own.stop :]
        merit = np.bincount(clinical, gains[self._own.stop :], training.n_markers)
        n_columns = np.bincount(clinical, minlength=training.n_markers)
        # As in the AIC, each further column of a category pays twice what it explains by chance.
        charges = 2 * (n_columns - 1) * training.outcome.n_scores / training.n_patients
        eligible = (n_columns > 0) & training.constraints.affordable(self._panel)
        eligible[self._panel] = False
        merit = np.where(eligible, np.maximum(merit - charges, 0), -1)
        return float(merit.max()), (int(merit.argmax()),)

    def _add(self, term: Term, penalty: float) -> None:
        identity = np.eye(len(self._marker))
        contrasts = identity[self._marker == term[0]]
        if len(term) == 2:
            contrasts = contrasts - identity[self._marker == term[1]]
            i, j = np.searchsorted(self._parts, term)
            contrasts /= np.sqrt(self._ratio_variances[i, j])
        for contrast in contrasts:
            covariances = self._among @ contrast
            slopes = covariances / (max(contrast @ covariances, 0) + penalty)
            self._with_outcome -= np.outer(slopes, contrast @ self._with_outcome)
            self._among -= np.outer(slopes, covariances)
