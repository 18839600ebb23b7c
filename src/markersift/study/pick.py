"""Saving another point of a finished study's front as the model."""

from threadpoolctl import threadpool_limits

from markersift.cohort.read import Source
from markersift.errors import InputError, quoted, suggestion
from markersift.model.saved import Model
from markersift.study import final
from markersift.study.results import Results
from markersift.study.run import fit_to_all, set_up
from markersift.study.settings import make_settings
from markersift.validation.procedure import REFIT


def pick_point(
    results: Results,
    source: Source,
    samples: Source | None,
    size: int,
    method: str | None,
    jobs: int,
) -> Model:
    """Repeat the study's final fit, which its seed decides, and keep the panel of this size."""
    method = results.panel.method if method is None else method.casefold()
    if method not in results.methods:
        raise InputError(
            f"--method '{method}' is not in this study. {suggestion(method, results.methods)}"
        )
    if method + REFIT in results.methods:
        raise InputError(
            f"A model of {method} holds patients' values, so it is saved only from a study of that "
            f"method alone. Run one, or use --method {method}{REFIT} for the same markers."
        )
    points = {len(point.markers): point for point in results.methods[method].front}
    if size not in points:
        sizes = quoted(map(str, points), most=30).replace("'", "") or "none"
        raise InputError(f"--size {size} is not on the front of {method}, whose sizes are {sizes}.")
    settings, point = make_settings(results.settings), points[size]
    with threadpool_limits(1):
        data, arrays, procedure = set_up(source, samples, settings)
        if data.sha256 != results.data.sha256:
            raise InputError(
                f"{data.file or 'The table'} is not the data of this study, or has changed since. "
                f"Give {results.data.file or 'the same DataFrame'} as it was."
            )
        fitted = fit_to_all(procedure, arrays.cohort, settings, jobs)
    signal = results.verdict == "signal" and point.auc.low > 0.5
    panel = fitted.methods[method].within(point.limit)
    model = final.portable_model(
        fitted, method, panel, arrays, "signal" if signal else "not_shown", settings
    )
    if model.marker_names != point.markers:
        raise InputError(
            "The refit gave other markers than the study did: a file that it used, or the version "
            "of a package, has changed. Run the study again."
        )
    return model.model_copy(update={"chosen_after_validation": True})
