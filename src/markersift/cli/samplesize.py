"""``markersift samplesize``."""

from pathlib import Path
from typing import Annotated

import typer

from markersift.cli.options import (
    Classes,
    Count,
    Decimal,
    Encoding,
    Force,
    Group,
    Merge,
    Missing,
    Names,
    Samples,
    Seed,
    Sheet,
    Text,
    option,
    parsed,
    split,
)
from markersift.core.errors import InputError
from markersift.core.output import write_file

_PLAN, _PANEL = "Before a study: Riley's criteria", "With a cohort: curves for a fixed panel"
Share = float | None


def samplesize(
    data: Annotated[Path | None, typer.Argument(help="A cohort, for the curves.")] = None,
    parameters: Annotated[Count, option(_PLAN, "P", "Candidates, not only the selected.")] = None,
    prevalence: Annotated[Share, option(_PLAN, "F", "The share with the outcome.")] = None,
    auc: Annotated[Share, option(_PLAN, "A", "The AUC that you expect.")] = None,
    r2: Annotated[Share, option(_PLAN, "R", "Or the Cox-Snell R2 that you expect.")] = None,
    outcome: Annotated[Text, option(_PANEL, "COLUMN", "The column to predict.")] = None,
    panel: Annotated[Names, option(_PANEL, "A,B", "The markers.")] = None,
    out: Annotated[
        Path | None, option(_PANEL, "DIR", "A folder for the plots and their table.")
    ] = None,
    classes: Classes = None,
    merge: Merge = None,
    group: Group = None,
    missing: Missing = None,
    sheet: Sheet = None,
    samples: Samples = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    seed: Seed = None,
    force: Force = False,
) -> None:
    """Say how many patients a model needs."""
    given = parsed(locals())
    from markersift.report.sample_size import curves_files
    from markersift.report.terminal.sample_size import curves_text, riley_text

    planning = any(value is not None for value in (parameters, prevalence, auc, r2))
    if data is None and out is None and parameters is not None and prevalence is not None:
        from markersift.stats.sample_size import sample_size

        print(riley_text(sample_size(parameters, prevalence, auc=auc, r2=r2), prevalence))
    elif data is not None and outcome and panel and not planning:
        from markersift.study.adequacy import panel_curves
        from markersift.study.settings import Settings, make_settings

        if out is not None and not force and any(out.glob("sample-size.*")):
            raise InputError(
                f"{out}: already holds these plots. Choose another --out, or add --force."
            )
        settings = make_settings(
            {name: given[name] for name in given.keys() & Settings.model_fields}
        )
        curves = panel_curves(data, split(panel), settings, settings.seed)
        if out is not None:
            for name, content in curves_files(curves).items():
                write_file(out / name, content)
        print(curves_text(curves) + (f"\n\nPlots: {out / 'sample-size.png'}" if out else ""))
    else:
        raise InputError(
            "Give either --parameters, --prevalence and one of --auc and --r2; or a cohort's file "
            "with --outcome, --panel and, for the plots, --out."
        )
