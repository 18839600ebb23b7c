"""What the replications have in common."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from markersift.cohort.build import build_cohort
from markersift.options.table import TableOptions
from markersift.stats.splits import stratified_folds
from markersift.tables.read import read_table

# The replications read --tiny as the benchmarks do.
sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))
from run_size import ARGUMENTS, N_JOBS, sized, sized_table

__all__ = [
    "ARGUMENTS",
    "COMPARATORS",
    "print_table",
    "probabilities",
    "read_cohort",
    "repeat",
    "sensitivity_and_specificity",
    "sized",
    "train_and_test",
    "with_error",
]

COMPARATORS = ("lasso", "ridge", "elastic-net", "adaptive-lasso", "scad", "mcp")


def read_cohort(path, drop):
    """Return the cohort in a file of an ID, the outcome and the markers.

    ``drop`` may name absent columns.
    """
    names = pd.read_csv(path, nrows=0).columns
    options = TableOptions(outcome=names[1], drop=names.intersection(drop))
    return build_cohort(read_table(sized_table(path), [names[1]]), options)


def train_and_test(y, number, n_folds):
    """Return the training and the test rows of a split. Each ``n_folds`` splits are one repeat."""
    repeat_number, held_out = divmod(number, n_folds)
    fold = stratified_folds(y, None, n_folds, np.random.default_rng(repeat_number))
    return np.flatnonzero(fold != held_out), np.flatnonzero(fold == held_out)


def probabilities(proposal, training, rows):
    """Return a proposal's uncalibrated probabilities (settings, rows, classes)."""
    return training.outcome.identity_link().response(proposal.scores(rows))


def sensitivity_and_specificity(is_case, called):
    """Return the shares of the cases that are called positive, and of the others that are not."""
    return [called[is_case].mean(), 1 - called[~is_case].mean()]


def repeat(run, count, *arguments):
    """Call ``run(number, *arguments)`` on all cores, and stack the figures that it names."""
    runs = Parallel(N_JOBS)(delayed(run)(number, *arguments) for number in range(count))
    return {name: np.array([figures[name] for figures in runs], float) for name in runs[0]}


def with_error(values):
    """Return the mean and its standard error as text, over the runs in which it is defined."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return "-"
    return f"{values.mean():.3f} ({values.std(ddof=1) / np.sqrt(len(values)):.3f})"


def print_table(title, columns, rows):
    """Print a Markdown table under its title."""
    print(f"\n{title}\n")
    for cells in (columns, ["---"] * len(columns), *rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
