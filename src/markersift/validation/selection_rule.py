"""The rules that pick a panel's size, and let another method replace the default one.

With few patients, the best of many candidates in the inner folds is mostly the luckiest. The
constants were chosen on simulations and on the benchmark cohorts: see docs/auto.md.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.outcomes.base import Outcome

SIZE_PENALTY = 0.0025  # the concordance that one more marker must add, for one contrast
EVEN_ERROR = 0.03  # the standard error from which inner and apparent concordance weigh the same
SE_MULTIPLIER = 2.0  # of the gain that another method must show


@dataclass(frozen=True)
class InnerFolds:
    """The rows of one training set, and the inner fold that holds out each."""

    outcome: Outcome
    fold: Ints
    groups: Ints | None
    rows: Ints  # of the cohort, among which are any that a step kept out of the fit


class Candidate(NamedTuple):
    """One panel as the rules see it."""

    response: Floats  # (rows, columns), held out by the inner folds
    size: int
    cost: float  # without prices, its size


class Challenge(NamedTuple):
    """Each candidate's figures against the default, whose own score is 0."""

    concordance: Floats
    standard_error: Floats  # of its difference from the default
    score: Floats


def size_penalty(outcome: Outcome) -> float:
    """Return the concordance that one more marker must add."""
    return SIZE_PENALTY / outcome.n_contrasts


def size_penalties(outcome: Outcome, candidates: list[Candidate], reference: Candidate) -> Floats:
    """Return the size penalty for each candidate's markers beyond those of a reference panel.

    With prices, the markers are counted as their cost in units of the reference's mean price.
    """
    costs = np.array([candidate.cost for candidate in candidates])
    if not costs.any():
        return costs
    most_markers = max(candidate.size for candidate in candidates)
    mean_price = reference.cost / max(reference.size, 1) or costs.max() / most_markers
    return size_penalty(outcome) * (costs - reference.cost) / mean_price


def weighted_concordances(inner: InnerFolds, candidates: list[Candidate], fitted: Floats) -> Floats:
    """Return a weighted mean of each panel's inner and apparent concordance, to compare sizes by.

    ``fitted`` (candidates, rows, columns) is each panel's response on its own training rows. The
    apparent concordance is too good, but it rises smoothly with the size, and levels off where the
    markers have no more to give. The inner one is honest but noisy. Its weight is one half, or
    1 / (1 + (its standard error / EVEN_ERROR)^2) where that is more.
    """
    held_out, influence = inner.outcome.concordance_influence(responses_of(candidates), inner.fold)
    apparent = inner.outcome.concordance_influence(fitted, np.zeros_like(inner.fold))[0]
    variance = np.mean(_standard_errors(inner, influence) ** 2)
    weight = max(0.5, 1 / (1 + variance / EVEN_ERROR**2))
    return weight * held_out + (1 - weight) * apparent


def responses_of(candidates: list[Candidate]) -> Floats:
    """Return the candidates' held-out responses (candidates, rows, columns)."""
    return np.array([candidate.response for candidate in candidates])


def challenge(inner: InnerFolds, responses: Floats, default: int) -> Challenge:
    """Score each response by its gain in inner concordance, less two standard errors of that."""
    concordance, influence = inner.outcome.concordance_influence(responses, inner.fold)
    error = _standard_errors(inner, influence - influence[default])
    error[default] = 0.0
    return Challenge(concordance, error, concordance - concordance[default] - SE_MULTIPLIER * error)


def ranked(candidates: list[Candidate], scores: Floats) -> Ints:
    """Return the candidates' indices, best first. Ties go to the cheaper, and then the smaller."""
    sizes = np.array([candidate.size for candidate in candidates])
    costs = np.array([candidate.cost for candidate in candidates])
    return np.lexsort((sizes, costs, -scores.round(12)))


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
