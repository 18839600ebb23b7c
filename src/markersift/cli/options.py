"""Options that several commands have, and the way to declare one."""

import csv
from pathlib import Path
from typing import Annotated, Any

import typer

TABLE = "The table"


def option(panel: str | None, metavar: str, text: str, *names: str) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False
    )


def flag(panel: str, name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=panel)


def split(value: Any) -> Any:
    """A list may use commas, repeat its option, or both. A comma is quoted as in CSV."""
    if not isinstance(value, list) or not value:
        return None if value == [] else value
    rows = csv.reader((" ".join(item.splitlines()) for item in value), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


Text = str | None
Names = list[str] | None
Count = int | None
Folder = Annotated[Path, option(None, "DIR", "The folder to write the study to.")]
Force = Annotated[bool, typer.Option("--force", help="Replace earlier output.")]
Jobs = Annotated[int, option(None, "N", "Threads. Default: one for each core.")]
Id = Annotated[Text, option(TABLE, "COLUMN", "Names the rows. Default: recognised.", "--id")]
Encoding = Annotated[Text, option(TABLE, "NAME", "Such as cp1252. Default: recognised.")]
Decimal = Annotated[Text, option(TABLE, "MARK", "'.' or ','. Default: recognised.")]
Positive = Annotated[Text, option(TABLE, "LABEL", "The class whose risk is predicted.")]
Classes = Annotated[Names, option(TABLE, "A,B", "Study only these classes.")]
Group = Annotated[Text, option(TABLE, "COLUMN", "Rows with one value are one patient's.")]
Seed = Annotated[Count, option(None, "N", "Default: 0.")]
