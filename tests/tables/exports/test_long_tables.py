"""Any table with a sample, an analyte and a value in each row, and tables that only look so."""

import numpy as np
import pandas as pd
import pytest
from exported import assert_measurements, cells_of, melted, messages, plain, read, sheet, written
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cohort_of

from markersift import InputError
from markersift.tables.exports import large

WIDE = plain()


@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    n=st.integers(3, 12),
    by_arrow=st.booleans(),
    rule=st.sampled_from(["first", "last", "mean"]),
)
def test_any_order_gaps_and_replicates_give_what_pandas_gives(seed, n, by_arrow, rule):
    rng = np.random.default_rng(seed)
    long = pd.concat([melted(plain(seed, n)), melted(plain(seed + 1, n)).sample(n, random_state=1)])
    long = long.sample(frac=1, random_state=seed).reset_index(drop=True)
    long.loc[rng.random(len(long)) < 0.1, "value"] = np.nan
    expected = long.groupby(["SampleID", "analyte"])["value"].agg(rule).unstack()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(large, "FEWEST_ROWS", 1 if by_arrow else 999)
        table = read(long, replicates=rule)
    assert_measurements(table, expected.loc[long["SampleID"].unique(), long["analyte"].unique()])


@pytest.mark.parametrize(
    "names",
    [
        ("patient_id", "Biomarker", "Concentration (pg/mL)"),
        ("Sample Name", "test", "result"),
        ("USUBJID", "PARAMCD", "AVAL"),
        ("sample", "gene", "log2_expr"),
    ],
)
def test_it_is_recognised_under_its_usual_names(names):
    assert_measurements(read(melted(WIDE).set_axis(names, axis=1)), WIDE)


def test_other_names_are_declared():
    long = melted(WIDE).set_axis(["wer", "was", "wieviel"], axis=1)
    assert not read(long).exports
    assert_measurements(read(long, long=["wer", "was", "wieviel"]), WIDE)
    with pytest.raises(InputError, match=r"does not have all of .*\(--long\)"):
        read(long, long=["wer", "was", "wert"])
    with pytest.raises(InputError, match="--long takes three columns"):
        read(long, long=["wer", "was"])


def test_columns_about_samples_stay_and_those_about_values_go():
    about = sheet(WIDE).assign(age=np.random.default_rng(0).normal(60, 9, len(WIDE)).round(1))
    long = melted(WIDE).merge(about).assign(unit="pg/mL", cv=np.linspace(1, 9, 120))
    long["LOD"] = long["age"] / 100
    cohort = cohort_of(long, "group")
    twin = cohort_of(about.merge(WIDE.reset_index()), "group")
    assert cohort.markers.names == twin.markers.names == ("age", *WIDE)
    np.testing.assert_array_equal(cohort.markers.values, twin.markers.values)


def test_cells_mean_what_they_do_in_a_wide_table(tmp_path):
    long = melted(WIDE.rename(columns={"OSM": "Na"})).merge(sheet(WIDE)).astype({"value": object})
    long.loc[0, "value"] = "<4"
    long.loc[1, "analyte"] = "il6 "
    markers = cohort_of(written(tmp_path, long, sep=";"), "group").markers
    assert markers.names == ("IL6", "TNF", "CXCL9", "Na")
    assert markers.values[0, :2].tolist() == [2, WIDE["IL6"].iloc[1]]


def two_visits():
    return pd.concat([melted(WIDE).assign(visit="V1"), melted(WIDE + 1).assign(visit="V2")])


def test_several_visits_stop_until_one_or_all_are_chosen():
    for options in ({}, {"replicates": "mean"}):
        with pytest.raises(InputError, match=r"'V1' and 'V2'.*--visit NAME.*--visit all"):
            read(two_visits(), **options)
    second = read(two_visits(), visit="v2")
    np.testing.assert_allclose(cells_of(second)[WIDE.columns].astype(float), WIDE + 1)
    assert "those of 'V2'" in messages(second, "export")
    with pytest.raises(InputError, match="no visit 'V3'"):
        read(two_visits(), visit="V3")
    with pytest.raises(InputError, match="--visit is for"):
        read(WIDE, visit="V1")


