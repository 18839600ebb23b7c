"""NSGA-II's ordering of a population (Deb et al. 2002). Objectives are minimised."""

import math

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.kernels.jit import kernel


@kernel
def front_ranks(objectives: Floats, order: Ints) -> Ints:
    """0 for those that nothing dominates, 1 for those that only they do, and so on.

    ``order`` sorts the members lexicographically, so that none is dominated by a later one.
    """
    ranks = np.zeros(len(order), np.int64)
    for place in range(len(order)):
        b = order[place]
        for a in order[:place]:
            worse = better = False
            for m in range(objectives.shape[1]):
                worse |= objectives[a, m] > objectives[b, m]
                better |= objectives[a, m] < objectives[b, m]
            if better and not worse:
                ranks[b] = max(ranks[b], ranks[a] + 1)
    return ranks


@kernel
def crowding(objectives: Floats, ranks: Ints, orders: Ints) -> Floats:
    """Within each front, the gap between each member's neighbours, summed over the objectives.

    ``orders`` (objectives, members) sorts by rank, and then by that objective.
    """
    distance = np.zeros(len(ranks))
    for m in range(len(orders)):
        order, first = orders[m], 0
        for last in range(len(ranks)):
            if last + 1 == len(ranks) or ranks[order[last + 1]] != ranks[order[last]]:
                span = objectives[order[last], m] - objectives[order[first], m]
                if span > 0.0:
                    distance[order[first]] = distance[order[last]] = math.inf
                    for place in range(first + 1, last):
                        gap = objectives[order[place + 1], m] - objectives[order[place - 1], m]
                        distance[order[place]] += gap / span
                first = last + 1
    return distance
