"""The Broad Institute's GCT matrices, and the CLS files that give their classes."""

import re
from dataclasses import replace

from markersift.core.errors import quoted
from markersift.tables.formats.tabbed import read_block
from markersift.tables.formats.text import Text
from markersift.tables.matrix import described, transposed
from markersift.tables.table import Table, name_key

CLASS_COLUMN = "class"


def is_gct(text: Text) -> bool:
    return bool(text.lines and re.fullmatch(r"#1\.[23]\s*", text.lines[0]))


def _counts(line: str) -> list[int]:
    return list(map(int, line.split())) if re.fullmatch(r"\s*(\d{1,12}\b\s*)+", line, re.A) else []


def read_gct(text: Text, decimal: str | None) -> Table:
    sizes = _counts("".join(text.lines[1:2]))
    if len(sizes) not in (2, 4):
        raise text.error("line 2 must give the numbers of rows and of samples. Correct it.")
    n_rows, n_samples, n_row_notes, n_sample_notes = [*sizes, 1, 0][:4]
    block = read_block(text, 2, len(text.lines), decimal)
    found = (len(block.positions) - n_sample_notes, len(block.names) - 1 - n_row_notes)
    if found != (n_rows, n_samples):
        raise text.error(
            f"line 2 announces {n_rows:,} rows and {n_samples:,} samples, but there are "
            f"{max(found[0], 0):,} and {max(found[1], 0):,}. Correct it or, if the file was cut "
            "short, get it again."
        )
    table = transposed(block, 0, list(range(1 + n_row_notes, len(block.names))))
    return replace(table, described=1 + n_sample_notes, assay=True)


def with_classes(table: Table, text: Text) -> Table:
    """A CLS file has no IDs: by definition it follows the order of its matrix."""
    lines = [line.strip() for line in text.lines if not line.isspace()]
    sizes = _counts("".join(lines[:1]))
    if len(lines) < 3 or len(sizes) != 3 or not lines[1].startswith("#"):
        raise text.error(
            "is not a CLS file of classes. It needs three lines: the numbers of samples and "
            "classes, and 1; '#' and the classes' names; and each sample's class."
        )
    names, labels = lines[1][1:].split(), " ".join(lines[2:]).split()
    if not sizes[0] == len(labels) == len(table.positions):
        raise text.error(
            f"announces {sizes[0]:,} samples and lists {len(labels):,}, and {table.source} has "
            f"{len(table.positions):,}. Use the CLS file of that matrix."
        )
    used = list(dict.fromkeys(labels))
    if not set(map(name_key, used)) <= set(map(name_key, names)):
        if len(used) != len(names):
            raise text.error(
                f"names the classes {quoted(names)}, but lists {quoted(used)}. Write each sample's "
                "class by its name."
            )
        if all(map(str.isdecimal, used)) and used != sorted(used, key=int):
            raise text.error(
                f"its first sample is in class {used[0]}, and programs differ on whether the names "
                "follow the numbers or their first use. Write each sample's class by its name."
            )
        labels = [names[used.index(label)] for label in labels]
    return described(table, {CLASS_COLUMN: labels})
