"""What auto reports where the truth is known: ``python benchmarks/honesty.py FILE``.

Each finished cohort is a line of FILE, and a later run goes on from there. The truth is the saved
model's AUC on 4,000 fresh patients. A study has 2 repeats instead of 10.
"""

from common import finish, header, require, row  # isort: skip

import json
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import markersift

SHIFTS = {"none": 0.0, "weak": 0.5, "strong": 1.1}  # of 4 markers, in standard deviations
# Patients, markers, the share of cases, rows a patient, and the signals taken in turn.
CELLS = [(n, p, 0.35, 1, (one,)) for n, p, one in product((60, 100, 200), (20, 1000), SHIFTS)]
CELLS += [(200, 1000, 0.1, 1, tuple(SHIFTS)), (60, 20, 0.35, 3, tuple(SHIFTS))]
COHORTS, FRESH = 33, 4000


def simulate(n, p, share, visits, shift, rng):
    """Markers correlate at 0.5 in blocks of five. A patient's rows share 70% of their variance."""

    def draw(count):
        blocks = rng.standard_normal((count, p // 5), np.float32).repeat(5, axis=1)
        return (blocks + rng.standard_normal((count, p), np.float32)) / 2**0.5

    y, x = (np.arange(n) < share * n).repeat(visits), draw(n).repeat(visits, axis=0)
    if visits > 1:
        x = 0.7**0.5 * x + 0.3**0.5 * draw(len(x))
    x[np.ix_(y, [0, 5, 10, 15])] += shift
    return pd.DataFrame(x).add_prefix("m").assign(y=y, subject=np.arange(len(y)) // visits)


def run(cell, number):
    n, p, share, visits, signals = CELLS[cell]
    rng, signal = np.random.default_rng([2027, cell, number]), signals[number % len(signals)]
    table = simulate(n, p, share, visits, SHIFTS[signal], rng)
    study = markersift.discover(table, "y", group="subject", repeats=2, seed=number, jobs=1)
    fresh = simulate(FRESH, p, share, 1, SHIFTS[signal], rng)
    risks = study.model.predict(fresh[study.model.marker_names])["p_True"].to_numpy()
    logits = np.log(risks / (1 - risks))[:, None]
    return {
        "cell": cell,
        "number": number,
        "n": n,
        "signal": signal,
        **dict(study.results.performance.auc),
        "truth": roc_auc_score(fresh["y"], risks) if SHIFTS[signal] else 0.5,
        "slope": LogisticRegression(C=1e9).fit(logits, fresh["y"]).coef_[0, 0],
        "size": len(study.model.markers),
    }


def show(title, runs):
    means = (f"{runs[name].mean():.3f}" for name in ("truth", "estimate", "apparent"))
    strong = runs[runs["signal"] == "strong"]
    row(
        *title,
        len(runs),
        *means,
        f"{runs['covered'].mean():.0%}",
        f"{(runs['high'] - runs['low']).mean():.2f}",
        f"{runs['called'].mean():.0%}",
        f"{strong['slope'].median():.2f}" if len(strong) else "",
        f"{runs['size'].mean():.1f}",
    )


def judge(runs):
    noise, clear = (
        runs[runs["signal"] == "none"],
        runs[(runs["n"] >= 100) & (runs["truth"] >= 0.85)],
    )
    covered = runs.groupby("cell")["covered"].agg(["sum", "size"])
    slopes = runs[runs["signal"] == "strong"].groupby("cell")["slope"].median()
    header("Figure", "Measured", "Target")
    for name, value, low, high in (
        ("Coverage", runs["covered"].mean(), 0.93, 1),
        (
            "Least p of a cell's coverage being 90%",
            binom.cdf(*covered.T.values, 0.9).min(),
            0.05,
            1,
        ),
        ("Mean optimism", (runs["estimate"] - runs["truth"]).mean(), -1, 0.02),
        (f"Called signal, of {len(noise)} on noise", noise["called"].mean(), 0, 0.05),
        (f"Called signal, of {len(clear)} clear ones", clear["called"].mean(), 0.9, 1),
        (
            "Median slope, strong signal",
            runs["slope"][runs["signal"] == "strong"].median(),
            0.8,
            1.25,
        ),
        ("Median slope, strong signal: lowest cell", slopes.min(), 0.8, 1.25),
        ("Median slope, strong signal: highest cell", slopes.max(), 0.8, 1.25),
    ):
        row(name, f"{value:.3f}", f"{low:g} to {high:g}" if low > 0 else f"at most {high:g}")
        require(low <= value <= high, name)


if __name__ == "__main__":
    with Path(sys.argv[1]).open("a+") as file:
        file.seek(0)
        done = [json.loads(line) for line in file if line.endswith("}\n")]
        seen = {(one["cell"], one["number"]) for one in done}
        left = [(c, k) for k in range(COHORTS) for c in range(len(CELLS)) if (c, k) not in seen]
        print(file=file)  # ends a line that was cut off
        for one in Parallel(-1, return_as="generator_unordered")(delayed(run)(*x) for x in left):
            done.append(one)
            print(json.dumps(one), file=file, flush=True)
    runs = pd.DataFrame(done).eval("covered = low <= truth <= high").eval("called = low > 0.5")
    header(
        *("Patients x markers", "Signal", "Cohorts", "True AUC", "Estimate", "Apparent"),
        *("Covered", "Width", "Called signal", "Slope", "Markers"),
    )
    for cell, (n, p, _, visits, signals) in enumerate(CELLS):
        kind = (
            signals[0]
            if len(signals) == 1
            else f"{visits} rows each"
            if visits > 1
            else "10% cases"
        )
        show((f"{n} x {p:,}", kind), runs[runs["cell"] == cell])
    show(("All", ""), runs)
    judge(runs)
    finish()
