"""``markersift discover`` and ``markersift demo``."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from markersift.api import example
from markersift.cli.parameters import Data, Folder, Force, SettingsFile, with_options
from markersift.core.errors import InputError
from markersift.core.output import (
    CHECKPOINTS,
    check_folder,
    claimed,
    csv_bytes,
    drop_checkpoints,
    require_inputs_kept,
    write_file,
    writing,
)
from markersift.options.base import declared
from markersift.options.running import JobOptions, RunOptions
from markersift.study.settings import study_options

if TYPE_CHECKING:
    import pandas as pd

    from markersift.tables.read import Source

_COMPILING = "Compiling code that this study needs, which can take some 15 seconds."
_KEPT = "It is kept for later studies."
_NOT_KEPT = "To keep it for later studies, set NUMBA_CACHE_DIR to a folder that can be written."
_N_DEVELOPMENT = 300  # rows of the demo's cohort on which the tutorial finds its panel


@with_options([*study_options(), *declared([RunOptions])])
def discover(
    out: Folder,
    data: Data = None,
    settings: SettingsFile = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Find a panel, validate the whole search, and write a report and a model."""
    _study(data, out, force, settings=settings, **options)


@with_options(declared([JobOptions]))
def demo(
    out: Folder = Path("markersift-demo"),
    tables: Annotated[
        bool, typer.Option("--tables", help="Only write the cohort, as the tutorial's two tables.")
    ] = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Study the Wisconsin breast cancer cohort (569 biopsies), into markersift-demo."""
    table = example.table()
    print(f"{example.CREDIT}\n")
    if tables:
        _write_tutorial_tables(table, out, force)
    else:
        _study(table, out, force, **example.OPTIONS, **options)


def _write_tutorial_tables(table: "pd.DataFrame", out: Path, force: bool) -> None:
    """Write the cohort's first rows and its last ones, with IDs, as two CSV files."""
    header = ["id", *table.columns]
    rows = [[f"B{number:03}", *row] for number, row in enumerate(table.to_numpy(object), start=1)]
    parts = {
        out / "biopsies.csv": rows[:_N_DEVELOPMENT],
        out / "new_biopsies.csv": rows[_N_DEVELOPMENT:],
    }
    for path in parts:
        with writing(path):
            if path.exists() and not force:
                raise InputError(
                    f"{path}: exists. Choose another --out, or add --force to replace it."
                )
    for path, part in parts.items():
        write_file(path, csv_bytes(header, part))
        print(f"Wrote {len(part)} rows to {path}.")


def _announce_compiling(kept: bool) -> None:
    print(_COMPILING, _KEPT if kept else _NOT_KEPT, file=sys.stderr)


def _study(data: "Source | None", out: Path, force: bool, **options: Any) -> None:
    check_folder(out, force=force)
    require_inputs_kept(out, [data if isinstance(data, Path) else None, options.get("samples")])
    require_inputs_kept(out, options.get("tables", ()))
    jobs = JobOptions.checked({"jobs": options.get("jobs")}).jobs
    from markersift.api.processes import Processes
    from markersift.cli.progress import progress_bar

    try:
        # Workers that --jobs asks for start first, so that they import while this process does.
        with claimed(out), Processes(jobs) as processes, progress_bar() as progress:
            check_folder(out, force=force)  # another run may have finished just now
            progress("Starting", None)
            from markersift.api import studies
            from markersift.kernels.jit import announcing

            gc.freeze()  # so that no search for garbage goes through all that was imported
            with announcing(_announce_compiling):
                study = studies.discover(
                    data,
                    progress=progress,
                    processes=processes,
                    checkpoints=out / CHECKPOINTS,
                    **options,
                )
            progress("Drawing the report", None)
            study.save(out, force=force, processes=processes)
            drop_checkpoints(out)
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes.", file=sys.stderr)
        raise
    print(f"{study}\n\nReport: {out / 'report.html'}\nModel:  {out / 'model.json'}")
