"""Samples that a table lists more than once."""

import numpy as np

from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.options.table import TableOptions
from markersift.tables.labels import read_labels
from markersift.tables.names import is_sample_name
from markersift.tables.table import Table


def without_repeats(table: Table, options: TableOptions) -> Table:
    """Return the table with only the first row of each sample ID.

    Rows of one sample must agree on the outcome. Rows without an ID or an outcome are all kept.
    """
    if options.outcome is None:
        return table
    id_column = _sample_id_column(table, options)
    if id_column is None:
        return table
    id_name = table.names[id_column]
    ids = read_labels(table.text(id_column))
    outcome_column = table.find(options.outcome, "--outcome")
    y = read_labels(table.text(outcome_column)).codes

    first_row: dict[int, int] = {}
    keep = np.ones(len(y), bool)
    for row in np.flatnonzero((ids.codes >= 0) & (y >= 0)).tolist():
        earlier = first_row.setdefault(ids.codes[row], row)
        if y[earlier] != y[row]:
            raise table.error(
                f"sample '{ids.levels[ids.codes[row]]}' has one outcome on "
                f"{table.row_location(earlier)} "
                f"and another on {table.row_location(row)}. Correct one or, if '{id_name}' "
                "names patients with several samples, give it as --group."
            )
        keep[row] = earlier == row
    if keep.all():
        return table
    n_repeats = int((~keep).sum())
    finding = Finding(
        code="repeated-samples",
        message=f"Left out {counted(n_repeats, 'row')} whose '{id_name}' is on an earlier row.",
        ids=tuple(ids.levels[code] for code in ids.codes[~keep]),
    )
    return table.take(keep).with_findings(finding)


def _sample_id_column(table: Table, options: TableOptions) -> int | None:
    """Return the index of the column that identifies the samples, if there is one."""
    if options.id is not None:
        return table.find(options.id, "--id")
    if table.n_descriptions:
        return 0
    # Any other column that repeats may be a patient or a batch, whose rows all count.
    taken = {table.look_up(name) for name in (*options.drop, options.group) if name}
    for column, name in enumerate(table.names):
        holds_row_names = column == 0 and not name
        if (is_sample_name(name) or holds_row_names) and column not in taken:
            return column
    return None
