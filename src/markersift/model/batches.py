"""Correcting new patients' values for their batch, which the model may or may not know."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from markersift.cohort.blocks import Partition
from markersift.cohort.types import Markers
from markersift.core.arrays import Bools
from markersift.core.errors import InputError, counted, quoted
from markersift.preprocessing.steps.base import FittedStep, Notes
from markersift.preprocessing.steps.batch import FEWEST_IN_NEW_BATCH, BatchCorrection
from markersift.tables.labels import match_label
from markersift.tables.missing import Missing
from markersift.tables.table import Table


def _correction(steps: Sequence[FittedStep]) -> BatchCorrection | None:
    return next((one for one in steps if isinstance(one, BatchCorrection)), None)


def read_batches(steps: Sequence[FittedStep], table: Table, missing: Missing) -> Partition | None:
    """Return each row's batch, or None if none of a model's steps corrects for batches."""
    step = _correction(steps)
    if step is None:
        return None
    column = table.look_up(step.batch_column)
    if column is None:
        raise table.error(
            f"no column '{step.batch_column}', by which the model corrects for batches. Add it, "
            f"with one of the study's ({quoted(step.batches)}) or another name for a new batch."
        )
    return Partition.read(table, column, missing, "batch")


def _known_batch(name: str, known: Sequence[str]) -> int | None:
    """Return the index of a batch, whose leading zeros a spreadsheet may have dropped."""
    index = match_label(name, known)
    if index is None and name.isdecimal():
        return match_label(str(int(name)), [one.lstrip("0") or "0" for one in known])
    return index


def about_batches(steps: Sequence[FittedStep], batches: Partition | None) -> Iterator[str]:
    """Yield a sentence on the batches that the model knows, and one on each kind of new batch."""
    step = _correction(steps)
    if step is None or batches is None:
        return
    names: dict[str, list[str]] = {}
    for name, size in zip(batches.names, np.bincount(batches.codes), strict=True):
        if _known_batch(name, step.batches) is not None:
            kind = "Known batches, corrected as in the study"
        elif size >= FEWEST_IN_NEW_BATCH:
            kind = "New batches, corrected by their own samples as if those were like the study's"
        else:
            kind = f"New batches of fewer than {FEWEST_IN_NEW_BATCH} samples, without a prediction"
        names.setdefault(kind, []).append(name)
    for kind in sorted(names):
        yield f"{kind}: {quoted(names[kind])}."


def correct_batches(
    step: BatchCorrection, markers: Markers, batches: Partition, notes: Notes
) -> tuple[Markers, Bools]:
    """Return the corrected markers, and the rows of new batches that are too small to correct.

    A table of nothing but such rows is refused.
    """
    columns = markers.indices(step.columns)
    values = markers.values.copy()
    uncorrected = np.zeros(len(notes), bool)
    reason = ""
    for code, name in enumerate(batches.names):
        rows = np.flatnonzero(batches.codes == code)
        cells = np.ix_(columns, rows)
        if (known := _known_batch(name, step.batches)) is not None:
            values[cells] = step.of_known_batch(values[cells], known)
            continue
        samples = counted(len(rows), "sample")
        if len(rows) >= FEWEST_IN_NEW_BATCH:
            values[cells] = step.of_new_batch(values[cells])
            note = (
                f"the new batch '{name}' was corrected by its {samples}, as if they were patients "
                "like the study's"
            )
        else:
            uncorrected[rows] = True
            reason = (
                f"the batch '{name}' is new and has {samples}, and it takes {FEWEST_IN_NEW_BATCH} "
                "to tell a batch's shift from its patients' own values"
            )
            note = f"no prediction: {reason}"
        for row in rows:
            notes[row].append(note)
    if uncorrected.all():
        raise InputError(
            f"{reason}. Give all the samples of that batch together, or use a model without "
            f"--batch. This one knows {quoted(step.batches)}."
        )
    return replace(markers, values=values), uncorrected
