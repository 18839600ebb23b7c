"""One cohort in every format gives one result, and a damaged file a message."""

import gzip
import struct
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import clinic, cohort_of, findings

from markersift import InputError, discover, inspect
from markersift.tables import limits
from markersift.tables.read import read_table

GRADES = {1: "low", 2: "mid", 3: "high"}
STATUS = {0: "control", 1: "case"}
BINARY_KINDS = ["xlsx", "xlsb", "ods", "sav", "zsav", "dta", "parquet"]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def coded():
    """Return the cohort as SPSS users keep it: codes with labels, and -9 for no value."""
    table = clinic()
    return table.assign(
        grade=table["grade"].map({label: code for code, label in GRADES.items()}).fillna(-9),
        status=(table["status"] == "case").astype(int),
        albumin=table["albumin"].fillna(-9),
    )


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([None if cell != cell else cell for cell in row])
    book.save(name)
    return book


def rows_of(table):
    return [list(table.columns), *table.to_numpy(object).tolist()]


def write_ods(name, rows):
    """Write a minimal OpenDocument spreadsheet, for which no library is installed."""

    def cell_xml(cell):
        if pd.isna(cell):
            return "<table:table-cell/>"
        if isinstance(cell, str):
            text = f"<text:p>{cell}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{cell}"/>'

    namespaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"'
        for prefix in ("office", "table", "text", "manifest")
    )
    body = "".join(
        f"<table:table-row>{''.join(map(cell_xml, row))}</table:table-row>" for row in rows
    )
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {namespaces}/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Patients">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def write_xlsb(name, rows):
    """Write a minimal binary workbook, for which no library is installed.

    The comments give the names that the MS-XLSB specification has for the record types.
    """

    def varint(number):
        return bytes([number] if number < 128 else [number % 128 + 128, number // 128])

    def record(kind, content=b""):
        return varint(kind) + varint(len(content)) + content

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    book = [
        record(131),  # BrtBeginBook
        record(143),  # BrtBeginBundleShs
        record(156, struct.pack("<II", 0, 1) + string("rId1") + string("Patients")),  # BrtBundleSh
        record(144),  # BrtEndBundleShs
        record(132),  # BrtEndBook
    ]
    sheet = [
        record(129),  # BrtBeginSheet
        record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1)),  # BrtWsDim
        record(145),  # BrtBeginSheetData
    ]
    for index, row in enumerate(rows):
        sheet.append(record(0, struct.pack("<I13x", index)))  # BrtRowHdr
        for column, cell in enumerate(row):
            position = struct.pack("<I4x", column)
            if isinstance(cell, str):
                sheet.append(record(6, position + string(cell)))  # BrtCellSt
            elif not pd.isna(cell):
                sheet.append(record(5, position + struct.pack("<d", cell)))  # BrtCellReal
    sheet += [record(146), record(130)]  # BrtEndSheetData, BrtEndSheet

    def relationship(kind, target):
        schemas = "http://schemas.openxmlformats.org"
        return (
            f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="rId1" '
            f'Type="{schemas}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
            "</Relationships>"
        )

    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("_rels/.rels", relationship("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/workbook.bin", b"".join(book))
        archive.writestr(
            "xl/_rels/workbook.bin.rels", relationship("worksheet", "worksheets/sheet1.bin")
        )
        archive.writestr("xl/worksheets/sheet1.bin", b"".join(sheet))


def write(kind):
    """Write the cohort as ``c.<kind>``, and return that name and the options that read it."""
    table = clinic()
    labels = {"grade": GRADES, "status": STATUS}
    if kind == "xlsx":
        rows = [["Cohort 2, by status"], [], *rows_of(table), [], ["Checked twice, by hand"]]
        workbook("c.xlsx", Notes=[["status", None, None], ["a", "b", "c"]], Patients=rows)
    elif kind == "ods":
        write_ods("c.ods", rows_of(table))
    elif kind == "xlsb":
        write_xlsb("c.xlsb", rows_of(table))
    elif kind in ("sav", "zsav"):
        pyreadstat.write_sav(
            coded(),
            f"c.{kind}",
            compress=kind == "zsav",
            variable_value_labels=labels,
            missing_ranges={"grade": [-9], "albumin": [-9]},
        )
    elif kind == "dta":
        pyreadstat.write_dta(coded().replace(-9, np.nan), "c.dta", variable_value_labels=labels)
    elif kind == "parquet":
        table.set_index("patient").to_parquet("c.parquet")
    elif kind == "shuffled.csv":
        table.sample(frac=1, random_state=0).to_csv("c.shuffled.csv", index=False)
    elif kind == "sideways.csv":
        table.set_index("patient").T.to_csv("c.sideways.csv")
    elif kind in ("matrix.csv", "upright.csv"):
        values = table.drop(columns="status").set_index("patient").sample(frac=1, random_state=1)
        (values.T if kind == "matrix.csv" else values).to_csv(f"c.{kind}")
        sheet = table[["status", "patient"]].sample(frac=1, random_state=2).assign(age=range(60))
        sheet.to_excel("sheet.xlsx", index=False)
        return f"c.{kind}", {"samples": "sheet.xlsx"}
    return f"c.{kind}", {}


@pytest.mark.parametrize(
    "kind", [*BINARY_KINDS, "shuffled.csv", "sideways.csv", "matrix.csv", "upright.csv"]
)
def test_every_format_gives_the_same_study_and_predictions(study, kind):
    name, options = write(kind)
    other = discover(name, "status", repeats=2, **options)
    assert other.heldout.equals(study.heldout)
    assert other.model.markers == study.model.markers
    assert other.results.performance.auc == study.results.performance.auc
    risks = study.model.predict(name).sort_values("id")
    assert risks["p_case"].tolist() == study.model.predict(clinic())["p_case"].tolist()


def test_sheets_are_chosen_and_never_guessed_between():
    workbook("c.xlsx", Train=rows_of(clinic()), Test=rows_of(clinic(n=40)), Empty=[])
    with pytest.raises(InputError, match=r"'Train' and 'Test' could each .* --sheet"):
        cohort_of("c.xlsx")
    assert [len(cohort_of("c.xlsx", sheet=one).ids) for one in ("train", 2)] == [60, 40]
    with pytest.raises(InputError, match=r"no sheet 'Tset'.*Did you mean 'Test'"):
        cohort_of("c.xlsx", sheet="Tset")
    with pytest.raises(InputError, match="sheet 'Empty' is empty"):
        cohort_of("c.xlsx", sheet="Empty")


def test_a_matrix_and_its_sample_sheet_in_one_workbook():
    values = clinic().set_index("patient")[["CRP", "platelets"]].T.reset_index()
    workbook("c.xlsx", Values=rows_of(values), Who=rows_of(clinic()[["patient", "status"]]))
    audit = inspect("c.xlsx", "status", sheet="Values", samples_sheet="Who")
    assert (audit.n_samples, audit.n_markers) == (60, 2)


def test_a_workbooks_own_numbers_dates_and_merged_cells():
    table = clinic().sort_values("status").astype({"CRP": object})
    table.iloc[:3, 2] = [1.234, "2,5", "<0,5"]
    table["seen"] = pd.date_range("2024-01-01", periods=60).to_pydatetime()
    book = workbook("c.xlsx", Sheet=rows_of(table))
    book["Sheet"].merge_cells("B2:B25")
    book.save("c.xlsx")
    cohort = cohort_of("c.xlsx")
    assert cohort.markers.values[0, :3].tolist() == [1.234, 2.5, 0.25]
    assert cohort.outcome.codes.sum() == 24
    assert "'seen'" in findings(cohort)["date-column"]


def test_a_header_in_two_rows():
    above = ["patient", "status", "Laboratory", None, None, "grade"]
    book = workbook("c.xlsx", Sheet=[above, *rows_of(clinic())])
    for cells in ("A1:A2", "B1:B2", "C1:E1", "F1:F2"):
        book["Sheet"].merge_cells(cells)
    book.save("c.xlsx")
    assert cohort_of("c.xlsx").markers.names == ("CRP", "albumin", "platelets", "grade")


def test_one_new_patient_with_markers_in_rows(study):
    clinic()[:1].drop(columns="status").set_index("patient").T.to_csv("one.csv")
    assert study.model.predict("one.csv").equals(study.model.predict(clinic()[:1]))


def test_a_stray_word_is_named_with_its_row_in_the_sheet():
    rows = [["A title"], *rows_of(clinic())]
    rows[6][2] = "haemolysed"
    workbook("c.xlsx", Sheet=rows)
    with pytest.raises(InputError, match="row 7, column 'CRP': 'haemolysed'"):
        cohort_of("c.xlsx")


def test_value_labels():
    labels = {"status": {0: "geen", 1: "ja"}, "albumin": {-9: "Unknown"}, "grade": {3: "worst"}}
    table = coded().assign(status=lambda t: 1 - t["status"])
    pyreadstat.write_sav(table, "c.sav", variable_value_labels=labels)
    cohort = cohort_of("c.sav")
    assert cohort.outcome.positive == "ja"  # by its code, although it is the more common
    assert cohort_of("c.sav", positive=0).outcome.positive == "geen"
    assert np.isnan(cohort.markers.values[1]).sum() == 2
    assert cohort.markers.levels == {}
    assert "grade=3 (worst)" in findings(cohort)["value-labels"]


def test_an_outcome_with_one_unlabelled_code_keeps_its_labels():
    table = coded()
    table.loc[0, "status"] = 7
    pyreadstat.write_sav(table, "c.sav", variable_value_labels={"status": STATUS})
    assert cohort_of("c.sav", classes=["case", 0]).outcome.classes == ("control", "case")


def test_a_model_of_bare_codes_reads_a_labelled_file():
    bare = coded().replace(-9, np.nan)
    model = discover(bare, "status", categorical="grade", method="ridge", repeats=1).model
    assert model.predict(write("sav")[0]).equals(model.predict(bare))


@pytest.mark.parametrize("kind", BINARY_KINDS)
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_file_that_was_cut_short_gets_a_message(tmp_path, kind, share):
    path = tmp_path / write(kind)[0]
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"c\.{kind}: cannot be read as"):
        cohort_of(path)


