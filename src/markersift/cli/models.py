"""``markersift predict`` and ``markersift pick``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from markersift.cli.parameters import Force, ModelFile, option, with_options
from markersift.core.errors import InputError, counted
from markersift.core.output import csv_bytes, write_file
from markersift.core.output.errors import writing
from markersift.options.base import declared
from markersift.options.running import JobOptions
from markersift.options.table import PredictOptions

if TYPE_CHECKING:
    from markersift.model.saved import Model


@with_options(declared([PredictOptions]))
def predict(
    model: ModelFile,
    new: Annotated[Path, typer.Argument(help="A table with the panel's columns.")],
    out: Annotated[Path, option("FILE", "The CSV file to write the predictions to.")],
    force: Force = False,
    **options: Any,
) -> None:
    """Apply a saved model to new patients."""
    from markersift.model.saved import load_model

    loaded = load_model(model)
    table = loaded.predict(new, **options)
    inputs = (new, model, options.get("samples", new), *options.get("tables", ()))
    if out.is_file() and any(map(out.samefile, inputs)):
        raise InputError(f"{out}: is an input of this command. Choose another --out.")
    content = csv_bytes(table.columns, table.to_numpy(object).tolist())
    if not force:
        _require_predictions_or_nothing(out, content)
    write_file(out, content)
    n_refused = int(table.iloc[:, 1].isna().sum())
    print(f"Wrote predictions for {counted(len(table) - n_refused, 'row')} to {out}.")
    if n_refused:
        print(f"No prediction for {counted(n_refused, 'row')} {loaded.why_refused}.")
    if n_notes := int((table["note"] != "").sum()):
        print(f"See the 'note' column of {counted(n_notes, 'row')}.")
    for finding in table.attrs["findings"]:
        print(finding)
    if loaded.chosen_after_validation:
        print("This model was chosen after validation: its study's estimate is not its own.")
    if loaded.verdict == "not_shown":
        print("This model's study showed no signal. Its predictions may be no better than chance.")


def _require_predictions_or_nothing(out: Path, content: bytes) -> None:
    """Refuse to replace a file, unless it is empty or has exactly the columns of this content."""
    if not out.is_file():
        return
    header = content[: content.index(b"\n") + 1]
    with writing(out), out.open("rb") as file:
        earlier = file.readline(2 * len(header))
    optional = b",population_risk"
    if earlier.replace(optional, b"") not in (b"", header.replace(optional, b"")):
        raise InputError(
            f"{out}: holds something else. Choose another --out, or add --force to replace it."
        )


@with_options(declared([JobOptions]))
def pick(
    study: Annotated[Path, typer.Argument(help="A study's folder.")],
    data: Annotated[Path, typer.Argument(help="The file that it was run on.")],
    out: Annotated[Path, option("FILE", "The model file to write.")],
    size: Annotated[int | None, option("K", "The number of markers at the point.")] = None,
    cost: Annotated[float | None, option("C", "Or its cost.")] = None,
    method: Annotated[
        str | None, option("NAME", "Whose front. Default: that across all methods.")
    ] = None,
    table: Annotated[
        list[Path] | None, option("FILE", "Each further table. Default: where the study had them.")
    ] = None,
    force: Force = False,
    **options: Any,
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
    model = studies.pick(
        study, data, size, cost=cost, method=method, tables=table or None, **options
    )
    model.save(out)
    print(f"Wrote {out}: {model.method} on {', '.join(model.marker_names)}.")
    print("It is marked as chosen after validation: the study's estimate is not this model's.")
    print_any_card(model)
    if model.predictor.stores_rows:
        print("It holds patients' marker values. Share it only as you would share the cohort.")


def print_any_card(model: "Model") -> None:
    """Print the card and the risks of a point score that no report shows."""
    from markersift.model.predictors.points import PointScore

    if isinstance(model.predictor, PointScore):
        for table in (model.card(), model.risk_table()):
            print(f"\n{table.to_string(index=False, float_format='{:.3f}'.format)}")
