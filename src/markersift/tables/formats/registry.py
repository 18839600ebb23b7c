"""The file formats that are read, and the choice among them.

A new format is one module and one line here. Every module is imported whatever the file, so a
reader imports a heavy library only when it is called.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from markersift.core.errors import InputError
from markersift.tables.formats import delimited, excel, frames, gct, geo, labelled
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.text import Text, read_text
from markersift.tables.table import Table

FileReader = Callable[[Path, ReadRequest], Table]
TextReader = Callable[[Text, ReadRequest], Table]

_BY_ENDING: dict[tuple[str, ...], FileReader] = {
    excel.ENDINGS: excel.read_excel,
    (".sav", ".zsav"): labelled.read_spss,
    (".por",): labelled.read_spss_portable,
    (".dta",): labelled.read_stata,
    (".sas7bdat",): labelled.read_sas,
    (".xpt",): labelled.read_sas_transport,
    frames.PARQUET_ENDINGS: frames.read_parquet,
    (gct.CLS_ENDING,): gct.refuse_classes_alone,
}
# A file with any other ending is text. One that none of these recognises is CSV or TSV.
_BY_CONTENT: dict[Callable[[Text], bool], TextReader] = {
    geo.is_geo: geo.read_geo,
    gct.is_gct: gct.read_gct,
}
_UNSUPPORTED = (".zip", ".rar", ".7z", ".bz2", ".xz", ".rds", ".rdata", ".h5")


def file_ending(path: Path) -> str:
    """Return a file's ending in lower case, ignoring a final ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_text_file(path: Path) -> bool:
    """Tell whether a file's ending leaves it to be read as text."""
    return not any(file_ending(path) in endings for endings in (*_BY_ENDING, _UNSUPPORTED))


def read_file(
    path: Path,
    request: ReadRequest,
    first_tried: Sequence[Callable[[Text, ReadRequest], Table | None]] = (),
) -> Table:
    """Read a file in the format that its ending, or else its text, shows.

    ``first_tried`` are further readers of text, which return None for a format that is not theirs.
    """
    ending = file_ending(path)
    if ending in _UNSUPPORTED:
        raise InputError(f"{path}: {ending} files are not read. Unpack it, or save it as CSV.")
    for endings, file_reader in _BY_ENDING.items():
        if ending in endings:
            return file_reader(path, request)
    # In a SOFT file of a whole GEO family, each sample's table follows the one that is read.
    text = read_text(path, request.encoding, is_table=ending != ".soft")
    for reader in first_tried:
        if (table := reader(text, request)) is not None:
            return table
    for recognises, text_reader in _BY_CONTENT.items():
        if recognises(text):
            return text_reader(text, request)
    return delimited.read_delimited(text, request)
