"""What the replications have in common."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from markersift.cohort.build import build_cohort
from markersift.options.table import TableOptions
from markersift.tables.read import read_table

COMPARATORS = ("lasso", "ridge", "elastic-net", "adaptive-lasso", "scad", "mcp")


def read_cohort(path, drop):
    """From a file of an ID, the outcome and the markers. ``drop`` may name absent columns."""
    names = pd.read_csv(path, nrows=0).columns
    options = TableOptions(outcome=names[1], drop=names.intersection(drop))
    return build_cohort(read_table(path, [names[1]]), options)


def repeat(run, count, *arguments):
    """``run(number, *arguments)`` on all cores. Each run gives figures by name, stacked here."""
    runs = Parallel(-1)(delayed(run)(number, *arguments) for number in range(count))
    return {name: np.array([one[name] for one in runs], float) for name in runs[0]}


def with_error(values):
    """The mean and its standard error, over the runs in which the figure is defined."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return "-"
    return f"{values.mean():.3f} ({values.std(ddof=1) / np.sqrt(len(values)):.3f})"


def print_table(title, columns, rows):
    print(f"\n{title}\n")
    for cells in (columns, ["---"] * len(columns), *rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
