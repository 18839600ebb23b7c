"""A file's bytes, and their lines of text."""

import gzip
import hashlib
import io
import tomllib
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chardet

from markersift.core.errors import InputError
from markersift.core.findings import Finding
from markersift.tables import limits

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030")  # as Excel saves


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


def read_bytes(path: Path) -> tuple[bytes, str]:
    """Return the content, unpacked if the name ends in ``.gz``, and the stored file's SHA-256."""
    try:
        limits.require_size(path, path.stat().st_size)
        stored = path.read_bytes()
        content = stored
        if path.suffix.lower() == ".gz":
            content = gzip.GzipFile(fileobj=io.BytesIO(stored)).read(limits.MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path}: cannot be read ({cause}). Check the path and the file."
        ) from None
    limits.require_size(path, len(content))
    return content, hashlib.sha256(stored).hexdigest()


def read_text(path: Path, stated_encoding: str | None = None) -> Text:
    """Read a text file in the stated encoding, or else in the one that is detected.

    A detected code page is a guess, and so is reported as a finding.
    """
    content, sha256 = read_bytes(path)
    encoding = stated_encoding or _detect_encoding(content)
    try:
        text = content.decode(encoding or "").removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")
    except (LookupError, UnicodeError):
        kind = repr(stated_encoding) if stated_encoding else "readable"
        raise InputError(
            f"{path}: is not {kind} text. Save it as CSV (UTF-8), or give --encoding its "
            "encoding, such as cp1252."
        ) from None
    findings = []
    if not (stated_encoding or text.isascii() or str(encoding).lower().startswith("utf")):
        findings.append(Finding(code="encoding", message=f"{path.name} was read as {encoding}."))
    return Text(path, io.StringIO(text, newline="").readlines(), sha256, tuple(findings))


def _detect_encoding(content: bytes) -> str | None:
    detected = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, prefer_superset=True
    )
    return detected["encoding"]


def read_toml(path: Path) -> tuple[dict[str, Any], str]:
    """Return the content of a TOML file that a user may have typed, and its text."""
    text = "".join(read_text(path).lines)
    try:
        return tomllib.loads(text), text
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{path}: is not TOML ({error}). Write each line as name = "text" or name = 2.5. Put a '
            "name with spaces or brackets in quotation marks, and a path with / or between single "
            "ones."
        ) from None
