"""The quadratic model of one proximal Newton step, and the ways to minimise it, in float32."""

import math

import numpy as np

from markersift.core.arrays import Ints, Singles
from markersift.kernels.cox import hessian_products
from markersift.kernels.jit import helper, inlined
from markersift.kernels.losses import set_curvature
from markersift.kernels.problem import CoxProblem, Problem, State
from markersift.kernels.simd import LANES, Vector, load, splat, store, total

# The rows of State.entries. For each coefficient they hold its value before the Newton step, the
# quadratic model's gradient and curvature, the mean of its standardised column under the curvature
# weights, its penalty factor, and its value after a full step. Conjugate gradients use two more.
OLD, GRADIENT, CURVATURE, CENTRE, FACTOR, NEW, _SLOPE, _DIRECTION = range(8)


@helper
def build_quadratic_model(problem: Problem, state: State) -> None:
    """Set up the quadratic approximation of the loss at the present coefficients.

    Centring each column under the curvature weights uncouples it from the intercept.
    """
    x = problem.x
    z = state.z
    curvature = state.curvature
    entries = state.entries
    for k in range(len(curvature)):
        curvature_sum = set_curvature(problem, state, k)
        first = state.bounds[k]  # the intercept's entry
        for v in range(x.shape[1]):
            store(z, (first, v), splat(1.0))
            store(state.change, (k, v), splat(0.0))
        entries[OLD, first] = entries[NEW, first] = state.intercept[k]
        entries[CURVATURE, first] = curvature_sum
        entries[FACTOR, first] = 0.0
        for entry in range(first + 1, state.bounds[k + 1]):
            j = state.members[entry]
            sums = splat(0.0)
            for v in range(x.shape[1]):
                sums = sums + load(x, (j, v)) * load(curvature, (k, v))
            centre = total(sums) / curvature_sum
            sums = splat(0.0)
            for v in range(x.shape[1]):
                column = (load(x, (j, v)) - centre) * problem.scale[j]
                store(z, (entry, v), column)
                sums = sums + column * column * load(curvature, (k, v))
            entries[CURVATURE, entry] = max(total(sums), 1e-12)
            entries[CENTRE, entry] = (centre - problem.mean[j]) * problem.scale[j]
            entries[GRADIENT, entry] -= entries[CENTRE, entry] * entries[GRADIENT, first]
            entries[FACTOR, entry] = problem.factor[j]
            entries[OLD, entry] = entries[NEW, entry] = state.coef[k, j]
    _use_cox_hessian(problem, state, problem.cox)


@helper
def _use_cox_hessian(problem: Problem, state: State, cox: CoxProblem | None) -> None:
    """Give the quadratic model Cox's whole Hessian. With its diagonal, steps fall far short.

    The intercept keeps the diagonal. Its gradient is zero, so it stays where it is.
    """
    if cox is None:
        return
    z = state.z
    curved = state.curved
    curvature = state.curvature
    n_entries = state.bounds[1]
    shape = (len(z), z.shape[1] * LANES)
    columns = z.reshape(shape)[1:n_entries]
    products = curved.reshape(shape)[1:n_entries]
    for entry in range(n_entries):  # the padding
        store(curved, (entry, z.shape[1] - 1), splat(0.0))
    hessian_products(problem.y[0], cox.risk_sets, cox.memory, cox.lane_sums, columns, products)
    for v in range(z.shape[1]):
        store(curved, (0, v), load(curvature, (0, v)))
    for entry in range(1, n_entries):
        # A trace of the diagonal keeps the model convex in spite of rounding.
        for v in range(z.shape[1]):
            diagonal = load(z, (entry, v)) * load(curvature, (0, v))
            store(curved, (entry, v), load(curved, (entry, v)) + diagonal * 1e-6)
        state.entries[CURVATURE, entry] = max(dot(z, entry, curved, entry), 1e-12)


