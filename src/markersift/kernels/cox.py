"""Cox's partial likelihood, with Efron's ties and Fine and Gray's risk sets, and a small fit.

``x`` is (columns, rows), and ``event`` is 1 for a row with the event of interest.
"""

import math
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Singles
from markersift.core.likelihood import RiskSets
from markersift.kernels.conditional import conditional_loss
from markersift.kernels.jit import allocating, helper, kernel
from markersift.kernels.logistic import cholesky, cholesky_solve
from markersift.kernels.simd import LANES, element, set_element, vectors

Columns = Floats | Singles

_STEP_TOLERANCE = 1e-9
_MAX_HALVINGS = 30
SCORE_RANGE = 300.0  # below the top score. A lower risk is raised to that, so its square is not 0.


# The rows of CoxMemory.by_time. The k-th of d events at one time has a share k / d of them gone
# from its risk set. These are sums over those events of 1 / (the risk set's total)^2, times that
# share to the powers 0, 1 and 2; and last, the step of the baseline hazard.
_SQUARES, _GONE, _GONE_SQUARED, _STEP = range(4)
_RISK, EXPECTED = range(2)  # the rows of CoxMemory.by_row


class Sums(NamedTuple):
    """The working memory of sums over risk sets, for one column or for ``LANES`` of them.

    Each sum is a serial chain, so many columns are quickest side by side. The arrays then have a
    second axis of ``LANES``.
    """

    block: Floats  # (rows,): a value for each row
    of_risk_set: Floats  # (distinct times,): a value for all who are at risk
    of_events: Floats  # (distinct times,): a value for the events among them


class CoxMemory(NamedTuple):
    """What ``cox_loss`` finds at some scores, and its working memory."""

    by_row: Floats  # (2, rows): weight * exp(score - the top score), and the expected events
    by_time: Floats  # (4, distinct times)
    sums: Sums  # for one column


@allocating
def cox_memory(sets: RiskSets) -> CoxMemory:
    """Allocate the memory for these risk sets."""
    n = len(sets.order)
    n_times = len(sets.uncensored)
    sums = Sums(np.zeros(n), np.zeros(n_times), np.zeros(n_times))
    return CoxMemory(np.zeros((2, n)), np.zeros((4, n_times)), sums)


def lane_sums(sets: RiskSets) -> Sums:
    """Allocate the memory for sums of ``LANES`` columns at once."""
    lengths = (len(sets.order), len(sets.uncensored), len(sets.uncensored))
    return Sums(*(vectors(length, dtype=np.float64) for length in lengths))


@helper
def _sum_over_rows(event: Floats, sets: RiskSets, risk: Floats, sums: Sums) -> None:
    """Sum risk * ``block`` over each time's risk set, and over its events."""
    order, starts, uncensored, lingering, separate = sets
    block, of_risk_set, of_events = sums
    zero = element(block, 0) * 0.0
    running = zero
    competing = 0.0
    for t in range(len(uncensored) - 1, -1, -1):
        if separate:
            running = zero
        events = zero
        for k in range(starts[t], starts[t + 1]):
            i = order[k]
            value = element(block, i) * risk[i]
            running = running + value
            events = events + value * event[i]
            competing += lingering[i]
        set_element(of_risk_set, t, running)
        set_element(of_events, t, events)
    if competing > 0.0:
        running = zero
        for t in range(len(uncensored)):
            set_element(of_risk_set, t, element(of_risk_set, t) + running * uncensored[t])
            for k in range(starts[t], starts[t + 1]):
                i = order[k]
                running = running + element(block, i) * (risk[i] * lingering[i])


