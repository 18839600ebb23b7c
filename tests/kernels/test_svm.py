"""The support vector machine, against LIBSVM."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from markersift.kernels import svm


@pytest.mark.parametrize("seed", range(12))
def test_the_scores_are_libsvms_also_with_equal_rows_and_a_small_cache(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    n_rows, n_columns = rng.integers(5, 200), rng.integers(1, 12)
    z = rng.normal(size=(n_rows, n_columns)).round(seed % 3)
    positive = seed % 4 * z[:, 0] + rng.normal(size=n_rows) > seed % 2
    positive[:2] = True, False
    if seed % 2:
        monkeypatch.setattr(svm, "_MOST_CACHED", 3 * n_rows)
    coef, intercept = svm.fit_svm(z, np.where(positive, 1.0, -1.0), 1 / n_columns, tol=1e-9)
    expected = SVC(gamma=1 / n_columns, tol=1e-9).fit(z, positive).decision_function(z)
    scores = rbf_kernel(z, gamma=1 / n_columns) @ coef + intercept
    assert scores == pytest.approx(expected, abs=1e-5)  # LIBSVM's kernel has single precision
