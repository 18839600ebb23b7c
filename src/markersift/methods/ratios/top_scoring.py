"""k top-scoring pairs (Tan et al. 2005), for any kind of outcome.

A pair's score is the covariance of "the first is the higher" with the outcome's residuals. For two
classes that is proportional to P(first > second | case) - P(first > second | control).
"""

from dataclasses import dataclass

import numpy as np
import scipy

from markersift.methods.base import Training
from markersift.methods.common.refit import COVARIATE_FACTOR, fit_ridge
from markersift.methods.effort import Effort, Workload
from markersift.methods.forward.method import LEAST_PRECISION
from markersift.methods.ratios.fits import RatioFits
from markersift.methods.ratios.relative import (
    adjusted_residuals,
    centred_log_ratios,
    parts_of,
    training_values,
)
from markersift.methods.ratios.search import Term, affordable_pairs, screen
from markersift.methods.spec import Method, Traits
from markersift.model.panel import Panel
from markersift.model.predictors.linear import Linear
from markersift.preprocessing.gaps import with_regression_fill
from markersift.stats.columns import mean_and_sd

_DECIMALS = 10  # to which two scores must agree to be a tie


@dataclass(frozen=True)
class TopScoringPairs(Method):
    """The equal votes of the best k pairs that share no marker, for each k."""

    max_size: int

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits(choose_by="rule")

    def effort(self, work: Workload) -> Effort:
        """Return the time of ranking the markers, and of a regression for each number of pairs."""
        seconds = 1.5e-3 + 1e-8 * work.n_cells + work.regressions() / 2
        return Effort(seconds, describing=work.panel_intervals())

    def propose(self, training: Training) -> RatioFits:
        """Return a regression on the number of votes for each size."""
        n_pairs = (self.max_size - len(training.constraints.covariates)) // 2
        return RatioFits(training, top_pairs(training, n_pairs), self.max_size, "order", _vote)


def top_pairs(training: Training, count: int) -> list[Term]:
    """Return the best disjoint pairs, each with the marker that rises with the outcome first.

    Ties go to the pair whose difference in rank within a sample goes most with the outcome. With
    more than two classes, a pair has its best score for one class against the others.
    """
    parts = parts_of(training)
    residuals = adjusted_residuals(training) / training.n_rows
    relative = centred_log_ratios(training_values(training, parts.markers), logged=parts.logged)
    candidates = parts.markers[screen(relative, residuals)]
    if len(candidates) < 2:
        return []
    values = training_values(training, candidates)
    # A tie or a gap is half a vote, and so adds nothing to the covariance.
    by_score = np.array([np.nan_to_num(np.sign(own - values)) @ residuals.T for own in values])
    scores = by_score.max(axis=2).round(_DECIMALS)
    ranks = scipy.stats.rankdata(values, axis=0, nan_policy="omit")
    rank_scores = np.nan_to_num(ranks - (len(ranks) + 1) / 2) @ residuals.T
    tie_breaks = (rank_scores[:, None] - rank_scores).max(axis=2)

    pairs: list[Term] = []
    panel = training.constraints.covariates
    while len(pairs) < count:
        is_free = ~np.isin(candidates, panel)
        eligible = is_free[:, None] & is_free & (scores > 0)
        eligible &= affordable_pairs(training, panel, candidates)
        if not eligible.any():
            break
        is_best = eligible & (scores == scores[eligible].max())
        i, j = divmod(int(np.where(is_best, tie_breaks, -np.inf).argmax()), len(scores))
        pairs.append((int(candidates[i]), int(candidates[j])))
        panel = np.union1d(panel, pairs[-1])
    return pairs


def _vote(training: Training) -> Panel:
    """Return the regression on the covariates and the number of votes, or each class's votes."""
    design = training.design
    encoding = design.encoding(np.arange(len(design.marker)))
    encoding = with_regression_fill(encoding, design.markers, design.rows)
    x = encoding.apply(design.markers.values, design.rows)
    is_covariate = np.isin(encoding.marker, training.constraints.covariates)
    voted_for = np.where(is_covariate, -1, (adjusted_residuals(training) @ x).argmax(axis=0))
    votes = voted_for[:, None] == np.unique(voted_for[~is_covariate])
    mixing = np.hstack([np.eye(len(is_covariate))[:, is_covariate], votes])
    factors = np.append(np.full(is_covariate.sum(), COVARIATE_FACTOR), np.ones(votes.shape[1]))
    mean, sd = mean_and_sd(x @ mixing)
    standardised = (x @ mixing - mean) / sd
    coef, intercept = fit_ridge(standardised, training.outcome, LEAST_PRECISION, factors)
    coef = coef / sd
    predictor = Linear(intercept=intercept - coef @ mean, coef=coef @ mixing.T)
    return training.thresholded(encoding, predictor)
