"""One round of the paper's 500 cross-validated lassos, against cv.glmnet. One thread. Needs R."""

from common import cpu_time, finish, header, if_peer_ran, row, target  # isort: skip

import numpy as np
from lasso import cv_glmnet, draw_outcome
from run_size import sized
from training_sets import training_of

from markersift.methods.lasso_rfe.elimination import CrossValidatedRuns

N_ROWS = sized(150, tiny=40)
N_MARKERS = sized(2500, tiny=60)
N_RUNS = sized(500, tiny=3)
N_PEER_RUNS = 5


def main():
    """Print and judge our time against that of as many calls of cv.glmnet."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(N_ROWS, N_MARKERS))
    y = draw_outcome(x, rng)
    training = training_of(x, y)
    markers = np.arange(N_MARKERS)
    CrossValidatedRuns(training, 2, rng)(markers)  # compiles, if that is still to do
    seconds, _ = cpu_time(lambda: CrossValidatedRuns(training, N_RUNS, rng)(markers))
    peer_runs = [cv_glmnet(x, y, rng.permutation(N_ROWS) % 10)[0] for _ in range(N_PEER_RUNS)]
    peer_seconds = N_RUNS * np.mean(peer_runs)
    header("Rows x markers", "Seconds", f"{N_RUNS} cv.glmnet, from {N_PEER_RUNS}", "Ratio")
    row(
        f"{N_ROWS} x {N_MARKERS:,}",
        f"{seconds:.1f}",
        if_peer_ran(f"{peer_seconds:.0f}"),
        if_peer_ran(f"{peer_seconds / seconds:.1f}x"),
    )
    target(peer_seconds / seconds >= 4, "4x cv.glmnet")
    finish()


if __name__ == "__main__":
    main()
