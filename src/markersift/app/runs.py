"""Running the studies, one at a time, since each takes all the cores.

A study's phase and process are in its record, so that another start of the app finds them.
"""

import json
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime

import psutil

from markersift.api.file_names import NAMES_VARIABLE
from markersift.api.progress_file import VARIABLE, State, read_progress
from markersift.app import commands
from markersift.app.messages import own_names, with_own_names
from markersift.app.options import arguments
from markersift.app.records import Form, Phase, Process, Study
from markersift.app.store import RESULT, NoSuchStudy, Store
from markersift.core.errors import InputError

_LOG = "run.log"
_PROGRESS = "progress.jsonl"
_PAUSE_SECONDS = 0.25
_IDLE_SECONDS = 2.0  # after which a study is noticed that another app on this folder has left


def _naming(form: Form) -> dict[str, str]:
    """Return the variable by which a command's results call its files what the user does."""
    return {NAMES_VARIABLE: json.dumps(own_names(form.uploads))}


class Runs:
    """Starts, watches and stops the commands of a store's studies."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._studies: dict[str, subprocess.Popen[bytes]] = {}  # those that this app started
        self._brief: dict[subprocess.Popen[bytes], str] = {}  # other commands, with their study
        self._wake = threading.Event()
        self._stopping = threading.Event()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Run studies during the block, the interrupted ones first, and interrupt them after it."""
        with self._store.lock:
            for study in self._store.studies():
                if study.phase == "running" and self._process(study) is None:
                    self._stop(study.id, "waiting")
        watcher = threading.Thread(target=self._watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            self._stopping.set()
            self._wake.set()
            watcher.join()
            for study in self._store.studies():
                if study.phase == "running":
                    self._stop(study.id, "waiting")
            for process in list(self._brief):
                process.terminate()

    def submit(self, study: Study) -> None:
        """Let a study, which the caller is editing, wait for its turn."""
        study.phase = "waiting"
        study.queued = datetime.now()
        study.failure = ""
        self._wake.set()

    def cancel(self, id: str) -> None:
        """Stop a study. Its checkpoints stay, so that it can resume."""
        self._stop(id, "cancelled")

    def end_all(self, id: str) -> None:
        """Stop everything that writes into a study's folder."""
        self.cancel(id)
        for process, study_id in list(self._brief.items()):
            if study_id == id:
                process.terminate()
                process.wait()

    def progress(self, study: Study) -> State:
        """Return how far a running study is."""
        return read_progress(self._store.folder(study.id) / _PROGRESS)

    def run(self, id: str, words: Sequence[str], form: Form) -> str:
        """Run a brief command to its end, and return what it said, or raise its error."""
        folder = self._store.folder(id)
        with commands.start(words, folder, subprocess.PIPE, _naming(form)) as process:
            self._brief[process] = id
            output = process.communicate()[0].decode(errors="replace")
            del self._brief[process]
        if process.returncode:
            raise InputError(commands.failure(output))
        return output.strip()

    def _watch(self) -> None:
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                is_busy = self._advance()
            except (InputError, OSError, NoSuchStudy):  # as on a full disk, which may pass
                is_busy = True
            if not self._stopping.is_set():
                self._wake.wait(_PAUSE_SECONDS if is_busy else _IDLE_SECONDS)

    def _advance(self) -> bool:
        """Note a study that has ended, or start the next. Return whether there was any to watch."""
        with self._store.lock:
            active = [study for study in self._store.studies() if study.is_active]
            running = [study for study in active if study.phase == "running"]
            for study in running:
                if self._process(study) is None:
                    self._stop(study.id, "failed")
            if active and not running:
                self._start(min(active, key=lambda study: study.queued).id)
        return bool(active)

    def _start(self, id: str) -> None:
        folder = self._store.folder(id)
        with self._store.editing(id) as study, (folder / _LOG).open("wb") as log:
            assert study.setup.table is not None
            (folder / _PROGRESS).unlink(missing_ok=True)
            try:
                words = [study.setup.table.path, f"--out={RESULT}", *arguments(study.setup)]
                variables = {VARIABLE: _PROGRESS} | _naming(study.setup)
                child = commands.start(["discover", *words], folder, log, variables)
            except (ValueError, OSError) as error:
                study.phase = "failed"
                study.failure = f"The study could not be started: {error}"
                return
            self._studies[id] = child
            study.phase = "running"
            study.process = Process(pid=child.pid, started=psutil.Process(child.pid).create_time())

    def _process(self, study: Study) -> psutil.Process | None:
        """Return a study's process if it is alive. An app that was killed may have started it."""
        if study.process is None:
            return None
        with suppress(psutil.Error):
            process = psutil.Process(study.process.pid)
            child = self._studies.get(study.id)
            is_own = child is not None and child.pid == process.pid  # and is not yet waited for
            is_same = is_own or abs(process.create_time() - study.process.started) < 1
            if is_same and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def _stop(self, id: str, phase: Phase) -> None:
        """End an active study's process, and give it this phase unless its results have arrived."""
        folder = self._store.folder(id)
        with self._store.editing(id) as study:
            if not study.is_active:
                return
            if process := self._process(study):
                with suppress(psutil.Error):
                    process.kill()  # its workers then leave by themselves, and a save is undone
                    process.wait(timeout=2)
            if child := self._studies.pop(id, None):
                child.wait()
            study.process = None
            study.phase = "finished" if (folder / RESULT / "results.json").is_file() else phase
            if study.phase == "failed":
                cause = commands.failure((folder / _LOG).read_text("utf-8", errors="replace"))
                study.failure = with_own_names(cause, folder, study.setup.uploads)
