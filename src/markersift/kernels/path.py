"""The elastic-net path: warm starts, working sets, and the KKT check of other columns.

``prox_newton`` gives the objective. Along the path, l1 = lambda * l1_ratio and l2 = lambda - l1.
"""

import math
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints, Singles
from markersift.core.likelihood import Likelihood
from markersift.kernels.active_set import ActiveSet, solve_lasso
from markersift.kernels.columns import LEAST_VARIANCE
from markersift.kernels.cox import SCORE_RANGE, cox_memory, lane_sums
from markersift.kernels.jit import helper, kernel
from markersift.kernels.losses import null_intercept
from markersift.kernels.problem import FAMILY_CODES, CoxProblem, Problem, State
from markersift.kernels.prox_newton import minimise
from markersift.kernels.quadratic import GRADIENT
from markersift.kernels.reference import by_reference
from markersift.kernels.simd import LANES, load, splat, splat_double, store, total, vectors, where

_NO_ENTRY = 1e30  # a penalty that no gradient can overcome


@by_reference
class Screening(NamedTuple):
    """An upper bound on every column's absolute gradient, so that most need not be computed."""

    bound: Floats  # (equations, columns)
    residuals: Floats  # (equations, padded rows): the residuals at which the bounds hold
    residuals32: Singles  # (vectors, LANES): one equation's residuals in float32
    # (equations, columns): the columns that the bounds do not rule out, then the working set
    doubtful: Ints
    n_doubtful: Ints  # (equations,)
    is_doubtful: Bools  # (columns,): for one equation


@by_reference
class Solutions(NamedTuple):
    """What ``solve_path`` finds at each penalty. A column that enters gets the next slot."""

    columns: Ints  # (slots,)
    coef: Floats  # (slots, lambdas, equations), for the standardised columns
    intercept: Floats  # (lambdas, equations)
    scores: Floats  # (lambdas, equations, rows)
    # The rest is working memory.
    slot: Ints  # (columns,): each column's slot plus one, or 0
    last_seen: Ints  # (markers,): the number of steps after which each was last in the model
    previous: Floats  # (equations, columns + 1): the solution before the last, the intercept last


def workspace(
    x: Singles, likelihood: Likelihood, factor: Floats
) -> tuple[Problem, State, Screening]:
    """Allocate the memory for one problem. Its response and row weights are left to be filled in.

    ``x`` is (columns, padded rows), its second axis a multiple of ``LANES``. ``factor`` holds
    the penalty factors: infinity keeps a column out.
    """
    n_equations, n = likelihood.y.shape
    n_columns = len(x)
    n_vectors = x.shape[1] // LANES
    sets = likelihood.risk_sets
    by_row = vectors(6, n_equations, n_vectors, dtype=np.float64).reshape(6, n_equations, -1)
    by_row32 = vectors(5, n_equations + 1, n_vectors)
    problem = Problem(
        x=x.reshape(n_columns, n_vectors, LANES),
        n_rows=n,
        family=FAMILY_CODES[likelihood.family],
        y=by_row[0],
        weights=by_row[1, 0],
        mean=np.zeros(n_columns),
        scale=np.zeros(n_columns),
        factor=np.minimum(factor, _NO_ENTRY),
        cox=CoxProblem(sets, cox_memory(sets), lane_sums(sets)) if sets else None,
    )
    max_entries = n_equations * (n_columns + 1)  # memory is only touched as far as it is used
    state = State(
        coef=np.zeros((n_equations, n_columns)),
        intercept=np.zeros(n_equations),
        scores=by_row[2],
        risks=by_row[3],
        residuals=by_row[4],
        members=np.empty(max_entries + 1, np.int64),
        bounds=np.zeros(n_equations + 1, np.int64),
        order=np.zeros(max_entries, np.int64),
        entries=np.empty((8, max_entries)),
        z=vectors(max_entries, n_vectors, zeroed=False),
        curvature=by_row32[0, :-1],
        change=by_row32[1],
        risks32=by_row32[2, :-1],
        curved=vectors(max_entries if sets else 0, n_vectors, zeroed=False),
        unit_scores=by_row32[3, :-1],
        unit_change=by_row32[4],
    )
    screening = Screening(
        bound=np.zeros(state.coef.shape),
        residuals=by_row[5],
        residuals32=by_row32[0, -1],
        doubtful=np.empty(state.coef.shape, np.int64),
        is_doubtful=np.empty(n_columns, np.bool_),
        n_doubtful=np.zeros(n_equations, np.int64),
    )
    return problem, state, screening


def new_solutions(problem: Problem, n_lambdas: int, n_markers: int) -> Solutions:
    """Allocate the memory for a path. That of the slots is only touched as far as it is used."""
    n_columns = len(problem.x)
    n_equations = len(problem.y)
    return Solutions(
        columns=np.empty(n_columns, np.int64),
        coef=np.empty((n_columns, n_lambdas, n_equations)),
        intercept=np.empty((n_lambdas, n_equations)),
        scores=np.empty((n_lambdas, n_equations, problem.n_rows)),
        slot=np.zeros(n_columns, np.int64),
        last_seen=np.zeros(n_markers, np.int64),
        previous=np.zeros((n_equations, n_columns + 1)),
    )


