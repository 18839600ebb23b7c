"""Downloading a series of the Gene Expression Omnibus (GEO) and its platform into a cache."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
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
    """The downloaded files of the part of a series that was measured on one platform."""

    matrix: Path
    platform: str  # its accession, such as GPL96
    annotation: Path | None  # None where GEO has no table of the platform's probes
    supplementary: str | None  # where the matrix has no values: the address of the files that do


class _NotFound(InputError):
    """GEO does not have the file, or the file lacks what was wanted from it."""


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
    series_url = f"{root}/series/{_parent_folder(name)}/{name}"
    pattern = rf"{name}(?:-GPL\d+)?_series_matrix\.txt\.gz"

    def require_matrices(path: Path) -> None:
        if not re.search(pattern, path.read_text("latin-1")):
            raise _NotFound(f"{series_url}/matrix/ lists no series matrix. Check the accession.")

    listing = _retrieve(f"{series_url}/matrix/", target / f".{name}.html", require_matrices)
    found = []
    for file in sorted(set(re.findall(pattern, listing.read_text("latin-1")))):
        matrix = _retrieve(f"{series_url}/matrix/{file}", target / file, _require_complete)
        platform, is_empty = _inspect_matrix(matrix)
        annotation = None
        if platform and not is_empty:
            annotation = _fetch_annotation(root, series_url, platform, target)
        supplementary = f"{series_url}/suppl/" if is_empty else None
        found.append(Series(matrix, platform, annotation, supplementary))
    return found


def _parent_folder(accession: str) -> str:
    """Return GEO's folder for an accession. Each holds a thousand: GSE1456 is in GSE1nnn."""
    return re.sub(r"\d{1,3}$", "nnn", accession)


def _retrieve(url: str, path: Path, finish: Callable[[Path], None]) -> Path:
    """Download ``url`` to ``path``, unless that exists, and return ``path``.

    ``finish`` sees the download before it enters the cache, and may refuse or rewrite it.
    """

    def download(url: str, scratch: str, cache: Any) -> None:
        pooch.HTTPDownloader(timeout=_TIMEOUT, chunk_size=1 << 20)(url, scratch, cache)
        finish(Path(scratch))

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, known_hash=None, fname=path.name, path=path.parent, downloader=download)
    except requests.RequestException as error:
        if error.response is not None and error.response.status_code == 404:
            raise _NotFound(f"{url} does not exist. Check that the series is public.") from None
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


def _require_complete(path: Path) -> None:
    """Read a gzip file to its end, so that an empty, short or damaged one raises an error."""
    if not sum(1 for _ in _lines(path)):
        raise EOFError


def _inspect_matrix(matrix: Path) -> tuple[str, bool]:
    """Return the platform of a series matrix, and whether its table is empty."""
    platform = ""
    is_empty = True
    lines = _lines(matrix)
    try:
        for line in lines:
            if named := re.match(rb'!Sample_platform_id\t"?(GPL\d+)', line):
                platform = named[1].decode()
            elif line.startswith(b"!series_matrix_table_begin"):
                next(lines, None)  # the header
                is_empty = next(lines, b"!").startswith(b"!")
                break
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{matrix}: is damaged. Delete it, and fetch it again.") from None
    return platform, is_empty


def _fetch_annotation(root: str, series_url: str, platform: str, target: Path) -> Path | None:
    """Download GEO's annotation of a platform or, where it has made none, the submitter's table.

    Return None if there is neither.
    """

    def keep_table(path: Path) -> None:
        """Cut the series' SOFT family file down to this platform's section."""
        heading = f"^PLATFORM = {platform}".encode()
        section = dropwhile(lambda line: line.strip() != heading, _lines(path))
        lines = [next(section, b""), *takewhile(lambda line: not line.startswith(b"^"), section)]
        if not any(line.startswith(b"!platform_table_end") for line in lines):
            raise _NotFound
        path.write_bytes(gzip.compress(b"".join(lines)))

    submitted = target / f"{platform}.soft.gz"
    if submitted.exists():
        return submitted
    with suppress(_NotFound):
        name = f"{platform}.annot.gz"
        url = f"{root}/platforms/{_parent_folder(platform)}/{platform}/annot/{name}"
        return _retrieve(url, target / name, _require_complete)
    with suppress(_NotFound):
        accession = series_url.rpartition("/")[2]
        return _retrieve(f"{series_url}/soft/{accession}_family.soft.gz", submitted, keep_table)
    return None
