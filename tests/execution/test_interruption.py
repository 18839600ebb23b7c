"""Stopping a study, resuming it, and refusing one that would never end."""

import errno
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from support import clinic, frame, shifted

from markersift import InputError, discover, load_results
from markersift.core.output import CHECKPOINTS, check_folder, claimed, write_folder
from markersift.validation import nested

QUICK = {"outcome": "status", "method": "ridge", "repeats": 1}


@pytest.fixture
def folds_run(monkeypatch):
    calls, run_fold = [], nested._run_fold
    monkeypatch.setattr(nested, "_run_fold", lambda *given: calls.append(1) or run_fold(*given))
    return calls


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_stopped_command_resumes_to_the_same_study(run, study, tmp_path, folds_run, how):
    clinic().to_csv(tmp_path / "cohort.csv", index=False)
    out = tmp_path / "study"
    command = ["discover", tmp_path / "cohort.csv", "--outcome=status", "--repeats=2", "--out", out]
    command.append("--comparison-repeats=2")
    with subprocess.Popen(
        [sys.executable, "-m", "markersift", *command, "--jobs=2"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as first:
        while len(list(out.glob("private/checkpoints/*/fold-*"))) < 2:
            assert first.poll() is None
            time.sleep(0.01)
        first.send_signal(signal.SIGSTOP)
        status, _, error = run(*command)
        assert (status, "another run is writing there" in error) == (2, True)
        (os.killpg if how == "SIGINT" else os.kill)(first.pid, getattr(signal, how))
        first.send_signal(signal.SIGCONT)
        said = first.communicate(timeout=60)[1]  # which also waits for its workers to leave
    assert "Traceback" not in said
    assert how == "SIGKILL" or first.returncode == 130
    assert how == "SIGKILL" or said.endswith("Interrupted. The same command resumes.\n")
    finished = len(list(out.glob("private/checkpoints/*/fold-*")))

    assert run(*command, "--jobs=1")[0] == 0
    assert len(folds_run) == 10 - finished
    resumed = load_results(out)
    assert resumed.performance.model_dump_json() == study.results.performance.model_dump_json()
    assert (out / "model.json").read_text() == study.model.to_json()
    assert not (out / CHECKPOINTS).exists()


def test_a_full_disk_loses_only_the_unfinished_tasks(tmp_path, monkeypatch, folds_run):
    savez = np.savez

    def filling(file, **arrays):
        if len(folds_run) > 3:
            file.write_bytes(b"PK")
            raise OSError(errno.ENOSPC, "No space left on device")
        savez(file, **arrays)

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", filling)
        with pytest.raises(InputError, match=r"No space left.*resumes"):
            discover(clinic(), **QUICK, jobs=1, checkpoints=tmp_path)
    (cut_short,) = tmp_path.glob("*/fold-0.npz")
    cut_short.write_bytes(cut_short.read_bytes()[:300])
    folds_run.clear()
    resumed = discover(clinic(), **QUICK, checkpoints=tmp_path)
    assert len(folds_run) == 3
    assert resumed.results.to_json() == discover(clinic(), **QUICK).results.to_json()


def test_nothing_that_changed_reuses_a_checkpoint(tmp_path, monkeypatch, folds_run):
    graph, edited = tmp_path / "graph.csv", clinic()
    graph.write_text("CRP,albumin\n")
    edited.loc[0, "CRP"] += 0.01

    def folds_needed(table, **changes):
        folds_run.clear()
        options = QUICK | {"method": "graph", "graph": graph, "folds": 2} | changes
        discover(table, **options, checkpoints=tmp_path / "kept")
        return len(folds_run)

    assert [folds_needed(clinic()), folds_needed(clinic(), jobs=1)] == [2, 0]
    assert [folds_needed(edited), folds_needed(clinic(), seed=1)] == [2, 2]
    graph.write_text("CRP,platelets\n")
    assert folds_needed(clinic()) == 2
    monkeypatch.setattr("markersift.execution.checkpoints.code_digest", lambda: "newer")
    assert folds_needed(clinic()) == 2


def test_a_marker_that_moved_to_another_table_reuses_no_checkpoint(tmp_path, folds_run):
    table = frame(*shifted(0, 40, 4), id=[f"P{row}" for row in range(40)])
    for further in (["m2", "m3"], ["m3"]):
        folds_run.clear()
        options = QUICK | {"tables": [table[["id", *further]]], "folds": 2, "stability_runs": 10}
        discover(table.drop(columns=further), **options, checkpoints=tmp_path)
        assert len(folds_run) == 6


def test_checkpoints_never_excuse_replacing_a_finished_study(tmp_path):
    write_folder(tmp_path, {"model.json": b"1", "results.json": b"1"}, force=False)
    (tmp_path / CHECKPOINTS).mkdir(parents=True)
    with pytest.raises(InputError, match="already holds a study"):
        check_folder(tmp_path, force=False)
    (tmp_path / "results.json").unlink()  # as after a kill during the last moves
    write_folder(tmp_path, {"results.json": b"2"}, force=False)
    assert not (tmp_path / "model.json").exists()


def test_a_claim_leaves_nothing_behind(tmp_path):
    with claimed(tmp_path / "a" / "b"):
        assert (tmp_path / "a" / "b").is_dir()
    assert list(tmp_path.iterdir()) == []


def test_a_search_too_large_is_refused_before_it_starts(folds_run):
    table = frame(*shifted(0, 100, 500))
    with pytest.raises(
        InputError, match=r"roughly [\d.,]+ (days|years) on 1 core.*Lower --subsets"
    ):
        discover(table, "status", method="exhaustive", subset_size=5, subsets=10**12, jobs=1)
    with pytest.raises(InputError, match=r"Lower --permutations.*--max-hours"):
        discover(table, "status", permutations=999, max_hours=0.001, jobs=1)
    assert not folds_run
