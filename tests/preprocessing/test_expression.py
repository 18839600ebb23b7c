import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from support import SHARED, findings, needs_shared, oracle, shifted

from markersift import InputError, discover, load_model
from markersift.cohort.side_files.platform import read_annotation, read_probe_level
from markersift.stats import array_quality as quality
from markersift.stats.normalisation import Quantiles

QUICK = {"method": "lasso", "repeats": 1}


def normalised(values, training=None):
    quantiles = Quantiles(np.array(values, float))
    return quantiles.normalised(quantiles.reference(training or range(np.shape(values)[1])))


def test_quantile_normalisation_agrees_with_preprocesscore():
    table = oracle("preprocesscore")
    raw, everything, new = (table.filter(like=name).to_numpy() for name in ("raw", "all", "new"))
    assert normalised(raw) == pytest.approx(everything)
    assert normalised(raw, range(4))[:, 4:] == pytest.approx(new)


def test_quantile_normalisation_by_hand_with_ties_and_gaps():
    assert normalised([[5, 4], [2, 1], [3, 6]]).T.tolist() == [[5.5, 1.5, 3.5], [3.5, 1.5, 5.5]]
    odd = normalised([[1, 7, 9], [2, 7, np.nan], [6, 7, 3]], [0])
    assert odd.T.ravel() == pytest.approx([1, 2, 6, 3, 3, 3, 6, np.nan, 1], nan_ok=True)


@given(st.integers(0, 10**6))
def test_a_rising_distortion_of_a_new_array_changes_nothing(seed):
    values = np.random.default_rng(seed).normal(size=(30, 4)).round(1)
    distorted = np.column_stack([values[:, :3], np.exp(values[:, 3])])
    assert np.array_equal(normalised(values, range(3)), normalised(distorted, range(3)))


def test_nuse_follows_the_weights_of_rlm():
    table = oracle("rlm")
    errors = 1 / np.sqrt(table.filter(like="weight").sum().to_numpy())
    ours = quality.nuse(table.filter(like="value").to_numpy(), np.zeros(11, np.int64))[0]
    assert ours == pytest.approx(errors / np.median(errors), abs=1e-3)


def arrays(n=48, seed=0):
    """Intensities of 150 genes with two probes each. Gene 0's second probe carries the outcome."""
    x, y = shifted(seed, n, p=300, shift=0)
    x[:, 1] = 2 * x[:, 1] + 6 * y
    means = np.random.default_rng(1).uniform(5, 12, 300)
    table = pd.DataFrame(2 ** (means + 0.3 * x)).add_prefix("probe")
    return table.assign(sample=[f"S{k}" for k in range(n)], status=y, age=30.0 + np.arange(n) % 7)


@pytest.fixture
def annotation(tmp_path):
    genes = [f"G{j // 2}" for j in range(298)] + ["", "G1 /// G2"]
    path = tmp_path / "platform.txt"
    path.write_text("ID\tGene symbol\n" + "".join(f"probe{j}\t{g}\n" for j, g in enumerate(genes)))
    return path


