"""A command imports no slow library that it has no use for."""

import subprocess
import sys

from support import clinic, frame, shifted

RARELY_NEEDED = {"chardet", "scipy.stats", "sklearn"}
FOR_FITTING = {"joblib", "loky", "numba", "scipy.linalg", "scipy.optimize", "scipy.sparse"}
FOR_THE_REPORT = {"docx", "jinja2", "matplotlib"}
LISTING_MODULES = """
import atexit, sys
from markersift.cli import run_as_program

atexit.register(lambda: print("\\n", *sys.modules))
run_as_program()
"""


def imported_by(*arguments):
    command = [sys.executable, "-c", LISTING_MODULES, *map(str, arguments)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    modules = set(output.splitlines()[-1].split())
    assert "typer" in modules
    return modules


def test_help_needs_no_numpy():
    assert "numpy" not in imported_by("--help")


def test_inspect_and_predict_neither_fit_nor_draw(saved, tmp_path):
    table = tmp_path / "clinic.csv"
    clinic().to_csv(table, index=False)
    unused = RARELY_NEEDED | FOR_FITTING | FOR_THE_REPORT
    assert imported_by("inspect", table, "--outcome=status") & unused == set()
    out = tmp_path / "risks.csv"
    assert imported_by("predict", saved / "model.json", table, "--out", out) & unused == set()


def test_discover_needs_no_rare_library_and_report_reads_no_table(tmp_path):
    table = tmp_path / "clinic.csv"
    frame(*shifted(0, 60, 60)).to_csv(table, index=False)  # wide enough for Lasso-RFE
    out = tmp_path / "study"
    options = ["--outcome=status", "--repeats=1", "--folds=2", "--jobs=1"]
    assert imported_by("discover", table, *options, "--out", out) & RARELY_NEEDED == set()
    assert imported_by("report", out) & (RARELY_NEEDED | FOR_FITTING | {"pandas"}) == set()