@pytest.mark.parametrize("kind", ["xlsx", "sav", "parquet", "shuffled.csv"])
@pytest.mark.parametrize(("limit", "value"), [("ROWS", 50), ("COLUMNS", 5), ("CELLS", 300)])
def test_input_past_a_limit_is_refused(monkeypatch, kind, limit, value):
    name, _ = write(kind)
    monkeypatch.setattr(limits, f"MOST_{limit}", value)
    with pytest.raises(InputError, match=f"limit (is|of) {value}"):
        cohort_of(name)


def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 100_000)
    (tmp_path / "c.csv.gz").write_bytes(gzip.compress(b"0," * 100_000))
    with zipfile.ZipFile("c.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 200_000)
    for name in ("c.csv.gz", "c.xlsx"):
        with pytest.raises(InputError, match="larger than the limit"):
            cohort_of(name)


def test_a_stray_cell_in_a_sheets_far_corner_is_refused():
    book = workbook("c.xlsx", Sheet=rows_of(clinic()))
    book["Sheet"]["XFD900000"] = "x"
    book.save("c.xlsx")
    with pytest.raises(InputError, match="reaches to cell XFD900000"):
        cohort_of("c.xlsx")


@settings(max_examples=50)
@given(st.lists(st.floats(-1e99, 1e99), min_size=1, max_size=20), st.sampled_from(",;"))
def test_numbers_are_read_to_the_last_bit(tmp_path_factory, numbers, separator):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    table = pd.DataFrame({"a": [0.5, *numbers], "b": 0.25})
    table.to_csv(path, index=False, sep=separator, decimal="," if separator == ";" else ".")
    assert read_table(path).cells.numbers[0, 1:].tolist() == numbers
