"""A file's bytes, and their lines of text."""

import codecs
import gzip
import hashlib
import io
import re
import tomllib
import zlib
from collections import deque
from collections.abc import Callable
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
    sha256 = _read_chunks(path, lines, content.write)
    return content.getvalue(), sha256


def _read_chunks(
    path: Path, lines: limits.LineCounter | None, keep: Callable[[bytes], object]
) -> str:
    """Pass each chunk of the content to ``keep``, and return the stored file's SHA-256."""
    n_bytes = 0
    try:
        limits.require_size(path, path.stat().st_size)
        with path.open("rb") as file:
            stored = _HashingReader(file)
            stream = gzip.GzipFile(fileobj=stored) if path.suffix.lower() == ".gz" else stored
            while chunk := stream.read(_CHUNK_BYTES):
                n_bytes += len(chunk)
                limits.require_size(path, n_bytes)
                if lines is not None:
                    lines.add(chunk)
                keep(chunk)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path}: cannot be read ({cause}). Check the path and the file."
        ) from None
    return stored.digest.hexdigest()


class _Pieces:
    """A file's content, in pieces that end at line feeds and can be freed one by one."""

    def __init__(self) -> None:
        self._whole: deque[bytes] = deque()
        self._open: list[bytes | memoryview] = []  # since the last line feed

    def add(self, chunk: bytes) -> None:
        """Keep the next bytes."""
        if end := chunk.rfind(b"\n") + 1:
            self._whole.append(b"".join([*self._open, memoryview(chunk)[:end]]))
            self._open.clear()
        self._open.append(chunk[end:])

    def close(self) -> None:
        """Keep the last line, which may have no ending."""
        self._whole.append(b"".join(self._open))
        self._open.clear()

    def beyond_ascii(self) -> bytes:
        """Return the pieces that can show an encoding."""
        return b"".join(piece for piece in self._whole if not piece.isascii() or 0 in piece)

    def take_lines(self, encoding: str) -> list[str]:
        """Return the decoded lines, each with its ending, and keep nothing."""
        pieces = self._whole
        if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            pieces = deque([b"".join(pieces).decode(encoding).encode()])
            self._whole.clear()
        pieces[0] = pieces[0].removeprefix(codecs.BOM_UTF8).removeprefix(codecs.BOM_UTF8)
        lines: list[str] = []
        while pieces:
            lines += map(bytes.decode, pieces.popleft().splitlines(keepends=True))
        return lines


def read_text(path: Path, stated_encoding: str | None = None, *, is_table: bool = False) -> Text:
    """Read a text file in the stated encoding, or else in the one that is detected.

    A detected code page is a guess, and so is reported as a finding. A file that is one table has
    a lower limit of lines.
    """
    most_lines = limits.MOST_TABLE_LINES if is_table else limits.MOST_LINES
    content = _Pieces()
    sha256 = _read_chunks(path, limits.LineCounter(path, most_lines), content.add)
    content.close()
    encoding, findings = whole_encoding(path, content.beyond_ascii(), stated_encoding)
    try:
        lines = content.take_lines(encoding)
    except (LookupError, UnicodeError):
        kind = repr(stated_encoding) if stated_encoding else "readable"
        raise InputError(
            f"{path}: is not {kind} text. Save it as CSV (UTF-8), or give --encoding its "
            "encoding, such as cp1252."
        ) from None
    return Text(path, lines, sha256, findings)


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
