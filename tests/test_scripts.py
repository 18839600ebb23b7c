"""Every benchmark and replication runs with ``--tiny``, so that none breaks unseen."""

import os
import re
import runpy
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
from support import SHARED, needs_shared

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = (ROOT / "benchmarks", ROOT / "replications")
DATA = SHARED / "data"
# The scripts import these, apart from adelie's side of graph.py, which runs in its own environment.
NOT_SCRIPTS = {
    "benchmarks/adelie_path.py",
    "benchmarks/common.py",
    "benchmarks/fasterrisk_peer.py",
    "benchmarks/glmnet_peer.py",
    "benchmarks/leak_tables.py",
    "benchmarks/ordinary_tables.py",
    "benchmarks/resumable.py",
    "benchmarks/run_size.py",
    "benchmarks/study_figures.py",
    "benchmarks/training_sets.py",
    "replications/shared.py",
}
SHARED_ARGUMENTS = {
    "benchmarks/cohorts.py": [DATA],
    "benchmarks/external.py": [DATA],
    "benchmarks/network.py": [DATA / "formats"],
    "benchmarks/outcome_prediction.py": [DATA],
    "benchmarks/points.py": [DATA],
    "benchmarks/prediction.py": [DATA],
    "benchmarks/sites.py": [DATA],
    "replications/hess.py": [DATA / "hess_mda133_1400probes_PRESELECTED.csv.gz"],
    "replications/lasso_rfe.py": [DATA / "vantveer_breast_78.csv.gz"],
    "replications/pareto_knn.py": [DATA / "heart_cleveland.csv", "num"],
    "replications/three_classifiers.py": [DATA / "mi_complications.csv"],
}
WITH_ABSENT_PEERS = {
    f"benchmarks/{name}.py"
    for name in (
        "external",
        "first_run",
        "graph",
        "lasso",
        "lasso_rfe",
        "outcome_prediction",
        "points",
        "prediction",
        "speed",
        "study",
    )
}
MEASURING_MEMORY = {
    f"benchmarks/{name}.py"
    for name in ("exports", "growth", "network", "outcome_cost", "ratios", "reading", "study")
}
MEASURING_CHILDREN = {"benchmarks/commands.py"}
PROGRESS = "progress.jsonl"
ARGUMENTS = {
    **SHARED_ARGUMENTS,
    "benchmarks/honesty.py": [PROGRESS],
    "benchmarks/outcome_honesty.py": [PROGRESS],
    "benchmarks/leaks.py": [PROGRESS],
}


def every_script():
    """Return a test parameter for each script in the two folders."""
    files = {path.relative_to(ROOT).as_posix() for one in FOLDERS for path in one.glob("*.py")}
    parameters = []
    for script in sorted(files - NOT_SCRIPTS):
        marks = []
        if script in SHARED_ARGUMENTS:
            marks.append(needs_shared)
        if script in MEASURING_MEMORY | MEASURING_CHILDREN:
            marks.append(pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux"))
        parameters.append(pytest.param(script, marks=marks))
    return parameters


@contextmanager
def started_as(script, *arguments):
    """Give this process the arguments and the import path of ``python SCRIPT``, and undo it all."""
    path = ROOT / script
    own_modules = {file.stem for folder in FOLDERS for file in folder.glob("*.py")}
    assert own_modules.isdisjoint(sys.modules)
    with (
        patch.dict(os.environ, PYTHONDONTWRITEBYTECODE="1"),
        patch.object(sys, "dont_write_bytecode", True),
        patch.object(sys, "argv", [str(path), *map(str, arguments)]),
        patch.object(sys, "path", [str(path.parent), *sys.path]),
    ):
        try:
            yield str(path)
        finally:
            # Libraries stay: an extension module cannot be imported twice.
            for name in own_modules:
                sys.modules.pop(name, None)


def exit_status(function, *arguments, **keywords):
    """Call a function, and return what it passed to ``sys.exit``, or 0."""
    try:
        function(*arguments, **keywords)
    except SystemExit as stop:
        return stop.code
    return 0


def tables_in(output):
    """Return each Markdown table as a list of rows of cells."""
    blocks = re.findall(r"(?:^\|.*\|\n)+", output, re.MULTILINE)
    return [[line.split("|")[1:-1] for line in block.splitlines()] for block in blocks]


def files_of_the_scripts():
    """Return when each file in the two folders was last written."""
    return {path: path.stat().st_mtime_ns for folder in FOLDERS for path in folder.rglob("*")}


@pytest.mark.parametrize("script", every_script())
def test_a_tiny_run_prints_finite_tables_and_writes_nothing(script, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    progress = tmp_path / PROGRESS
    progress.write_text("{reading this would fail}\n")
    before = files_of_the_scripts()

    with started_as(script, *ARGUMENTS.get(script, []), "--tiny") as path:
        status = exit_status(runpy.run_path, path, run_name="__main__")
    output = capfd.readouterr().out
    print(output)  # for pytest to show if the test fails

    assert status == 0
    assert not re.search(r"\b(nan|inf)x?\b", output, re.IGNORECASE)
    assert ("peer not run" in output) == (script in WITH_ABSENT_PEERS)
    tables = tables_in(output)
    assert tables
    for columns, _, *rows in tables:
        assert rows
        for cells in rows:
            assert len(cells) == len(columns)
            assert re.search(r"\d", "".join(cells[1:]))

    assert files_of_the_scripts() == before
    assert list(tmp_path.iterdir()) == [progress]
    assert progress.read_text() == "{reading this would fail}\n"


@pytest.mark.parametrize(
    ("arguments", "check", "met", "expected"),
    [
        ([], "target", True, 0),
        ([], "target", False, "\nMissed: the mark"),
        ([], "require", False, "\nMissed: the mark"),
        (["--tiny"], "target", False, 0),
        (["--tiny"], "require", False, "\nMissed: the mark"),
    ],
)
def test_only_a_full_run_fails_for_a_missed_target(arguments, check, met, expected):
    with started_as("benchmarks/common.py", *arguments) as path:
        common = runpy.run_path(path)
        common[check](met, "the mark")
        assert exit_status(common["finish"]) == expected


def test_a_script_leaves_nothing_behind_in_this_process():
    environment = dict(os.environ)
    import_path = list(sys.path)
    with started_as("benchmarks/common.py") as path:
        runpy.run_path(path)
        runpy.run_path(str(ROOT / "replications" / "shared.py"))
        assert os.environ["OPENBLAS_NUM_THREADS"] == "1"
    assert os.environ == environment
    assert sys.path == import_path
    assert "run_size" not in sys.modules
