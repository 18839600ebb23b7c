"""Saving another point of a finished study's Pareto front as the model."""

import math
from typing import Any

from threadpoolctl import threadpool_limits

from markersift._version import __version__
from markersift.cohort.build import examine
from markersift.cohort.roles import Role
from markersift.core.errors import InputError, quoted, suggestion
from markersift.evaluation.verdict import verdict
from markersift.execution.base import Executor
from markersift.methods.common.refit import Recipe, Refits
from markersift.methods.registry import REFIT
from markersift.methods.sparse_ridge.spec import SPARSE_RIDGE
from markersift.model.panel import Panel
from markersift.model.saved import Model
from markersift.options.base import flag
from markersift.options.values import A_DATA_FRAME
from markersift.results.study import FrontPoint, Results
from markersift.study.reading import read_for, side_file_digests
from markersift.study.settings import Settings
from markersift.study.setup import set_up
from markersift.tables.read import Source
from markersift.validation.procedure import Fitted
from markersift.validation.tuning import meeting_requirement

_MARKERS_IN_FORMAT_1 = (
    Role.BATCH,
    Role.TECHNICAL,
    Role.SUSPECT,
    Role.ENDPOINT,
    Role.FOLLOW_UP,
    Role.ROW_NUMBER,
)


def find_point(
    results: Results, size: int | None, cost: float | None, method: str | None
) -> FrontPoint:
    """Return the point of that size or cost, on a method's front or on the one across all."""
    if (size is None) == (cost is None):
        raise InputError("Name the point with either --size or --cost.")
    points = results.front if method is None else _front_of(results, method.casefold())
    by_figure: dict[float, FrontPoint] = {}
    for point in points:
        if cost is None:
            by_figure.setdefault(len(point.markers), point)
        elif point.cost is not None:
            by_figure.setdefault(point.limit, point)
    wanted = size if cost is None else cost
    if wanted in by_figure:
        return by_figure[wanted]
    for point in reversed(points):
        if cost is not None and point.cost == cost:
            return point
    option = "size" if cost is None else "cost"
    front = "the front" if method is None else f"the front of {method.casefold()}"
    known = quoted((f"{figure:.12g}" for figure in sorted(by_figure)), 30).replace("'", "")
    raise InputError(
        f"--{option} {wanted:g} is not on {front}, whose {option}s are {known or 'none'}."
    )


def _front_of(results: Results, method: str) -> list[FrontPoint]:
    if method not in results.methods:
        raise InputError(
            f"--method '{method}' is not in this study. {suggestion(method, results.methods)}"
        )
    if method + REFIT in results.methods:
        raise InputError(
            f"A model of {method} holds patients' values, so it is saved only from a study of "
            f"that method alone. Run one, or use --method {method}{REFIT} for the same markers."
        )
    return results.methods[method].front


def refit_point(
    results: Results, point: FrontPoint, source: Source, samples: Source | None, executor: Executor
) -> Model:
    """Return the model of a point, which always has the markers that the study listed for it.

    The study's final fit is repeated, which its seed decides. Where the study is of a release
    that searched differently, the point's markers are refitted by ridge regression instead.
    """
    if A_DATA_FRAME in [one for one in results.settings.get("tables", ()) if isinstance(one, str)]:
        raise InputError("A further table of this study was a DataFrame. Give all as tables=[...].")
    with threadpool_limits(1):
        study = set_up(source, samples, _settings_of(results, point, source, samples))
        if study.input.sha256 != results.data.sha256 and study.settings.table.tables:
            raise InputError(
                "These are not the tables of this study, or one has changed since. Give them as "
                "they were, in the same order."
            )
        if study.input.sha256 != results.data.sha256:
            raise InputError(
                f"{study.input.file or 'The table'} is not the data of this study, or has changed "
                f"since. Give {results.data.file or 'the same DataFrame'} as it was."
            )
        digests = side_file_digests(study.settings)
        _require_the_same_side_files(results, digests)
        fitted = study.fit_to_all(executor)
        method = point.method
        panel = _found_again(fitted, point)
        if panel is None and _may_refit(results, digests):
            method = method.removesuffix(REFIT) + REFIT
            panel = _ridge_refit(fitted, point.markers)
    if panel is None or not _same_cost(fitted.training.constraints.cost(panel.markers), point.cost):
        raise InputError(
            "The refit gave another panel than the study did: a file that it used, or the version "
            "of a package, has changed. Run the study again."
        )
    # A point cannot show a signal that the whole procedure did not.
    shown = verdict(point.concordance) if results.verdict == "signal" else results.verdict
    model = study.model(fitted, panel, method=method, verdict=shown, estimate=point.concordance)
    return model.model_copy(update={"chosen_after_validation": True})


