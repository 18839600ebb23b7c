"""The exact conditional likelihood of matched sets, with any number of cases in a set.

Given that a set has k cases, the chance that they are a certain k of its rows is proportional to
the product of those rows' odds. The recursion of Gail, Lubin and Rubinstein (1981) sums over all
such subsets without listing them.
"""

import math

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.likelihood import RiskSets
from markersift.kernels.jit import allocating

_NO_SUBSET = -1e200  # the logarithm of an empty sum


@allocating
def _log_totals(scores: Floats, rows: Ints, n_cases: int) -> Floats:
    """Return at [i, k] the log of the sum of odds over the subsets of k rows from the i-th on."""
    totals = np.zeros((len(rows) + 1, n_cases + 1))
    for k in range(1, n_cases + 1):
        totals[len(rows), k] = _NO_SUBSET
    for i in range(len(rows) - 1, -1, -1):
        for k in range(1, n_cases + 1):
            without = totals[i + 1, k]
            with_row = scores[rows[i]] + totals[i + 1, k - 1]
            totals[i, k] = max(without, with_row) + math.log1p(math.exp(-abs(without - with_row)))
    return totals


@allocating
def conditional_loss(
    x: Floats, event: Floats, sets: RiskSets, scores: Floats, expected: Floats, products: Floats
) -> float:
    """Return the negative log-likelihood, and fill in two arrays of zeros.

    ``expected`` gets each row's chance of being a case. The information matrix of ``x`` (columns,
    rows) is the symmetric part of ``x @ products.T``.
    """
    d = len(x)
    loss = 0.0
    for t in range(len(sets.starts) - 1):
        rows = sets.order[sets.starts[t] : sets.starts[t + 1]]
        n_cases = 0
        for row in rows:
            n_cases += event[row] > 0.0
            loss -= event[row] * scores[row]
        totals = _log_totals(scores, rows, n_cases)
        loss += totals[0, n_cases]
        # The rows are gone through in turn. At k, these hold the chance that k cases are still to
        # come, and that chance times the expected sum of x over the cases so far.
        chance = np.zeros(n_cases + 1)
        chance[n_cases] = 1.0
        earlier = np.zeros((n_cases + 1, d))
        for i, row in enumerate(rows):
            for k in range(1, min(n_cases, len(rows) - i) + 1):
                is_case = math.exp(scores[row] + totals[i + 1, k - 1] - totals[i, k])
                moved = is_case * chance[k]
                expected[row] += moved
                chance[k] -= moved
                chance[k - 1] += moved
                for a in range(d):
                    moved_sum = is_case * earlier[k, a]
                    products[a, row] += 2 * moved_sum + moved * x[a, row]
                    earlier[k, a] -= moved_sum
                    earlier[k - 1, a] += moved_sum + moved * x[a, row]
        for row in rows:
            for a in range(d):
                products[a, row] -= expected[row] * earlier[0, a]
    return loss