@helper
def _standardise(problem: Problem) -> None:
    """Find each column's mean and scale under the row weights."""
    x = problem.x
    for j in range(len(x)):
        sums = splat_double(0.0)
        for v in range(x.shape[1]):
            sums = sums + load(problem.weights, v) * load(x, (j, v))
        mean = total(sums)
        sums = splat_double(0.0)
        for v in range(x.shape[1]):
            centred = load(x, (j, v)) - splat_double(mean)
            sums = sums + load(problem.weights, v) * centred * centred
        usable = total(sums) > LEAST_VARIANCE and problem.factor[j] < _NO_ENTRY
        problem.mean[j] = mean
        problem.scale[j] = 1.0 / math.sqrt(total(sums)) if usable else 0.0


@helper
def _restart(problem: Problem, state: State, screening: Screening) -> None:
    """Under new row weights, fit the unpenalised columns alone, and compute every gradient."""
    _standardise(problem)
    n_equations = len(problem.y)
    for k in range(n_equations):
        sums = splat_double(0.0)
        for v in range(problem.x.shape[1]):
            sums = sums + load(problem.weights, v) * load(problem.y, (k, v))
            store(screening.residuals, (k, v), splat_double(0.0))
        state.intercept[k] = null_intercept(problem.family, n_equations, total(sums))
        for j in range(len(problem.x)):
            state.coef[k, j] = screening.bound[k, j] = 0.0
    _doubt_all(screening)
    _choose_working_set(problem, state, screening, _NO_ENTRY)
    minimise(problem, state, _NO_ENTRY, 0.0, 1e-9)
    check_kkt(problem, state, screening, 0.0, _NO_ENTRY)


@helper
def _doubt_all(screening: Screening) -> None:
    n_equations, n_columns = screening.doubtful.shape
    for k in range(n_equations):
        screening.n_doubtful[k] = n_columns
        for j in range(n_columns):
            screening.doubtful[k, j] = j


@helper
def _choose_working_set(
    problem: Problem, state: State, screening: Screening, threshold: float
) -> None:
    """Choose the doubtful coefficients that are not zero, or whose gradient reaches a threshold."""
    n_entries = 0
    for k in range(len(state.coef)):
        state.members[n_entries] = -1
        n_entries += 1
        for turn in range(screening.n_doubtful[k]):
            j = np.uint64(screening.doubtful[k, turn])
            reaches = screening.bound[k, j] >= threshold * problem.factor[j]
            wanted = ((state.coef[k, j] != 0.0) | reaches) & (problem.scale[j] > 0.0)
            state.members[np.uint64(n_entries)] = j  # it is kept only if it is counted
            n_entries += wanted
        state.bounds[k + 1] = n_entries


@helper
def check_kkt(
    problem: Problem, state: State, screening: Screening, threshold: float, l1: float
) -> bool:
    """Return whether every column outside the working set meets the KKT condition for a zero.

    That condition is |gradient_j| <= l1 * f_j. The bounds in ``screening`` are updated on the way.
    With residuals r = a * r0 + d, a standardised column's gradient is at most |a| times what it
    was at r0, plus the norm of d. It is computed only where that sum reaches the threshold. The
    working set's own gradients are those that ``kkt_violation`` stored.
    """
    x = problem.x
    factor = problem.factor
    bound = screening.bound
    doubtful = screening.doubtful
    is_doubtful = screening.is_doubtful
    satisfied = True
    for k in range(len(bound)):
        sums = cross_products = old_squares = new_squares = splat_double(0.0)
        for v in range(x.shape[1]):
            sums = sums + load(state.residuals, (k, v))
        for v in range(x.shape[1]):
            weights = load(problem.weights, v)
            inverse = where(weights, 1.0 / weights, 0.0)
            old = load(screening.residuals, (k, v))
            new = load(state.residuals, (k, v)) - weights * total(sums)
            cross_products = cross_products + new * old * inverse
            old_squares = old_squares + old * old * inverse
            new_squares = new_squares + new * new * inverse
            store(screening.residuals, (k, v), new)
            store(screening.residuals32, v, new)
        cross_product = total(cross_products)
        projection = cross_product / total(old_squares) if total(old_squares) > 0.0 else 0.0
        remainder_norm = math.sqrt(max(total(new_squares) - projection * cross_product, 0.0))
        for j in range(len(x)):
            bound[k, j] = abs(projection) * bound[k, j] + remainder_norm
            is_doubtful[j] = bound[k, j] >= threshold * factor[j]
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            is_doubtful[np.uint64(state.members[entry])] = False
        # Listing the columns first spares the last loop a branch that cannot be predicted.
        n_doubtful = 0
        for j in range(len(x)):
            doubtful[k, np.uint64(n_doubtful)] = j
            n_doubtful += is_doubtful[j]
        for turn in range(n_doubtful):
            column = np.uint64(doubtful[k, turn])
            products = splat(0.0)
            for v in range(x.shape[1]):
                products = products + load(x, (column, v)) * load(screening.residuals32, v)
            gradient = abs(total(products)) * problem.scale[column]
            bound[k, column] = gradient
            satisfied &= gradient <= l1 * factor[column]
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            column = np.uint64(state.members[entry])
            bound[k, column] = abs(state.entries[GRADIENT, entry])
            doubtful[k, np.uint64(n_doubtful)] = column
            n_doubtful += 1
        screening.n_doubtful[k] = n_doubtful
    return satisfied