@inlined
def times_hessian(
    z: Singles, curvature: Singles, curved: Singles, entry: int | np.uint64, k: int, v: int
) -> Vector:
    """Return vector v of ``z[entry]`` times the Hessian of its own equation, k."""
    if len(curved):
        return load(curved, (entry, v))
    return load(z, (entry, v)) * load(curvature, (k, v))


@inlined
def _risk_of_others(risks: Singles, k: int, v: int) -> Vector:
    """Return the summed risk of every class but k, in vector v. It is never quite zero."""
    others = splat(1e-30)
    for other in range(len(risks)):
        if other != k:
            others = others + load(risks, (other, v))
    return others


@helper
def update_other_equations(change: Singles, risks: Singles, k: int) -> None:
    """Take the risk that equation k just gained out of the other equations of the softmax.

    The last row of ``state.change`` must hold what row k was before that gain.
    """
    n_equations = len(risks)
    for v in range(change.shape[1]):
        difference = load(change, (k, v)) - load(change, (n_equations, v))
        per_unit_risk = difference / _risk_of_others(risks, k, v)
        for other in range(n_equations):
            if other != k:
                updated = load(change, (other, v)) - per_unit_risk * load(risks, (other, v))
                store(change, (other, v), updated)


@helper
def shuffle(order: Ints, bounds: Ints, seed: int) -> int:
    """Put each equation's entries in a random order, and return the generator's next seed.

    In a fixed order, coordinate descent converges very slowly on correlated columns.
    """
    for k in range(len(bounds) - 1):
        for turn in range(bounds[k], bounds[k + 1]):
            seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
            other = bounds[k] + ((seed * (turn - bounds[k] + 1)) >> 32)
            order[turn] = order[other]
            order[other] = turn
    return seed


@inlined
def dot(z: Singles, entry: int | np.uint64, change: Singles, k: int) -> float:
    """Return the inner product of ``z[entry]`` and ``change[k]``."""
    n_vectors = z.shape[1]
    even = odd = splat(0.0)
    for v in range(0, n_vectors - 1, 2):
        even = even + load(z, (entry, v)) * load(change, (k, v))
        odd = odd + load(z, (entry, v + 1)) * load(change, (k, v + 1))
    if n_vectors & 1:
        even = even + load(z, (entry, n_vectors - 1)) * load(change, (k, n_vectors - 1))
    return total(even + odd)


@helper
def sweep(state: State, l1: float, l2: float, entry_margin: float) -> float:
    """Make one pass of coordinate descent on the quadratic model.

    Returns the largest KKT violation that it met.
    """
    z = state.z
    curvature = state.curvature
    curved = state.curved
    change = state.change
    entries = state.entries
    order = state.order
    n_equations = len(curvature)
    n_vectors = z.shape[1]
    violation = 0.0
    for k in range(n_equations):
        for v in range(n_vectors):
            store(change, (n_equations, v), load(change, (k, v)))
        for turn in range(state.bounds[k], state.bounds[k + 1]):
            entry = np.uint64(order[turn])
            b = entries[NEW, entry]
            h = entries[CURVATURE, entry]
            f = entries[FACTOR, entry]
            inverse = 1.0 / (h + l2 * f)
            gradient_at_zero = entries[GRADIENT, entry] + h * b + dot(z, entry, change, k)
            excess = abs(gradient_at_zero) - l1 * f
            # The margin keeps rounding from letting in the copy of a column that is in already.
            if b == 0.0 and excess <= entry_margin:
                continue
            new = math.copysign(max(excess, 0.0), gradient_at_zero) * inverse
            entries[NEW, entry] = new
            violation = max(violation, abs(new - b) * (h + l2 * f))
            for v in range(n_vectors):
                column = times_hessian(z, curvature, curved, entry, k, v)
                store(change, (k, v), load(change, (k, v)) - column * (new - b))
        if n_equations > 1:
            update_other_equations(change, state.risks32, k)
    return violation


