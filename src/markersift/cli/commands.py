"""The commands and their options."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from markersift._version import __version__
from markersift.errors import InputError, counted
from markersift.output import check_folder, csv_bytes, write_file

if TYPE_CHECKING:
    from markersift.cohort.read import Source

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _option(panel: str | None, metavar: str, text: str, *names: str) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False
    )


_TABLE, _SEARCH, _CHECK = "The table", "The search", "The validation"
_ARRAYS = "Expression arrays"
_METHODS = (
    "auto (default), exhaustive, lasso, elastic-net, adaptive-lasso, scad, mcp, graph, lasso-rfe; "
    "for reference ridge, random-forest, adaboost, knn, svm. Repeatable."
)
Text = str | None
Names = list[str] | None
Count = int | None
Folder = Annotated[Path, _option(None, "DIR", "The folder to write the study to.")]
Force = Annotated[bool, typer.Option("--force", help="Replace earlier output.")]
Jobs = Annotated[int, _option(None, "N", "Threads. Default: one for each core.")]
Id = Annotated[Text, _option(_TABLE, "COLUMN", "Names the rows. Default: recognised.", "--id")]
Encoding = Annotated[Text, _option(_TABLE, "NAME", "Such as cp1252. Default: recognised.")]
Decimal = Annotated[Text, _option(_TABLE, "MARK", "'.' or ','. Default: recognised.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"markersift {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the smallest marker panel that predicts an outcome, and how it does on new patients."""


@app.command()
def discover(
    data: Annotated[Path, typer.Argument(help="A CSV or TSV file with a row for each patient.")],
    outcome: Annotated[str, _option(None, "COLUMN", "The column to predict.")],
    out: Folder,
    positive: Annotated[
        Text, _option(_TABLE, "LABEL", "The class whose risk is predicted.")
    ] = None,
    classes: Annotated[Names, _option(_TABLE, "A,B", "Study only these classes.")] = None,
    id: Id = None,
    group: Annotated[Text, _option(_TABLE, "COLUMN", "Rows with one value share a fold.")] = None,
    drop: Annotated[Names, _option(_TABLE, "A,B", "Columns that are not markers.")] = None,
    allow: Annotated[Names, _option(_TABLE, "A,B", "Markers that look like IDs or times.")] = None,
    categorical: Annotated[
        Names, _option(_TABLE, "A,B", "Columns whose numbers are codes.")
    ] = None,
    missing: Annotated[Names, _option(_TABLE, "A,B", "Further codes for a missing value.")] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    method: Annotated[
        Names,
        _option(_SEARCH, "NAME", _METHODS),
    ] = None,
    max_size: Annotated[
        Count, _option(_SEARCH, "K", "Most markers. Default: 10 for each class after the first.")
    ] = None,
    subset_size: Annotated[
        Count, _option(_SEARCH, "K", "Exhaustive: largest subset. Default: 4.")
    ] = None,
    min_subset_size: Annotated[
        Count, _option(_SEARCH, "K", "Exhaustive: smallest. Default: 1.")
    ] = None,
    n_best: Annotated[
        Count,
        _option(_SEARCH, "K", "Exhaustive: panels that vote. Default: 1, or 5 past two classes."),
    ] = None,
    criterion: Annotated[Text, _option(_SEARCH, "NAME", "Exhaustive: auc (default) or q.")] = None,
    budget: Annotated[
        Count, _option(_SEARCH, "N", "Exhaustive: most subsets for a class pair.")
    ] = None,
    l1_ratio: Annotated[float | None, _option(_SEARCH, "MIX", "Elastic net. Default: 0.5.")] = None,
    penalty_weights: Annotated[
        Names,
        _option(_SEARCH, "A=0,B=2", "Each marker's share of a penalty."),
    ] = None,
    graph: Annotated[
        Text, _option(_SEARCH, "FILE", "Graph: edges, SIF or GMT. Default: estimated.")
    ] = None,
    graph_weights: Annotated[
        Text, _option(_SEARCH, "NAME", "Graph: adaptive (default) or size.")
    ] = None,
    graph_screen: Annotated[
        Count, _option(_SEARCH, "N", "Graph: markers to estimate it on. Default: 100.")
    ] = None,
    rfe_protocol: Annotated[
        Text, _option(_SEARCH, "NAME", "Lasso-RFE: half-samples (default) or paper.")
    ] = None,
    rfe_runs: Annotated[
        Count, _option(_SEARCH, "N", "Lasso-RFE: runs a round. Default: 50, or 500.")
    ] = None,
    resample: Annotated[
        Text, _option(_SEARCH, "NAME", "none, over, under, both or smote, in-fold.")
    ] = None,
    expression: Annotated[
        bool, typer.Option("--expression", help="All the steps below.", rich_help_panel=_ARRAYS)
    ] = False,
    preprocess: Annotated[
        Names, _option(_ARRAYS, "A,B", "Of repeats, quality, log, quantile, duplicates.")
    ] = None,
    covariates: Annotated[
        Names, _option(_ARRAYS, "A,B", "Numeric columns that are not probes.")
    ] = None,
    annotation: Annotated[Text, _option(_ARRAYS, "FILE", "Probes and their genes.")] = None,
    probe_level: Annotated[
        Text, _option(_ARRAYS, "FILE", "Probe-level intensities, for NUSE.")
    ] = None,
    folds: Annotated[Count, _option(_CHECK, "N", "Outer folds. Default: 5.")] = None,
    repeats: Annotated[
        Count, _option(_CHECK, "N", "Times the folds are redrawn. Default: 10.")
    ] = None,
    permutations: Annotated[
        Count, _option(_CHECK, "N", "Reruns on shuffled labels, for a p-value.")
    ] = None,
    seed: Annotated[Count, _option(_CHECK, "N", "Default: 0.")] = None,
    jobs: Jobs = -1,
    force: Force = False,
) -> None:
    """Find a panel, validate the whole search, and write a report and a model."""
    options = {name: _split(value) for name, value in locals().items()}
    weights = (item.rpartition("=") for item in options["penalty_weights"] or ())
    options["penalty_weights"] = {name.strip(): weight for name, _, weight in weights}
    _study(**options)


