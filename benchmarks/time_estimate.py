"""The estimate behind --max-hours against the true time: ``python benchmarks/time_estimate.py``.

Every method runs alone on each kind of outcome that it takes, and so does auto, in Python on one
thread. With FILE as an argument, each finished study is a line of it.
"""

from common import cpu_time, finish, header, row, target  # isort: skip

from pathlib import Path

import numpy as np
import pandas as pd
from resumable import run_remaining
from run_size import ARGUMENTS, TINY, sized

from markersift import discover
from markersift.api.studies import estimate_time
from markersift.methods.registry import METHODS

SHAPES = sized([(120, 12), (160, 1200), (2000, 40)], tiny=[(40, 6)])
KINDS = ("classes", "four classes", "survival", "continuous", "matched")
LONGEST = 4  # seconds, by the estimate, of a study that is run


def cohort(kind, n_rows, n_markers):
    """Return a table in which four log-normal markers carry a signal, and its options."""
    rng = np.random.default_rng([19, n_rows, n_markers])
    x = rng.standard_normal((n_rows, n_markers))
    value = 0.7 * x[:, :4].sum(axis=1) + rng.gumbel(size=n_rows)
    time = np.exp(-value)
    censoring = rng.uniform(0, 2.5, n_rows)
    is_higher = value > value.reshape(-1, 2).mean(axis=1).repeat(2)
    columns, options = {
        "classes": ({"y": value > np.median(value)}, {}),
        "four classes": ({"y": pd.qcut(value, 4, list("abcd"))}, {}),
        "survival": ({"y": time < censoring, "t": np.minimum(time, censoring)}, {"time": "t"}),
        "continuous": ({"y": value}, {}),
        "matched": ({"y": is_higher, "pair": np.arange(n_rows) // 2}, {"matched": "pair"}),
    }[kind]
    return pd.DataFrame(np.exp(x / 2)).add_prefix("m").assign(**columns), options


def options_of(method):
    """Return the options that make a study of this method alone."""
    own = {"given-panel": {"panel": ["m0", "m1", "m2"]}, "covariates": {"keep": ["m0", "m1"]}}
    ratios = method != "auto" and bool(METHODS[method].on_ratios)
    return {"method": method, "ratios": ratios, "jobs": 1} | own.get(method, {})


def warm_up(method, kind, n_markers):
    """Load the method's kernels and libraries, which no estimate includes."""
    table, options = cohort(kind, *((120, min(n_markers, 60)) if method == "auto" else (60, 6)))
    discover(table, "y", folds=2, repeats=1, **options, **options_of(method))


def run(method, kind, n_rows, n_markers):
    """Return the estimated and the true CPU seconds, of as long a study as is affordable."""
    table, options = cohort(kind, n_rows, n_markers)
    options |= options_of(method)
    for folds, repeats in sized([(5, 2), (2, 1)], tiny=[(2, 1)]):
        options |= {"folds": folds, "repeats": repeats, "max_hours": 1e9}
        estimate = 3600 * estimate_time(table, "y", **options).hours
        if estimate < LONGEST / 4:
            break
    if estimate > LONGEST:
        return {"estimate": estimate, "seconds": None}
    warm_up(method, kind, n_markers)
    return {"estimate": estimate, "seconds": cpu_time(lambda: discover(table, "y", **options))[0]}


def main():
    """Print each method's least and greatest ratio of estimated to true time, and judge them."""
    tasks = [
        {"method": method, "kind": kind, "n_rows": n_rows, "n_markers": n_markers}
        for method in sized(["auto", *METHODS], tiny=["forward"])
        for kind in KINDS
        if method == "auto" or kind.removeprefix("four ") in METHODS[method].kinds
        for n_rows, n_markers in SHAPES
    ]
    runs = run_remaining(run, tasks, Path(ARGUMENTS[0]) if ARGUMENTS and not TINY else None)
    runs["ratio"] = runs["estimate"] / runs["seconds"].astype(float)
    header("Method", "Studies", "Least ratio", "Greatest ratio")
    for method, ratios in runs.dropna().groupby("method", sort=False)["ratio"]:
        row(method, len(ratios), f"{ratios.min():.2f}", f"{ratios.max():.2f}")
        target(ratios.between(1 / 3, 3).all(), f"a factor of 3 for {method}")
    print(f"\nToo long to run: {runs['ratio'].isna().sum()} of {len(runs)}.")
    finish()


if __name__ == "__main__":
    main()
