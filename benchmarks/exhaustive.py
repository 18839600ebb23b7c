"""The exhaustive search against batched NumPy IRLS: one thread, the same five best panels."""

from common import best_time, finish, header, require, row  # isort: skip

from itertools import combinations, islice
from math import comb

import numpy as np
from scipy.special import expit

from markersift import ExhaustivePanelClassifier


def numpy_search(x, y, size, batch=256):
    n, p = x.shape
    columns = np.vstack([((x - x.mean(0)) / x.std(0)).T, np.ones(n)])
    ridge, n1 = np.append(np.full(size, 1e-4), 0), y.sum()
    subsets, kept = combinations(range(p), size), []
    while chunk := list(islice(subsets, batch)):
        z = columns[np.column_stack([chunk, np.full(len(chunk), p)])]
        w, scores = np.zeros((len(chunk), size + 1)), np.zeros((len(chunk), n))
        for _ in range(50):
            s = 1 / (1 + np.exp(-scores))
            hessian = (z * (s * (1 - s))[:, None]) @ z.transpose(0, 2, 1) + np.diag(ridge)
            step = np.linalg.solve(hessian, z @ (y - s)[..., None] - (ridge * w)[..., None])[..., 0]
            w += step
            scores = (w[:, None] @ z)[:, 0]
            if abs(step).max() < 1e-4:  # the error left is its square
                break
        wins = y[np.argsort(scores)] @ np.arange(n) - n1 * (n1 - 1) // 2
        for k in np.flatnonzero(wins >= np.sort(wins)[-5:][0]):
            deviance = 2 * np.logaddexp(0, (1 - 2 * y) * scores[k]).sum() + ridge @ w[k] ** 2
            kept.append((-wins[k], deviance, chunk[k]))
    return [subset for *_, subset in sorted(kept)[:5]]


def compare(n, p, size):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, p))
    y = (rng.random(n) < expit(0.7 * x[:, :3].sum(axis=1))).astype(int)
    estimator = ExhaustivePanelClassifier(size, 5, 1, min_size=size)
    ours, fitted = best_time(lambda: estimator.fit(x, y))
    peer, expected = best_time(lambda: numpy_search(x, y, size), runs=2)
    same = [panel.markers for panel in fitted.panels_[0, 1]] == expected
    rates = (f"{comb(p, size) / seconds:,.0f}" for seconds in (ours, peer))
    row(f"{n:,} x {p}", size, *rates, f"{peer / ours:.1f}x", "yes" if same else "no")
    require(same, f"the same panels at size {size}")
    return peer / ours


if __name__ == "__main__":
    header("Rows x markers", "Size", "Fits/s", "NumPy fits/s", "Ratio", "Same panels")
    require(compare(100, 40, 4) >= 12, "12x NumPy at size 4")
    for shape in ((100, 300, 2), (100, 80, 3), (100, 30, 5), (1000, 30, 4)):
        compare(*shape)
    finish()
