"""A real Dask scheduler and worker processes, all on loopback."""

import json
import socket
import subprocess
import sys
import time

import pytest
from distributed import Client
from support import OTHER_KINDS, clinic, frame, matched_table, shifted

from markersift import InputError, discover
from markersift.execution import cluster

OPTIONS = {"outcome": "status", "repeats": 2, "permutations": 1}
EVERY_OTHER_KIND = OTHER_KINDS | {
    "matched": (matched_table, {"outcome": "status", "matched": "pair"})
}


class Dask:
    def __init__(self, folder):
        self.processes, self._folder, file = [], folder, folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={file}")
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def _start(self, *arguments):
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        self.processes.append(subprocess.Popen(command, cwd=self._folder))
        return self.processes[-1]

    def worker(self):
        return self._start("worker", self.address, "--nthreads=1", "--no-nanny")

    def ask(self, question):
        with Client(self.address, set_as_default=False) as client:
            return question(client)


@pytest.fixture
def dask(tmp_path):
    yield (running := Dask(tmp_path))
    for process in running.processes:
        process.kill()
        process.wait()


def interrupt(stage, share):
    if (share or 0) > 0.8:
        raise KeyboardInterrupt


def test_threads_a_cluster_a_lost_worker_and_a_resumed_run_agree(dask, tmp_path):
    workers = [dask.worker(), dask.worker()]
    one, two = (discover(clinic(), **OPTIONS, jobs=jobs) for jobs in (1, 2))
    dask.ask(lambda client: client.wait_for_workers(2, timeout=60))
    remote = discover(clinic(), **OPTIONS, scheduler=dask.address)
    counts = dask.ask(
        lambda client: client.run(lambda dask_worker: dask_worker.state.executed_count)
    )
    assert min(counts.values()) > 2
    assert sum(counts.values()) == 4 + 5 + 10 + 10  # the data and 3 procedures once, and every fold
    for kind, (make, named) in EVERY_OTHER_KIND.items():
        options = named | {"folds": 2, "repeats": 3}
        with pytest.raises(KeyboardInterrupt):
            discover(make(), **options, checkpoints=tmp_path / kind, jobs=1, progress=interrupt)
        assert list((tmp_path / kind).glob("*/later-fold-0.npz"))
        alone = discover(make(), **options, jobs=1)
        for way in ({"jobs": 2}, {"scheduler": dask.address}, {"checkpoints": tmp_path / kind}):
            other = discover(make(), **options, **way)
            assert other.results.to_json() == alone.results.to_json()
            assert other.heldout.equals(alone.heldout)

    def kill_midway(stage, share):
        if (share or 0) > 0.1:
            workers[0].kill()

    wounded = discover(clinic(), **OPTIONS, scheduler=dask.address, progress=kill_midway)
    assert workers[0].poll() is not None
    for other in (two, remote, wounded):
        assert other.results.to_json() == one.results.to_json()
        assert other.heldout.equals(one.heldout)


def test_ranges_of_a_large_search_go_to_a_worker_that_comes_late(dask, monkeypatch):
    monkeypatch.setattr("markersift.methods.exhaustive.exhibits.SHUFFLES", 2)
    table = frame(*shifted(0, 200, 36))
    options = {"method": "exhaustive", "subsets": 10**5, "repeats": 1, "folds": 2}

    def start_late(stage, share):
        if stage == "Waiting for a worker":
            dask.worker()

    remote = discover(table, "status", **options, scheduler=dask.address, progress=start_late)
    (count,) = dask.ask(
        lambda c: c.run(lambda dask_worker: dask_worker.state.executed_count)
    ).values()
    assert count > 2 + 5 + 2
    assert remote.results.to_json() == discover(table, "status", **options).results.to_json()


def test_a_worker_of_another_version_and_a_lost_scheduler_are_named(dask, monkeypatch):
    dask.worker()
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "code_digest", lambda: "older")
        with pytest.raises(InputError, match="another version"):
            discover(clinic(), **OPTIONS, scheduler=dask.address)

    def lose(stage, share):
        if share:
            dask.scheduler.kill()

    with pytest.raises(InputError, match=r"connection was lost.*resumes"):
        discover(clinic(), **OPTIONS, scheduler=dask.address, progress=lose)


def test_a_scheduler_that_does_not_answer(run, tmp_path):
    clinic().to_csv(tmp_path / "cohort.csv")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        arguments = ("--outcome=status", "--out", tmp_path / "study", "--scheduler", address)
        status, _, error = run("discover", tmp_path / "cohort.csv", *arguments)
    assert status == 2
    assert f"{address}: no Dask scheduler answers" in error
    assert not (tmp_path / "study").exists()