@helper
def _sum_over_times(event: Floats, sets: RiskSets, risk: Floats, sums: Sums) -> None:
    """Set ``block`` to each row's risk times the sum of ``of_risk_set`` while it is at risk.

    An event has the ``of_events`` of its own time taken off that sum.
    """
    order, starts, uncensored, lingering, separate = sets
    block, of_risk_set, of_events = sums
    zero = element(block, 0) * 0.0
    running = zero
    competing = 0.0
    for t in range(len(uncensored)):
        if separate:
            running = zero
        running = running + element(of_risk_set, t)
        for k in range(starts[t], starts[t + 1]):
            i = order[k]
            set_element(block, i, (running - element(of_events, t) * event[i]) * risk[i])
            competing += lingering[i]
    if competing > 0.0:
        running = zero
        for t in range(len(uncensored) - 1, -1, -1):
            for k in range(starts[t], starts[t + 1]):
                i = order[k]
                set_element(block, i, element(block, i) + running * (risk[i] * lingering[i]))
            running = running + element(of_risk_set, t) * uncensored[t]


@helper
def cox_loss(
    event: Floats, weights: Floats, sets: RiskSets, scores: Floats, memory: CoxMemory
) -> float:
    """Return the weighted negative log partial likelihood, and fill in ``memory``.

    A row of weight 0 counts as absent. Tied events share their mean weight, as in R's ``coxph``.
    """
    order, starts, uncensored, _, _ = sets
    by_row, by_time, sums = memory
    block, of_risk_set, of_events = sums
    risk = by_row[_RISK]
    top = -math.inf
    for i in range(len(scores)):
        if weights[i] > 0.0 and scores[i] > top:
            top = scores[i]
    if top == -math.inf:  # no row counts
        top = 0.0
    loss = 0.0
    for i in range(len(scores)):
        relative = max(min(scores[i] - top, 0.0), -SCORE_RANGE)
        risk[i] = weights[i] * math.exp(relative)
        loss -= weights[i] * event[i] * (scores[i] - top)
        block[i] = 1.0
    _sum_over_rows(event, sets, risk, sums)
    for t in range(len(uncensored)):
        n_events = 0
        weight = step = step_gone = squares = gone_once = gone_twice = 0.0
        for k in range(starts[t], starts[t + 1]):
            own = weights[order[k]] * event[order[k]]
            weight += own
            n_events += own > 0.0
        for k in range(n_events):
            gone = k / n_events
            total = of_risk_set[t] - gone * of_events[t]
            inverse = 1.0 / total
            loss += weight / n_events * math.log(total)
            hazard = weight / n_events * inverse
            step += hazard
            step_gone += hazard * gone
            squares += hazard * inverse
            gone_once += hazard * inverse * gone
            gone_twice += hazard * inverse * gone * gone
        by_time[_SQUARES, t] = squares
        by_time[_GONE, t] = gone_once
        by_time[_GONE_SQUARED, t] = gone_twice
        by_time[_STEP, t] = of_risk_set[t] = step
        of_events[t] = step_gone
    _sum_over_times(event, sets, risk, sums)
    for i in range(len(scores)):
        by_row[EXPECTED, i] = block[i]
    return loss


@helper
def hessian_products(
    event: Floats, sets: RiskSets, memory: CoxMemory, sums: Sums, x: Columns, out: Columns
) -> None:
    """Set each row of ``out`` to that of ``x`` times the Hessian of the last ``cox_loss``.

    The Hessian in the scores is the diagonal of expected events, less an outer product for each
    event. It is never formed: a product takes two passes over the rows.
    """
    by_row, by_time, _ = memory
    risk = by_row[_RISK]
    _, of_risk_set, of_events = sums
    width = 1 if sums.block.ndim == 1 else LANES
    block = sums.block.reshape((len(risk), width))
    for first in range(0, len(x), width):
        n_lanes = min(width, len(x) - first)
        for lane in range(n_lanes):
            for i in range(len(block)):
                block[i, lane] = x[np.uint64(first + lane), i]
        for lane in range(n_lanes, width):
            for i in range(len(block)):
                block[i, lane] = 0.0
        _sum_over_rows(event, sets, risk, sums)
        for t in range(len(of_events)):
            everyone = element(of_risk_set, t)
            events = element(of_events, t)
            gone = by_time[_GONE, t]
            set_element(of_risk_set, t, everyone * by_time[_SQUARES, t] - events * gone)
            set_element(of_events, t, everyone * gone - events * by_time[_GONE_SQUARED, t])
        _sum_over_times(event, sets, risk, sums)
        for lane in range(n_lanes):
            a = np.uint64(first + lane)
            for i in range(len(block)):
                out[a, i] = by_row[EXPECTED, i] * x[a, i] - block[i, lane]


