"""The side files of an array platform: annotations, and probe-level intensities."""

import numpy as np
import pandas as pd
import pytest
from support import SHARED, needs_shared

from markersift import InputError
from markersift.cohort.side_files.platform import read_annotation, read_probe_level
from markersift.stats.array_quality import nuse
from markersift.stats.normalisation import Quantiles


@pytest.mark.parametrize(
    "content",
    [
        "a,X\nb,Y\nc,---\nd,X\nd,Y\n",
        "^Annotation\n!platform_table_begin\nID\tTitle\tGene symbol\nA\tx's gene\tX\nb\ty\tY /// "
        "Y\nc\t\t\n!platform_table_end\n",
        "gene;probe\nX;a\nY;b\nNA;c\n",
        "Gene name\tAFFY HG U133A probe\nX\ta\nY\tb\nX;Y\tc\nX,Y\td\n",
        "ID,gene_assignment\na,NM_1 // X // its title /// NM_2 // X // too\nb,NM_3 // Y // z\n",
    ],
)
def test_annotation_files(tmp_path, content):
    (tmp_path / "a.txt").write_text(content)
    genes, gene_of = read_annotation(tmp_path / "a.txt", list("abcd"))
    assert (genes, gene_of.tolist()) == (("X", "Y"), [0, 1, -1, -1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("probe,gene\na,X\n,Y\n", "line 3 has the gene 'Y' but no probe"),
        ("probe,gene\na,X\nb,Y,Z\nc,W\n", "line 3 has 3 cells"),
        ("probe,gene\na,X\nb\nc,W\n", "line 3 has 1 cell"),
        ("p,q,r\na,X,Y\n", "the header on line 1 names no column of genes"),
        ("probe,gene\n1007_s_at,X\n", "gives no gene for any probe"),
    ],
)
def test_malformed_annotation_files(tmp_path, content, message):
    (tmp_path / "a.txt").write_text(content)
    with pytest.raises(InputError, match=f"a.txt: {message}"):
        read_annotation(tmp_path / "a.txt", list("abcd"))


@needs_shared
def test_real_platform_files():
    formats = SHARED / "data/formats"
    for name, probe, gene in (
        ("GPL96.txt", "1053_at", "RFC2"),
        ("GPL96_probe_to_entrez.csv", "33323_r_at", "2810"),
        ("GPL97.annot.gz", "200001_at", "CAPNS1"),
    ):
        assert read_annotation(formats / name, [probe])[0] == (gene,)
    path = formats / "u95_spikein_pm_probe_level.csv"
    ids = [name.removesuffix(".CEL") for name in pd.read_csv(path, nrows=0).columns[2:]]
    intensities, sets, _ = read_probe_level(path, ids)
    quantiles = Quantiles(np.log2(intensities))
    errors = nuse(quantiles.normalised(quantiles.reference(range(len(ids)))), sets)
    assert errors.shape == (1016, 6)
    assert np.median(errors, axis=0) == pytest.approx(1, abs=0.05)
