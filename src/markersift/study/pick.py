"""Saving another point of a finished study's front as the model."""

from threadpoolctl import threadpool_limits

from markersift.core.errors import InputError, quoted, suggestion
from markersift.execution.threads import Threads
from markersift.model.saved import Model
from markersift.study import final
from markersift.study.results import FrontPoint, Results
from markersift.study.run import fit_to_all, set_up
from markersift.study.settings import make_settings
from markersift.tables.read import Source
from markersift.validation.procedure import REFIT


def find_point(
    results: Results, size: int | None, cost: float | None, method: str | None
) -> FrontPoint:
    """On a method's front, or by default on the one across all methods."""
    if (size is None) == (cost is None):
        raise InputError("Name the point with either --size or --cost.")
    points, whose = results.front, "the front"
    if method is not None:
        method = method.casefold()
        if method not in results.methods:
            raise InputError(
                f"--method '{method}' is not in this study. {suggestion(method, results.methods)}"
            )
        if method + REFIT in results.methods:
            raise InputError(
                f"A model of {method} holds patients' values, so it is saved only from a study of "
                f"that method alone. Run one, or use --method {method}{REFIT} for the same markers."
            )
        points, whose = results.methods[method].front, f"the front of {method}"
    option, wanted = ("size", size) if cost is None else ("cost", cost)
    figures = [
        len(point.markers) if cost is None else None if point.cost is None else point.limit
        for point in points
    ]
    found = [point for point, figure in zip(points, figures, strict=True) if figure == wanted]
    found = found or [
        point for point in reversed(points) if cost is not None and point.cost == cost
    ]
    if not found:
        known = quoted(
            (f"{one:.12g}" for one in sorted({f for f in figures if f is not None})), 30
        ).replace("'", "")
        raise InputError(
            f"--{option} {wanted:g} is not on {whose}, whose {option}s are {known or 'none'}."
        )
    return found[0]


def refit_point(
    results: Results, point: FrontPoint, source: Source, samples: Source | None, jobs: int
) -> Model:
    """Repeat the study's final fit, which its seed decides, and keep this point's panel."""
    settings = make_settings(results.settings)
    with threadpool_limits(1):
        study = set_up(source, samples, settings)
        if study.data.sha256 != results.data.sha256:
            raise InputError(
                f"{study.data.file or 'The table'} is not the data of this study, or has changed "
                f"since. Give {results.data.file or 'the same DataFrame'} as it was."
            )
        fitted = fit_to_all(study.procedure, study.arrays.cohort, settings, Threads(jobs))
    signal = results.verdict == "signal" and point.auc.low > 0.5
    panel = fitted.methods[point.method].within(point.limit)
    model = final.portable_model(
        fitted,
        point.method,
        panel,
        study.arrays,
        "signal" if signal else "not_shown",
        settings,
        point.auc,
    )
    if model.marker_names != point.markers:
        raise InputError(
            "The refit gave other markers than the study did: a file that it used, or the version "
            "of a package, has changed. Run the study again."
        )
    return model.model_copy(update={"chosen_after_validation": True})
