"""The exhaustive search against batched NumPy IRLS: one thread, the same five best panels."""

from common import best_time, finish, header, require, row, target  # isort: skip

from itertools import combinations, islice
from math import comb

import numpy as np
from run_size import sized
from scipy.special import expit

from markersift import ExhaustivePanelClassifier

N_BEST = 5
# Rows, markers and the size of a panel.
SHAPES = sized(
    [(100, 40, 4), (100, 300, 2), (100, 80, 3), (100, 30, 5), (1000, 30, 4)],
    tiny=[(100, 8, 4), (100, 8, 2)],
)
TARGETS = {(100, 40, 4): 12, (1000, 30, 4): 10}


def batched_irls(designs, y, ridge):
    """Return the coefficients (fits, columns) and scores (fits, rows) of logistic regressions.

    ``designs`` has shape (fits, columns, rows), and ``ridge`` is each column's penalty.
    """
    n_fits, n_columns, n_rows = designs.shape
    coef = np.zeros((n_fits, n_columns))
    scores = np.zeros((n_fits, n_rows))
    for _ in range(50):
        risks = 1 / (1 + np.exp(-scores))
        variances = risks * (1 - risks)
        hessian = (designs * variances[:, None]) @ designs.transpose(0, 2, 1) + np.diag(ridge)
        gradient = designs @ (y - risks)[..., None] - (ridge * coef)[..., None]
        step = np.linalg.solve(hessian, gradient)[..., 0]
        coef += step
        scores = (coef[:, None] @ designs)[:, 0]
        if abs(step).max() < 1e-4:  # the error left is its square
            break
    return coef, scores


def numpy_search(x, y, size, batch_size=256):
    """Return the best subsets of this size by apparent AUC, with ties going to the deviance."""
    n_rows, n_markers = x.shape
    columns = np.vstack([((x - x.mean(0)) / x.std(0)).T, np.ones(n_rows)])
    ridge = np.append(np.full(size, 1e-4), 0)
    n_cases = y.sum()
    subsets = combinations(range(n_markers), size)
    leaders = []
    while batch := list(islice(subsets, batch_size)):
        with_intercept = np.column_stack([batch, np.full(len(batch), n_markers)])
        designs = columns[with_intercept]
        coef, scores = batched_irls(designs, y, ridge)
        mann_whitney = y[np.argsort(scores)] @ np.arange(n_rows) - n_cases * (n_cases - 1) // 2
        for k in np.flatnonzero(mann_whitney >= np.sort(mann_whitney)[-N_BEST:][0]):
            deviance = 2 * np.logaddexp(0, (1 - 2 * y) * scores[k]).sum() + ridge @ coef[k] ** 2
            leaders.append((-mann_whitney[k], deviance, batch[k]))
    return [subset for *_, subset in sorted(leaders)[:N_BEST]]


def compare(n_rows, n_markers, size):
    """Print the row of one shape, and return how many times as fast as NumPy our search is."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, n_markers))
    y = (rng.random(n_rows) < expit(0.7 * x[:, :3].sum(axis=1))).astype(int)
    estimator = ExhaustivePanelClassifier(size=size, n_best=N_BEST, n_jobs=1, min_size=size)
    seconds, fitted = best_time(lambda: estimator.fit(x, y))
    peer_seconds, expected = best_time(lambda: numpy_search(x, y, size), runs=2)
    same = [panel.markers for panel in fitted.panels_[0, 1]] == expected
    n_fits = comb(n_markers, size)
    row(
        f"{n_rows:,} x {n_markers}",
        size,
        f"{n_fits / seconds:,.0f}",
        f"{n_fits / peer_seconds:,.0f}",
        f"{peer_seconds / seconds:.1f}x",
        "yes" if same else "no",
    )
    require(same, f"the same panels at size {size}")
    return peer_seconds / seconds


def main():
    """Print a row for each shape, and judge the speed of those that have a target."""
    header("Rows x markers", "Size", "Fits/s", "NumPy fits/s", "Ratio", "Same panels")
    for shape in SHAPES:
        ratio = compare(*shape)
        if shape in TARGETS:
            target(ratio >= TARGETS[shape], f"{TARGETS[shape]}x NumPy at {shape[0]:,} rows")
    finish()


if __name__ == "__main__":
    main()
