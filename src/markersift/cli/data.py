"""``markersift inspect`` and ``markersift fetch``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from markersift.cli.parameters import Data, SettingsFile, option, with_options
from markersift.options.base import declared
from markersift.options.study import ExpressionOptions, ValidationOptions
from markersift.options.table import TableOptions

_HOLDOUT = [one for one in declared([ValidationOptions]) if one.name == "holdout"]


@with_options([*declared([TableOptions, ExpressionOptions]), *_HOLDOUT])
def inspect(
    data: Data = None,
    settings: SettingsFile = None,
    everything: Annotated[bool, typer.Option("--all", help="List every column and ID.")] = False,
    **options: Any,
) -> None:
    """Show how each column is understood, and what would stop a study."""
    from markersift.api import inspection
    from markersift.report.terminal.audit import audit_text

    audit = inspection.inspect(data, settings=settings, **options)
    print(audit_text(audit, everything=everything))


def fetch(
    accession: Annotated[str, typer.Argument(help="A GEO series, such as GSE1456.")],
    out: Annotated[Path | None, option("DIR", "Default: your cache folder.")] = None,
    mirror: Annotated[str | None, option("URL", "A copy of GEO's download folder.")] = None,
) -> None:
    """Download a GEO series and its platform's annotation, unless they are already there."""
    from markersift.tables.fetch import fetch

    for series in fetch(accession, out, mirror=mirror):
        print(f"Series matrix ({series.platform}): {series.matrix}")
        if series.supplementary is not None:
            print(f"  It has no values. Get the counts from {series.supplementary}")
            print("  and give the series matrix as --samples.")
        elif series.annotation is None:
            print("  GEO has no table of this platform's probes.")
        else:
            print(f"  For --annotation: {series.annotation}")
