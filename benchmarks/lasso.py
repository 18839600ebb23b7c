"""10-fold lassos against cv.glmnet: one thread, the same folds and penalties.

    python benchmarks/lasso.py [--rscript PATH] [binomial] [gaussian] [cox]

It needs R's glmnet, for Cox's model at version 5.0 or later. By default Rscript is on the PATH.
"""

from common import NOT_MEASURED, best_time, finish, header, if_peer_ran, row, target  # isort: skip

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from run_size import ARGUMENTS, TINY, sized
from scipy.special import expit
from sklearn.model_selection import PredefinedSplit

from markersift import PenalizedCoxCV, PenalizedLinearCV, PenalizedLogisticCV
from markersift.kernels.cox import partial_likelihood
from markersift.stats.follow_up import risk_sets

SHAPES = sized([(150, 2500), (200, 20_000)], tiny=[(40, 60)])
ESTIMATORS = {"binomial": PenalizedLogisticCV, "gaussian": PenalizedLinearCV, "cox": PenalizedCoxCV}
# The number of penalties, and the last over the first. Cox's path is slow where it overfits, so it
# stops at the 45th of the usual 100, which is past the best one.
GRIDS = {"binomial": (100, 0.01), "gaussian": (100, 0.01), "cox": (45, 0.01 ** (44 / 99))}


def draw_outcome(x, rng, family="binomial"):
    """Return an outcome whose score is the first six markers, with alternating signs.

    For Cox's model it has two columns, of times and events. A third is censored, and some tie.
    """
    score = x[:, :6] @ [1, -1, 1, -1, 1, -1]
    if family == "binomial":
        return (rng.random(len(x)) < expit(score)).astype(int)
    if family == "gaussian":
        return score + 2 * rng.normal(size=len(x))
    event_time = rng.exponential(np.exp(-score / 2))
    censoring_time = rng.exponential(2.5, len(x))
    days = np.ceil(365 * np.minimum(event_time, censoring_time))
    return np.column_stack([days, event_time < censoring_time])


def residuals_of(family, y, scores):
    """Return the slope of the log-likelihood in scores (lambdas, rows)."""
    if family != "cox":
        return y - (expit(scores) if family == "binomial" else scores)
    event = y[:, 1].copy()
    sets = risk_sets(y[:, 0], event.astype(int))
    no_columns = np.zeros((0, len(y)))
    return event - [partial_likelihood(no_columns, event, sets, own)[1] for own in scores]


def kkt_violations(x, y, family, lambdas, intercepts, coefs):
    """Return the largest KKT violation along a path: absolute, and as a share of the penalty."""
    residuals = residuals_of(family, y, coefs @ x.T + intercepts[:, None])
    gradient = residuals @ ((x - x.mean(0)) / x.std(0)) / len(y)
    penalty = lambdas[:, None]
    at_zero = abs(gradient) - penalty
    elsewhere = abs(gradient - penalty * np.sign(coefs))
    violations = np.where(coefs == 0, at_zero, elsewhere)
    return violations.max(), (violations / penalty).max()


def cv_glmnet(x, y, fold, family="binomial", rscript="Rscript"):
    """Return the seconds of cv.glmnet in these folds, and the KKT violations of its path."""
    with tempfile.TemporaryDirectory() as folder:
        x.tofile(Path(folder, "x"))
        np.savetxt(Path(folder, "rows"), np.column_stack([fold + 1, y]))
        if TINY:
            return NOT_MEASURED, (NOT_MEASURED, NOT_MEASURED)
        script = Path(__file__).with_name("cv_glmnet.R")
        command = [rscript, script, folder, family, *map(str, GRIDS[family])]
        seconds = float(subprocess.check_output(command))
        path = np.fromfile(Path(folder, "path")).reshape(-1, x.shape[1] + 2)
    return seconds, kkt_violations(x, y, family, path[:, 0], path[:, 1], path[:, 2:])


def our_lasso(x, y, fold, family, tol):
    """Return our seconds in these folds, and the KKT violations of our path."""
    n_lambdas, ratio = GRIDS[family]
    estimator = ESTIMATORS[family](
        cv=PredefinedSplit(fold), n_lambdas=n_lambdas, n_jobs=1, lambda_min_ratio=ratio, tol=tol
    )
    seconds, fitted = best_time(lambda: estimator.fit(x, y))
    target(fitted.lambda_ > fitted.lambdas_[-1], f"a {family} path that passes its best penalty")
    intercepts = fitted.intercept_path_.ravel()
    coefs = fitted.coef_path_.reshape(len(intercepts), -1)
    return seconds, kkt_violations(x, y, family, fitted.lambdas_, intercepts, coefs)


def compare(family, n_rows, n_markers, correlation, rscript):
    """Print and judge the row of one shape, with this correlation between all markers."""
    rng = np.random.default_rng(0)
    own = rng.normal(size=(n_rows, n_markers))
    shared = rng.normal(size=(n_rows, 1))
    x = own * (1 - correlation) ** 0.5 + shared * correlation**0.5
    y = draw_outcome(x, rng, family)
    fold = np.arange(n_rows) % 10
    peer_seconds, peer_violations = cv_glmnet(x, y, fold, family, rscript)
    default_tol = PenalizedLogisticCV().tol
    default_seconds, default_violations = our_lasso(x, y, fold, family, default_tol)
    for factor in (50, 30, 20, 10, 5, 3, 2, 1):  # the loosest at which ours is as exact as glmnet
        seconds, violations = our_lasso(x, y, fold, family, factor * default_tol)
        as_exact = np.less_equal(violations, peer_violations).all()
        if as_exact:
            break
    default_ratio = if_peer_ran(f"{peer_seconds / default_seconds:.1f}x")
    row(
        family,
        f"{n_rows} x {n_markers:,}",
        correlation,
        f"{seconds:.3f}",
        if_peer_ran(f"{peer_seconds:.2f}"),
        if_peer_ran(f"{peer_seconds / seconds:.1f}x"),
        "{:.0e}, {:.0e}".format(*violations),
        if_peer_ran("{:.0e}, {:.0e}".format(*peer_violations)),
        f"{default_ratio}, {default_violations[1]:.0e}",
    )
    target(peer_seconds / seconds >= 7, f"7x cv.glmnet, {family} at {n_rows} x {n_markers}")
    target(as_exact, f"glmnet's accuracy, {family} at {n_rows} x {n_markers}")


def main():
    """Compare at each shape, with independent markers and with correlated ones."""
    parser = argparse.ArgumentParser()
    parser.add_argument("families", nargs="*", default=list(ESTIMATORS))
    parser.add_argument("--rscript", default="Rscript")
    arguments = parser.parse_args(ARGUMENTS)
    header(
        "Family",
        "Rows x markers",
        "Correlation",
        "Seconds",
        "cv.glmnet",
        "Ratio",
        "KKT breach",
        "glmnet's",
        "At our default",
    )
    for family in arguments.families:
        for correlation in (0, 0.5):
            for n_rows, n_markers in SHAPES:
                compare(family, n_rows, n_markers, correlation, arguments.rscript)
    finish()


if __name__ == "__main__":
    main()
