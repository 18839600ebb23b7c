"""Further tables of the same patients, added to the first by their IDs."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from markersift.core.arrays import Ints
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.tables.cells import Cells
from markersift.tables.join import rows_by_id
from markersift.tables.labels import MISSING, label_key, sample_id_key
from markersift.tables.matrix import with_description_cells
from markersift.tables.table import Part, Table


def with_tables(first: Table, further: Sequence[Table], names: list[str], id: str | None) -> Table:
    """Return the first table's rows, with the columns of the others after its own.

    A row that another table lacks stays, with gaps. ``names`` are those of all the tables, and
    ``id`` is the first one's column of IDs, if the user named it.
    """
    whole = replace(first, parts=(_part(names[0], first),))
    strangers: dict[str, str] = {}
    for name, table in zip(names[1:], further, strict=True):
        table, id_column, own_id_column, rows = rows_by_id(table, first, id)
        table.require_unique_names()
        ids = np.array(first.text(own_id_column), object)
        for stranger in np.delete(np.array(table.text(id_column), object), rows[rows >= 0]):
            strangers.setdefault(sample_id_key(stranger), stranger)
        added = _aligned(table, rows)
        whole = _with_plates(whole, added, name)
        added = added.select_columns(_new_columns(whole, added, ids.tolist()))
        message = f"Joined {name} by '{first.names[own_id_column]}'."
        findings = [*table.findings, Finding(code="joined", message=message)]
        if (rows < 0).any():
            message = f"{name} lacks {counted(int((rows < 0).sum()), 'row')} of {names[0]}."
            findings.append(Finding(code="table-lacks", message=message, ids=(*ids[rows < 0],)))
        whole = replace(
            whole,
            names=[*whole.names, *added.names],
            cells=Cells.side_by_side([whole.cells, added.cells]),
            sha256=hashlib.sha256((whole.sha256 + table.sha256).encode()).hexdigest(),
            categorical=whole.categorical | table.categorical.intersection(added.names),
            partial_labels={**table.partial_labels, **whole.partial_labels},
            exports=(*whole.exports, *table.exports),
            aliases={**table.aliases, **whole.aliases},
            assay=whole.assay and table.assay,
            parts=(*whole.parts, _part(name, added)),
        ).with_findings(*findings)
    whole = replace(whole, source=" and ".join(table.source for table in (first, *further)))
    strangers.pop("", None)
    if not strangers:
        return whole
    message = f"Left out {counted(len(strangers), 'sample')} that {names[0]} does not have."
    finding = Finding(code="unmatched-ids", message=message, ids=tuple(strangers.values()))
    return whole.with_findings(finding)


def _part(name: str, table: Table) -> Part:
    columns = frozenset(table.names[table.n_descriptions :])
    return Part(name, columns, table.decimal, is_matrix=table.unit == "sample", scale=table.scale)


def _aligned(table: Table, rows: Ints) -> Table:
    """Return the table with these rows, and with a blank one for each -1."""
    positions = table.positions[np.maximum(rows, 0)]
    return replace(table, cells=table.cells.rows_or_blank(rows), positions=positions)


def _with_plates(whole: Table, added: Table, name: str) -> Table:
    """Add an export's plates, so that they are audited as batches. ``name`` is that of its file."""
    columns = [k for k in range(added.n_descriptions) if added.names[k] in added.plates]
    plates = added.select_columns(columns)
    names = [f"{name} {own}" if own in whole.names else own for own in plates.names]
    if whole.n_descriptions:
        return with_description_cells(whole, names, plates.cells)
    cells = Cells.side_by_side([whole.cells, plates.cells])
    return replace(whole, names=[*whole.names, *names], cells=cells)


def _new_columns(whole: Table, added: Table, ids: list[str]) -> list[int]:
    """Return the measurements that the earlier tables lack, and refuse a name with two meanings.

    A column that they have already, such as the outcome, must agree with theirs.
    """
    earlier = {name: column for column, name in enumerate(whole.names)}
    columns = []
    for column in range(added.n_descriptions, len(added.names)):
        name = added.names[column]
        if name and name not in earlier:
            columns.append(column)
        elif name:
            pairs = zip(whole.text(earlier[name]), added.text(column), strict=True)
            for row, (own, other) in enumerate(pairs):
                is_equal = (
                    whole.cells.numbers[earlier[name], row] == added.cells.numbers[column, row]
                )
                if not is_equal and label_key(other) not in MISSING | {label_key(own)}:
                    raise added.error(
                        f"column '{name}' is in an earlier table too, with another value or none "
                        f"for '{ids[row]}'. Rename or delete one of the two."
                    )
    if not columns:
        raise added.error(
            f"adds no column (--table): it has only {quoted(added.names)}. Leave it out."
        )
    return columns
