"""A full disk or memory gives one message, and leaves the earlier study whole."""

import errno
import gc
import io
import itertools
import os
import subprocess
import sys
import threading

import pytest
from support import clinic

from markersift import InputError
from markersift.core.output import write_folder
from markersift.execution.checkpoints import Checkpointed
from markersift.execution.threads import Threads

OLD = {"heldout.csv": b"old", "tables/a.csv": b"old", "results.json": b"old"}
NEW = {"heldout.csv": b"new", "figures/a.svg": b"new", "results.json": b"new"}
FULL = OSError(errno.ENOSPC, "No space left on device")


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def with_file_limit(n_bytes, *arguments, **environment):
    """Run Python where the system refuses to make any file larger than this."""
    resource = pytest.importorskip("resource")
    return subprocess.run(
        [sys.executable, "-B", *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, n_bytes)),
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("earlier", [OLD, None])
def test_whichever_call_finds_the_disk_full_the_save_is_all_or_none(tmp_path, monkeypatch, earlier):
    def failing_at(n_calls, calls, function):
        def failing(*arguments, **options):
            if next(calls) == n_calls:
                raise FULL
            return function(*arguments, **options)

        return failing

    n_stopped = 0
    for n_calls in itertools.count():
        parent = tmp_path / str(n_calls)
        parent.mkdir()
        if earlier:
            write_folder(parent / "study", earlier, force=False)
        before = tree(parent)
        calls = itertools.count()
        try:
            with monkeypatch.context() as patch:
                for module, name in ((os, "mkdir"), (os, "rename"), (os, "open"), (io, "open")):
                    patch.setattr(module, name, failing_at(n_calls, calls, getattr(module, name)))
                write_folder(parent / "study", NEW, force=True)
        except InputError as error:
            n_stopped += 1
            assert "No space left on device). Free some space" in str(error)
            assert tree(parent) == before
        else:
            assert {name: (parent / "study" / name).read_bytes() for name in NEW} == NEW
        if next(calls) <= n_calls:
            break
    assert n_stopped > 10


def test_a_study_that_cannot_be_put_back_at_once_is_kept_for_the_next_run(tmp_path, monkeypatch):
    write_folder(tmp_path, OLD, force=False)
    before = tree(tmp_path)
    rename = os.rename
    calls = itertools.count()

    def filling(source, target):
        if next(calls) > 4:
            raise FULL
        rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", filling)
        with pytest.raises(InputError, match=r"No space left.*earlier study are kept in"):
            write_folder(tmp_path, NEW, force=True)
    with pytest.raises(InputError, match="already holds a study"):
        write_folder(tmp_path, NEW, force=False)
    assert tree(tmp_path) == before


@pytest.mark.parametrize(("n_bytes", "jobs"), [(500, 2), (100_000, 1)], ids=["folds", "saving"])
def test_the_command_meets_a_real_limit(run, tmp_path, n_bytes, jobs):
    clinic().to_csv(tmp_path / "cohort.csv", index=False)
    out = tmp_path / "study"
    command = ["discover", tmp_path / "cohort.csv", "--outcome=status", "--method=ridge"]
    command += ["--repeats=1", "--force", "--out", out]
    assert run(*command, "--jobs=1")[0] == 0
    before = tree(out)
    stopped = with_file_limit(n_bytes, "-m", "markersift", *command, f"--jobs={jobs}")
    said = [line for line in stopped.stderr.splitlines() if not line.endswith(" left")]
    assert len(said) == 1, stopped.stderr
    assert stopped.returncode == 2
    assert "cannot be written (File too large)" in said[0]
    assert tree(out).items() >= before.items()
    assert not list(out.glob(".markersift-*"))


def test_a_full_cache_of_compiled_code_is_named(tmp_path):
    (tmp_path / "double.py").write_text(
        "from markersift import InputError\n"
        "from markersift.kernels.jit import kernel\n"
        "inner = kernel(lambda x: 2 * x)\n"
        "try:\n"
        "    kernel(lambda x: inner(x))(1)\n"
        "except InputError as error:\n"
        "    print(error)\n"
    )
    stopped = with_file_limit(500, tmp_path / "double.py", NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    assert stopped.stdout.startswith(str(tmp_path / "cache"))
    assert "set NUMBA_CACHE_DIR" in stopped.stdout
    assert stopped.stderr == ""


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "not enough memory"),
        (OSError(errno.ENOMEM, "Cannot allocate memory"), "not enough memory"),
        (FULL, "Free some space"),
    ],
)
def test_a_library_that_runs_out_gives_one_message(run, monkeypatch, error, message):
    def failing(*_, **__):
        raise error

    monkeypatch.setattr("markersift.api.inspection.inspect", failing)
    status, _, said = run("inspect", "cohort.csv")
    assert (status, said.count("\n")) == (2, 1)
    assert message in said


def test_tasks_that_a_full_disk_cancels_add_no_warning(tmp_path, monkeypatch, recwarn):
    def failing(*_, **__):
        raise OSError(*FULL.args)  # a new error, which does not keep the tasks alive

    def task(index):
        if index:
            stopped.wait()
        return {}

    stopped = threading.Event()
    monkeypatch.setattr("numpy.savez", failing)
    executor = Checkpointed(Threads(2), tmp_path, None)
    with pytest.raises(InputError, match="No space left"):
        list(executor.map(task, (), range(9), name="fold"))
    gc.collect()
    stopped.set()
    assert [str(warning.message) for warning in recwarn] == []
