"""Olink's exports, long and wide."""

import numpy as np
import pandas as pd
import pytest
from exported import (
    assert_measurements,
    cells_of,
    ids_of,
    messages,
    olink_long,
    olink_wide,
    plain,
    read,
    sheet,
    written,
)
from support import cohort_of

import markersift
from markersift import InputError
from markersift.tables import limits
from markersift.tables.exports import large

WIDE = plain()


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """Both ways of reading a long table: like any other, and by Arrow."""
    if request.param == "large":
        monkeypatch.setattr(large, "FEWEST_ROWS", 10)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("npx.csv", {}),
        ("npx.csv", {"sep": ";", "decimal": ","}),
        ("npx.csv.gz", {"sep": ";"}),
        ("npx.txt", {"encoding": "utf-16"}),
        ("npx.xlsx", {}),
        ("npx.parquet", {}),
    ],
)
def test_a_long_file_gives_its_plain_twin(tmp_path, size, name, options):
    table = read(written(tmp_path, olink_long(WIDE), name, **options))
    assert_measurements(table, WIDE)
    assert table.names[: table.n_descriptions] == ["SampleID", "PlateID", "QC_Warning"]
    assert table.scale == "log"
    assert "'LOD'" in messages(table, "export-metadata")


def test_a_long_data_frame_gives_its_plain_twin(size):
    assert_measurements(read(olink_long(WIDE).astype({"Assay": "category"})), WIDE)


@pytest.mark.parametrize("name", ["npx.csv", "npx.xlsx"])
@pytest.mark.parametrize("expected", [(), ("IL6", "TNF")])
def test_a_wide_file_gives_its_plain_twin(tmp_path, name, expected):
    table = read(written(tmp_path, olink_wide(WIDE), name, header=False), expected)
    assert_measurements(table, WIDE)
    assert table.names[: table.n_descriptions] == ["SampleID", "PlateID", "QC_Warning"]
    assert not messages(table, "cut-short")


def test_a_wide_file_that_pandas_has_read_gives_the_same(tmp_path):
    path = written(tmp_path, olink_wide(WIDE), header=False)
    assert_measurements(read(pd.read_csv(path)), WIDE)


def test_a_long_file_may_have_more_rows_than_a_table_of_patients(tmp_path, monkeypatch):
    wide = plain(n=100, names=[f"P{k}" for k in range(30)])
    monkeypatch.setattr(limits, "MOST_ROWS", 500)
    monkeypatch.setattr(limits, "MOST_TABLE_LINES", 1_500)
    for source in (
        olink_long(wide),
        *(written(tmp_path, olink_long(wide), f"a.{ending}") for ending in ("csv", "parquet")),
    ):
        assert_measurements(read(source), wide)
        with monkeypatch.context() as patch, pytest.raises(InputError, match="2,500"):
            patch.setattr(limits, "MOST_LONG_ROWS", 2_500)
            read(source)


def test_a_file_too_long_to_be_read_by_row_says_where_it_was_cut(tmp_path, monkeypatch):
    path = written(tmp_path, olink_long(plain(n=300)))
    path.write_bytes(path.read_bytes()[:-30])
    monkeypatch.setattr(limits, "MOST_ROWS", 500)
    with pytest.raises(InputError, match=r"line 1201 has \d cells.*cut short"):
        read(path)


def test_controls_are_left_out_by_their_type_or_else_by_their_names(size):
    wide = plain(names=["IL6", "TNF", "Incubation control 1"])
    wide = wide.rename(index={"S01": "CONTROL_SAMPLE_AS 1", "S02": "Neg Ctrl", "S03": "Control 1"})
    by_name = read(olink_long(wide))
    assert_measurements(by_name, wide.iloc[2:, :2])
    assert ids_of(by_name, "control-samples") == ["CONTROL_SAMPLE_AS 1", "Neg Ctrl"]
    assert "2 control samples and 1 control assay" in messages(by_name, "export")

    long = olink_long(WIDE)
    long["SampleType"] = np.where(long["SampleID"] == "S01", "PLATE_CONTROL", "SAMPLE")
    long["AssayType"] = np.where(long["Assay"] == "OSM", "ext_ctrl", "assay")
    assert_measurements(read(long), WIDE.iloc[1:, :3])


def test_a_studys_own_controls_are_patients():
    long = olink_long(WIDE).merge(sheet(WIDE).rename(columns={"group": "Sample_Type"}))
    assert len(cohort_of(long, "Sample_Type").ids) == len(WIDE)


def test_failed_values_are_gaps_and_warnings_are_kept(size):
    long = olink_long(WIDE).rename(columns={"QC_Warning": "SampleQC"})
    long["AssayQC"] = np.where(long["Assay"] == "TNF", "WARN", "PASS")
    long.loc[long["SampleID"] == "S01", "SampleQC"] = "FAIL"
    long.loc[[1, 2], "SampleQC"] = ["FAIL", "WARN"]
    table = read(long)
    expected = WIDE.iloc[1:].copy()
    expected.loc["S02", "IL6"] = np.nan
    assert_measurements(table, expected)
    assert ids_of(table, "quality-flags") == ["S02", "S03", "S01"]
    assert "'TNF'" in messages(table, "quality-flags")
    passed = markersift.inspect(long, samples=sheet(WIDE), outcome="group", where="SampleQC=Pass")
    assert passed.n_samples == len(WIDE) - 3


