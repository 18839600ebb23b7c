"""Elastic-net regression at one penalty, on a working set of coefficients.

The solver minimises

    loss + l1 * sum_j f_j |b_j| + l2 / 2 * sum_j f_j b_j^2,

where the loss is one of ``losses``, f are the penalty factors, and b are the coefficients of the
columns standardised under the row weights.

Each proximal Newton step takes its gradient in float64 and finds its direction by coordinate
descent in float32. Rounding therefore slows a step a little, and does not limit the accuracy.
A "gradient" is that of the log-likelihood, so it points towards a lower loss.
"""

import math

import numpy as np

from markersift.core.arrays import Ints, Singles
from markersift.kernels.cox import hessian_products
from markersift.kernels.jit import helper, inlined
from markersift.kernels.logistic import cholesky, cholesky_solve
from markersift.kernels.losses import loss, set_curvature
from markersift.kernels.problem import COX, CoxProblem, Problem, State
from markersift.kernels.simd import LANES, Vector, load, splat, splat_double, store, total

MAX_NEWTON_STEPS = 200
MAX_SWEEPS = 500  # of coordinate descent, in one Newton step
MAX_HALVINGS = 30  # of one Newton step
MAX_DIRECT_SOLVE = 256  # coefficients

# The rows of State.entries. For each coefficient they hold its value before the Newton step, the
# quadratic model's gradient and curvature, the mean of its standardised column under the curvature
# weights, its penalty factor, and its value after a full step.
OLD, GRADIENT, CURVATURE, CENTRE, FACTOR, NEW = range(6)


@helper
def objective(problem: Problem, state: State, l1: float, l2: float) -> float:
    """Return the penalised loss, and bring the scores, risks and residuals up to date."""
    x = problem.x
    scores = state.scores
    if problem.family == COX:  # the baseline hazard takes the intercept's place
        state.intercept[0] = 0.0
    value = 0.0
    for k in range(len(scores)):
        offset = state.intercept[k]
        for v in range(x.shape[1]):
            store(scores, (k, v), splat_double(0.0))
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            j = np.uint64(state.members[entry])
            b = state.coef[k, j]
            if b != 0.0:
                value += problem.factor[j] * (l1 * abs(b) + 0.5 * l2 * b * b)
                slope = b * problem.scale[j]
                offset -= slope * problem.mean[j]
                for v in range(x.shape[1]):
                    store(
                        scores, (k, v), load(scores, (k, v)) + splat_double(slope) * load(x, (j, v))
                    )
        for v in range(x.shape[1]):
            store(scores, (k, v), load(scores, (k, v)) + offset)
    return value + loss(problem, state, problem.cox)


@helper
def kkt_violation(problem: Problem, state: State, l1: float, l2: float) -> float:
    """Return the largest KKT violation on the working set, and store the gradients."""
    x = problem.x
    residuals = state.residuals
    entries = state.entries
    violation = 0.0
    for k in range(len(residuals)):
        sums = splat_double(0.0)
        for v in range(x.shape[1]):
            sums = sums + load(residuals, (k, v))
        residual_sum = total(sums)
        entries[GRADIENT, state.bounds[k]] = residual_sum
        violation = max(violation, abs(residual_sum))
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            j = np.uint64(state.members[entry])
            sums = splat_double(0.0)
            for v in range(x.shape[1]):
                sums = sums + load(x, (j, v)) * load(residuals, (k, v))
            gradient = (total(sums) - problem.mean[j] * residual_sum) * problem.scale[j]
            entries[GRADIENT, entry] = gradient
            b = state.coef[k, j]
            f = problem.factor[j]
            if b == 0.0:
                violation = max(violation, abs(gradient) - l1 * f)
            else:
                violation = max(violation, abs(gradient - f * (math.copysign(l1, b) + l2 * b)))
    return violation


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
def update_other_equations(state: State, k: int) -> None:
    """Take the risk that equation k just gained out of the other equations of the softmax.

    The last row of ``state.change`` must hold what row k was before that gain.
    """
    change = state.change
    risks = state.risks32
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
def _sweep(state: State, l1: float, l2: float, entry_margin: float) -> float:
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
            update_other_equations(state, k)
    return violation


