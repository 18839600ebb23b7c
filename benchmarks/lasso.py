"""10-fold lasso against cv.glmnet: one thread, the same folds and penalties. Needs R's glmnet."""

from common import NOT_MEASURED, best_time, finish, header, if_peer_ran, row, target  # isort: skip

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from run_size import TINY, sized
from scipy.special import expit
from sklearn.model_selection import PredefinedSplit

from markersift import PenalizedLogisticCV

SHAPES = sized([(150, 2500), (200, 20_000)], tiny=[(40, 60)])


def draw_outcome(x, rng):
    """Return classes whose log odds are the first six markers, with alternating signs."""
    return (rng.random(len(x)) < expit(x[:, :6] @ [1, -1, 1, -1, 1, -1])).astype(int)


def kkt_violations(x, y, lambdas, intercepts, coefs):
    """Return the largest KKT violation along a path: absolute, and as a share of the penalty."""
    residuals = y - expit(coefs @ x.T + intercepts[:, None])
    gradient = residuals @ ((x - x.mean(0)) / x.std(0)) / len(y)
    penalty = lambdas[:, None]
    at_zero = abs(gradient) - penalty
    elsewhere = abs(gradient - penalty * np.sign(coefs))
    violations = np.where(coefs == 0, at_zero, elsewhere)
    return violations.max(), (violations / penalty).max()


def cv_glmnet(x, y, fold):
    """Return the seconds of cv.glmnet in these folds, and the KKT violations of its path."""
    with tempfile.TemporaryDirectory() as folder:
        x.tofile(Path(folder, "x"))
        np.savetxt(Path(folder, "rows"), np.column_stack([y, fold + 1]), "%d")
        if TINY:
            return NOT_MEASURED, (NOT_MEASURED, NOT_MEASURED)
        script = Path(__file__).with_name("cv_glmnet.R")
        seconds = float(subprocess.check_output(["Rscript", script, folder]))
        path = np.fromfile(Path(folder, "path")).reshape(-1, x.shape[1] + 2)
    violations = kkt_violations(x, y, lambdas=path[:, 0], intercepts=path[:, 1], coefs=path[:, 2:])
    return seconds, violations


def our_lasso(x, y, fold, tol):
    """Return our seconds in these folds, and the KKT violations of our path."""
    estimator = PenalizedLogisticCV(cv=PredefinedSplit(fold), n_jobs=1, tol=tol)
    seconds, fitted = best_time(lambda: estimator.fit(x, y))
    intercepts = fitted.intercept_path_[:, 0]
    return seconds, kkt_violations(x, y, fitted.lambdas_, intercepts, fitted.coef_path_[:, 0])


def compare(n_rows, n_markers, correlation):
    """Print and judge the row of one shape, with this correlation between all markers."""
    rng = np.random.default_rng(0)
    own = rng.normal(size=(n_rows, n_markers))
    shared = rng.normal(size=(n_rows, 1))
    x = own * (1 - correlation) ** 0.5 + shared * correlation**0.5
    y = draw_outcome(x, rng)
    fold = np.arange(n_rows) % 10
    peer_seconds, peer_violations = cv_glmnet(x, y, fold)
    default_tol = PenalizedLogisticCV().tol
    default_seconds, default_violations = our_lasso(x, y, fold, default_tol)
    for factor in (5, 3, 2, 1):  # the loosest tolerance at which ours is as exact as glmnet
        seconds, violations = our_lasso(x, y, fold, factor * default_tol)
        as_exact = np.less_equal(violations, peer_violations).all()
        if as_exact:
            break
    default_ratio = if_peer_ran(f"{peer_seconds / default_seconds:.1f}x")
    row(
        f"{n_rows} x {n_markers:,}",
        correlation,
        f"{seconds:.3f}",
        if_peer_ran(f"{peer_seconds:.2f}"),
        if_peer_ran(f"{peer_seconds / seconds:.1f}x"),
        "{:.0e}, {:.0e}".format(*violations),
        if_peer_ran("{:.0e}, {:.0e}".format(*peer_violations)),
        f"{default_ratio}, {default_violations[1]:.0e}",
    )
    target(peer_seconds / seconds >= 4, f"4x cv.glmnet at {n_rows} x {n_markers}")
    target(as_exact, f"glmnet's accuracy at {n_rows} x {n_markers}")


def main():
    """Compare at each shape, with independent markers and with correlated ones."""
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
        for n_rows, n_markers in SHAPES:
            compare(n_rows, n_markers, correlation)
    finish()


if __name__ == "__main__":
    main()
