"""The worker processes that the command uses."""

import os
import signal
import threading
import time
from operator import call
from unittest.mock import Mock

import joblib
import numpy as np
import pytest
from support import clinic

from markersift import InputError, Processes, discover
from markersift.execution import processes as pool

pytestmark = pytest.mark.skipif(joblib.cpu_count() < 2, reason="there is only one core")


@pytest.fixture
def processes():
    """Every task goes to the worker."""
    with Processes(2) as processes:
        assert processes._idle.get() is None
        yield processes


def test_a_worker_gives_the_same_study_and_figures(processes, study, saved, tmp_path):
    helped = discover(clinic(), "status", repeats=2, comparison_repeats=2, processes=processes)
    helped.save(tmp_path, processes=processes)
    for name in ("results.json", "report.html", "heldout.csv"):
        assert (tmp_path / name).read_bytes() == (saved / name).read_bytes()


def test_a_worker_keeps_large_data_passes_errors_on_and_is_missed(processes):
    def in_worker(task, shared, item):
        (result,) = processes.map(task, shared, [item])
        return result

    pid = in_worker(call, (), os.getpid)
    assert pid != os.getpid()
    large = np.ones(50_000_000)
    assert [in_worker(np.take, (large,), k) for k in (0, 1)] == [1, 1]
    # loky looks for leaks a second after a task, and would replace a worker that had grown so.
    in_worker(lambda held, seconds: time.sleep(seconds), (large,), 1.1)
    assert in_worker(lambda held, _: (len(held), os.getpid()), (large,), 0) == (len(large), pid)
    with pytest.raises(IndexError):
        in_worker(np.take, (large,), len(large))
    os.kill(pid, signal.SIGTERM)
    for _ in range(2):
        with pytest.raises(InputError, match=r"fewer --jobs, and it resumes"):
            in_worker(np.take, (large,), 0)


def test_after_its_block_this_process_works_alone():
    with Processes(2) as processes:
        pass
    assert list(processes.map(call, (), [os.getpid] * 2)) == [os.getpid()] * 2


@pytest.fixture
def started(monkeypatch):
    """An event that stands for the start of a worker, on a machine with room for two."""
    event = threading.Event()
    monkeypatch.setattr(pool, "n_processes", lambda jobs: 2)
    monkeypatch.setattr(pool, "_Worker", lambda *_: event.set() or Mock())
    return event


def test_by_default_workers_start_only_for_work_that_repays_them(started, monkeypatch):
    monkeypatch.setattr(pool, "_LONGEST_WAIT", 3600)
    with Processes() as processes:
        assert list(processes.map(abs, (), range(-50, 0))) == list(range(50, 0, -1))
        assert not started.is_set()
        monkeypatch.setattr(pool, "_SECONDS_THAT_REPAY", 0.01)
        list(processes.map(time.sleep, (), [0.005] * 10))
        assert started.is_set()


def test_a_first_task_that_loads_code_does_not_make_the_rest_seem_long():
    assert pool._seconds_left([9.0], 50) == 0
    assert pool._seconds_left([9.0, 0.5, 0.25], 51) == 12


def test_workers_start_during_a_long_task(started, monkeypatch):
    monkeypatch.setattr(pool, "_LONGEST_WAIT", 0.01)
    with Processes() as processes:
        assert list(processes.map(started.wait, (), [60])) == [True]