def _split(value: Any) -> Any:
    """A list may use commas, repeat its option, or both. A comma is quoted as in CSV."""
    if not isinstance(value, list) or not value:
        return None if value == [] else value
    rows = csv.reader((" ".join(item.splitlines()) for item in value), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def _study(data: "Source", out: Path, force: bool, **options: Any) -> None:
    check_folder(out, force=force)
    if isinstance(data, Path) and data.resolve() == (out / "heldout.csv").resolve():
        raise InputError(f"{data}: the study would replace it. Choose another --out.")
    from markersift.cli.progress import progress_bar

    with progress_bar() as progress:
        progress("Starting", None)
        from markersift import api

        study = api.discover(data, progress=progress, **options)
        progress("Drawing the report", None)
        study.save(out, force=force)
    print(f"{study}\n\nReport: {out / 'report.html'}\nModel:  {out / 'model.json'}")


@app.command()
def demo(out: Folder = Path("markersift-demo"), jobs: Jobs = -1, force: Force = False) -> None:
    """Study the Wisconsin breast cancer cohort (569 biopsies), into markersift-demo."""
    from sklearn.datasets import load_breast_cancer

    cohort = load_breast_cancer(as_frame=True)
    table = cohort.data.assign(diagnosis=cohort.target_names[cohort.target])
    print("Wisconsin Diagnostic Breast Cancer cohort (Wolberg, Street and Mangasarian, 1995).\n")
    _study(table, out, force, outcome="diagnosis", positive="malignant", jobs=jobs)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A study's model.json.")],
    new: Annotated[Path, typer.Argument(help="A CSV or TSV file with the panel's columns.")],
    out: Annotated[Path, _option(None, "FILE", "The CSV file to write the predictions to.")],
    id: Id = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    force: Force = False,
) -> None:
    """Apply a saved model to new patients."""
    from markersift.model.saved import load_model

    loaded = load_model(model)
    table = loaded.predict(new, id=id, encoding=encoding, decimal=decimal)
    if out.is_file() and (out.samefile(new) or out.samefile(model)):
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
    if loaded.verdict != "signal":
        print("This model's study showed no signal. Its predictions may be no better than chance.")
