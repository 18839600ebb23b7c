"""The rule that picks one panel from many, by how they did in the inner folds.

With few patients, the best of many candidates is mostly the luckiest. So one simple, shrunken
panel is the default, and another replaces it only by what it gains for sure. The constants were
chosen on simulations: benchmarks/recommendation.py.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.outcomes.base import Outcome

SIZE_PENALTY = 0.003  # the concordance that one more marker must add, for one contrast
SE_MULTIPLIER_SAME_FAMILY = 1.0
SE_MULTIPLIER_OTHER_FAMILY = 2.0


@dataclass(frozen=True)
class InnerFolds:
    """The rows of one training set, and the inner fold that holds out each."""

    outcome: Outcome
    fold: Ints
    groups: Ints | None


class Candidate(NamedTuple):
    """One panel as the rule sees it."""

    response: Floats  # (rows, columns), held out by the inner folds
    size: int
    cost: float  # without prices, its size
    same_family: bool = True  # as the default


class SelectionScores(NamedTuple):
    """Each candidate's figures against the default, and the candidate that wins."""

    concordance: Floats
    standard_error: Floats  # of its difference from the default
    score: Floats  # the default's is 0
    winner: int


def size_penalty(outcome: Outcome) -> float:
    """Return the concordance that one more marker must add."""
    return SIZE_PENALTY / outcome.n_contrasts


def selection_scores(
    inner: InnerFolds, candidates: list[Candidate], default: int, *, penalise_size: bool = True
) -> SelectionScores:
    """Score each candidate against the default one.

    score = (C - C_default) - multiplier * SE - size penalty * extra markers

    C is the concordance in the inner folds. With prices, the extra markers are the extra cost in
    units of the default's mean price. Ties go to the cheaper panel, and then to the smaller.
    """
    sizes = np.array([candidate.size for candidate in candidates])
    costs = np.array([candidate.cost for candidate in candidates])
    same_family = np.array([candidate.same_family for candidate in candidates])
    responses = np.array([candidate.response for candidate in candidates])
    concordance, influence = inner.outcome.concordance_influence(responses, inner.fold)
    error = _standard_errors(inner, influence - influence[default])
    error[default] = 0.0
    multiplier = np.where(same_family, SE_MULTIPLIER_SAME_FAMILY, SE_MULTIPLIER_OTHER_FAMILY)
    score = concordance - concordance[default] - multiplier * error
    if penalise_size and costs.max() > 0:
        mean_price = costs[default] / max(sizes[default], 1) or costs.max() / sizes.max()
        score -= size_penalty(inner.outcome) * (costs - costs[default]) / mean_price
    winner = int(np.lexsort((sizes, costs, -score.round(12)))[0])
    return SelectionScores(concordance, error, score, winner)


def _standard_errors(inner: InnerFolds, influence: Floats) -> Floats:
    """Return SE = sqrt(sum of the patients' squared influences + (0.1 / smallest stratum)^2).

    The last term is there because two panels that both separate a few patients are not thereby
    known to be equal.
    """
    if inner.groups is not None:
        order = np.argsort(inner.groups, kind="stable")
        firsts = np.unique(inner.groups[order], return_index=True)[1]
        influence = np.add.reduceat(influence[:, order], firsts, axis=1)
    smallest = np.bincount(inner.outcome.strata).min()
    return np.sqrt((influence**2).sum(axis=1) + (0.1 / smallest) ** 2)
