"""``markersift samplesize``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from markersift.cli.parameters import Force, option, with_options
from markersift.core.errors import InputError
from markersift.core.output import write_file
from markersift.options.base import declared
from markersift.options.study import ValidationOptions
from markersift.options.table import CohortOptions, TableOptions
from markersift.options.values import parse_list

_PLANNING = "Before a study: Riley's criteria"
_CURVES = "With a cohort: curves for a fixed panel"
_NOT_FOR_CURVES = ("id", "subgroup", "time", "horizon", "competing", "outcome_kind", "matched")
_OPTIONS = [
    *(one for one in declared([CohortOptions]) if one.name not in _NOT_FOR_CURVES),
    *(one for one in declared([ValidationOptions]) if one.name == "seed"),
]


@with_options(_OPTIONS)
def samplesize(
    data: Annotated[Path | None, typer.Argument(help="A cohort, for the curves.")] = None,
    parameters: Annotated[
        int | None, option("P", "Candidates, not only the selected.", _PLANNING)
    ] = None,
    prevalence: Annotated[
        float | None, option("F", "The share with the outcome.", _PLANNING)
    ] = None,
    auc: Annotated[float | None, option("A", "The AUC that you expect.", _PLANNING)] = None,
    r2: Annotated[
        float | None, option("R", "Or the R2: Cox and Snell's, or the adjusted one.", _PLANNING)
    ] = None,
    rate: Annotated[
        float | None, option("R", "Time to event: events for each unit of time.", _PLANNING)
    ] = None,
    follow_up: Annotated[
        float | None, option("T", "Time to event: the mean follow-up.", _PLANNING)
    ] = None,
    horizon: Annotated[
        float | None, option("T", "Time to event: when the risk is predicted.", _PLANNING)
    ] = None,
    mean: Annotated[float | None, option("M", "Continuous: the outcome's mean.", _PLANNING)] = None,
    sd: Annotated[
        float | None, option("S", "Continuous: its standard deviation.", _PLANNING)
    ] = None,
    panel: Annotated[list[str] | None, option("A,B", "The markers.", _CURVES)] = None,
    out: Annotated[
        Path | None, option("DIR", "A folder for the plots and their table.", _CURVES)
    ] = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Say how many patients a model needs."""
    expected = {
        "auc": auc,
        "r2": r2,
        "rate": rate,
        "follow_up": follow_up,
        "horizon": horizon,
        "mean": mean,
        "sd": sd,
    }
    planning = any(value is not None for value in (parameters, prevalence, *expected.values()))
    if data is None and out is None and parameters is not None:
        from markersift.report.terminal.sample_size import riley_text
        from markersift.stats.sample_size import sample_size

        print(riley_text(sample_size(parameters, prevalence, **expected), prevalence))
    elif data is not None and options.get("outcome") and panel and not planning:
        _curves(data, parse_list(panel), out, force, options)
    else:
        raise InputError(
            "Give either --parameters and what you expect of the outcome, such as --prevalence and "
            "--auc; or a cohort's file with --outcome, --panel and, for the plots, --out."
        )


def _curves(
    data: Path, panel: list[str], out: Path | None, force: bool, options: dict[str, Any]
) -> None:
    from markersift.api.sample_size import panel_curves
    from markersift.report.sample_size import curves_files
    from markersift.report.terminal.sample_size import curves_text

    if out is not None and not force and any(out.glob("sample-size.*")):
        raise InputError(f"{out}: already holds these plots. Choose another --out, or add --force.")
    seed = ValidationOptions.checked({"seed": options.pop("seed", None)}).seed
    curves = panel_curves(data, panel, TableOptions.checked(options), seed)
    text = curves_text(curves)
    if out is not None:
        for name, content in curves_files(curves).items():
            write_file(out / name, content)
        text += f"\n\nPlots: {out / 'sample-size.png'}"
    print(text)
