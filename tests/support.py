"""Cohorts and reference results that several test files use."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from markersift.cohort.build import build_cohort
from markersift.cohort.types import Cohort, Markers
from markersift.methods.auto import roster
from markersift.methods.base import Training
from markersift.methods.constraints import Constraints
from markersift.methods.spec import StudyContext
from markersift.options.table import TableOptions
from markersift.outcomes.classes import Classes
from markersift.outcomes.continuous import Continuous
from markersift.outcomes.survival import Survival
from markersift.study.settings import Settings
from markersift.tables.read import read_table

SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def oracle(name):
    """A table written by oracles/generate.R."""
    return pd.read_csv(Path(__file__).parent / "oracles" / f"{name}.csv", comment="#")


def shifted(seed, n=60, p=8, n_classes=2, shift=1.0):
    """Normal markers, of which class k raises marker k - 1 and the last by ``shift``."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % n_classes)
    x = rng.normal(size=(n, p))
    for k in range(1, n_classes):
        x[y == k, k - 1] += shift
    x[y == 1, -1] += shift
    return x, y


def interaction(seed, n=400, p=6):
    """Only the product of the first two markers tells; the best possible AUC is about 0.86."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return x, (rng.logistic(size=n) < 3 * x[:, 0] * x[:, 1]).astype(int)


def frame(x, y, **more):
    table = pd.DataFrame(x, columns=[f"m{j}" for j in range(x.shape[1])])
    return table.assign(status=y, **more)


def clinic(seed=0, n=60):
    """A clinical table with an ID, numbers, categories and gaps."""
    rng = np.random.default_rng(seed)
    case = rng.permutation(np.arange(n) < 0.4 * n)
    table = pd.DataFrame(
        {
            "patient": [f"P{1000 + i}" for i in range(n)],
            "status": np.where(case, "case", "control"),
            "CRP": np.exp(rng.normal(1 + 1.2 * case, 0.7)).round(2),
            "albumin": rng.normal(42 - 3 * case, 3).round(1),
            "platelets": rng.integers(900, 2500, n),
            "grade": np.array(["low", "mid", "high"])[rng.binomial(2, 0.2 + 0.55 * case)],
        }
    )
    table.loc[[3, 17], "albumin"] = np.nan
    table.loc[[5], "grade"] = None
    return table


def curved_clinic(seed=0, n=900):
    """A table with a U in age, a product of two markers, a category as codes, and a logarithm."""
    rng = np.random.default_rng(seed)
    age, crp, dose, weight, other = rng.normal(size=(5, n))
    subtype = rng.integers(1, 6, n)
    log_odds = 1.2 * (age**2 - 1) + crp + 1.5 * dose * weight + 2.5 * (subtype % 2 - 0.6)
    log_odds += 0.8 * (other + crp)
    return pd.DataFrame(
        {
            "status": np.where(rng.logistic(size=n) < log_odds, "case", "control"),
            "age": (60 + 10 * age).round(),
            "CRP": np.maximum(np.exp(crp) - 0.3, 0).round(2),
            "dose": (20 + 3 * dose).round(1),
            "weight": (80 + 9 * weight).round(1),
            "subtype": subtype,
            "ESR": (30 + 4 * (other + crp)).round(1),
        }
    )


def diluted(seed=0, n=150, p=12, dilution=2.0, effect=0.5):
    """Amounts that a sample's dilution multiplies alike. In a case m0 is higher and m1 lower."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % 2)
    logs = rng.normal(3, 0.5, size=(n, p)) + dilution * rng.normal(size=(n, 1))
    logs[:, :2] += effect * np.outer(y - 0.5, [1, -1])
    return frame(np.exp(logs), np.array(["control", "case"])[y])


def cohort_of(source, outcome="status", **options):
    options = TableOptions(outcome=outcome, **options)
    table = read_table(source, [outcome], options)
    return build_cohort(table, options)


def findings(holder):
    return {finding.code: finding.message for finding in holder.findings}


def series_matrix(matrix, *characteristics, platform="GPL96"):
    """A GEO series matrix of (probes, samples), with a line for each list of characteristics."""

    def line(tag, cells):
        return "\t".join([f"!Sample_{tag}", *(f'"{cell}"' for cell in cells)]) + "\n"

    return (
        '!Series_title\t"A study"\n\n'
        + line("title", (f"sample {name}" for name in matrix.columns))
        + line("geo_accession", matrix.columns)
        + line("platform_id", [platform] * matrix.shape[1])
        + "".join(line("characteristics_ch1", cells) for cells in characteristics)
        + "!series_matrix_table_begin\n"
        + matrix.to_csv(sep="\t", index_label="ID_REF", quoting=csv.QUOTE_NONNUMERIC)
        + "!series_matrix_table_end\n"
    )


def cohort_from(x, y, groups=None):
    """The cohort of a matrix (rows, markers) and class codes, or another outcome."""
    outcome = y
    if not isinstance(y, Survival | Continuous):
        y = np.asarray(y, np.int64)
        outcome = Classes("y", tuple(map(str, range(y.max() + 1))), y)
    return Cohort(Markers.from_matrix(x), outcome, groups, tuple(map(str, range(len(y)))))


