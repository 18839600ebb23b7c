"""``markersift validate`` and ``markersift report``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from markersift.cli.models import print_any_card
from markersift.cli.parameters import Folder, Force, ModelFile, with_options
from markersift.core.output import check_folder, require_inputs_kept, require_no_study
from markersift.options.base import declared
from markersift.options.study import ReportOptions
from markersift.options.table import ExternalOptions


@with_options(declared([ExternalOptions]))
def validate(
    model: ModelFile,
    cohort: Annotated[Path, typer.Argument(help="New patients, with the panel and the outcome.")],
    out: Folder,
    force: Force = False,
    **options: Any,
) -> None:
    """Test a saved model on a new cohort, and write a report.

    By default the outcome's column has the name that it had in the model's study.
    """
    model_file = model / "model.json" if model.is_dir() else model
    require_inputs_kept(out, [model_file, cohort, options.get("samples"), options.get("compare")])
    require_inputs_kept(out, options.get("tables", ()))
    require_no_study(out)
    check_folder(out, force=force)
    from markersift.api import validations

    validation = validations.validate(model, cohort, **options)
    validation.save(out, force=force)
    print(f"{validation}\n\nReport: {out / 'report.html'}")
    if validation.model is not None:
        print(f"Recalibrated model: {out / 'model.json'}")
        print_any_card(validation.model)


@with_options(declared([ReportOptions]))
def report(
    folder: Annotated[Path, typer.Argument(help="A study's or a validation's folder.")],
    force: Annotated[bool, typer.Option("--force", help="Replace edited files too.")] = False,
    **options: Any,
) -> None:
    """Draw the report and the manuscript again from results.json, without refitting."""
    from markersift.api.redrawing import redraw

    print(f"Report: {redraw(folder, force=force, note=print, **options)}")
