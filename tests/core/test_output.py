"""What a study writes, and what it must never write or overwrite."""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from support import clinic, frame, shifted

from markersift import InputError, discover, load_results
from markersift.core.output import write_file, write_folder
from markersift.report.render.page import Report


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_the_folder_has_the_documented_files(saved):
    results = json.loads((saved / "results.json").read_text())
    assert results["format"] == 2
    assert results["verdict"] == "signal"
    assert results["data"]["classes"] == {"control": 36, "case": 24}
    assert set(results["performance"]["auc"]) == {"estimate", "low", "high", "apparent"}
    assert results["methods"][results["panel"]["method"]]["markers"] == results["panel"]["markers"]
    assert set(results["findings"][0]) == {"code", "message", "remedy"}
    heldout = pd.read_csv(saved / "heldout.csv")
    assert list(heldout)[:6] == ["id", "repeat", "fold", "status", "p_control", "p_case"]
    assert heldout.groupby("repeat")["id"].nunique().tolist() == [60, 60]
    assert {"figures/odds-ratios.png", "tables/exhaustive-best-panels.csv"} < set(contents(saved))


def test_the_report_can_be_drawn_from_the_saved_results_alone(saved):
    results = load_results(saved)
    assert Report(results).files().items() < contents(saved).items()


def test_patients_are_named_only_in_heldout_and_private(saved):
    naming = {
        name for name, content in contents(saved).items() if re.search(rb"P10\d\d\b", content)
    }
    assert naming == {"heldout.csv", "private/findings.csv"}
    assert pd.read_csv(saved / "private/findings.csv")["id"].tolist() == ["P1003", "P1005", "P1017"]


def test_names_stay_text(tmp_path):
    names = ["</script><b>x", "$a_b$", "肌酐 Л/Ж", "=1+cmd()"]
    table = clinic().set_axis(["patient", "status", *names], axis=1)
    study = discover(table, "status", repeats=1, method="exhaustive", min_subset_size=4)
    files = contents(study.save(tmp_path / "study"))
    page = files["report.html"].decode()
    assert "<b>x" not in page
    assert "&lt;/script&gt;&lt;b&gt;x" in page
    assert not re.search(r"(src|href)=.(?!data:|#)", page)
    assert base64.b64encode(files["figures/selection-frequency.svg"]).decode() in page
    figure = ElementTree.fromstring(files["figures/selection-frequency.svg"])
    assert set(names) < {text.text for text in figure.findall(".//{*}text")}
    assert b"\n'=1+cmd()," in files["tables/selection-frequency.csv"]


def test_without_a_signal_the_summary_names_no_marker():
    study = discover(frame(*shifted(0, n_classes=3, shift=0)), "status", repeats=1)
    top = Report(study.results).html.split("</header>")[0]
    assert study.model.verdict == "not_shown"
    for text in (top.split("</style>")[1], str(study)):
        assert "No signal was shown" in text
        assert not any(re.search(rf"\b{name}\b", text) for name in study.model.marker_names)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_file(tmp_path / "pipe", b"risks")
    assert os.read(reader, 9) == b"risks"
    os.close(reader)


def test_force_replaces_the_study_and_keeps_the_users_files(tmp_path):
    write_folder(tmp_path, {"a": b"1", "tables/old.csv": b"1"}, force=False)
    (tmp_path / "tables/mine.csv").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"already holds a study.*--force"):
        write_folder(tmp_path, {"a": b"2"}, force=False)
    write_folder(tmp_path, {"a": b"2"}, force=True)
    listed = f"{hashlib.sha256(b'2').hexdigest()}  a\n".encode()
    assert contents(tmp_path) == {"a": b"2", "tables/mine.csv": b"mine", ".markersift": listed}


@pytest.mark.parametrize("failing", range(6))
def test_a_failure_midway_leaves_the_earlier_study(tmp_path, monkeypatch, failing):
    write_folder(tmp_path, {"a": b"1", "t/b": b"1"}, force=False)
    before = contents(tmp_path)
    rename = Path.rename
    calls = iter(range(99))

    def flaky(source, target):
        if next(calls) == failing:
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", flaky)
    with pytest.raises(InputError, match="No space left"):
        write_folder(tmp_path, {"a": b"2", "c": b"2"}, force=True)
    assert contents(tmp_path) == before


def test_writing_output_needs_no_numpy():
    code = "import sys, markersift.core.output; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
