"""Options that several commands have, and the way to declare one."""

import csv
from pathlib import Path
from typing import Annotated, Any

import typer

TABLE, FILE, ARRAYS = "The table", "The file", "Expression data"


def option(panel: str | None, metavar: str, text: str, *names: str) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False
    )


def flag(panel: str, name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=panel, show_default=False)


def split(value: Any) -> Any:
    """A list may use commas, repeat its option, or both. A comma is quoted as in CSV."""
    if not isinstance(value, list) or not value:
        return None if value == [] else value
    rows = csv.reader((" ".join(item.splitlines()) for item in value), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def parsed(given: dict[str, Any]) -> dict[str, Any]:
    """A command's options as the Python API takes them. None is one that was not given."""
    options = {name: split(value) for name, value in given.items()}
    if given.get("merge"):
        options["merge"] = {}
        for name, _, members in (item.partition("=") for item in given["merge"]):
            options["merge"].setdefault(name.strip(), []).extend(split([members]))
    if options.get("penalty_weights"):
        weights = (item.rpartition("=") for item in options["penalty_weights"])
        options["penalty_weights"] = {name.strip(): weight for name, _, weight in weights}
    return options


Text = str | None
Flag = bool | None
Names = list[str] | None
Count = int | None
Folder = Annotated[Path, option(None, "DIR", "The folder to write the study to.")]
Force = Annotated[bool, typer.Option("--force", help="Replace earlier output.")]
Jobs = Annotated[int, option(None, "N", "Cores to use. Default: all.")]
Id = Annotated[Text, option(TABLE, "COLUMN", "Names the rows. Default: recognised.", "--id")]
Encoding = Annotated[Text, option(FILE, "NAME", "Such as cp1252. Default: recognised.")]
Decimal = Annotated[Text, option(FILE, "MARK", "'.' or ','. Default: recognised.")]
Positive = Annotated[Text, option(TABLE, "LABEL", "The class whose risk is predicted.")]
Classes = Annotated[Names, option(TABLE, "A,B", "Study only these classes.")]
Group = Annotated[Text, option(TABLE, "COLUMN", "Rows with one value are one patient's.")]
Data = Annotated[
    Path | None, typer.Argument(help="CSV, Excel, SPSS, Stata, Parquet, GEO series matrix or GCT.")
]
Outcome = Annotated[Text, option(None, "COLUMN", "The column to predict.")]
SettingsFile = Annotated[Path | None, option(None, "FILE", "Options in TOML, as a study writes.")]
Merge = Annotated[
    Names, option(TABLE, "NEW=A,B", "One class of several; * is the rest. Repeatable.")
]
Drop = Annotated[Names, option(TABLE, "A,B", "Columns that are not markers.")]
Allow = Annotated[Names, option(TABLE, "A,B", "Markers, although the audit doubts it.")]
Categorical = Annotated[Names, option(TABLE, "A,B", "Columns whose numbers are codes.")]
Missing = Annotated[Names, option(TABLE, "CODE,A=CODE", "Codes for no value, anywhere or in A.")]
Sheet = Annotated[Text, option(FILE, "NAME", "A workbook's sheet, by name or number.")]
Samples = Annotated[Text, option(FILE, "FILE", "A sample sheet, series matrix or CLS file.")]
SamplesSheet = Annotated[Text, option(FILE, "NAME", "The sample sheet's sheet in its workbook.")]
Covariates = Annotated[Names, option(ARRAYS, "A,B", "Markers that are not genes, such as age.")]
Counts = Annotated[Flag, flag(ARRAYS, "--counts/--no-counts", "Raw RNA-seq. Default: recognised.")]
Subgroup = Annotated[Names, option(TABLE, "A,B", "Also give the performance by these columns.")]
Seed = Annotated[Count, option(None, "N", "Default: 0.")]
