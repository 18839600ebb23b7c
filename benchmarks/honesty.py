"""What auto reports where the truth is known: ``python benchmarks/honesty.py FILE``.

Each finished cohort is a line of FILE, and a later run goes on from there. A tiny run leaves FILE
alone. The truth is the saved model's AUC on 4,000 fresh patients. A study has 2 repeats instead of
10.
"""

from common import finish, header, row, target  # isort: skip

from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from resumable import run_remaining
from run_size import ARGUMENTS, TINY, sized, study_options
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import markersift

SHIFTS = {"none": 0.0, "weak": 0.5, "strong": 1.1}  # of 4 markers, in standard deviations
N_COHORTS = sized(33, tiny=1)  # of each cell
N_FRESH = sized(4000, tiny=400)


class Cell(NamedTuple):
    """One kind of simulated cohort."""

    n_patients: int
    n_markers: int
    signals: tuple[str, ...]  # which its cohorts take in turn
    prevalence: float = 0.35
    n_visits: int = 1  # rows of each patient
    values: str = "normal"  # or "skewed", or "wild cells"

    @property
    def label(self):
        """What sets it apart from the other cells of its size."""
        if len(self.signals) == 1:
            return self.signals[0]
        if self.values != "normal":
            return self.values
        if self.n_visits > 1:
            return f"{self.n_visits} rows each"
        return f"{self.prevalence:.0%} cases"


ALL_CELLS = [
    *(Cell(n, p, (signal,)) for n, p, signal in product((60, 100, 200), (20, 1000), SHIFTS)),
    Cell(200, 1000, tuple(SHIFTS), prevalence=0.1),
    Cell(60, 20, tuple(SHIFTS), n_visits=3),
    Cell(100, 1000, tuple(SHIFTS), values="skewed"),
    Cell(100, 20, tuple(SHIFTS), values="wild cells"),
]
# Every target needs a figure, so a tiny run has a clear signal as well as noise.
CELLS = sized(ALL_CELLS, tiny=[Cell(100, 30, ("strong",)), Cell(30, 20, tuple(SHIFTS), n_visits=2)])


def simulate(cell, shift, rng):
    """Return a cohort's table.

    Markers correlate at 0.5 in blocks of five. A patient's rows share 70% of their variance.
    Skewed markers are log-normal. A wild cell, which is 1 in 200, is 10 times too high or too low.
    """

    def draw(n_rows):
        blocks = rng.standard_normal((n_rows, cell.n_markers // 5), np.float32).repeat(5, axis=1)
        return (blocks + rng.standard_normal((n_rows, cell.n_markers), np.float32)) / 2**0.5

    y = (np.arange(cell.n_patients) < cell.prevalence * cell.n_patients).repeat(cell.n_visits)
    x = draw(cell.n_patients).repeat(cell.n_visits, axis=0)
    if cell.n_visits > 1:
        x = 0.7**0.5 * x + 0.3**0.5 * draw(len(x))
    x[np.ix_(y, [0, 5, 10, 15])] += shift
    if cell.values == "skewed":
        x = np.exp(x)
    elif cell.values == "wild cells":
        x = (x + 10) * rng.choice([0.1, 1, 10], x.shape, p=[0.0025, 0.995, 0.0025])
    return pd.DataFrame(x).add_prefix("m").assign(y=y, subject=np.arange(len(y)) // cell.n_visits)


def run(cell_index, number):
    """Return what one cohort's study reports, and how its model does on fresh patients."""
    cell = CELLS[cell_index]
    rng = np.random.default_rng([2027, cell_index, number])
    signal = cell.signals[number % len(cell.signals)]
    shift = SHIFTS[signal]
    options = study_options(group="subject", repeats=2, seed=number, jobs=1)
    study = markersift.discover(simulate(cell, shift, rng), "y", **options)
    fresh = simulate(cell._replace(n_patients=N_FRESH, n_visits=1), shift, rng)
    risks = study.model.predict(fresh[study.model.marker_names])["p_True"].to_numpy()
    log_odds = np.log(risks / (1 - risks))[:, None]
    return {
        "n": cell.n_patients,
        "signal": signal,
        **dict(study.results.performance.auc),
        "truth": roc_auc_score(fresh["y"], risks) if shift else 0.5,
        "slope": LogisticRegression(C=1e9).fit(log_odds, fresh["y"]).coef_[0, 0],
        "size": len(study.model.markers),
    }


def show(shape, label, runs):
    """Print the row of some cohorts."""
    strong = runs[runs["signal"] == "strong"]
    row(
        shape,
        label,
        len(runs),
        *(f"{runs[name].mean():.3f}" for name in ("truth", "estimate", "apparent")),
        f"{runs['covered'].mean():.0%}",
        f"{(runs['high'] - runs['low']).mean():.2f}",
        f"{runs['called'].mean():.0%}",
        f"{strong['slope'].median():.2f}" if len(strong) else "",
        f"{runs['size'].mean():.1f}",
    )


def judge(runs):
    """Print each figure beside its target, and record the misses."""
    noise = runs[runs["signal"] == "none"]
    clear = runs[(runs["n"] >= 100) & (runs["truth"] >= sized(0.85, tiny=0.5))]
    strong = runs[runs["signal"] == "strong"]
    covered = runs.groupby("cell_index")["covered"]
    coverage_p_values = binom.cdf(covered.sum(), covered.size(), 0.9)
    slopes = strong.groupby("cell_index")["slope"].median()
    header("Figure", "Measured", "Target")
    for name, value, low, high in (
        ("Coverage", runs["covered"].mean(), 0.93, 1),
        ("Least p of a cell's coverage being 90%", coverage_p_values.min(), 0.05, 1),
        ("Mean width", (runs["high"] - runs["low"]).mean(), 0, 0.24),
        ("Mean optimism", (runs["estimate"] - runs["truth"]).mean(), -1, 0.02),
        (f"Called signal, of {len(noise)} on noise", noise["called"].mean(), 0, 0.05),
        (f"Called signal, of {len(clear)} clear ones", clear["called"].mean(), 0.9, 1),
        ("Median slope, strong signal", strong["slope"].median(), 0.8, 1.25),
        ("Median slope, strong signal: lowest cell", slopes.min(), 0.8, 1.25),
        ("Median slope, strong signal: highest cell", slopes.max(), 0.8, 1.25),
    ):
        row(name, f"{value:.3f}", f"{low:g} to {high:g}" if low > 0 else f"at most {high:g}")
        target(low <= value <= high, name)


def main():
    """Run the cohorts, print a row for each cell, and judge them all."""
    pairs = product(range(N_COHORTS), range(len(CELLS)))
    tasks = [{"cell_index": cell_index, "number": number} for number, cell_index in pairs]
    runs = run_remaining(run, tasks, None if TINY else Path(ARGUMENTS[0]))
    runs = runs.eval("covered = low <= truth <= high").eval("called = low > 0.5")
    header(
        "Patients x markers",
        "Signal",
        "Cohorts",
        "True AUC",
        "Estimate",
        "Apparent",
        "Covered",
        "Width",
        "Called signal",
        "Slope",
        "Markers",
    )
    for index, cell in enumerate(CELLS):
        show(
            f"{cell.n_patients} x {cell.n_markers:,}", cell.label, runs[runs["cell_index"] == index]
        )
    show("All", "", runs)
    judge(runs)
    finish()


if __name__ == "__main__":
    main()
