"""The data and the working memory of a penalised fit, which the path kernels share."""

from typing import NamedTuple

from markersift.core.arrays import Floats, Ints, Singles
from markersift.core.likelihood import RiskSets
from markersift.kernels.cox import CoxMemory, Sums
from markersift.kernels.reference import by_reference

# The families of the loss. The first is multinomial if there are several equations.
BINOMIAL, GAUSSIAN, COX = range(3)
FAMILY_CODES = {"binomial": BINOMIAL, "gaussian": GAUSSIAN, "cox": COX}


@by_reference
class CoxProblem(NamedTuple):
    """What only Cox's family needs.

    Numba drops the branch of ``if cox is not None`` where ``cox`` is an argument and is None, so
    the other families never compile Cox's code.
    """

    risk_sets: RiskSets
    memory: CoxMemory
    lane_sums: Sums


@by_reference
class Problem(NamedTuple):
    """The data of one penalised fit."""

    x: Singles  # (columns, vectors, LANES), zero beyond the last row
    n_rows: int
    family: int
    y: Floats  # (equations, padded rows): 0 or 1, or a standardised Gaussian response
    weights: Floats  # (padded rows,), zero beyond the last row
    mean: Floats  # (columns,), under the weights
    scale: Floats  # (columns,): 1 / standard deviation, and 0 for a column that may not enter
    factor: Floats  # (columns,): the penalty factors
    cox: CoxProblem | None


@by_reference
class State(NamedTuple):
    """The solution and working memory. An entry is one coefficient in the working set."""

    coef: Floats  # (equations, columns)
    intercept: Floats  # (equations,)
    scores: Floats  # (equations, padded rows): the linear predictors
    risks: Floats  # (equations, padded rows): the probabilities of classes, or expected events
    residuals: Floats  # (equations, padded rows): weight * (y - its expected value)
    members: Ints  # each entry's column, equation by equation; -1 is the intercept
    bounds: Ints  # equation k owns the entries from bounds[k] up to bounds[k + 1]
    order: Ints  # the order in which a sweep visits the entries
    entries: Floats  # (8, entries)
    z: Singles  # (entries, vectors, LANES): columns centred under the curvature weights
    curvature: Singles  # (equations, vectors, LANES): weight * the variance of y
    # (equations + 1, vectors, LANES): the change of the residuals under the step so far. The last
    # row is scratch space.
    change: Singles
    risks32: Singles  # (equations, vectors, LANES): the risks in float32
    # (entries, vectors, LANES): z times Cox's Hessian. It is empty for the other families, whose
    # Hessian is diagonal within an equation, and is ``curvature``.
    curved: Singles
    unit_scores: Singles  # (equations, vectors, LANES): a conjugate direction's effect on scores
    unit_change: Singles  # its effect on the residuals, laid out as ``change``
