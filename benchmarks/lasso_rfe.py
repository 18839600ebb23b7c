"""One round of the paper's 500 cross-validated lassos, against cv.glmnet. One thread. Needs R."""

from common import finish, header, require, row  # isort: skip

import time

import numpy as np
from lasso import cv_glmnet
from scipy.special import expit

from markersift.cohort.types import Markers
from markersift.methods.base import Training
from markersift.methods.lasso_rfe.elimination import CrossValidatedRuns
from markersift.preprocessing.design import Design

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 2500))
    y = (rng.random(150) < expit(x[:, :6] @ [1, -1, 1, -1, 1, -1])).astype(int)
    design = Design(Markers.from_matrix(x), np.arange(150))
    training = Training(design, y, ("0", "1"), None, np.random.SeedSequence(0))
    CrossValidatedRuns(training, 2, rng)(np.arange(2500))  # compiles, if that is still to do
    start = time.process_time()
    CrossValidatedRuns(training, 500, rng)(np.arange(2500))
    ours = time.process_time() - start
    peer = 500 * np.mean([cv_glmnet(x, y, rng.permutation(150) % 10)[0] for _ in range(5)])
    header("Rows x markers", "Seconds", "500 cv.glmnet, from 5", "Ratio")
    row("150 x 2,500", f"{ours:.1f}", f"{peer:.0f}", f"{peer / ours:.1f}x")
    require(peer / ours >= 4, "4x cv.glmnet")
    finish()