def test_the_whole_pipeline_from_table_to_prediction(annotation, tmp_path):
    table = arrays()
    probes = table.columns[:300]
    table.loc[5, probes] *= 2 ** np.random.default_rng(0).normal(0, 2, 300)  # a bad array
    twin = table.loc[[7]].assign(sample="twin")
    twin[probes] *= 1.01
    table = pd.concat([table, table.loc[[3]], twin], ignore_index=True)
    options = {"expression": True, "annotation": annotation, "covariates": "age"}
    study = discover(table, "status", **options, **QUICK)

    ids = {finding.code: finding.ids for finding in study.results.findings}
    assert ids["repeated-samples"] == ("S3",)
    assert ids["near-duplicates"] == ("S7", "twin")
    assert "S5" in ids["array-quality"]
    assert {"nuse-unavailable", "log-transform", "whole-arrays"} < set(ids)
    assert "298 probes became 149 genes" in findings(study.results)["probes-collapsed"]
    assert (study.results.data.n_samples, study.results.data.n_markers) == (49, 150)
    assert study.heldout.query("id in ['S7', 'twin']")["fold"].nunique() == 1

    folder = study.save(tmp_path / "study")
    assert (folder / "figures/pca.svg").exists()
    model, new = load_model(folder), arrays(20, seed=5)
    assert dict(zip(model.marker_names, model.marker_columns, strict=True))["G0"] == "probe1"
    ranks = new[probes].rank(axis=1).astype(int) - 1
    values = new.assign(**{name: model.arrays.reference[ranks[name]] for name in probes})
    by_hand = expit(
        values[model.marker_columns] @ model.predictor.coef[0] + model.predictor.intercept
    )
    assert model.predict(new)["p_1"].to_numpy() == pytest.approx(by_hand)
    trained = table[:48].query("sample not in @ids['array-quality']")
    logs = np.log2(1 + pd.concat([trained, twin])[probes].to_numpy())
    assert model.arrays.reference == pytest.approx(np.sort(logs).mean(axis=0))

    with pytest.raises(InputError, match="normalises whole arrays, so give all 300 probes"):
        model.predict(new[model.marker_columns])
    new.loc[0, probes[100:]] = np.nan
    assert "too much of the array is missing" in model.predict(new)["note"][0]


def test_a_model_with_only_the_log_needs_only_its_panel():
    table = arrays().drop(columns="age")
    model = discover(table, "status", preprocess="log", **QUICK).model
    logs = table.assign(**np.log2(1 + table.iloc[:, :300]))
    on_logs = discover(logs, "status", **QUICK).model.predict(logs)
    assert model.predict(table[["sample", *model.marker_names]]).equals(on_logs)
    again = discover(logs, "status", expression=True, **QUICK)
    assert "logarithms already" in findings(again.results)["log-transform"]


def test_only_a_samples_id_marks_a_row_as_a_repeat():
    table = (
        arrays().drop(columns="sample").sort_values("status").assign(batch_id=np.arange(48) // 4)
    )
    assert (
        discover(table, "status", expression=True, drop="batch_id", **QUICK).results.data.n_samples
        == 48
    )
    with pytest.raises(InputError, match="--group 'batch_id'"):
        discover(table, "status", expression=True)


def test_small_counts_are_not_taken_for_logarithms():
    table = arrays().drop(columns="age")
    table.iloc[:, :300] = np.random.default_rng(0).poisson(5, (48, 300))
    assert discover(table, "status", expression=True, **QUICK).model.arrays.log


def test_refusals():
    table = arrays()
    with pytest.raises(InputError, match="'S3' has one outcome on row 4 and another on row 49"):
        discover(
            pd.concat([table, table.loc[[3]].assign(status=1 - table["status"][3])]),
            "status",
            expression=True,
        )
    with pytest.raises(InputError, match="has 11 expression values"):
        discover(table.iloc[:, 290:], "status", preprocess="quantile")


def test_a_noisy_array_fails_nuse_and_is_left_out(tmp_path):
    table, rng = arrays(), np.random.default_rng(2)
    noise = rng.normal(size=(440, 48)) * np.where(np.arange(48) == 9, 0.8, 0.2)
    level = pd.DataFrame(
        2 ** (rng.uniform(5, 12, (440, 1)) + noise), columns=table["sample"] + ".CEL"
    )
    level.assign(probeset=np.arange(440) // 11).to_csv(tmp_path / "pm.csv", index=False)
    study = discover(table, "status", probe_level=tmp_path / "pm.csv", **QUICK)
    assert [f.ids for f in study.results.findings if f.code == "nuse"] == [("S9",)]
    assert "S9" not in set(study.heldout["id"])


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
    errors = quality.nuse(normalised(np.log2(intensities)), sets)
    assert errors.shape == (1016, 6)
    assert np.median(errors, axis=0) == pytest.approx(1, abs=0.05)
