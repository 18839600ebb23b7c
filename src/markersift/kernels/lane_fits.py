"""Sixteen logistic fits at once, one per vector lane, in float32.

Each lane minimises  sum_i ln(1 + exp(-margin_i)) + ridge / 2 * |slopes|^2.

Positive rows come first, and the columns of negative rows are negated. A row's margin is then
positive when it is classified correctly, and no loop needs the labels. ``d`` is the number of
coefficients in use.
"""

from typing import NamedTuple

from markersift.core.arrays import Singles
from markersift.kernels.jit import helper
from markersift.kernels.reference import by_reference
from markersift.kernels.simd import (
    LANES,
    Vector,
    absolute,
    exp,
    load,
    log1p,
    splat,
    store,
    total,
    vectors,
    where,
)

# Rows per pass: few enough for the first-level cache, and for a product of terms up to 2.
_BLOCK = 64
_MAX_NEWTON_STEPS = 40
# A Newton step that moves no margin by more than this leaves an error of about its square.
_MARGIN_TOLERANCE = 0.1
# Below this fraction of its diagonal entry, float32 knows too few digits of a pivot.
_SMALLEST_PIVOT = 2e-5


@by_reference
class Batch(NamedTuple):
    """The working memory of sixteen fits. Every array has a last axis of length ``LANES``.

    A slot is one column of a panel, and slot 0 is the intercept.
    """

    z: Singles  # (slots, padded rows)
    margins: Singles  # (rows,)
    keys: Singles  # (rows,): the scores as they are binned or sorted
    counts: Singles  # (2, bins): the positive and the negative rows in each bin of scores
    block: Singles  # (3, _BLOCK): residuals, curvatures, and curvatures times one column
    hessian: Singles  # (slots, slots)
    step: Singles  # (slots,)
    coef: Singles  # (slots,)
    accepted: Singles  # (slots,): the last coefficients that lowered the loss