@helper
def _extrapolate(state: State, previous: Floats, ratio: float) -> None:
    """Extrapolate each coefficient by ``ratio`` times its last change, but not through zero.

    ``previous`` holds the solution before the present one, and receives the present one.
    """
    for k in range(len(state.intercept)):
        current = state.intercept[k]
        state.intercept[k] += ratio * (current - previous[k, -1])
        previous[k, -1] = current
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            j = np.uint64(state.members[entry])
            current = state.coef[k, j]
            guess = current + ratio * (current - previous[k, j])
            state.coef[k, j] = guess if guess * current > 0.0 else 0.0
            previous[k, j] = current


@helper
def _is_out_of_range(problem: Problem, state: State, cox: CoxProblem | None) -> bool:
    """Return whether a Cox model's hazard ratios are too large for floating point."""
    if cox is None:
        return False
    lowest = highest = 0.0
    for i in range(problem.n_rows):
        if problem.weights[i] > 0.0:
            lowest = min(lowest, state.scores[0, i])
            highest = max(highest, state.scores[0, i])
    return highest - lowest > SCORE_RANGE


@helper
def _record(
    state: State, found: Solutions, step: int, n_slots: int, marker: Ints
) -> tuple[int, int]:
    """Record the present solution. Returns the slots now in use, and its number of markers."""
    _, n_lambdas, n_equations = found.coef.shape
    n_markers = 0
    for k in range(n_equations):
        found.intercept[step, k] = state.intercept[k]
        for i in range(found.scores.shape[2]):
            found.scores[step, k, i] = state.scores[k, i]
        for entry in range(state.bounds[k] + 1, state.bounds[k + 1]):
            j = np.uint64(state.members[entry])
            if state.coef[k, j] == 0.0:
                continue
            if found.slot[j] == 0:
                found.columns[n_slots] = j
                cleared = found.coef[n_slots].reshape(n_lambdas * n_equations)
                for index in range(len(cleared)):
                    cleared[index] = 0.0
                n_slots += 1
                found.slot[j] = n_slots
            found.coef[found.slot[j] - 1, step, k] = state.coef[k, j]
            n_markers += found.last_seen[marker[j]] <= step
            found.last_seen[marker[j]] = step + 1
    return n_slots, n_markers


@kernel
def solve_path(
    problem: Problem,
    state: State,
    screening: Screening,
    active: ActiveSet | None,
    found: Solutions,
    restart: bool,
    lambdas: Floats,
    l1_ratio: float,
    tol: float,
    marker: Ints,
    max_size: int,
) -> tuple[int, int, bool]:
    """Solve at each of the falling ``lambdas``, until more than ``max_size`` markers have entered.

    It goes on from the present solution unless told to ``restart``, as it must be under new row
    weights. A Cox path also ends where it puts the times in so perfect an order that it cannot be
    solved. ``marker`` says which marker each column belongs to. ``active`` is for the Gaussian
    family. Returns the steps and the slots of ``found`` that it filled, and whether all converged.
    """
    if restart:
        _restart(problem, state, screening)
    _doubt_all(screening)
    n_steps = n_slots = 0
    converged = True
    threshold = lambdas[0] * l1_ratio if len(lambdas) else 0.0
    for step in range(len(lambdas)):
        penalty = lambdas[step]
        l1 = penalty * l1_ratio
        tolerance = tol * min(1.0, 100.0 * penalty)
        _choose_working_set(problem, state, screening, threshold)
        ratio = 0.0
        if step > 1:
            log_step = math.log(penalty / lambdas[step - 1])
            ratio = min(1.0, log_step / math.log(lambdas[step - 1] / lambdas[step - 2]))
        _extrapolate(state, found.previous, ratio)
        # A column joins the next working set if its present gradient reaches the next penalty. The
        # sequential strong rule takes a quarter more, which costs more than the rare second solve.
        threshold = l1_ratio * (lambdas[step + 1] if step + 1 < len(lambdas) else penalty)
        while True:
            if active is not None:
                solve_lasso(problem, state, active, l1, penalty - l1, tolerance)
            violation = minimise(problem, state, l1, penalty - l1, tolerance)
            if check_kkt(problem, state, screening, threshold, l1):
                break
            _choose_working_set(problem, state, screening, threshold)
        if violation > tolerance and step > 0 and _is_out_of_range(problem, state, problem.cox):
            break
        converged &= violation <= tolerance
        slots_in_use, n_markers = _record(state, found, step, n_slots, marker)
        if n_markers > max_size:
            break
        n_slots = slots_in_use
        n_steps = step + 1
    return n_steps, n_slots, converged
