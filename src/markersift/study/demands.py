"""The user's covariates, prices and operating point, checked against the cohort."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from markersift.cohort.side_files.costs import read_prices
from markersift.cohort.types import Cohort
from markersift.core.arrays import Ints
from markersift.core.errors import InputError, counted, quoted, suggestion
from markersift.core.findings import Finding
from markersift.methods.constraints import Constraints
from markersift.preprocessing.arrays.steps import ArraySteps
from markersift.preprocessing.design import Design
from markersift.stats.firth import full_rank_design
from markersift.stats.splits import patients_per_class
from markersift.study.settings import Settings
from markersift.tables.labels import match_label


def demands_of(
    settings: Settings, cohort: Cohort, columns: Collection[str], steps: ArraySteps | None
) -> Constraints:
    """``columns`` are all those of the table, markers or not."""
    names, kept = cohort.markers.names, _kept(settings, cohort, columns)
    _check_operating_point(settings, cohort)
    if settings.costs is None and settings.budget is not None:
        raise InputError("--budget needs the markers' prices. Give them with --costs.")
    if settings.costs is not None and steps and (steps.counts or steps.quantiles is not None):
        raise InputError(
            "A model that normalises whole samples needs every gene measured, so --costs would not "
            "give its cost. Normalise the values beforehand, or leave out the quantile step."
        )
    prices = None
    if settings.costs is not None:
        prices = read_prices(Path(settings.costs), names, columns, set(kept.tolist()))
    budget = np.inf if settings.budget is None else settings.budget
    demands = Constraints(
        kept,
        prices,
        budget,
        settings.sensitivity,
        settings.specificity,
        settings.cap(len(cohort.outcome.classes)),
    )
    if prices is not None:
        costs = prices.cost(kept) + prices.extra(kept)
        costs[kept] = np.inf
        if not np.delete(demands.affordable(kept), kept).any():
            beside = " with the covariates of --keep" if len(kept) else ""
            raise InputError(
                f"--budget {budget:g} fits no panel: the cheapest, "
                f"'{names[costs.argmin()]}'{beside}, costs {costs.min():g}. Raise it."
            )
    return demands


def _kept(settings: Settings, cohort: Cohort, columns: Collection[str]) -> Ints:
    names, kept = cohort.markers.names, set()
    for name in settings.keep:
        if (j := match_label(name, names)) is None:
            remedy = suggestion(name, names)
            if match_label(name, columns) is not None:
                remedy = "It is constant, dropped or left out: 'markersift inspect' says which."
            raise InputError(f"--keep: '{name}' is not among the markers. {remedy}")
        kept.add(j)
    if len(kept) == len(names):
        raise InputError("--keep names every marker, so none is left to add. Name fewer.")
    if len(kept) >= settings.cap(len(cohort.outcome.classes)):
        raise InputError(
            f"--max-size {settings.max_size} counts the {counted(len(kept), 'covariate')} of "
            "--keep, and so leaves no room for a marker. Raise it."
        )
    markers = np.array(sorted(kept), np.int64)
    if len(markers) > 1:
        design = Design(cohort.markers.take(markers), np.arange(len(cohort.ids)))
        used = full_rank_design(design.x[:, : len(cohort.ids)].T.astype(np.float64))[1]
        if not used.all():
            name = design.markers.names[design.marker[used.argmin()]]
            raise InputError(f"--keep: '{name}' follows from the other covariates. Leave it out.")
    return markers


def _check_operating_point(settings: Settings, cohort: Cohort) -> None:
    given = [
        name
        for name in ("sensitivity", "specificity", "prevalence")
        if getattr(settings, name) is not None
    ]
    if given and cohort.outcome.positive is None:
        raise InputError(
            f"--{given[0]} needs two classes, not {quoted(cohort.outcome.classes)}. Choose them "
            "with --classes or --merge."
        )
    if settings.sensitivity and settings.specificity:
        raise InputError(
            "One threshold cannot promise both --sensitivity and --specificity. Give one."
        )
    if (settings.sensitivity or settings.specificity) and (settings.n_best or 1) > 1:
        raise InputError(
            f"--{given[0]} needs one threshold, and a vote has several. Leave out --n-best."
        )


def findings_of(demands: Constraints, cohort: Cohort) -> Iterator[Finding]:
    dear = np.flatnonzero(np.logical_not(demands.affordable(demands.kept)))
    if len(dear):
        names = quoted(cohort.markers.names[j] for j in dear)
        message = f"No panel within the budget can hold {names}."
        yield Finding(code="over-budget", message=message)
    patients = patients_per_class(cohort.outcome.codes, cohort.groups)
    for k, name, required in (
        (1, "sensitivity", demands.sensitivity),
        (0, "specificity", demands.specificity),
    ):
        if required and (needed := int(np.ceil(round(required / (1 - required), 9)))) > patients[k]:
            yield Finding(
                code="operating-point",
                message=f"A threshold for a {name} of {required:g} needs {needed:,} patients of "
                f"class '{cohort.outcome.classes[k]}', and there are {patients[k]:,}. It was put "
                "just past the most extreme of them.",
            )
