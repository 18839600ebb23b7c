"""GEO's series matrices, data sets and platform annotations."""

import re
from collections import Counter
from dataclasses import replace

from markersift.tables.formats.tabbed import read_block, split
from markersift.tables.formats.text import Text
from markersift.tables.matrix import described, transposed
from markersift.tables.table import Table, name_key

_START = re.compile(r'"?(![Ss](eries|ample)_|\^(DATABASE|DATASET|PLATFORM|SERIES|Annotation))')
_TABLE = re.compile(r'"?!(series_matrix|dataset|platform|sample)_table_(begin|end)')
_SHOWN = re.compile(r"title|description|source_name_ch\d|characteristics_ch\d")
_KEYED = re.compile(r"([^:]{1,80}):(?!//)(.*)", re.DOTALL)


def is_geo(text: Text) -> bool:
    return bool(_START.match(next((line for line in text.lines if not line.isspace()), "")))


def read_geo(text: Text, decimal: str | None) -> Table:
    marks = [(place, mark) for place, line in enumerate(text.lines) if (mark := _TABLE.match(line))]
    if [mark[2] for _, mark in marks[:2]] != ["begin", "end"]:
        raise text.error(
            "is a GEO file without a whole table between '!..._table_begin' and '!..._table_end'. "
            "If it was cut short, download it again."
        )
    (first, mark), (end, _) = marks[:2]
    if mark[1] == "platform":
        probes, seen = read_block(text, first + 1, end, decimal, short_rows=True), Counter[str]()
        return replace(probes, names=[_numbered(name, seen) for name in probes.names])
    if mark[1] == "sample":
        raise text.error("lists its samples one by one. Use the series' series_matrix file.")
    block = read_block(text, first + 1, end, decimal)
    samples = range(2 if mark[1] == "dataset" else 1, len(block.names))
    table = transposed(block, 0, list(samples))
    describe = _subsets if mark[1] == "dataset" else _characteristics
    columns = describe(text, first, table.text(0))
    return described(replace(table, names=["geo_accession", *table.names[1:]], assay=True), columns)


def _numbered(name: str, seen: Counter[str]) -> str:
    """GEO itself uses some names twice. The later ones become ``name.1``, and so on."""
    seen[name] += 1
    return f"{name}.{seen[name] - 1}" if seen[name] > 1 else name


def _characteristics(text: Text, end: int, ids: list[str]) -> dict[str, list[str]]:
    """By key and not by line: where a sample lacks a key, GEO moves its others up."""
    lines: dict[int, tuple[str, list[str]]] = {}
    for place, line in enumerate(text.lines[:end]):
        tag, *cells = split(line)
        field = tag.removeprefix("!Sample_")
        if tag != field and (field == "geo_accession" or _SHOWN.fullmatch(field)):
            if len(cells) < len(ids) or any(cells[len(ids) :]):
                raise text.error(
                    f"line {place + 1} describes {len(cells):,} samples, but the table has "
                    f"{len(ids):,}. Look for a missing or extra tab."
                )
            lines[place] = (field, [cell.strip() for cell in cells[: len(ids)]])
    order = next((cells for field, cells in lines.values() if field == "geo_accession"), ids)
    if sorted(order) != sorted(ids):
        raise text.error(
            "its '!Sample_geo_accession' line and its table name different samples. Download it "
            "again."
        )

    columns: dict[str, dict[str, str]] = {}
    spelled: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for field, cells in lines.values():
        plain = _numbered(field, seen)
        for id, cell in zip(order, cells, strict=True):
            for key, value in _entries(field, cell):
                name = plain if key is None else spelled.setdefault(name_key(key), key)
                column = columns.setdefault(name, {})
                column[id] = value if column.get(id, value) == value else f"{column[id]}; {value}"
    columns.pop("geo_accession", None)
    return {name: [column.get(id, "") for id in ids] for name, column in columns.items()}


def _entries(field: str, cell: str) -> list[tuple[str | None, str]]:
    """``age: 61; sex: f`` is two entries. A second channel's keys get its name."""
    if not field.startswith("characteristics") or not (whole := _KEYED.fullmatch(cell)):
        return [(None, cell)] if cell else []
    parts = [_KEYED.fullmatch(part) for part in cell.strip(";").split(";")]
    channel = "" if field.endswith("ch1") else f":{field[-3:]}"
    return [
        (part[1].strip() + channel, part[2].strip())
        for part in (parts if all(parts) else [whole])
        if part
    ]


def _subsets(text: Text, end: int, ids: list[str]) -> dict[str, list[str]]:
    """A data set lists each value of a variable with the samples that have it."""
    subsets: list[dict[str, str]] = []
    for line in text.lines[:end]:
        if line.startswith("^SUBSET"):
            subsets.append({})
        elif line.startswith("!subset_") and subsets:
            key, _, value = line.removeprefix("!subset_").partition("=")
            subsets[-1][key.strip()] = value.strip()
    columns: dict[str, dict[str, str]] = {}
    for subset in subsets:
        members = map(str.strip, subset.get("sample_id", "").split(","))
        column = columns.setdefault(subset.get("type", "subset"), {})
        column |= dict.fromkeys(members, subset.get("description", ""))
    return {name: [column.get(id, "") for id in ids] for name, column in columns.items()}
