"""``fetch``, against a server on loopback that has the layout of GEO's download folder."""

import gzip
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from support import series_matrix

from markersift import InputError, discover, fetch

MATRIX = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 12))).add_prefix("GSM")
MATRIX.index = [f"{k}_at" for k in range(4)]
STATUS = ["status: case", "status: control"] * 6
TABLE = (
    "!platform_table_begin\nID\tGene symbol\n0_at\tA\n1_at\tA\n2_at\tB\n3_at\n!platform_table_end\n"
)
FILES = {
    "series/GSE1nnn/GSE1456/matrix/GSE1456-GPL96_series_matrix.txt.gz": series_matrix(
        MATRIX, STATUS
    ),
    "series/GSE1nnn/GSE1456/matrix/GSE1456-GPL4133_series_matrix.txt.gz": series_matrix(
        MATRIX, STATUS, platform="GPL4133"
    ),
    "series/GSE1nnn/GSE1456/soft/GSE1456_family.soft.gz": (
        f"^PLATFORM = GPL96\n{TABLE.replace('B', 'X')}^PLATFORM = GPL4133\n{TABLE}^SAMPLE = GSM0\n"
    ),
    "platforms/GPLnnn/GPL96/annot/GPL96.annot.gz": f"^Annotation\n{TABLE}",
    "series/GSEnnn/GSE7/matrix/GSE7_series_matrix.txt.gz": series_matrix(MATRIX[:0], STATUS),
}


@pytest.fixture
def geo(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, content in FILES.items():
        (tmp_path / "geo" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "geo" / name).write_bytes(gzip.compress(content.encode()))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "geo")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        server.url = f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


def test_a_series_of_two_platforms_is_fetched_once_and_can_be_studied(geo, run, tmp_path):
    found = fetch("gse1456", tmp_path / "cache", mirror=geo.url)
    assert [series.annotation.name for series in found] == ["GPL4133.soft.gz", "GPL96.annot.gz"]
    for series in found:
        options = {"annotation": series.annotation, "method": "ridge", "repeats": 1}
        assert discover(series.matrix, "status", **options).model.marker_names == ["A", "B"]
    geo.shutdown()
    geo.server_close()
    status, out, _ = run("fetch", "GSE1456", "--out", tmp_path / "cache", "--mirror", geo.url)
    assert (status, out.count(str(tmp_path / "cache"))) == (0, 4)
    with pytest.raises(InputError, match=r"could not be downloaded \(ConnectionError\)"):
        fetch("GSE7", tmp_path / "cache", mirror=geo.url)


def test_a_sequencing_series_points_to_its_counts(geo, run, tmp_path):
    out = run("fetch", "GSE7", "--out", tmp_path / "cache", "--mirror", geo.url)[1]
    assert f"{geo.url}/series/GSEnnn/GSE7/suppl/" in out


def test_failures_leave_nothing_in_the_cache(geo, tmp_path):
    for accession, message in (("GSE99999", "does not exist"), ("../x", "not a GEO series")):
        with pytest.raises(InputError, match=message):
            fetch(accession, tmp_path / "cache", mirror=geo.url)
    served = tmp_path / "geo/series/GSEnnn/GSE7/matrix/GSE7_series_matrix.txt.gz"
    served.write_bytes(served.read_bytes()[:-20])
    with pytest.raises(InputError, match="arrived damaged"):
        fetch("GSE7", tmp_path / "cache", mirror=geo.url)
    assert [path.name for path in (tmp_path / "cache").iterdir()] == [".GSE7.html"]