@kernel
def partial_likelihood(
    x: Floats, event: Floats, sets: RiskSets, scores: Floats
) -> tuple[float, Floats, Floats, Floats]:
    """Return the negative log partial likelihood at some scores, and what follows from it.

    That is each row's expected number of events, so that ``event`` less it is the martingale
    residual; the baseline hazard's step at each distinct time; and the information matrix of ``x``.
    For matched sets it is the exact conditional likelihood, which has no baseline.
    """
    d = len(x)
    n = len(scores)
    memory = cox_memory(sets)
    products = np.zeros((d, n))
    if sets.separate:
        loss = conditional_loss(x, event, sets, scores, memory.by_row[EXPECTED], products)
    else:
        loss = cox_loss(event, np.ones(n), sets, scores, memory)
        hessian_products(event, sets, memory, memory.sums, x, products)
    information = np.zeros((d, d))
    for a in range(d):
        for b in range(a + 1):
            value = 0.0
            for i in range(n):
                value += x[a, i] * products[b, i] + x[b, i] * products[a, i]
            information[a, b] = value / 2
            information[b, a] = value / 2
    steps = memory.by_time[_STEP]
    top = max(scores)
    for t in range(len(steps)):
        steps[t] *= math.exp(-top)
    return loss, memory.by_row[EXPECTED], steps, information


@kernel
def partial_losses(event: Floats, sets: RiskSets, scores: Floats) -> Floats:
    """Return the loss of ``partial_likelihood`` for each model, given scores (models, rows)."""
    n = len(event)
    memory = cox_memory(sets)
    weights = np.ones(n)
    losses = np.zeros(len(scores))
    no_columns = np.zeros((0, n))
    for model, own in enumerate(scores):
        if sets.separate:
            losses[model] = conditional_loss(no_columns, event, sets, own, np.zeros(n), no_columns)
        else:
            losses[model] = cox_loss(event, weights, sets, own, memory)
    return losses


@kernel
def cox_ridge_fit(x: Floats, event: Floats, sets: RiskSets, ridge: float) -> Floats:
    """Minimise -log partial likelihood + ridge/2 * |coef|^2 by Newton's method, from zero."""
    d, n = x.shape
    coef = np.zeros(d)
    step = np.zeros(d)
    scores = np.zeros(n)
    best = math.inf
    n_halvings = 0
    for _ in range(200):
        loss, expected, _steps, information = partial_likelihood(x, event, sets, scores)
        for a in range(d):
            loss += 0.5 * ridge * coef[a] * coef[a]
        if not loss <= best + 1e-12 * abs(best) and n_halvings < _MAX_HALVINGS:
            n_halvings += 1
            for a in range(d):
                step[a] *= 0.5
                coef[a] -= step[a]
        else:
            best = loss
            n_halvings = 0
            for a in range(d):
                step[a] = -ridge * coef[a]
                for i in range(n):
                    step[a] += x[a, i] * (event[i] - expected[i])
                information[a, a] += ridge
            if cholesky(information) == -math.inf:
                break
            largest = cholesky_solve(information, step, d)
            for a in range(d):
                coef[a] += step[a]
            if largest * largest < _STEP_TOLERANCE:  # Newton's next step is about its square
                break
        scores = np.zeros(n)
        for a in range(d):
            for i in range(n):
                scores[i] += coef[a] * x[a, i]
    return coef
