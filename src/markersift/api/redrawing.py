"""``redraw``, which needs only the records of a folder, and no table."""

import warnings
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from markersift.api.labels import UNKNOWN_LABEL, label_rows, with_labels
from markersift.core.errors import InputError, quoted
from markersift.core.output import check_folder, edited, write_folder
from markersift.model.fingerprints import FINGERPRINTS
from markersift.results.files import load_results

HOLDOUT_PREDICTIONS = "private/holdout.csv"
_PRIVATE = ("heldout.csv", HOLDOUT_PREDICTIONS, "private/findings.csv", FINGERPRINTS.as_posix())
_NOT_DRAWN = ("results.json", "model.json", "settings.toml", *_PRIVATE)


def redraw(
    folder: str | PathLike[str],
    *,
    force: bool = False,
    labels: str | PathLike[str] | None = None,
    note: Callable[[str], object] = warnings.warn,
) -> Path:
    """Draw the report, manuscript, figures and tables again from a folder's ``results.json``.

    Only with ``force`` does that replace a file that was edited. ``labels`` is a file of display
    names, in place of the study's own. ``note`` is called with a message on any that do not match.
    """
    from markersift.report.render.page import Report  # Matplotlib is slow to import

    folder = Path(folder)
    if folder.is_dir():
        check_folder(folder, force=True)  # which also undoes a save that was killed
    results = with_labels(load_results(folder), label_rows(labels))
    if labels is not None and (finding := results.finding(UNKNOWN_LABEL)):
        note(f"{finding.message} {finding.remedy}")
    folder = folder if folder.is_dir() else folder.parent
    files = Report(results).files()
    if not force and (names := edited(folder, files)):
        raise InputError(
            f"{folder}: redrawing would lose the changes to {quoted(names)}. Rename or move what "
            "you want to keep, or add --force."
        )
    write_folder(folder, files, force=True, keeping=_NOT_DRAWN)
    return folder / "report.html"
