"""A file's bytes, and their lines of text."""

import gzip
import hashlib
import io
import zlib
from dataclasses import dataclass
from pathlib import Path

import chardet

from markersift.core.errors import InputError
from markersift.core.findings import Finding
from markersift.tables import limits

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030")  # as Excel saves


@dataclass(frozen=True)
class Text:
    path: Path
    lines: list[str]
    sha256: str
    findings: tuple[Finding, ...]

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}: {message}")


def read_bytes(path: Path) -> tuple[bytes, str]:
    """The content, unpacked if the name ends in ``.gz``, and the file's hash."""
    try:
        limits.require_size(path, path.stat().st_size)
        content = stored = path.read_bytes()
        if path.suffix.lower() == ".gz":
            content = gzip.GzipFile(fileobj=io.BytesIO(stored)).read(limits.MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path}: cannot be read ({cause}). Check the path and the file."
        ) from None
    limits.require_size(path, len(content))
    return content, hashlib.sha256(stored).hexdigest()


def read_text(path: Path, named: str | None = None) -> Text:
    content, sha256 = read_bytes(path)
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
    findings = []
    if not (named or text.isascii() or str(encoding).lower().startswith("utf")):
        findings.append(Finding(code="encoding", message=f"{path.name} was read as {encoding}."))
    return Text(path, io.StringIO(text, newline="").readlines(), sha256, tuple(findings))
