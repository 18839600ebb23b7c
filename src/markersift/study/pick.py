"""Saving another point of a finished study's Pareto front as the model."""

from threadpoolctl import threadpool_limits

from markersift._version import __version__
from markersift.core.errors import InputError, quoted, suggestion
from markersift.evaluation.verdict import verdict
from markersift.execution.base import Executor
from markersift.methods.common.refit import Refits
from markersift.methods.registry import REFIT
from markersift.model.panel import Panel
from markersift.model.saved import Model
from markersift.results.study import FrontPoint, Results
from markersift.study.settings import Settings
from markersift.study.setup import set_up
from markersift.tables.read import Source
from markersift.validation.procedure import Fitted
from markersift.validation.tuning import meeting_requirement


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
    settings = Settings.checked(results.settings, lenient=results.settings)
    with threadpool_limits(1):
        study = set_up(source, samples, settings)
        if study.input.sha256 != results.data.sha256:
            raise InputError(
                f"{study.input.file or 'The table'} is not the data of this study, or has changed "
                f"since. Give {results.data.file or 'the same DataFrame'} as it was."
            )
        fitted = study.fit_to_all(executor)
        method = point.method
        panel = _found_again(fitted, point)
        if panel is None and results.versions["markersift"] != __version__:
            method = method.removesuffix(REFIT) + REFIT
            panel = _ridge_refit(fitted, point.markers)
    if panel is None:
        raise InputError(
            "The refit gave other markers than the study did: a file that it used, or the version "
            "of a package, has changed. Run the study again."
        )
    # A point cannot show a signal that the whole procedure did not.
    shown = verdict(point.concordance) if results.verdict == "signal" else results.verdict
    model = study.model(fitted, panel, method=method, verdict=shown, estimate=point.concordance)
    return model.model_copy(update={"chosen_after_validation": True})


def _found_again(fitted: Fitted, point: FrontPoint) -> Panel | None:
    """Return the point's panel, if today's search arrives at the same markers."""
    if point.method not in fitted.methods:
        return None
    panel = fitted.methods[point.method].panel_within(point.limit)
    same = fitted.prepared.cohort.markers.names_of(panel.markers) == point.markers
    return panel if same else None


def _ridge_refit(fitted: Fitted, names: list[str]) -> Panel | None:
    """Return the ridge fit of exactly these markers, or None if the cohort now lacks one.

    It is not recalibrated: the markers were chosen on these rows, so inner folds would overstate
    the slope.
    """
    markers = fitted.prepared.cohort.markers
    if not set(names) <= set(markers.names):
        return None
    panel = Refits(fitted.training, [markers.indices(names)]).panel(0)
    if set(markers.names_of(panel.markers)) != set(names):
        return None
    return meeting_requirement(panel, fitted.training)