@helper
def _find_slopes(state: State, l1: float, l2: float) -> tuple[float, float]:
    """Store each active coefficient's penalised gradient over its curvature, and 0 for the others.

    Returns the inner product of those slopes with the gradients, and the largest gradient.
    """
    entries = state.entries
    squares = violation = 0.0
    for k in range(len(state.curvature)):
        for entry in range(state.bounds[k], state.bounds[k + 1]):
            b = entries[NEW, entry]
            f = entries[FACTOR, entry]
            entries[_SLOPE, entry] = 0.0
            if b != 0.0 or l1 * f == 0.0:
                gradient = entries[GRADIENT, entry] + dot(state.z, entry, state.change, k)
                gradient -= f * (math.copysign(l1, b) + l2 * b)
                entries[_SLOPE, entry] = gradient / (entries[CURVATURE, entry] + l2 * f)
                squares += gradient * entries[_SLOPE, entry]
                violation = max(violation, abs(gradient))
    return squares, violation


@helper
def _curvature_along_direction(state: State, l2: float) -> float:
    """Return the penalised model's curvature along the direction.

    What a unit step along it does to the scores and to the residuals is left in the state.
    """
    z = state.z
    scores = state.unit_scores
    change = state.unit_change
    n_equations = len(scores)
    for k in range(n_equations):
        for v in range(z.shape[1]):
            store(scores, (k, v), splat(0.0))
            store(change, (k, v), splat(0.0))
    curvature = 0.0
    for k in range(n_equations):
        for v in range(z.shape[1]):
            store(change, (n_equations, v), load(change, (k, v)))
        for entry in range(state.bounds[k], state.bounds[k + 1]):
            step = state.entries[_DIRECTION, entry]
            if step != 0.0:
                curvature += l2 * state.entries[FACTOR, entry] * step * step
                for v in range(z.shape[1]):
                    column = times_hessian(z, state.curvature, state.curved, entry, k, v)
                    store(change, (k, v), load(change, (k, v)) - column * step)
                    store(scores, (k, v), load(scores, (k, v)) + load(z, (entry, v)) * step)
        if n_equations > 1:
            update_other_equations(change, state.risks32, k)
    for k in range(n_equations):
        curvature -= dot(scores, k, change, k)
    return curvature


@helper
def conjugate_gradients(state: State, l1: float, l2: float, tolerance: float) -> None:
    """Minimise the quadratic model for the present signs, by preconditioned conjugate gradients.

    Coordinate descent alone converges very slowly on correlated columns, and where classes are
    almost separated. A coefficient that reaches zero stays there, and the directions start afresh.
    """
    entries = state.entries
    n_entries = state.bounds[-1]
    previous_squares = math.inf
    for _ in range(20 + 3 * n_entries):  # without rounding, one step for each entry would do
        squares, violation = _find_slopes(state, l1, l2)
        if violation <= tolerance:
            return
        memory = squares / previous_squares
        previous_squares = squares
        longest = math.inf
        first_to_flip = -1
        for entry in range(n_entries):
            remembered = memory * entries[_DIRECTION, entry] if memory > 0.0 else 0.0
            step = entries[_DIRECTION, entry] = entries[_SLOPE, entry] + remembered
            b = entries[NEW, entry]
            if l1 * entries[FACTOR, entry] > 0.0 and b * (b + longest * step) < 0.0:
                longest = -b / step
                first_to_flip = entry
        curvature = _curvature_along_direction(state, l2)
        if not curvature > 0.0:
            return
        length = min(squares / curvature, longest)
        for entry in range(n_entries):
            entries[NEW, entry] += length * entries[_DIRECTION, entry]
        for k in range(len(state.curvature)):
            for v in range(state.z.shape[1]):
                moved = load(state.unit_change, (k, v)) * length
                store(state.change, (k, v), load(state.change, (k, v)) + moved)
        if first_to_flip >= 0 and length == longest:
            entries[NEW, first_to_flip] = 0.0
            previous_squares = math.inf
