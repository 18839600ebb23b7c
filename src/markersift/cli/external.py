"""``markersift validate`` and ``markersift report``."""

from pathlib import Path
from typing import Annotated

import typer

from markersift.cli import options as o
from markersift.core.output import check_folder, require_inputs_kept, require_no_study


def validate(
    model: Annotated[Path, typer.Argument(help="A study's model.json.")],
    cohort: Annotated[Path, typer.Argument(help="New patients, with the panel and the outcome.")],
    out: o.Folder,
    outcome: Annotated[
        o.Text, o.option(o.TABLE, "COLUMN", "Default: as in the model's study.")
    ] = None,
    merge: Annotated[
        o.Names, o.option(o.TABLE, "CLASS=A,B", "The labels of a model's class here.")
    ] = None,
    classes: o.Classes = None,
    id: o.Id = None,
    group: o.Group = None,
    missing: o.Missing = None,
    sheet: o.Sheet = None,
    samples: o.Samples = None,
    samples_sheet: o.SamplesSheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    subgroup: o.Subgroup = None,
    compare: Annotated[
        o.Text, o.option(None, "NAME", "A column of scores, or another model.json.")
    ] = None,
    prevalence: Annotated[
        float | None, o.option(None, "F", "The population's, for predictive values.")
    ] = None,
    recalibrate: Annotated[
        bool, typer.Option("--recalibrate", help="Also write a recalibrated model.")
    ] = False,
    force: o.Force = False,
) -> None:
    """Test a saved model on a new cohort, and write a report."""
    options = o.parsed(locals())
    for name in ("model", "cohort", "out", "force"):
        del options[name]
    inputs = [model / "model.json" if model.is_dir() else model, cohort, samples, compare]
    require_inputs_kept(out, inputs)
    require_no_study(out)
    check_folder(out, force=force)
    from markersift.api import validations

    validation = validations.validate(model, cohort, **options)
    validation.save(out, force=force)
    print(f"{validation}\n\nReport: {out / 'report.html'}")
    if recalibrate:
        print(f"Recalibrated model: {out / 'model.json'}")


def report(
    folder: Annotated[Path, typer.Argument(help="A study's or a validation's folder.")],
    force: Annotated[bool, typer.Option("--force", help="Replace edited files too.")] = False,
) -> None:
    """Draw the report, figures and tables again from results.json, without refitting."""
    from markersift.api.outputs import redraw

    print(f"Report: {redraw(folder, force=force)}")