def training_of(x, y, groups=None, seed=0, **constraints):
    """The training set of all rows of a matrix. Further keywords are those of ``Constraints``."""
    cohort = cohort_from(x, y, groups)
    seed = np.random.SeedSequence(seed)
    return Training.of(cohort, cohort.rows, seed, constraints=Constraints(**constraints))


def built_methods(cohort, names, constraints=None, **options):
    """The methods of these names (or of auto), as a study with these options builds them."""
    if "given-panel" in names:
        options["panel"] = cohort.markers.names
    settings = Settings.checked(options)
    max_size = settings.panel.max_size or 10 * cohort.outcome.n_contrasts
    context = StudyContext(
        cohort=cohort,
        constraints=constraints or Constraints(max_size=max_size),
        table=settings.table,
        panel=settings.panel,
        search=settings.search,
    )
    return roster(names, settings.by_method, context).methods


def timed(seed, n=150, p=8, effect=0.7, competing=False):
    """Normal markers, of which the first and the last raise the hazard. About a third is censored.

    Returns the markers, the times and the statuses, with 2 for a competing event.
    """
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    ends = rng.exponential(size=(n, 3)) * [2, 1, 2 if competing else np.inf]
    ends[:, 1] /= np.exp(effect * (x[:, 0] + x[:, -1]))
    return x, ends.min(axis=1), ends.argmin(axis=1)


def survival_of(time, status, horizon=None):
    """The outcome of times and statuses, by default with its horizon at the median time."""
    return Survival(
        name="event",
        time_name="time",
        time=np.asarray(time, float),
        status=np.asarray(status, np.int64),
        horizon=horizon or float(np.median(time)),
        strata=(np.asarray(status) == 1).astype(np.int64),
        strata_names=("no event", "event"),
    )


def continuous_of(values):
    """The outcome of these values."""
    strata = (values > np.median(values)).astype(np.int64)
    return Continuous(name="y", values=values, strata=strata, strata_names=("low", "high"))


def timed_table(seed=0, n=150, **design):
    """The cohort of ``timed`` as a table with ``id``, ``days``, ``died`` and markers from m0."""
    x, time, status = timed(seed, n, **design)
    table = pd.DataFrame(x.round(3)).add_prefix("m")
    return table.assign(
        id=[f"P{seed}-{k}" for k in range(n)], days=(365 * time).round(), died=status
    )


def measured_table(seed=0, n=150, p=8, effect=0.7):
    """A table with ``id``, markers from m0, and a continuous ``y`` of the first and the last."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    y = 50 + 10 * (effect * (x[:, 0] + x[:, -1]) + rng.normal(size=n))
    table = pd.DataFrame(x.round(3)).add_prefix("m")
    return table.assign(id=[f"P{seed}-{k}" for k in range(n)], y=y.round(2))


# For each kind beside classes: what makes a table, and the options that name its outcome.
OTHER_KINDS = {
    "survival": (timed_table, {"outcome": "died", "time": "days"}),
    "continuous": (measured_table, {"outcome": "y"}),
}


def sited_table(kind, seed=0, sizes=(50, 50, 50), effect=0.8, tie=0.8, p=12):
    """A table whose ``site`` shifts the outcome and every marker, and the outcome's options.

    Within a site, only m0 and m1 tell the outcome, and only if there is an ``effect``.
    """
    rng = np.random.default_rng(seed)
    site = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(size=(len(site), p))
    risk = tie * (site - site.mean()) + effect * (x[:, 0] + x[:, 1]) + rng.normal(size=len(site))
    x[:, 2] += 3 * site
    x += np.random.default_rng(99).normal(size=(len(sizes), p))[site]
    table = pd.DataFrame(x.round(3)).add_prefix("m")
    table["id"] = [f"P{seed}-{k}" for k in range(len(site))]
    table["site"] = np.array(list("ABCDEFGH"))[site]
    if kind == "survival":
        ends = np.column_stack([rng.uniform(0, 5, len(site)), np.exp(-risk)])
        named = {"outcome": "y", "time": "days", "horizon": 100}
        return table.assign(y=ends.argmin(axis=1), days=(100 * ends.min(axis=1)).round(1)), named
    return table.assign(y=risk.round(3) if kind == "continuous" else 1 * (risk > 0)), {
        "outcome": "y"
    }


def matched_table(seed=0, n_sets=60, controls=1, effect=1.0, p=8):
    """Sets of a case and its controls, which share their age and most of each marker's level.

    In a case, m0 and m1 are higher by ``effect`` standard deviations within a set.
    """
    rng = np.random.default_rng(seed)
    sets, place = np.divmod(np.arange(n_sets * (1 + controls)), 1 + controls)
    x = rng.normal(size=(len(sets), p)) + 3 * rng.normal(size=(n_sets, p))[sets]
    x[place == 0, :2] += effect
    table = frame(x.round(3), np.where(place == 0, "case", "control"))
    table["age"] = rng.integers(40, 80, n_sets)[sets]
    table["pair"] = [f"set {k}" for k in sets]
    table["id"] = [f"P{seed}-{k}" for k in rng.permutation(len(sets))]
    return table
