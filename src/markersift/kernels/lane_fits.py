"""Sixteen logistic fits at once, one per vector lane, in float32, and bounds on their ROC curves.

Each lane minimises  sum_i ln(1 + exp(-margin_i)) + ridge / 2 * |slopes|^2.

Positive rows come first, and the columns of negative rows are negated. A row's margin is then
positive when it is classified correctly, and no loop needs the labels. ``d`` is the number of
coefficients in use.
"""

from typing import NamedTuple

from markersift.core.arrays import Singles
from markersift.kernels.jit import helper
from markersift.kernels.simd import (
    Vector,
    absolute,
    clear_last_bit,
    exp,
    load,
    log1p,
    maximum,
    minimum,
    set_last_bit,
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


class Batch(NamedTuple):
    """The working memory of sixteen fits. Every array has a last axis of length ``LANES``.

    A slot is one column of a panel, and slot 0 is the intercept.
    """

    z: Singles  # (slots, rows)
    margins: Singles  # (rows,)
    keys: Singles  # (rows,): the scores to be sorted, each with its label in its last bit
    block: Singles  # (3, _BLOCK): residuals, curvatures, and curvatures times one column
    hessian: Singles  # (slots, slots)
    step: Singles  # (slots,)
    coef: Singles  # (slots,)
    accepted: Singles  # (slots,): the last coefficients that lowered the loss


def new_batch(n_rows: int, n_slots: int) -> Batch:
    """Allocate the memory for fits with up to ``n_slots`` coefficients."""
    return Batch(
        z=vectors(n_slots, n_rows | 1),  # an odd stride keeps the slots in different cache sets
        margins=vectors(n_rows),
        keys=vectors(n_rows),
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
        inverse = 1.0 / maximum(pivot, floor)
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
        largest_change = maximum(largest_change, absolute(margin - load(margins, i)))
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
    z, margins, _, block, hessian, step, coef, _ = batch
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
            odds = exp(0.0 - minimum(absolute(margin), 30.0))
            larger_risk = 1.0 / (odds + 1.0)
            product = product * (odds + 1.0) + odds
            loss = loss - minimum(margin, 0.0)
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
    z, margins, _, _, hessian, step, coef, accepted = batch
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


@helper
def _sort(keys: Singles) -> None:
    """Sort each lane in place by Batcher's merge exchange.

    Its comparisons do not depend on the data, so all lanes sort together.
    """
    n = len(keys)
    top = 1
    while 2 * top < n:
        top *= 2
    p = top
    while p:
        q = top
        offset = 0
        distance = p
        while distance:
            # The k-th index whose bit p is clear is k + (k & -p).
            k = 0
            i = offset
            while i + distance < n:
                low = load(keys, i)
                high = load(keys, i + distance)
                store(keys, i, minimum(low, high))
                store(keys, i + distance, maximum(low, high))
                k += 1
                i = k + (k & -p) + offset
            distance = q - p
            offset = p
            q >>= 1
        p >>= 1


@helper
def roc_statistics(batch: Batch, n_positive: int, offset: Vector) -> tuple[Vector, Vector, Vector]:
    """Summarise each lane's ROC curve, after adding ``offset`` to the scores of the positive rows.

    Returns the number of concordant positive-negative pairs (a tie is half of one), the number of
    tied pairs, and the least Q = (1 - TPR)^2 + FPR^2 along the curve.
    """
    margins = batch.margins
    keys = batch.keys
    n = len(keys)
    # Each score carries its label through the sort in its last bit. The 1e-20 keeps a score
    # of zero from turning into a subnormal number, which is slow.
    for i in range(n_positive):
        store(keys, i, set_last_bit(load(margins, i) + offset + 1e-20))
    for i in range(n_positive, n):
        store(keys, i, clear_last_bit(1e-20 - load(margins, i)))
    _sort(keys)
    wins = ties = negatives = positives = tied_negatives = tied_positives = splat(0.0)
    least_q = splat(1.0)
    previous = splat(-3e38)
    for i in range(n):
        key = load(keys, i)
        score = clear_last_bit(key)
        negative = key == score
        same = score == previous
        tied_negatives = tied_negatives * same + negative
        tied_positives = tied_positives * same + (1.0 - negative)
        ties = ties + where(negative, tied_positives, tied_negatives)
        negatives = negatives + negative
        positives = positives + (1.0 - negative)
        wins = wins + where(negative, 0.0, negatives - tied_negatives)
        false_negative_rate = (positives - tied_positives) * (1.0 / n_positive)
        false_positive_rate = 1.0 - negatives * (1.0 / (n - n_positive))
        q = false_negative_rate * false_negative_rate + false_positive_rate * false_positive_rate
        least_q = minimum(least_q, q)
        previous = score
    return wins + ties * 0.5, ties, least_q
