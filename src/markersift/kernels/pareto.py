"""NSGA-II's non-dominated sorting and crowding distance (Deb et al. 2002).

``objectives`` is (members, objectives), and every objective is minimised.
"""

import math

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.kernels.jit import kernel


@kernel
def front_ranks(objectives: Floats, order: Ints) -> Ints:
    """Return each member's front: 0 if nothing dominates it, 1 if only front 0 does, and so on.

    ``order`` sorts the members lexicographically, so that none is dominated by a later one.
    """
    ranks = np.zeros(len(order), np.int64)
    for position in range(len(order)):
        member = order[position]
        for earlier in order[:position]:
            worse = better = False
            for m in range(objectives.shape[1]):
                worse |= objectives[earlier, m] > objectives[member, m]
                better |= objectives[earlier, m] < objectives[member, m]
            if better and not worse:
                ranks[member] = max(ranks[member], ranks[earlier] + 1)
    return ranks


@kernel
def crowding(objectives: Floats, ranks: Ints, orders: Ints) -> Floats:
    """Return each member's crowding distance, which is infinite at the ends of a front.

    It is the gap between the member's two neighbours in its front, divided by the front's range
    and summed over the objectives. ``orders`` (objectives, members) sorts the members by rank,
    and then by that objective.
    """
    distance = np.zeros(len(ranks))
    for m in range(len(orders)):
        order = orders[m]
        first = 0
        for last in range(len(ranks)):
            if last + 1 == len(ranks) or ranks[order[last + 1]] != ranks[order[last]]:
                span = objectives[order[last], m] - objectives[order[first], m]
                if span > 0.0:
                    distance[order[first]] = distance[order[last]] = math.inf
                    for i in range(first + 1, last):
                        gap = objectives[order[i + 1], m] - objectives[order[i - 1], m]
                        distance[order[i]] += gap / span
                first = last + 1
    return distance
