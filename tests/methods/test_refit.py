"""The ridge refit of chosen markers against scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import shifted, training_of

from markersift.methods.common.refit import PRECISION, Recipe, Refits


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_refit_is_ridge(n_classes):
    x, y = shifted(0, 90, 5, n_classes)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    expected = LogisticRegression(C=1 / PRECISION, tol=1e-10).fit(z[:, [0, 4]], y)
    training = training_of(x, y)
    scores = Refits(training, [Recipe(np.array([0, 4]))]).scores(np.arange(90))[0]
    risks = training.outcome.identity_link().response(scores)
    assert risks == pytest.approx(expected.predict_proba(z[:, [0, 4]]), abs=1e-4)
