"""A file's bytes to lines of text."""

import gzip
import hashlib
import io
import zlib
from pathlib import Path

import chardet

from markersift.errors import InputError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030")  # as Excel saves


def read_lines(path: Path, named: str | None = None) -> tuple[list[str], str, str]:
    """The file's lines, its encoding and its hash."""
    try:
        stored = path.read_bytes()
        content = gzip.decompress(stored) if path.suffix.lower() == ".gz" else stored
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path}: cannot be read ({cause}). Check the path and the file."
        ) from None
    encoding = (
        named
        or chardet.detect(
            content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, prefer_superset=True
        )["encoding"]
    )
    try:
        text = content.decode(encoding or "").removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")
    except (LookupError, UnicodeError):
        raise InputError(
            f"{path}: is not {f'{named!r}' if named else 'readable'} text. Save it as CSV (UTF-8), "
            "or give --encoding its encoding, such as cp1252."
        ) from None
    return (
        io.StringIO(text, newline="").readlines(),
        str(encoding),
        hashlib.sha256(stored).hexdigest(),
    )