def test_no_value_or_assay_is_changed_for_being_below_its_limit():
    """A filter on the share of such values would learn from the held-out samples."""
    table = read(olink_long(WIDE).assign(LOD=100.0, MissingFreq=1.0))
    assert_measurements(table, WIDE)
    assert "limit of detection (120) were kept" in messages(table, "export")


def test_one_protein_on_two_panels_is_two_markers_and_a_model_finds_either():
    second = olink_long(WIDE[["IL6"]] + 1, panel="Oncology", first_id=200)
    table = read(pd.concat([olink_long(WIDE), second]))
    assert table.names[3:] == ["IL6 (OID00100)", "TNF", "CXCL9", "OSM", "IL6 (OID00200)"]
    alone = read(second)
    assert alone.names[alone.look_up("IL6 (OID00200)")] == "IL6"
    assert alone.look_up("IL6 (OID00100)") is None
    without_ids = read(pd.concat([olink_long(WIDE), second]).drop(columns="OlinkID"))
    assert without_ids.names[-1] == "IL6 (Oncology)"


def test_the_quantity_is_npx_unless_another_is_named(size):
    long = olink_long(WIDE).assign(Count=7, PCNormalizedNPX=lambda rows: rows["NPX"] + 1)
    assert_measurements(read(long), WIDE)
    assert_measurements(read(long, quantity="pcnormalizednpx"), WIDE + 1)
    with pytest.raises(InputError, match=r"no quantity 'LFQ'.*'PCNormalizedNPX'"):
        read(long, quantity="LFQ")
    with pytest.raises(InputError, match=r"none is the standard one.*--quantity"):
        read(long.drop(columns="NPX"))


def test_a_sample_on_two_plates_stops_until_a_rule_is_chosen(tmp_path, size):
    again = olink_long(WIDE.iloc[:1] + 1, "plate2")
    path = written(tmp_path, pd.concat([olink_long(WIDE), again]))
    message = r"'S01' has two values of 'IL6', on line 2 and line 122.*--replicates"
    with pytest.raises(InputError, match=message):
        read(path)
    for rule, shift in (("first", 0), ("last", 1), ("mean", 0.5)):
        table = read(path, replicates=rule)
        assert_measurements(table, WIDE.add([shift] + [0] * 29, axis=0))
        assert "several values (4 times)" in messages(table, "export")
    assert cells_of(read(path, replicates="last"))["PlateID"]["S01"] == "plate2"


@pytest.mark.parametrize("order", ["Assay", "SampleID"])
def test_a_long_file_that_was_cut_says_where(tmp_path, size, order):
    path = written(tmp_path, olink_long(WIDE).sort_values(order, kind="stable"))
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:-2]))
    with pytest.raises(InputError, match=r"ends on line 119.*cut short"):
        read(path)
    path.write_text("".join(lines[:-2]) + "\n" + lines[-2][:12])
    with pytest.raises(InputError, match=r"line 121 has \d cells.*cut short"):
        read(path)
    path.write_text("".join(lines[:5] + lines[6:-1]))  # as after a user's own filter
    assert len(read(path).positions) == len(WIDE)


def test_a_wide_file_without_its_footer_says_where_it_ends(tmp_path):
    table = read(written(tmp_path, olink_wide(WIDE).iloc[:-5], header=False))
    assert "ends on line 35" in messages(table, "cut-short")


def test_files_that_were_joined_end_to_end_are_one(tmp_path, size):
    path = tmp_path / "both.csv"
    parts = [olink_long(part).to_csv(index=False) for part in (WIDE.iloc[:20], WIDE.iloc[20:])]
    path.write_text("Study 12\n\n" + "\n".join(parts))
    assert_measurements(read(path), WIDE)


@pytest.mark.parametrize("layout", ["long", "wide", "second panel", "further table"])
def test_a_plate_that_goes_with_the_outcome_stops_the_study(tmp_path, layout):
    plates = ["A", "B"]
    source = olink_long(WIDE, plates)
    options = {"samples": sheet(WIDE)}
    name = "PlateID"
    if layout == "wide":
        source = written(tmp_path, olink_wide(WIDE, plates), header=False)
    elif layout == "second panel":
        first = olink_long(plain(1, names=["A1", "B1"]), ["A"] * 15 + ["B"] * 15, "Neuro", 200)
        source = pd.concat([first, source])
        name = "Inflammation PlateID"
    elif layout == "further table":
        options = {"tables": [source]}
        source = sheet(WIDE).assign(age=plain(2)["TNF"].to_numpy() * 10)
    audit = markersift.inspect(source, outcome="group", **options)
    assert [stop.code for stop in audit.stops] == ["batch-effect"]
    assert f"'{name}'" in audit.stops[0].message


def test_the_columns_of_a_wide_export_may_be_in_any_order(tmp_path):
    wide = plain()
    path = written(tmp_path, olink_wide(wide).iloc[:, ::-1], header=False)
    assert_measurements(read(path), wide.iloc[:, ::-1])


def test_two_exports_that_share_their_plates_are_joined_by_sample():
    wide = plain()
    other = plain(1).add_suffix("b")
    table = read(olink_long(wide, ["p1", "p2"]), tables=[olink_long(other, ["p1", "p2"])])
    assert_measurements(table, wide.join(other))
