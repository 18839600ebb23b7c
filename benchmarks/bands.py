"""How often the confidence bands of a study hold the saved model's true curves.

The truth is that model's ROC and calibration curve in a very large new cohort. Each band is read at
three points, and its coverage is the mean over them.
"""

import numpy as np
import pandas as pd
from common import finish, header, row, target
from run_size import sized
from scipy.special import expit
from sklearn.metrics import roc_curve

from markersift import discover

N_COHORTS = sized(100, tiny=1)
N_NEW = sized(20_000, tiny=500)
HORIZON = 0.7
RATES = [10, 20, 40]  # false positive rates, in percent
POINTS = [8, 25, 41]  # of the 50 of a calibration curve


def cohort(kind, n, rng):
    """Return a table in which 3 of 10 markers tell, and each row's true mean outcome."""
    x = rng.normal(size=(n, 10))
    score = x[:, :3] @ [0.9, 0.7, 0.5]
    table = pd.DataFrame(x).add_prefix("m")
    if kind == "classes":
        truth = expit(score - 0.4)
        return table.assign(y=1 * (rng.random(n) < truth)), truth
    if kind == "continuous":
        return table.assign(y=score + rng.normal(size=n)), score
    ends = np.column_stack([rng.exponential(3, n), rng.exponential(np.exp(-score))])
    truth = -np.expm1(-HORIZON * np.exp(score))
    return table.assign(y=ends.argmin(axis=1), t=ends.min(axis=1)), truth


def coverage(kind, n, seed):
    """Return whether the ROC band, if there is one, and the calibration band hold the truth."""
    rng = np.random.default_rng(seed)
    options = {"time": "t", "horizon": HORIZON} if kind == "survival" else {}
    quick = {"method": "forward", "repeats": 2, "stability_runs": 10, "jobs": 1}
    study = discover(cohort(kind, n, rng)[0], "y", **quick, **options)
    new, truth = cohort(kind, N_NEW, rng)
    column = {"classes": "p_1", "survival": "risk", "continuous": "predicted"}[kind]
    predicted = study.model.predict(new, same_units=True)[column].to_numpy()
    performance = study.results.performance
    of_roc = np.nan
    if kind == "survival":
        line = performance.at_horizon.calibration
        x, low, high = line.curve_predicted, line.curve_low, line.curve_high
    else:
        own = performance.classes["1"] if kind == "classes" else performance
        x, low, high = (
            own.calibration.curve.x,
            own.calibration.curve.low,
            own.calibration.curve.high,
        )
    if kind == "classes":
        true_roc = np.interp(np.divide(RATES, 100), *roc_curve(new["y"], predicted)[:2])
        of_roc = np.mean((own.roc.low[RATES] <= true_roc) & (true_roc <= own.roc.high[RATES]))
    observed = [truth[np.argsort(abs(predicted - at))[: N_NEW // 50]].mean() for at in x[POINTS]]
    return of_roc, np.mean((low[POINTS] <= observed) & (observed <= high[POINTS]))


header("Outcome", "Patients", "ROC band", "Calibration band")
for kind in ("classes", "survival", "continuous"):
    for n in sized((80, 300), tiny=(80,)):
        roc, calibration = np.mean([coverage(kind, n, seed) for seed in range(N_COHORTS)], axis=0)
        row(kind, n, "" if np.isnan(roc) else f"{roc:.0%}", f"{calibration:.0%}")
        target(not roc < 0.9 and calibration >= 0.9, f"coverage for {kind}, {n} patients")
finish()