def _settings_of(
    results: Results, point: FrontPoint, source: Source, samples: Source | None
) -> Settings:
    """Return the settings under which the point's method runs as it did in the study."""
    # Studies of format 1 transformed no marker, and their auto always ran sparse-ridge.
    given = {"transform": "none", **results.settings}
    if point.method == SPARSE_RIDGE:
        given["method"] = [*given["method"], SPARSE_RIDGE]
    if results.format == 1:
        given |= _as_format_1_read_it(results, given, source, samples)
    return Settings.checked(given, lenient=given)


def _as_format_1_read_it(
    results: Results, given: dict[str, Any], source: Source, samples: Source | None
) -> dict[str, Any]:
    """Return the options under which today's audit leaves a study of format 1 its own cohort."""
    options: dict[str, Any] = {
        **results.data.outcome_options(),
        "counts": "counts" in results.procedure.steps,
        "independent": True,
    }
    settings = Settings.checked(given | options, lenient=given)
    examination = examine(read_for(source, samples, settings).table, settings.table, renamed=True)
    refused = [one for one in examination.columns.readings if one.role in _MARKERS_IN_FORMAT_1]
    used = {
        name for method in results.methods.values() for one in method.front for name in one.markers
    }
    allowed = [one.name for one in refused if one.name in used]
    options["allow"] = [*given["allow"], *allowed]
    options["drop"] = [*given["drop"], *(one.name for one in refused if one.name not in used)]
    return options


def _require_the_same_side_files(results: Results, digests: dict[str, str]) -> None:
    for name, digest in (results.procedure.side_files or {}).items():
        if digests.get(name) != digest:
            raise InputError(
                f"{results.settings[name]} ({flag(name)}) has changed since the study. Give it as "
                "it was, or run the study again."
            )


def _may_refit(results: Results, digests: dict[str, str]) -> bool:
    """Return whether only the release can be why the search gives other markers than it did."""
    if results.versions["markersift"] == __version__:
        return False
    # Without digests, only the prices can be checked, by the panel's cost.
    return results.procedure.side_files is not None or digests.keys() <= {"costs"}


def _same_cost(now: float | None, then: float | None) -> bool:
    return math.isclose(now or 0, then or 0)


def _found_again(fitted: Fitted, point: FrontPoint) -> Panel | None:
    """Return the point's panel, if today's search arrives at the same markers."""
    if point.method not in fitted.methods:
        return None
    tuned = fitted.methods[point.method]
    for setting in (tuned.setting_within(point.limit), *tuned.best_of_each_cost.tolist()):
        panel = tuned.calibrated_panel(setting)
        if fitted.prepared.cohort.markers.names_of(panel.markers) == point.markers:
            return panel
    return None


def _ridge_refit(fitted: Fitted, names: list[str]) -> Panel | None:
    """Return the ridge fit of exactly these markers, or None if the cohort now lacks one.

    It is not recalibrated: the markers were chosen on these rows, so inner folds would overstate
    the slope.
    """
    markers = fitted.prepared.cohort.markers
    if not set(names) <= set(markers.names):
        return None
    panel = Refits(fitted.training, [Recipe(markers.indices(names))]).panel(0)
    if set(markers.names_of(panel.markers)) != set(names):
        return None
    if fitted.scorer is not None:
        panel = fitted.scorer.rounded(panel)
        return panel if len(panel.markers) == len(names) else None
    return meeting_requirement(panel, fitted.training)
