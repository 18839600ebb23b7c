"""Filling a gap from the panel's other markers."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from support import frame, shifted

from markersift import discover
from markersift.cohort.types import Markers
from markersift.preprocessing.design import Design
from markersift.preprocessing.gaps import with_regression_fill


def test_a_gap_is_regressed_on_the_others_only_where_that_beats_the_median():
    x = np.random.default_rng(0).normal(size=(2000, 3))
    x[:, 0] += 2 * x[:, 1] + 5
    x[:100, 0] = x[50:150, 2] = x[:10, 1] = np.nan
    markers = Markers.from_matrix(x)
    rows = np.arange(2000)
    plain = Design(markers, rows).encoding(np.arange(3))
    filled = with_regression_fill(plain, markers, rows).apply(markers.values, rows)
    expected = LinearRegression().fit(x[100:, [1]], x[100:, 0]).predict(x[10:100, [1]])
    assert filled[10:100, 0] == pytest.approx(expected, abs=0.15)
    assert filled[50:150, 2] == pytest.approx(np.nanmedian(x[:, 2]))
    assert filled[:10, 0] == pytest.approx(np.nanmedian(x[:, 0]), abs=0.1)
    assert np.array_equal(filled[150:], x[150:])


@pytest.mark.parametrize("method", ["forward", "lasso"])
def test_a_model_of_complete_rows_fills_a_new_patients_gap_from_its_panel(method):
    x, _ = shifted(0, 2400, 3)
    x[:, 1] += x[:, 0]
    y = (np.random.default_rng(1).logistic(size=2400) < 2 * x[:, 1] - x[:, 0] + x[:, 2]) * 1
    table = frame(x, y)
    model = discover(table[:400], "status", method=method, repeats=1, folds=2).model
    fresh = table[400:]
    aucs = [
        roc_auc_score(fresh["status"], model.predict(fresh.assign(m1=value))["p_1"])
        for value in (np.nan, np.median(x[:, 1]))
    ]
    assert aucs[0] > aucs[1] + 0.1
