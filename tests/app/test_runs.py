"""The queue of studies, with a stand-in for the command."""

import io
import subprocess
import sys
import threading
import time

import pytest

from markersift.app import commands
from markersift.app.records import TABLE
from markersift.app.runs import Runs
from markersift.app.store import Store

# It waits for a file that holds what it is to do next.
STAND_IN = """
import pathlib, time
while not pathlib.Path("next.py").exists():
    time.sleep(0.01)
exec(pathlib.Path("next.py").read_text())
"""
FINISH = "pathlib.Path('study').mkdir(); pathlib.Path('study/results.json').touch()"


@pytest.fixture
def started(monkeypatch):
    processes = []

    def start(words, folder, log, variables):
        command = [sys.executable, "-S", "-c", STAND_IN]
        processes.append(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))
        return processes[-1]

    monkeypatch.setattr(commands, "start", start)
    yield processes
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def submitted(store, runs):
    id = store.create("A study").id
    with store.editing(id) as study:
        study.setup.files[TABLE] = [store.receive(id, io.BytesIO(), "own.csv", TABLE)]
        runs.submit(study)
    return id


def then(store, id, code):
    (store.folder(id) / "new").write_text(code)
    (store.folder(id) / "new").rename(store.folder(id) / "next.py")


def reaches(store, id, phase):
    deadline = time.monotonic() + 60
    while (study := store.load(id)).phase != phase:
        assert time.monotonic() < deadline, study.phase
        time.sleep(0.01)
    return study


def test_studies_run_one_at_a_time_and_a_cancelled_one_loses_its_turn(store, started):
    runs = Runs(store)
    with runs.watching():
        first, second, third = (submitted(store, runs) for _ in range(3))
        reaches(store, first, "running")
        runs.cancel(second)
        assert store.load(third).phase == "waiting"
        then(store, first, FINISH)
        reaches(store, third, "running")
    phases = [store.load(id).phase for id in (first, second, third)]
    assert phases == ["finished", "cancelled", "waiting"]
    assert [process.poll() is not None for process in started] == [True, True]


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("exit = __import__('sys').exit; exit('Error: {}: is wrong.')", "own.csv: is wrong."),
        ("1 / 0", "markersift met a fault of its own."),
        ("__import__('os')._exit(9)", "The work was ended from outside"),
    ],
)
def test_a_study_that_fails_says_why(store, started, code, failure):
    runs = Runs(store)
    with runs.watching():
        id = submitted(store, runs)
        then(store, id, code.format(store.load(id).setup.table.path))
        assert reaches(store, id, "failed").failure.startswith(failure)


@pytest.mark.parametrize("outlives_the_app", [True, False])
def test_after_the_app_was_killed_a_study_is_adopted_or_resumed(store, started, outlives_the_app):
    killed = Runs(store)
    id = submitted(store, killed)
    killed._advance()
    if not outlives_the_app:
        started[0].kill()
        started[0].wait()
    with Runs(store).watching():
        then(store, id, FINISH)
        reaches(store, id, "finished")
    assert len(started) == (1 if outlives_the_app else 2)


def test_a_study_that_a_second_app_leaves_is_taken_up(store, started, monkeypatch):
    first = Runs(store)
    has_looked = threading.Event()
    advance = first._advance
    monkeypatch.setattr(first, "_advance", lambda: (advance(), has_looked.set())[0])
    monkeypatch.setattr("markersift.app.runs._IDLE_SECONDS", 0.05)
    with first.watching():
        assert has_looked.wait(60)
        id = submitted(store, Runs(Store(store.home)))
        then(store, id, FINISH)
        reaches(store, id, "finished")


def test_a_damaged_record_and_other_files_do_not_hide_the_studies(store):
    damaged, whole = (store.create(title) for title in "ab")
    (store.folder(damaged.id) / "app.json").write_text("{")
    (store.home / "notes.txt").touch()
    assert [study.id for study in store.studies()] == [whole.id]
