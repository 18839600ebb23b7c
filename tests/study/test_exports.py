"""Studies of exports: their plain twins, their models on other layouts, and the shared cases."""

import numpy as np
import pandas as pd
import pytest
from exported import (
    adat,
    in_rows,
    melted,
    olink_long,
    olink_wide,
    plain,
    sheet,
    soma_samples,
    written,
)
from support import SHARED, findings, needs_shared

import markersift
from markersift import InputError
from markersift.study.reading import read_cohort
from markersift.study.settings import Settings

QUICK = {"repeats": 1, "folds": 3, "method": "forward", "jobs": 1}
WIDE = plain(n=40)


def risks(model, source, **options):
    return model.predict(source, **options).set_index("id")["p_case"]


@pytest.fixture(scope="module")
def olink_study():
    return markersift.discover(olink_long(WIDE), samples=sheet(WIDE), outcome="group", **QUICK)


def test_an_export_gives_the_study_of_its_plain_twin(olink_study):
    twin = markersift.discover(WIDE, samples=sheet(WIDE), outcome="group", **QUICK)
    assert olink_study.results.performance.to_json() == twin.results.performance.to_json()
    pd.testing.assert_series_equal(risks(olink_study.model, WIDE), risks(twin.model, WIDE))


def test_a_model_scores_and_is_validated_on_every_layout(olink_study, tmp_path, run):
    folder = olink_study.save(tmp_path / "study")
    assert "an Olink export (long layout)" in (folder / "methods.txt").read_text()
    model = markersift.load_model(folder / "model.json")
    new = plain(1, n=40).rename(index="N{}".format)
    wide_file = written(tmp_path, olink_wide(new), "wide.xlsx", header=False)
    for source in (olink_long(new), wide_file, melted(new)):
        pd.testing.assert_series_equal(risks(model, source), risks(model, new))
    pd.testing.assert_series_equal(risks(model, melted(new[:1])), risks(model, new[:1]))
    checks = [markersift.validate(model, one, samples=sheet(new)) for one in (wide_file, new)]
    assert checks[0].results.performance.to_json() == checks[1].results.performance.to_json()
    assert "Olink export (wide layout)" in checks[0].results.exports[0].description
    assert "Format: Olink." in run("inspect", wide_file)[1]

    cycles = written(tmp_path, olink_wide(new, kind="Ct data"), header=False)
    with pytest.raises(InputError, match="learned from 'NPX', and this file has 'Ct'"):
        model.predict(cycles)


@pytest.mark.parametrize("name", ["long.csv", "long.xlsx"])
def test_a_model_scores_a_long_file_whose_first_row_names_its_marker(olink_study, tmp_path, name):
    model = olink_study.model
    with_words = melted(WIDE).assign(unit="NPX", matrix="plasma")
    for long in (olink_long(WIDE), with_words):
        scored = risks(model, written(tmp_path, long, name))
        pd.testing.assert_series_equal(scored, risks(model, WIDE))


def test_a_model_reads_undetected_proteins_as_it_learned_them():
    amounts = (1e3 * 2**WIDE).round()
    gaps = amounts.assign(IL6=amounts["IL6"].mask(WIDE["IL6"] < 5.5))
    zeros = gaps.fillna(0)
    maxquant = in_rows(zeros, {"Protein IDs": WIDE.columns}, "LFQ intensity {}".format)
    diann = in_rows(gaps, {"Protein.Group": WIDE.columns, "Genes": WIDE.columns})
    for own, other, twin in ((maxquant, diann, zeros), (diann, maxquant, gaps)):
        model = markersift.discover(own, samples=sheet(WIDE), outcome="group", **QUICK).model
        assert "IL6" in model.marker_names
        pd.testing.assert_series_equal(risks(model, other), risks(model, twin))


def test_a_model_of_an_adat_scores_its_tables(tmp_path):
    rfu = (10 * 2**WIDE).round(1).set_axis([f"seq.1000{k}.1" for k in range(4)], axis=1)
    (tmp_path / "a.adat").write_text(adat(soma_samples(rfu), rfu), newline="")
    model = markersift.discover(tmp_path / "a.adat", outcome="Group", **QUICK).model
    table = pd.concat([soma_samples(rfu), rfu.reset_index(drop=True)], axis=1)
    for source in (written(tmp_path, table), rfu):
        pd.testing.assert_series_equal(risks(model, source), risks(model, tmp_path / "a.adat"))


def test_a_model_remembers_its_quantity():
    ibaq = (1e3 * 2**WIDE).round()
    lfq = in_rows(ibaq.iloc[::-1].set_axis(ibaq.index), {}, "LFQ intensity {}".format)
    export = in_rows(ibaq, {"Protein IDs": ibaq.columns}, "iBAQ {}".format).join(lfq)
    options = {"samples": sheet(WIDE), "outcome": "group", "quantity": "iBAQ"}
    model = markersift.discover(export, **options, **QUICK).model
    pd.testing.assert_series_equal(risks(model, export), risks(model, ibaq))
    with pytest.raises(InputError, match="learned from 'iBAQ'"):
        model.predict(export.filter(regex="^(?!iBAQ)"))


