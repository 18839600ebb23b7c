"""CSV text that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Text that starts with =, +, - or @, unless it is only a sign or a signed number.
_FORMULA = re.compile(r"(?![+-]?[\d.]*\Z)\s*[=+\-@]")


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Return a table as CSV in UTF-8.

    Text that a spreadsheet would run as a formula gets an apostrophe before it, and NaN becomes an
    empty cell.
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    is_nan = value != value
    return None if is_nan else value
