"""The rule that picks one panel from many, by how they did in the inner folds.

With few patients, the best of many candidates is mostly the luckiest. So one simple, shrunken
panel is the default, and another replaces it only by what it gains for sure. The constants were
chosen on simulations: benchmarks/recommendation.py.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.stats.fold_auc import auc_and_influence

MARKER_WORTH = 0.003  # the AUC that one more marker must add, for two classes
DOUBT_OF_KIN, DOUBT_OF_OTHERS = 1.0, 2.0  # standard errors


@dataclass(frozen=True)
class InnerFolds:
    y: Ints
    fold: Ints
    groups: Ints | None


class Standing(NamedTuple):
    """Of each candidate, against the default."""

    auc: Floats
    error: Floats  # the standard error of its difference from the default
    score: Floats  # the default's is 0
    winner: int


def standings(
    inner: InnerFolds,
    risks: Floats,
    sizes: Ints,
    burdens: Floats,
    kin: Bools,
    default: int,
    *,
    thrift: bool = True,
) -> Standing:
    """``risks`` are (candidates, rows, classes). ``burdens`` are their sizes or their costs.

    A score is the gain in AUC, less one standard error (for another kind of method, two), and
    with ``thrift`` less what its further markers must earn.
    """
    auc, influence = auc_and_influence(inner.y, inner.fold, risks)
    gaps = influence - influence[default]
    if inner.groups is not None:
        order = np.argsort(inner.groups, kind="stable")
        firsts = np.unique(inner.groups[order], return_index=True)[1]
        gaps = np.add.reduceat(gaps[:, order], firsts, axis=1)
    # Two panels that both separate a few patients are not thereby known to be equal.
    error = np.sqrt((gaps**2).sum(axis=1) + (0.1 / np.bincount(inner.y).min()) ** 2)
    error[default] = 0.0
    score = auc - auc[default] - np.where(kin, DOUBT_OF_KIN, DOUBT_OF_OTHERS) * error
    if thrift and burdens.max() > 0:
        typical = burdens[default] / max(sizes[default], 1) or burdens.max() / sizes.max()
        score -= MARKER_WORTH / inner.y.max() * (burdens - burdens[default]) / typical
    return Standing(auc, error, score, int(np.lexsort((sizes, burdens, -score.round(12)))[0]))
