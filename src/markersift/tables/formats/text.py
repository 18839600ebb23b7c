"""A file's bytes, and their lines of text."""

import gzip
import hashlib
import io
import re
import tomllib
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from markersift.core.errors import InputError
from markersift.core.findings import Finding
from markersift.tables import limits

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030")  # as Excel saves
_NUMERIC_CELLS = re.compile(rb"[,;\t][-+.,;\t\d]{8,}")
_BYTE_ORDER_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"
_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Text:
    """A decoded text file."""

    path: Path
    lines: list[str]  # each with its line ending
    sha256: str  # of the file as it is stored
    findings: tuple[Finding, ...]

    def error(self, message: str) -> InputError:
        """Return an error whose message starts with the file's path."""
        return InputError(f"{self.path}: {message}")


class _HashingReader(io.RawIOBase):
    """A binary file that hashes whatever is read from it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.digest = hashlib.sha256()

    def read(self, size: int = -1) -> bytes:
        """Return the next ``size`` bytes."""
        chunk = self._file.read(size)
        self.digest.update(chunk)
        return chunk


def read_bytes(path: Path, lines: limits.LineCounter | None = None) -> tuple[bytes, str]:
    """Return the content, unpacked if the name ends in ``.gz``, and the stored file's SHA-256.

    Reading stops as soon as the content is past the limit of bytes, or past those of ``lines``.
    """
    content = io.BytesIO()
    try:
        limits.require_size(path, path.stat().st_size)
        with path.open("rb") as file:
            stored = _HashingReader(file)
            stream = gzip.GzipFile(fileobj=stored) if path.suffix.lower() == ".gz" else stored
            while chunk := stream.read(_CHUNK_BYTES):
                limits.require_size(path, content.tell() + len(chunk))
                if lines is not None:
                    lines.add(chunk)
                content.write(chunk)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path}: cannot be read ({cause}). Check the path and the file."
        ) from None
    return content.getvalue(), stored.digest.hexdigest()


def read_text(path: Path, stated_encoding: str | None = None, *, is_table: bool = False) -> Text:
    """Read a text file in the stated encoding, or else in the one that is detected.

    A detected code page is a guess, and so is reported as a finding. A file that is one table has
    a lower limit of lines.
    """
    most_lines = limits.MOST_TABLE_LINES if is_table else limits.MOST_LINES
    content, sha256 = read_bytes(path, limits.LineCounter(path, most_lines))
    encoding, findings = whole_encoding(path, content, stated_encoding)
    try:
        text = content.decode(encoding).removeprefix(_BYTE_ORDER_MARK)
    except (LookupError, UnicodeError):
        kind = repr(stated_encoding) if stated_encoding else "readable"
        raise InputError(
            f"{path}: is not {kind} text. Save it as CSV (UTF-8), or give --encoding its "
            "encoding, such as cp1252."
        ) from None
    return Text(path, io.StringIO(text, newline="").readlines(), sha256, findings)


def whole_encoding(
    path: Path, content: bytes, stated: str | None
) -> tuple[str, tuple[Finding, ...]]:
    """Return the stated encoding or the detected one, and a finding if that is a guess."""
    if stated:
        return stated, ()
    if content.isascii() and 0 not in content:
        return "utf-8", ()
    encoding = _detect_encoding(content) or ""
    if content.isascii() or encoding.lower().startswith("utf"):
        return encoding, ()
    return encoding, (Finding(code="encoding", message=f"{path.name} was read as {encoding}."),)


def read_start(path: Path, stated_encoding: str | None, n_bytes: int) -> Text | None:
    """Return the whole lines among a file's first bytes, or None if they cannot be read."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(n_bytes)
        encoding, _ = whole_encoding(path, content, stated_encoding)
        text = content.decode(encoding, "replace").removeprefix(_BYTE_ORDER_MARK)
    except (OSError, EOFError, zlib.error, LookupError, UnicodeError):
        return None
    return Text(path, io.StringIO(text, newline="").readlines()[:-1], "", ())


def _detect_encoding(content: bytes) -> str | None:
    """Return the likeliest encoding, without the ASCII lines and numbers that fit any alike."""
    import chardet  # which a file in ASCII need not wait for

    lines = content.splitlines(keepends=True)
    telling = b"".join(line for line in lines if not line.isascii() or 0 in line)
    telling = _NUMERIC_CELLS.sub(b",", telling)
    detected = chardet.detect(
        telling, max_bytes=len(telling) + 1, include_encodings=_ENCODINGS, prefer_superset=True
    )
    return detected["encoding"]


def read_toml(path: Path) -> tuple[dict[str, Any], str]:
    """Return the content of a TOML file that a user may have typed, and its text."""
    with limits.memory_errors(path):
        text = "".join(read_text(path).lines)
    try:
        return tomllib.loads(text), text
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{path}: is not TOML ({error}). Write each line as name = "text" or name = 2.5. Put a '
            "name with spaces or brackets in quotation marks, and a path with / or between single "
            "ones."
        ) from None
