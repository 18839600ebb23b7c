"""``markersift inspect`` and ``markersift fetch``."""

from pathlib import Path
from typing import Annotated

import typer

from markersift.cli import options as o


def inspect(
    data: o.Data = None,
    outcome: o.Outcome = None,
    settings: o.SettingsFile = None,
    positive: o.Positive = None,
    classes: o.Classes = None,
    merge: o.Merge = None,
    id: o.Id = None,
    group: o.Group = None,
    drop: o.Drop = None,
    allow: o.Allow = None,
    categorical: o.Categorical = None,
    covariates: o.Covariates = None,
    missing: o.Missing = None,
    sheet: o.Sheet = None,
    samples: o.Samples = None,
    samples_sheet: o.SamplesSheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    counts: o.Counts = None,
    all: Annotated[bool, typer.Option("--all", help="List every column and ID.")] = False,
) -> None:
    """Show how each column is understood, and what would stop a study."""
    options = o.parsed(locals())
    from markersift.api import studies
    from markersift.report.terminal.audit import audit_text

    everything = options.pop("all")
    print(audit_text(studies.inspect(options.pop("data"), **options), everything=everything))


def fetch(
    accession: Annotated[str, typer.Argument(help="A GEO series, such as GSE1456.")],
    out: Annotated[Path | None, o.option(None, "DIR", "Default: your cache folder.")] = None,
    mirror: Annotated[o.Text, o.option(None, "URL", "A copy of GEO's download folder.")] = None,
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
