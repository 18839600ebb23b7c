"""What every format's reader is told, besides which file to read."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from markersift.tables.choices import Choices

# Returns the index of the header among a file's first rows, if it is that of a known export.
KnownHeader = Callable[[Sequence[list[str]]], int | None]


@dataclass(frozen=True, kw_only=True)
class ReadRequest:
    """How to read one file. A reader uses the fields that apply to its format."""

    expected: Collection[str]  # column names, which help to find the header and the sheet
    sheet: str | None  # a workbook's sheet, by name or by number; None to infer it
    encoding: str | None  # None to infer it
    decimal: str | None  # the decimal mark; None to infer it
    choices: Choices = field(default_factory=Choices)
    known_header: KnownHeader | None = None
    is_long_header: Callable[[list[str]], object] = lambda names: False
