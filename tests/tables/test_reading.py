"""Files as people save them give the clean file's cohort, or a message that names the cause."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import clinic, cohort_of, findings

from markersift import InputError

CLEAN = clinic().to_csv(index=False)
SEMICOLON = clinic().to_csv(index=False, sep=";", decimal=",")
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, name="cohort.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return cohort_of(path, **options)

    return read


def assert_clean(cohort):
    clean = cohort_of(clinic())
    assert np.array_equal(cohort.markers.values, clean.markers.values, equal_nan=True)
    assert np.array_equal(cohort.outcome.codes, clean.outcome.codes)
    assert cohort.ids == clean.ids
    assert [name.lower() for name in cohort.markers.names] == [
        "crp",
        "albumin",
        "platelets",
        "grade",
    ]


def grouped_digits(mark):
    return clinic().assign(
        platelets=lambda t: [f"{v:,}".replace(",", mark) for v in t["platelets"]]
    )


VARIANTS = {
    "clean": CLEAN,
    "tabs": clinic().to_csv(index=False, sep="\t"),
    "semicolons and decimal commas": SEMICOLON,
    "quoted decimal commas": clinic().to_csv(index=False, decimal=","),
    "Excel's UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": clinic().to_csv(index=False, sep="\t").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "separator line": "sep=;\n" + SEMICOLON,
    "title": "Cohort 2, by status\n\n" + CLEAN,
    "padded title": "Cohort,,,,,\nExported,2024-01-02,,,,\n,,,,,\n" + CLEAN,
    "two header rows": "Admin,Admin,Lab,Lab,Lab,Lab\n" + CLEAN,
    "empty rows": CLEAN.replace("\nP1010", "\n\n,,,,,\nP1010") + "\n,,,,,\n",
    "note below": CLEAN + "\nValues were checked twice\n",
    "total below": CLEAN + "Total,,412,2400,,\n",
    "header again": CLEAN.replace("\nP1030", f"\n{HEADER}\nP1030"),
    "separator at each end": CLEAN.replace("\n", ",\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "spaces": CLEAN.replace(",", " , "),
    "upper-case header": HEADER.upper() + "\n" + BODY,
    "label spellings": CLEAN.replace(",case,", ",Case ,", 3).replace("high", "HIGH", 2),
    "NA": clinic().to_csv(index=False, na_rep="NA"),
    "#N/A": clinic().to_csv(index=False, na_rep="#N/A"),
    "R's row names": clinic().to_csv(index=False, sep="\t").removeprefix("patient\t"),
    "pandas' index": clinic().to_csv(),
    "thousands with commas": grouped_digits(",").to_csv(index=False),
    "thousands with points": grouped_digits(".").to_csv(index=False, sep=";", decimal=","),
    "thousands with spaces": grouped_digits("\N{NO-BREAK SPACE}").to_csv(index=False),
    "a unit in every cell": clinic()
    .assign(CRP=lambda t: t["CRP"].map("{} mg/L".format))
    .to_csv(index=False),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_cohort(read, variant):
    assert_clean(read(VARIANTS[variant]))


def test_gzip_and_a_named_encoding(read):
    assert_clean(read(gzip.compress(CLEAN.encode()), "cohort.csv.gz"))
    cyrillic = read(CLEAN.replace("albumin", "альбумин").encode("cp1251"), encoding="windows-1251")
    assert cyrillic.markers.names[1] == "альбумин"


@pytest.mark.parametrize("label", ["Moë Gônâ-Vuçsémä", "倍兰灌匆", "тети месубо"])
def test_utf_8_is_never_taken_for_another_encoding(read, label):
    assert label in read(CLEAN.replace("case", label)).outcome.classes


def test_a_windows_code_page_is_read_and_named(read):
    cohort = read(CLEAN.replace("albumin", "albumin µmol/L").encode("cp1252"))
    assert cohort.markers.names[1] == "albumin µmol/L"
    assert "1252" in findings(cohort)["encoding"]


def column_of(*cells, **options):
    table = pd.DataFrame({"status": [0, 1] * 6, "value": [*cells, *["7"] * (12 - len(cells))]})
    return cohort_of(table.assign(other=np.linspace(0, 1, 12)), **options)


def test_spellings_of_numbers():
    cells = {
        "1e-3": 0.001,
        "\N{MINUS SIGN}2.5": -2.5,
        "+.5": 0.5,
        "3,25": 3.25,
        "1,234.5": 1234.5,
        "<1.5": 0.75,
        "> 200": 200,
        "n/a": np.nan,
        "-": np.nan,
        "-99": np.nan,
    }
    cohort = column_of(*cells, missing=[-99])
    assert cohort.markers.values[0, :10] == pytest.approx(list(cells.values()), nan_ok=True)
    assert findings(cohort)["detection-limit"].startswith("2 values")


def test_an_ambiguous_number_needs_the_decimal_mark():
    with pytest.raises(InputError, match=r"row 2, column 'value': '1,234'.*--decimal"):
        column_of("5", "1,234")
    with pytest.raises(InputError, match="'1,234' can be read"):
        column_of("0.5", "1,234")
    assert column_of("5", "1,234", decimal=",").markers.values[0, 1] == 1.234
    assert column_of("5", "1,234", decimal=".").markers.values[0, 1] == 1234


@pytest.mark.parametrize("cell", ["haemolysed", "6 months", "3a", "1_2", "inf", "1.2.3"])
def test_a_stray_word_is_named_with_its_row(cell):
    with pytest.raises(InputError, match=rf"row 3, column 'value': '?{re.escape(cell)}"):
        column_of("1", "2", cell)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("\n\n,,\n", "the file is empty"),
        (HEADER, "a header but no rows"),
        (CLEAN[:-12], "line 61 has 4 cells"),
        (CLEAN.replace("P1004,", "P1004,x,"), "line 6 has 7 cells"),
        (CLEAN.replace("P1004", '"P1004'), "line 6 opens a quotation mark"),
        (CLEAN.replace("P1004", '"').replace("P1020", '"'), "lines 6 and 22 join the rows"),
        (CLEAN.replace("platelets", "albumin"), "columns 4 and 5 are both named 'albumin'"),
        (CLEAN.replace("status", "state"), r"no column 'status'.*Did you mean 'state'\?"),
        (np.random.default_rng(0).bytes(4000), "not readable text"),
    ],
)
def test_a_file_that_cannot_be_used_is_explained(read, content, message):
    with pytest.raises(InputError, match=rf"cohort\.csv: .*{message}"):
        read(content)


@given(st.integers(0, len(CLEAN)), st.integers(0, 60), st.text(',;\t"\n\r .-<e1\0', max_size=5))
def test_a_damaged_file_ends_in_a_cohort_or_a_message(tmp_path_factory, start, length, insert):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes((CLEAN[:start] + insert + CLEAN[start + length :]).encode())
    try:
        cohort = cohort_of(path)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert cohort.markers.values.shape[1] == len(cohort.ids) >= 56