def test_a_model_remembers_its_columns_visit_and_rule():
    parts = [(WIDE - 1, 1), (WIDE + 1, 1), (plain(3, n=40), 2)]
    long = pd.concat([melted(part, "was", "wert").assign(visit=visit) for part, visit in parts])
    options = {"long": ["SampleID", "was", "wert"], "visit": 1, "replicates": "mean"}
    model = markersift.discover(
        long, samples=sheet(WIDE), outcome="group", **options, **QUICK
    ).model
    pd.testing.assert_series_equal(risks(model, long), risks(model, WIDE))


def test_npx_values_are_known_to_be_logarithms():
    options = {"samples": sheet(WIDE), "outcome": "group", "ratios": True}
    assert (
        "taken as logarithms" in findings(markersift.inspect(olink_long(WIDE), **options))["ratios"]
    )
    assert "taken as amounts" in findings(markersift.inspect(WIDE, **options))["ratios"]


CASES = SHARED / "cases/exports"


def cohort_in(source, samples=None, outcome="group", **options):
    settings = Settings.checked({"outcome": outcome, **options})
    source = CASES / source if isinstance(source, str) else source
    return read_cohort(source, samples and CASES / samples, settings).preprocessed.cohort


def turned(name, first, columns, pattern, **options):
    """A shared matrix as a plain table: the columns that match, named by what they match."""
    matrix = pd.read_csv(CASES / name, sep="\t", **options).set_index(first).filter(regex=columns)
    return matrix.set_axis(matrix.columns.str.extract(pattern)[0].rename("sample"), axis=1).T


def twin_of(name):
    """The plain table of a shared export, as pandas makes it."""
    if name.startswith("olink"):
        return pd.read_csv(CASES / "olink_plain.csv")
    if name in ("proteinGroups.txt", "lfq_500.txt"):
        return turned(name, "Protein IDs", "^LFQ", r"(S\d+)").filter(regex="^Q")
    if name == "pg_matrix.tsv":
        return turned(name, "Protein.Group", "raw", r"(S\d+)")
    if name == "featurecounts.txt":
        return turned(name, "Geneid", "bam", r"(S\d+)", skiprows=1)
    if name == "hugo_dups.txt":
        return turned(name, "Entrez_Gene_Id", r"^S\d", r"(S\d+)").add_prefix("gene ")
    if name == "small.adat":
        names = ["SampleId", "Group", "", "A", "B", "C"]
        return pd.read_csv(CASES / name, sep="\t", skiprows=64, names=names).drop(columns="")
    if name == "soma.csv":
        return pd.read_csv(CASES / name).filter(regex="^SampleId|^Group|^seq")
    if name == "biotab.txt":
        return pd.read_csv(CASES / name, sep="\t", skiprows=[1, 2]).iloc[:, :-1]
    return pd.read_csv(CASES / name).filter(regex="^(?!redcap)").groupby("record_id").first()


@needs_shared
@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("olink_long.csv", {"samples": "olink_sheet.csv"}, (4, 30)),
        ("olink_wide.csv", {"samples": "olink_sheet.csv"}, (4, 30)),
        ("proteinGroups.txt", {"samples": "mq_sheet_plain.csv"}, (17, 50)),
        ("lfq_500.txt", {"samples": "mq_sheet_plain.csv"}, (500, 10)),
        ("pg_matrix.tsv", {"samples": "mq_sheet.csv"}, (12, 24)),
        ("featurecounts.txt", {"samples": "mq_sheet.csv"}, (12, 24)),
        ("small.adat", {"outcome": "Group"}, (3, 20)),
        ("soma.csv", {"outcome": "Group"}, (15, 50)),
        ("biotab.txt", {"outcome": "vital_status"}, (2, 60)),
        ("redcap_repeat.csv", {"outcome": "sepsis"}, (4, 60)),
        ("hugo_dups.txt", {"samples": "sheet30.csv"}, (7, 30)),
    ],
)
def test_each_shared_export_gives_the_cohort_of_its_plain_twin(name, options, shape):
    cohort = cohort_in(name, **options)
    # A plain table cannot say whether it holds counts.
    twin = cohort_in(twin_of(name), counts=name == "featurecounts.txt", **options)
    assert cohort.markers.values.shape == shape
    assert cohort.ids == twin.ids
    np.testing.assert_array_equal(cohort.markers.values, twin.markers.values)
    np.testing.assert_array_equal(cohort.outcome.codes, twin.outcome.codes)


@needs_shared
def test_the_shared_contaminant_gives_no_signal_and_predict_scores_only_samples():
    options = {"samples": CASES / "mq_sheet_plain.csv", "outcome": "group"}
    study = markersift.discover(CASES / "proteinGroups.txt", **options, **QUICK)
    assert study.results.verdict == "not_shown"
    assert len(study.model.predict(CASES / "proteinGroups.txt")) == 50
