"""10-fold lasso against cv.glmnet: one thread, the same folds and penalties. Needs R's glmnet."""

from common import best_time, finish, header, require, row  # isort: skip

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.model_selection import PredefinedSplit

from markersift import PenalizedLogisticCV


def worst_breach(x, y, lambdas, intercepts, coefs):
    """Of the KKT conditions along a path: absolute, and as a share of the penalty."""
    residuals = y - expit(coefs @ x.T + intercepts[:, None])
    gradient, l1 = residuals @ ((x - x.mean(0)) / x.std(0)) / len(y), lambdas[:, None]
    breach = np.where(coefs == 0, abs(gradient) - l1, abs(gradient - l1 * np.sign(coefs)))
    return breach.max(), (breach / l1).max()


def cv_glmnet(x, y, fold):
    with tempfile.TemporaryDirectory() as folder:
        x.tofile(Path(folder, "x"))
        np.savetxt(Path(folder, "rows"), np.column_stack([y, fold + 1]), "%d")
        script = Path(__file__).with_name("cv_glmnet.R")
        seconds = float(subprocess.check_output(["Rscript", script, folder]))
        path = np.fromfile(Path(folder, "path")).reshape(-1, x.shape[1] + 2)
    return seconds, worst_breach(x, y, path[:, 0], path[:, 1], path[:, 2:])


def timed(x, y, fold, tol):
    estimator = PenalizedLogisticCV(cv=PredefinedSplit(fold), n_jobs=1, tol=tol)
    seconds, fitted = best_time(lambda: estimator.fit(x, y))
    path = fitted.lambdas_, fitted.intercept_path_[:, 0], fitted.coef_path_[:, 0]
    return seconds, worst_breach(x, y, *path)


def compare(n, p, correlation):
    rng = np.random.default_rng(0)
    x = (
        rng.normal(size=(n, p)) * (1 - correlation) ** 0.5
        + rng.normal(size=(n, 1)) * correlation**0.5
    )
    y = (rng.random(n) < expit(x[:, :6] @ [1, -1, 1, -1, 1, -1])).astype(int)
    fold = np.arange(n) % 10
    peer, peer_breach = cv_glmnet(x, y, fold)
    default, usual = timed(x, y, fold, PenalizedLogisticCV().tol)
    for factor in (5, 3, 2, 1):  # the loosest tolerance at which ours is as exact as glmnet
        ours, breach = timed(x, y, fold, factor * PenalizedLogisticCV().tol)
        if np.less_equal(breach, peer_breach).all():
            break
    breaches = ("{:.0e}, {:.0e}".format(*pair) for pair in (breach, peer_breach))
    by_default = f"{peer / default:.1f}x, {usual[1]:.0e}"
    figures = f"{ours:.3f}", f"{peer:.2f}", f"{peer / ours:.1f}x", *breaches, by_default
    row(f"{n} x {p:,}", correlation, *figures)
    require(peer / ours >= 4, f"4x cv.glmnet at {n} x {p}")
    require(np.less_equal(breach, peer_breach).all(), f"glmnet's accuracy at {n} x {p}")


if __name__ == "__main__":
    header(
        "Rows x markers",
        "Correlation",
        "Seconds",
        "cv.glmnet",
        "Ratio",
        "KKT breach",
        "glmnet's",
        "At our default",
    )
    for correlation in (0, 0.5):
        compare(150, 2500, correlation)
        compare(200, 20_000, correlation)
    finish()
