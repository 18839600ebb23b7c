"""The calibration and the threshold that a panel takes from the inner folds."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from support import frame, shifted

from markersift import discover


@pytest.mark.parametrize("method", ["exhaustive", "lasso", "sparse-ridge"])
def test_the_saved_model_is_neither_overconfident_nor_underconfident(method):
    options = {"method": method, "repeats": 1, "folds": 2, "stability_runs": 10}
    if method == "exhaustive":
        options["subsets"] = 2000
    slopes = []
    for seed in range(9):
        x, y = shifted(seed, 2100, 60, shift=1.0)
        model = discover(frame(x[:100], y[:100]), "status", **options).model
        z = logit(model.predict(frame(x[100:], y[100:]))["p_1"])
        slopes.append(sm.Logit(y[100:], sm.add_constant(z.to_numpy())).fit(disp=0).params[1])
    assert 0.75 < np.median(slopes) < 1.33


@pytest.mark.parametrize("method", ["sparse-ridge", "logistic"])
def test_a_required_sensitivity_holds_for_a_yes_or_no_test_and_for_no_panel(method):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    test = rng.random(200) < (0.1 + 0.65 * y if method == "sparse-ridge" else 0.5)
    table = pd.DataFrame({"status": y, "test": test * 1, "noise": np.arange(200) // 2 % 7 / 3})
    study = discover(table, "status", method=method, sensitivity=0.9, max_size=1, repeats=1)
    assert (study.model.predict(table)["predicted"][y == 1] == "1").mean() >= 0.9
    assert study.results.performance.sensitivity.estimate >= 0.9
