"""Samples that a table lists more than once."""

import numpy as np

from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.options.table import TableOptions
from markersift.tables.labels import read_labels
from markersift.tables.names import is_sample_name
from markersift.tables.table import Table


def without_repeats(table: Table, options: TableOptions) -> Table:
    """Keep the first row of each sample ID. Rows of one sample must agree on the outcome."""
    if options.outcome is None:
        return table
    if options.id is not None or table.described:
        place: int | None = 0 if options.id is None else table.find(options.id, "--id")
    else:  # any other column that repeats may be a patient or a batch, whose rows all count
        spoken_for = {table.look_up(name) for name in (*options.drop, options.group) if name}
        named = (k for k, name in enumerate(table.names) if is_sample_name(name) or not (k or name))
        place = next((k for k in named if k not in spoken_for), None)
    if place is None:
        return table
    ids = read_labels(table.text(place))
    y = read_labels(table.text(table.find(options.outcome, "--outcome"))).codes
    first: dict[int, int] = {}
    keep = np.ones(len(y), bool)
    for row in np.flatnonzero((ids.codes >= 0) & (y >= 0)).tolist():
        earlier = first.setdefault(ids.codes[row], row)
        if y[earlier] != y[row]:
            raise table.error(
                f"sample '{ids.levels[ids.codes[row]]}' has one outcome on {table.place(earlier)} "
                f"and another on {table.place(row)}. Correct one or, if '{table.names[place]}' "
                "names patients with several samples, give it as --group."
            )
        keep[row] = earlier == row
    if keep.all():
        return table
    finding = Finding(
        code="repeated-samples",
        message=f"Left out {counted(int((~keep).sum()), 'row')} whose '{table.names[place]}' is on "
        "an earlier row.",
        ids=tuple(ids.levels[code] for code in ids.codes[~keep]),
    )
    return table.take(keep).noting(finding)
