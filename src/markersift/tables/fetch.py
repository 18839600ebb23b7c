"""Downloading a GEO series and its platform, once."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from os import PathLike
from pathlib import Path
from typing import Any

import pooch
import requests

from markersift.core.errors import InputError

GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
_TIMEOUT = 30  # seconds without an answer


@dataclass(frozen=True)
class Series:
    """One platform's part of a series."""

    matrix: Path
    platform: str
    annotation: Path | None  # None where GEO has no table of the platform's probes
    supplementary: str | None  # where the matrix has no values: the address of the files that do


class _Absent(InputError):
    pass


def fetch(
    accession: str, folder: str | PathLike[str] | None = None, *, mirror: str | None = None
) -> list[Series]:
    """Download a series such as ``GSE1456``, with one matrix for each of its platforms.

    ``folder`` is by default the user's cache. A file that is there is not downloaded again.
    ``mirror`` is the address of a copy of GEO's download folder.
    """
    name = accession.strip().upper()
    if not re.fullmatch(r"GSE[1-9]\d{0,8}", name, re.ASCII):
        raise InputError(f"'{accession}' is not a GEO series. Give one such as GSE1456.")
    root = (mirror or GEO).rstrip("/")
    target = Path(pooch.os_cache("markersift") if folder is None else folder)
    series = f"{root}/series/{_range(name)}/{name}"
    pattern = rf"{name}(?:-GPL\d+)?_series_matrix\.txt\.gz"

    def require_matrices(path: Path) -> None:
        if not re.search(pattern, path.read_text("latin-1")):
            raise _Absent(f"{series}/matrix/ lists no series matrix. Check the accession.")

    listing = _retrieve(f"{series}/matrix/", target / f".{name}.html", require_matrices)
    found = []
    for file in sorted(set(re.findall(pattern, listing.read_text("latin-1")))):
        matrix = _retrieve(f"{series}/matrix/{file}", target / file, _require_whole)
        platform, empty = _about(matrix)
        annotation = None if empty or not platform else _platform(root, series, platform, target)
        found.append(Series(matrix, platform, annotation, f"{series}/suppl/" if empty else None))
    return found


def _range(accession: str) -> str:
    """GEO's folders hold a thousand accessions each: GSE1456 is in GSE1nnn."""
    return re.sub(r"\d{1,3}$", "nnn", accession)


def _retrieve(url: str, path: Path, finish: Callable[[Path], None]) -> Path:
    """``finish`` sees the download before it enters the cache, and may refuse or rewrite it."""

    def download(url: str, scratch: str, cache: Any) -> None:
        pooch.HTTPDownloader(timeout=_TIMEOUT, chunk_size=1 << 20)(url, scratch, cache)
        finish(Path(scratch))

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, None, path.name, path.parent, downloader=download)
    except requests.RequestException as error:
        if error.response is not None and error.response.status_code == 404:
            raise _Absent(f"{url} does not exist. Check that the series is public.") from None
        cause = type(error).__name__ if error.response is None else error.response.status_code
        raise InputError(
            f"{url} could not be downloaded ({cause}). Check the connection, and try again."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{url} arrived damaged. Try again.") from None
    except OSError as error:
        raise InputError(
            f"{path.parent}: cannot be written ({error.strerror}). Choose another --out."
        ) from None
    return path


def _lines(path: Path) -> Iterator[bytes]:
    with gzip.open(path) as file:
        yield from file


def _require_whole(path: Path) -> None:
    if not sum(1 for _ in _lines(path)):
        raise EOFError


def _about(matrix: Path) -> tuple[str, bool]:
    """Its platform, and whether its table is empty."""
    platform, empty, lines = "", True, _lines(matrix)
    try:
        for line in lines:
            if named := re.match(rb'!Sample_platform_id\t"?(GPL\d+)', line):
                platform = named[1].decode()
            elif line.startswith(b"!series_matrix_table_begin"):
                next(lines, None)
                empty = next(lines, b"!").startswith(b"!")
                break
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{matrix}: is damaged. Delete it, and fetch it again.") from None
    return platform, empty


def _platform(root: str, series: str, platform: str, target: Path) -> Path | None:
    """GEO's own annotation or, where it has made none, the submitter's table in the series."""

    def keep_table(path: Path) -> None:
        heading = f"^PLATFORM = {platform}".encode()
        section = dropwhile(lambda line: line.strip() != heading, _lines(path))
        lines = [next(section, b""), *takewhile(lambda line: not line.startswith(b"^"), section)]
        if not any(line.startswith(b"!platform_table_end") for line in lines):
            raise _Absent
        path.write_bytes(gzip.compress(b"".join(lines)))

    own, annotation = target / f"{platform}.soft.gz", f"{platform}.annot.gz"
    if own.exists():
        return own
    for url, path, finish in (
        (
            f"{root}/platforms/{_range(platform)}/{platform}/annot/{annotation}",
            target / annotation,
            _require_whole,
        ),
        (f"{series}/soft/{series.rpartition('/')[2]}_family.soft.gz", own, keep_table),
    ):
        try:
            return _retrieve(url, path, finish)
        except _Absent:
            continue
    return None
