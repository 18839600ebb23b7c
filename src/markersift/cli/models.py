"""``markersift predict`` and ``markersift pick``."""

from pathlib import Path
from typing import Annotated

import typer

from markersift.cli.options import (
    Decimal,
    Encoding,
    Force,
    Id,
    Jobs,
    Missing,
    Samples,
    SamplesSheet,
    Sheet,
    Text,
    option,
    split,
)
from markersift.core.errors import InputError, counted
from markersift.core.output import csv_bytes, write_file


def predict(
    model: Annotated[Path, typer.Argument(help="A study's model.json.")],
    new: Annotated[Path, typer.Argument(help="A table with the panel's columns.")],
    out: Annotated[Path, option(None, "FILE", "The CSV file to write the predictions to.")],
    id: Id = None,
    missing: Missing = None,
    sheet: Sheet = None,
    samples: Samples = None,
    samples_sheet: SamplesSheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    prevalence: Annotated[
        float | None, option(None, "F", "Also give risks at this prevalence.")
    ] = None,
    force: Force = False,
) -> None:
    """Apply a saved model to new patients."""
    from markersift.model.saved import load_model

    loaded = load_model(model)
    table = loaded.predict(
        new,
        id=id,
        missing=split(missing),
        sheet=sheet,
        samples=samples,
        samples_sheet=samples_sheet,
        encoding=encoding,
        decimal=decimal,
        prevalence=prevalence,
    )
    if out.is_file() and any(map(out.samefile, (new, model, samples or new))):
        raise InputError(f"{out}: is an input of this command. Choose another --out.")
    write_file(
        out, csv_bytes(table.columns, table.to_numpy(object).tolist()), None if force else b"id,p_"
    )
    refused = int(table["predicted"].isna().sum())
    print(f"Wrote predictions for {counted(len(table) - refused, 'row')} to {out}.")
    if refused:
        print(f"No prediction for {counted(refused, 'row')} lacking most of the panel.")
    if remarks := int((table["note"] != "").sum()):
        print(f"See the 'note' column of {counted(remarks, 'row')}.")
    for finding in table.attrs["findings"]:
        print(finding)
    if loaded.chosen_after_validation:
        print("This model was chosen after validation: its study's estimate is not its own.")
    if loaded.verdict != "signal":
        print("This model's study showed no signal. Its predictions may be no better than chance.")


def pick(
    study: Annotated[Path, typer.Argument(help="A study's folder.")],
    data: Annotated[Path, typer.Argument(help="The file that it was run on.")],
    out: Annotated[Path, option(None, "FILE", "The model file to write.")],
    size: Annotated[int | None, option(None, "K", "The number of markers at the point.")] = None,
    cost: Annotated[float | None, option(None, "C", "Or its cost.")] = None,
    method: Annotated[
        Text, option(None, "NAME", "Whose front. Default: that across all methods.")
    ] = None,
    jobs: Jobs = -1,
    force: Force = False,
) -> None:
    """Save another point of a study's front as a model."""
    from markersift.api import studies
    from markersift.model.saved import load_model

    if out.is_file():
        try:
            load_model(out)
        except InputError:
            raise InputError(
                f"{out}: holds something other than a model. Choose another --out."
            ) from None
        if not force:
            raise InputError(f"{out}: exists. Choose another --out, or add --force to replace it.")

    model = studies.pick(study, data, size, cost=cost, method=method, jobs=jobs)
    model.save(out)
    print(f"Wrote {out}: {model.method} on {', '.join(model.marker_names)}.")
    print("It is marked as chosen after validation: the study's estimate is not this model's.")
    if hasattr(model.predictor, "rows"):
        print("It holds patients' marker values. Share it only as you would share the cohort.")
