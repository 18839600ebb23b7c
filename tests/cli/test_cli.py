import json
import subprocess
import sys

import pandas as pd
import pytest
from support import clinic

from markersift.api import studies


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clinic().to_csv("cohort.csv", index=False)


def test_discover_then_predict(run, study, tmp_path):
    status, out, err = run("discover", "cohort.csv", "--outcome=status", "--out=a/b", "--repeats=2")
    assert status == 0
    assert out.startswith(str(study))
    assert "Validating: 100%" in err
    assert run("predict", "a/b/model.json", "cohort.csv", "--out=new.csv")[0] == 0
    written, expected = pd.read_csv("new.csv"), study.model.predict(clinic())
    assert written["id"].tolist() == expected["id"].tolist()
    assert written["p_case"].tolist() == pytest.approx(expected["p_case"].tolist())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "cohort.csv", "new.csv"]


def test_options_reach_the_study(run, tmp_path):
    clinic().assign(**{"a, b": 1.0}).to_csv("cohort.csv", index=False)
    arguments = "--method lasso --method elastic-net --max-size 2 --repeats 1 --positive control"
    lists = ["--drop", '"a, b", albumin', "--penalty-weights", "platelets=0"]
    assert (
        run("discover", "cohort.csv", "--outcome=status", "--out=s", *arguments.split(), *lists)[0]
        == 0
    )
    results = json.loads((tmp_path / "s/results.json").read_text())
    assert results["settings"]["drop"] == ["a, b", "albumin"]
    assert results["data"]["positive"] == "control"
    assert list(results["methods"]) == ["lasso", "elastic-net"]
    assert len(results["panel"]["markers"]) == 2
    assert "platelets" in results["panel"]["markers"]


def test_demo(run, monkeypatch, tmp_path):
    full = studies.discover
    monkeypatch.setattr(
        studies, "discover", lambda *a, **k: full(*a, **k, repeats=1, subset_size=2)
    )
    assert run("demo")[0] == 0
    results = json.loads((tmp_path / "markersift-demo/results.json").read_text())
    assert results["data"]["classes"] == {"benign": 357, "malignant": 212}
    assert results["data"]["positive"] == "malignant"
    assert results["performance"]["auc"]["low"] > 0.95


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("discover cohort.csv --outcome staus --out new", "Did you mean 'status'?"),
        ("discover absent.csv --outcome status --out new", "absent.csv: cannot be read"),
        ("discover empty.csv --outcome status --out new", "empty.csv: the file is empty"),
        ("discover cohort.csv --outcome status --classes case --out new", "only one class"),
        ("discover cohort.csv --outcome status --method laso --out new", "Did you mean 'lasso'?"),
        ("discover cohort.csv --outcome status --folds 1 --out new", "--folds cannot be 1"),
        ("discover cohort.csv --outcome status --jobs 0 --out new", "--jobs cannot be 0"),
        (
            "discover cohort.csv --outcome status --penalty-weights CRP --out new",
            "--penalty-weights",
        ),
        ("discover cohort.csv --outcome status --encoding nope --out new", "is not 'nope' text"),
        ("discover cohort.csv --outcome status --out cohort.csv", "is a file"),
        ("discover cohort.csv --outcome status --out .", "is not empty"),
        ("predict cut.json cohort.csv --out new.csv", "cut.json: damaged"),
        ("predict model.json cohort.csv --out cohort.csv --force", "is an input"),
        ("predict model.json cohort.csv --out cut.json", "holds something else"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(run, study, tmp_path, arguments, message):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "cut.json").write_text(study.model.to_json()[:200])
    study.model.save("model.json")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = run(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "markersift", "discover", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Find a panel" in done.stdout
    assert not any(name in done.stderr for name in ("numba", "sklearn", "pandas", "numpy"))