@pytest.mark.parametrize("options", [{"visit": "all"}, {"group": "patient"}])
def test_all_visits_of_a_patient_stay_in_one_fold(options):
    long = two_visits().merge(sheet(WIDE)).rename(columns={"SampleID": "patient"})
    cohort = cohort_of(long, "group", **options)
    assert len(cohort.ids) == 60
    assert cohort.groups[:30].tolist() == cohort.groups[30:].tolist()
    assert len(set(cohort.groups)) == 30


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("unit", "ng/mL", r"'IL6' is in 'pg/mL' on row 1, and in 'ng/mL' on row 3"),
        ("group", "case", r"'group' differs within one sample"),
        ("SampleID", "", r"row 3 has a value, but lacks its sample"),
        ("SampleID", "S01", r"'S01' has two values of 'IL6', on row 1 and row 3.*--replicates"),
    ],
)
def test_contradictions_are_named(column, cell, message):
    long = melted(WIDE).merge(sheet(WIDE)).assign(unit="pg/mL")
    long.loc[2, column] = cell
    with pytest.raises(InputError, match=message):
        read(long, ["group"])


def test_equal_values_need_no_rule_and_words_have_no_mean():
    long = melted(WIDE).astype({"value": object})
    assert_measurements(read(pd.concat([long, long.assign(value="N/A"), long])), WIDE)
    with pytest.raises(InputError, match="Only plain numbers have a mean"):
        read(pd.concat([long, long.iloc[:1].assign(value="<2")]), replicates="mean")


def test_two_columns_of_values_stop_unless_one_is_the_standard():
    long = melted(WIDE, value="concentration").assign(MFI=lambda rows: rows["concentration"] * 9)
    with pytest.raises(InputError, match=r"'concentration' and 'MFI'.*--quantity"):
        read(long)
    assert_measurements(read(long, quantity="MFI"), WIDE * 9)


def ordinary_tables():
    rng = np.random.default_rng(0)
    crp, il6 = rng.lognormal(size=(2, 60)).round(2)
    visits = pd.DataFrame({"patient_id": np.repeat(np.arange(30), 2), "visit": [1, 2] * 30})
    once = pd.DataFrame({"patient_id": np.arange(60)})
    genes = rng.choice(["BRCA1", "TP53"], 60)
    return {
        "repeated visits": visits.assign(crp=crp, il6=il6),
        "one marker at each visit": visits.assign(value=crp),
        "a test before and after": visits[["patient_id"]].assign(
            test=["pre", "post"] * 30, crp=crp
        ),
        "a test and its result among markers": visits[["patient_id"]].assign(
            test=["pre", "post"] * 30, result=crp, il6=il6
        ),
        "another kit at each visit": visits.assign(assay=["ELISA", "CLIA"] * 30, value=crp),
        "each patient's mutated gene": once.assign(gene=genes, level=crp),
        "that gene at each visit": visits.assign(gene=np.repeat(genes[:30], 2), level=crp),
        "total protein": visits[["patient_id"]].assign(protein=crp, count=il6),
        "SomaScan's names alone": once.assign(age=crp, **{"seq.10000.28": il6}),
        "a column named Panel": pd.DataFrame({"Panel": genes, "Assay": genes, "crp": crp}),
    }


@pytest.mark.parametrize("kind", ordinary_tables())
def test_an_ordinary_table_is_no_export(kind):
    frame = ordinary_tables()[kind]
    table = read(frame)
    assert not table.exports
    assert table.names == list(frame)


def test_plain_reads_an_export_as_it_stands():
    assert read(melted(WIDE), plain=True).names == ["SampleID", "analyte", "value"]


def test_a_later_visit_does_not_fill_a_gap_but_dates_may_differ():
    wide = plain()
    long = melted(wide)
    when = ["week 4"] + ["baseline"] * (len(long) - 1)
    with pytest.raises(InputError, match=r"'S01' has values of two visits.*--visit"):
        read(long.assign(visit=when))
    dates = ["2024-01-02"] + ["2024-01-01"] * (len(long) - 1)
    assert_measurements(read(long.assign(date=dates)), wide)


def test_runs_that_differ_between_analytes_are_kept_as_batches():
    long = melted(plain())
    runs = long["analyte"] + (long.index % 2).astype(str)
    assert read(long.assign(run=runs)).plates == ("run",)