@helper
def _solve_active_set(state: State, l1: float, l2: float) -> None:
    """Solve the quadratic model directly for the present signs, as far as the first that flips.

    Where classes are almost separated, a few rows hold all the curvature, and coordinate descent
    alone converges very slowly.
    """
    z = state.z
    curvature = state.curvature
    curved = state.curved
    change = state.change
    entries = state.entries
    risks = state.risks32
    n_equations = len(curvature)
    n_vectors = z.shape[1]

    active = state.direct_entries[0]
    equation = state.direct_entries[1]
    n_active = 0
    for k in range(n_equations):
        for entry in range(state.bounds[k], state.bounds[k + 1]):
            if entries[NEW, entry] != 0.0 or l1 * entries[FACTOR, entry] == 0.0:
                if n_active == len(active):
                    return
                active[n_active] = entry
                equation[n_active] = k
                n_active += 1

    hessian = state.direct_system[:n_active]
    step = state.direct_system[-1]
    scratch = n_equations
    for a in range(n_active):
        entry = active[a]
        k = equation[a]
        b = entries[NEW, entry]
        penalty_gradient = entries[FACTOR, entry] * (math.copysign(l1, b) + l2 * b)
        step[a] = entries[GRADIENT, entry] + dot(z, entry, change, k) - penalty_gradient
        for other in range(a + 1):
            if other == 0 or equation[other] != equation[other - 1]:
                for v in range(n_vectors):
                    weighted = times_hessian(z, curvature, curved, entry, k, v)
                    if equation[other] != k:
                        coupled = weighted * load(risks, (equation[other], v))
                        weighted = 0.0 - coupled / _risk_of_others(risks, k, v)
                    store(change, (scratch, v), weighted)
            hessian[a, other] = dot(z, active[other], change, scratch)
        # The diagonal is inflated to cover float32's rounding.
        hessian[a, a] = hessian[a, a] * (1.0 + 3e-6) + l2 * entries[FACTOR, entry]
    if cholesky(hessian) == -math.inf:
        return
    cholesky_solve(hessian, step, n_active)

    length = 1.0
    first_to_flip = -1
    for a in range(n_active):
        b = entries[NEW, active[a]]
        if l1 * entries[FACTOR, active[a]] > 0.0 and b * (b + length * step[a]) < 0.0:
            length = -b / step[a]
            first_to_flip = a
    for a in range(n_active):
        entry = active[a]
        k = equation[a]
        for v in range(n_vectors):
            store(change, (scratch, v), load(change, (k, v)))
            column = times_hessian(z, curvature, curved, entry, k, v)
            store(change, (k, v), load(change, (k, v)) - column * (length * step[a]))
        entries[NEW, entry] = 0.0 if a == first_to_flip else entries[NEW, entry] + length * step[a]
        if n_equations > 1:
            update_other_equations(state, k)


@helper
def take_step(state: State, length: float) -> None:
    """Set the coefficients and intercepts to this fraction of the way along the Newton step."""
    entries = state.entries
    for k in range(len(state.intercept)):
        first = state.bounds[k]
        shift = entries[NEW, first] - entries[OLD, first]
        for entry in range(first + 1, state.bounds[k + 1]):
            old = entries[OLD, entry]
            new = entries[NEW, entry]
            state.coef[k, state.members[entry]] = old + length * (new - old) if length < 1 else new
            shift -= (new - old) * entries[CENTRE, entry]
        state.intercept[k] = entries[OLD, first] + length * shift


@helper
def minimise(problem: Problem, state: State, l1: float, l2: float, tolerance: float) -> float:
    """Minimise the objective on the working set, by proximal Newton steps with step halving.

    ``state`` holds the warm start and receives the result. Returns the largest KKT violation that
    is left.
    """
    value = objective(problem, state, l1, l2)
    violation = kkt_violation(problem, state, l1, l2)
    seed = len(state.order)
    for _ in range(MAX_NEWTON_STEPS):
        if violation <= tolerance:
            break
        build_quadratic_model(problem, state)
        inner_tolerance = max(0.5 * tolerance, 0.01 * violation)
        patience = 8 + state.bounds[-1] // 6  # sweeps that cost about what a direct solve does
        for sweep in range(1, MAX_SWEEPS):
            seed = shuffle(state.order, state.bounds, seed)
            if _sweep(state, l1, l2, 0.1 * tolerance) <= inner_tolerance:
                break
            if sweep % patience == 0:
                _solve_active_set(state, l1, l2)
        previous = value
        length = 1.0
        for _ in range(MAX_HALVINGS):
            take_step(state, length)
            value = objective(problem, state, l1, l2)
            if value <= previous + 1e-13:
                break
            length *= 0.5
        violation = kkt_violation(problem, state, l1, l2)
    return violation