def new_batch(n_rows: int, n_slots: int) -> Batch:
    """Allocate the memory for fits with up to ``n_slots`` coefficients."""
    return Batch(
        # Rows are padded to whole vectors. An odd stride keeps the slots in different cache sets.
        z=vectors(n_slots, n_rows + -n_rows % LANES + 1),
        margins=vectors(n_rows),
        keys=vectors(n_rows),
        counts=vectors(2, min(max(n_rows // 3, 32), 256)),
        block=vectors(3, _BLOCK),
        hessian=vectors(n_slots, n_slots),
        step=vectors(n_slots),
        coef=vectors(n_slots),
        accepted=vectors(n_slots),
    )


@helper
def ldl_solve(hessian: Singles, step: Singles, d: int) -> tuple[Vector, Vector]:
    """Overwrite the gradient in ``step`` with the Newton step, by an LDL' factorisation.

    Returns the squared Newton decrement (gradient times step), and 1 in each lane whose matrix is
    well enough conditioned.
    """
    well_conditioned = splat(1.0)
    decrement = splat(0.0)
    for a in range(d):
        diagonal = load(hessian, (a, a))
        pivot = diagonal
        right_side = load(step, a)
        for b in range(a):
            value = load(hessian, (a, b))
            for c in range(b):
                value = value - load(hessian, (c, a)) * load(hessian, (b, c))
            ratio = value * load(hessian, (b, b))
            store(hessian, (b, a), value)
            store(hessian, (a, b), ratio)
            pivot = pivot - ratio * value
            right_side = right_side - ratio * load(step, b)
        floor = diagonal * _SMALLEST_PIVOT
        well_conditioned = well_conditioned * (floor < pivot)
        inverse = 1.0 / max(pivot, floor)
        store(hessian, (a, a), inverse)
        store(step, a, right_side)
        decrement = decrement + right_side * right_side * inverse
    for a in range(d - 1, -1, -1):
        value = load(step, a) * load(hessian, (a, a))
        for b in range(a + 1, d):
            value = value - load(hessian, (b, a)) * load(step, b)
        store(step, a, value)
    return decrement, well_conditioned


@helper
def _update_margins(z: Singles, coef: Singles, margins: Singles, d: int) -> Vector:
    """Recompute the margins from the coefficients, and return their largest change."""
    largest_change = splat(0.0)
    for i in range(len(margins)):
        margin = splat(0.0)
        for a in range(d):
            margin = margin + load(coef, a) * load(z, (a, i))
        largest_change = max(largest_change, absolute(margin - load(margins, i)))
        store(margins, i, margin)
    return largest_change


@helper
def _dot(block: Singles, part: int, z: Singles, slot: int, first: int, count: int) -> Vector:
    """Return the inner product of ``block[part]`` with ``count`` rows of a slot, from ``first``."""
    s0 = s1 = s2 = s3 = splat(0.0)
    for quarter in range(count >> 2):
        i = 4 * quarter
        s0 = s0 + load(block, (part, i)) * load(z, (slot, first + i))
        s1 = s1 + load(block, (part, i + 1)) * load(z, (slot, first + i + 1))
        s2 = s2 + load(block, (part, i + 2)) * load(z, (slot, first + i + 2))
        s3 = s3 + load(block, (part, i + 3)) * load(z, (slot, first + i + 3))
    for i in range(count & ~3, count):
        s0 = s0 + load(block, (part, i)) * load(z, (slot, first + i))
    return (s0 + s1) + (s2 + s3)


@helper
def _derivatives(batch: Batch, d: int, ridge: float) -> Vector:
    """Fill in the Hessian, and the gradient in ``step``. Returns the penalised loss."""
    z = batch.z
    margins = batch.margins
    block = batch.block
    hessian = batch.hessian
    step = batch.step
    coef = batch.coef
    loss = splat(0.0)
    for a in range(d):
        penalty = splat(ridge if a else 0.0)
        value = load(coef, a)
        loss = loss + penalty * value * value * 0.5
        store(step, a, 0.0 - penalty * value)
        store(hessian, (a, a), penalty)
        for b in range(a):
            store(hessian, (a, b), splat(0.0))
    for first in range(0, len(margins), _BLOCK):
        count = min(_BLOCK, len(margins) - first)
        product = splat(0.0)  # of (1 + odds), less one: a single logarithm serves the block
        for i in range(count):
            margin = load(margins, first + i)
            odds = exp(0.0 - min(absolute(margin), 30.0))
            larger_risk = 1.0 / (odds + 1.0)
            product = product * (odds + 1.0) + odds
            loss = loss - min(margin, 0.0)
            store(block, (0, i), where(margin < 0.0, larger_risk, odds * larger_risk))
            store(block, (1, i), odds * larger_risk * larger_risk)
        loss = loss + log1p(product)
        for a in range(d):
            store(step, a, load(step, a) + _dot(block, 0, z, a, first, count))
            for i in range(count):
                store(block, (2, i), load(block, (1, i)) * load(z, (a, first + i)))
            for b in range(a + 1):
                store(hessian, (a, b), load(hessian, (a, b)) + _dot(block, 2, z, b, first, count))
    return loss


@helper
def fit_lanes(batch: Batch, d: int, ridge: float) -> tuple[Vector, Vector, Vector]:
    """Take damped Newton steps from ``batch.coef`` until every lane is close to its optimum.

    Returns three vectors: 1 in each lane that converged, a bound on the error in the difference
    of two margins, and a lower bound on the penalised deviance.
    """
    z = batch.z
    margins = batch.margins
    hessian = batch.hessian
    step = batch.step
    coef = batch.coef
    accepted = batch.accepted
    _update_margins(z, coef, margins, d)
    for a in range(d):
        store(accepted, a, splat(0.0))
    best_loss = splat(0.7 * len(margins))  # just above the loss at zero
    converged = margin_change = deviance_bound = splat(0.0)
    for _ in range(_MAX_NEWTON_STEPS):
        loss = _derivatives(batch, d, ridge)
        decrement, well_conditioned = ldl_solve(hessian, step, d)
        improved = loss < best_loss * 1.0001
        best_loss = where(improved, loss, best_loss)
        for a in range(d):
            current = load(coef, a)
            previous = load(accepted, a)
            store(accepted, a, where(improved, current, previous))
            backtracked = previous + (current - previous) * 0.3
            store(coef, a, where(improved, current + load(step, a), backtracked))
        margin_change = _update_margins(z, coef, margins, d)
        deviance_bound = (loss - decrement) * (2.0 * 0.9999)
        settled = improved * (margin_change < _MARGIN_TOLERANCE)
        converged = settled * well_conditioned
        if total(1.0 - settled) == 0.0:
            break
    coef_norm = splat(1.0)
    for a in range(d):
        coef_norm = coef_norm + absolute(load(coef, a))
    margin_error = margin_change * margin_change * 2.0 + coef_norm * 1e-4
    return converged * (coef_norm < 1e6), margin_error, deviance_bound
