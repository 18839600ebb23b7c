"""Text that a spreadsheet would run as a formula stays text in CSV files."""

import pandas as pd
from support import clinic

from markersift import discover
from markersift.core.output import csv_bytes


def test_numbers_and_signs_are_not_taken_for_formulas():
    row = ["-1", "+", -0.5, "-1+x", "@a", " =a", float("nan")]
    assert csv_bytes(["a"], [row]) == b"a\n-1,+,-0.5,'-1+x,'@a,' =a,\n"


def test_formulas_stay_text_in_every_csv_file(tmp_path):
    table = clinic().rename(columns={"CRP": "=CRP()", "albumin": "@alb"})
    table = table.replace({"case": "+case", "control": "-control", "P1001": "=1+1"})
    folder = discover(table, "status", repeats=1).save(tmp_path / "study")
    cells = pd.concat(
        pd.read_csv(path, header=None, dtype=str).stack() for path in folder.rglob("*.csv")
    )
    words = cells[pd.to_numeric(cells, errors="coerce").isna()].dropna()
    assert not words.str.match(r"[=+\-@]").any()
    assert {"'=CRP()", "'+case", "'=1+1"} <= set(words)
