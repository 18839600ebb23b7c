"""Wide ridge regression of many rows, whose products are formed in single precision."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import shifted, training_of

from markersift.methods.penalized.method import Penalized


@pytest.mark.parametrize("penalty", [10, 0.01])
def test_it_agrees_with_scikit_learn_on_correlated_markers_and_repeated_rows(penalty):
    x, y = shifted(0, 320, 600)
    x += 2 * np.random.default_rng(1).normal(size=(320, 1))
    x[:5] = x[5:10]
    path = Penalized("ridge", tol=1e-7).path(training_of(x, y), np.array([float(penalty)]))
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    oracle = LogisticRegression(C=1 / (320 * penalty), solver="newton-cg", tol=1e-10).fit(z, y)
    assert path.coef[0] == pytest.approx(oracle.coef_, abs=1e-3 * abs(oracle.coef_).max())
