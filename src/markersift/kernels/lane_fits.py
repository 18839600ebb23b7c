"""Sixteen logistic fits at once, one per vector lane, in float32, and bounds on their ROC curves.

Positive rows come first, and the columns of negative rows are negated. A row's margin is then
positive when it is on the right side, and no loop needs the labels.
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
_MOST_STEPS = 40
# A Newton step that moves no margin by more than this leaves an error of about its square.
_LAST_MOVE = 0.1
# Below this share of its diagonal entry, float32 knows too few digits of a pivot.
_SMALLEST_PIVOT = 2e-5


class Batch(NamedTuple):
    """Working memory. A slot is one column of a panel, and slot 0 is the intercept."""

    z: Singles  # (slots, rows)
    margins: Singles  # (rows,)
    keys: Singles  # (rows,)
    block: Singles  # (3, _BLOCK): residuals, curvatures, and curvatures times one column
    hessian: Singles  # (slots, slots)
    step: Singles  # (slots,)
    coef: Singles  # (slots,)
    accepted: Singles  # (slots,): the last coefficients that lowered the loss


def new_batch(n_rows: int, n_slots: int) -> Batch:
    return Batch(
        vectors(n_slots, n_rows | 1),  # an odd stride keeps the slots in different cache sets
        vectors(n_rows),
        vectors(n_rows),
        vectors(3, _BLOCK),
        vectors(n_slots, n_slots),
        *(vectors(n_slots) for _ in range(3)),
    )


@helper
def solve(hessian: Singles, step: Singles, d: int) -> tuple[Vector, Vector]:
    """Overwrite the gradient in ``step`` with the Newton step, by an LDL' factorisation.

    Returns gradient times step, and 1 in each lane whose matrix is well enough conditioned.
    """
    sound, decrement = splat(1.0), splat(0.0)
    for a in range(d):
        diagonal = load(hessian, (a, a))
        pivot, rest = diagonal, load(step, a)
        for b in range(a):
            value = load(hessian, (a, b))
            for c in range(b):
                value = value - load(hessian, (c, a)) * load(hessian, (b, c))
            ratio = value * load(hessian, (b, b))
            store(hessian, (b, a), value)
            store(hessian, (a, b), ratio)
            pivot = pivot - ratio * value
            rest = rest - ratio * load(step, b)
        floor = diagonal * _SMALLEST_PIVOT
        sound = sound * (floor < pivot)
        inverse = 1.0 / maximum(pivot, floor)
        store(hessian, (a, a), inverse)
        store(step, a, rest)
        decrement = decrement + rest * rest * inverse
    for a in range(d - 1, -1, -1):
        value = load(step, a) * load(hessian, (a, a))
        for b in range(a + 1, d):
            value = value - load(hessian, (b, a)) * load(step, b)
        store(step, a, value)
    return decrement, sound


@helper
def _update_margins(z: Singles, coef: Singles, margins: Singles, d: int) -> Vector:
    """Returns the largest change."""
    moved = splat(0.0)
    for i in range(len(margins)):
        margin = splat(0.0)
        for a in range(d):
            margin = margin + load(coef, a) * load(z, (a, i))
        moved = maximum(moved, absolute(margin - load(margins, i)))
        store(margins, i, margin)
    return moved


@helper
def _dot(block: Singles, part: int, z: Singles, slot: int, first: int, count: int) -> Vector:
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
            share = 1.0 / (odds + 1.0)
            product = product * (odds + 1.0) + odds
            loss = loss - minimum(margin, 0.0)
            store(block, (0, i), where(margin < 0.0, share, odds * share))
            store(block, (1, i), odds * share * share)
        loss = loss + log1p(product)
        for a in range(d):
            store(step, a, load(step, a) + _dot(block, 0, z, a, first, count))
            for i in range(count):
                store(block, (2, i), load(block, (1, i)) * load(z, (a, first + i)))
            for b in range(a + 1):
                store(hessian, (a, b), load(hessian, (a, b)) + _dot(block, 2, z, b, first, count))
    return loss


@helper
def fit(batch: Batch, d: int, ridge: float) -> tuple[Vector, Vector, Vector]:
    """Take damped Newton steps from ``batch.coef`` until every lane is close to its optimum.

    Returns 1 in each lane that got there, by how much the difference of two of its margins may
    still be wrong, and a lower bound on its penalised deviance.
    """
    z, margins, _, _, hessian, step, coef, accepted = batch
    _update_margins(z, coef, margins, d)
    for a in range(d):
        store(accepted, a, splat(0.0))
    best = splat(0.7 * len(margins))  # just above the loss at zero
    close = moved = lowest = splat(0.0)
    for _ in range(_MOST_STEPS):
        loss = _derivatives(batch, d, ridge)
        decrement, sound = solve(hessian, step, d)
        better = loss < best * 1.0001
        best = where(better, loss, best)
        for a in range(d):
            here, before = load(coef, a), load(accepted, a)
            store(accepted, a, where(better, here, before))
            store(coef, a, where(better, here + load(step, a), before + (here - before) * 0.3))
        moved = _update_margins(z, coef, margins, d)
        lowest = (loss - decrement) * (2.0 * 0.9999)
        settled = better * (moved < _LAST_MOVE)
        close = settled * sound
        if total(1.0 - settled) == 0.0:
            break
    size = splat(1.0)
    for a in range(d):
        size = size + absolute(load(coef, a))
    return close * (size < 1e6), moved * moved * 2.0 + size * 1e-4, lowest


@helper
def _sort(keys: Singles) -> None:
    """Batcher's merge exchange: its comparisons are fixed, so all lanes sort together."""
    n = len(keys)
    top = 1
    while 2 * top < n:
        top *= 2
    p = top
    while p:
        q, offset, distance = top, 0, p
        while distance:
            # The k-th index whose bit p is clear is k + (k & -p).
            k = 0
            i = offset
            while i + distance < n:
                low, high = load(keys, i), load(keys, i + distance)
                store(keys, i, minimum(low, high))
                store(keys, i + distance, maximum(low, high))
                k += 1
                i = k + (k & -p) + offset
            distance, offset = q - p, p
            q >>= 1
        p >>= 1


@helper
def roc(batch: Batch, n_positive: int, bonus: Vector) -> tuple[Vector, Vector, Vector]:
    """Rank the rows after adding ``bonus`` to the scores of the positive ones.

    Returns the number of positive-negative pairs in the right order (a tie is half of one), the
    number of tied pairs, and the least Q along the ROC curve.
    """
    margins, keys = batch.margins, batch.keys
    n = len(keys)
    # Each score carries its label through the sort in its last bit. The offset keeps a score
    # of zero from turning into a subnormal number, which is slow.
    for i in range(n_positive):
        store(keys, i, set_last_bit(load(margins, i) + bonus + 1e-20))
    for i in range(n_positive, n):
        store(keys, i, clear_last_bit(1e-20 - load(margins, i)))
    _sort(keys)
    wins = ties = negatives = positives = tied_negatives = tied_positives = splat(0.0)
    least_q, previous = splat(1.0), splat(-3e38)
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
        missed = (positives - tied_positives) * (1.0 / n_positive)
        false_alarms = 1.0 - negatives * (1.0 / (n - n_positive))
        least_q = minimum(least_q, missed * missed + false_alarms * false_alarms)
        previous = score
    return wins + ties * 0.5, ties, least_q
