"""The folder of studies. Each has a private folder, with its record, its uploads and its output."""

import logging
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock
from pydantic import ValidationError

from markersift.app.records import Study, Upload
from markersift.core.errors import InputError
from markersift.core.output import write_file

RESULT = "study"  # the ordinary study folder, within the app's folder of that study
_RECORD = "app.json"
_ID = re.compile(r"\d{4}-\d\d-\d\d-[0-9a-f]{6}")
_ENDING = re.compile(r"(\.[a-z0-9]{1,10})?(\.gz)?\Z")
_OWNER_ONLY = 0o700


class NoSuchStudy(LookupError):
    """The study was deleted, or never was."""


class Store:
    """The studies in one folder. ``lock`` also holds against a second app on the same folder."""

    def __init__(self, home: Path) -> None:
        self.home = home.resolve()
        self.lock = FileLock(self.home / ".lock")
        try:
            self.home.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
            with self.lock:  # which shows that the folder can be written to
                pass
        except OSError as error:
            raise InputError(
                f"{home}: studies cannot be kept there ({error.strerror}). Choose another --folder."
            ) from None

    def folder(self, id: str) -> Path:
        """Return the folder of a study."""
        if not _ID.fullmatch(id):
            raise NoSuchStudy(id)
        return self.home / id

    def create(self, title: str) -> Study:
        """Return a new, empty study."""
        study = Study(id=f"{date.today()}-{secrets.token_hex(3)}", title=title)
        self.folder(study.id).mkdir(_OWNER_ONLY)
        self._save(study)
        return study

    def copy(self, original: Study) -> Study:
        """Return a new study with the settings of another, and its own copies of the uploads."""
        study = self.create(f"{original.title} (copy)")
        study.setup = original.setup.model_copy(update={"earlier": [], "error": ""}, deep=True)
        for upload in study.setup.uploads:
            target = self.folder(study.id) / upload.path
            target.parent.mkdir(parents=True)
            shutil.copyfile(self.folder(original.id) / upload.path, target)
        self._save(study)
        return study

    def load(self, id: str) -> Study:
        """Return a study as it is now."""
        try:
            study = Study.model_validate_json((self.folder(id) / _RECORD).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            raise NoSuchStudy(id) from None
        except ValidationError:
            logging.getLogger(__name__).warning("%s is damaged.", self.folder(id) / _RECORD)
            raise NoSuchStudy(id) from None
        study.id = id  # in case the user has copied the folder
        return study

    def studies(self) -> list[Study]:
        """Return all studies, the newest first."""
        found = []
        for folder in self.home.iterdir():
            with suppress(NoSuchStudy):
                found.append(self.load(folder.name))
        return sorted(found, key=lambda study: study.made, reverse=True)

    @contextmanager
    def editing(self, id: str) -> Iterator[Study]:
        """Yield a study, and save it after the block. Nobody else changes it meanwhile."""
        with self.lock:
            study = self.load(id)
            yield study
            self._save(study)

    def delete(self, id: str) -> None:
        """Delete a study with its uploads and all that was made from them."""
        with self.lock:
            shutil.rmtree(self.folder(self.load(id).id))

    def receive(self, id: str, content: BinaryIO, name: str, stem: str) -> Upload:
        """Keep a file under ``stem``, with the ending of its ``name``, which tells the format."""
        ending = _ENDING.search(name.lower())
        assert ending is not None  # the pattern also matches nothing
        path = f"uploads/{secrets.token_hex(4)}/{stem}{ending[0]}"
        target = self.folder(id) / path
        target.parents[1].mkdir(exist_ok=True)
        target.parent.mkdir()
        try:
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)
        except OSError as error:
            shutil.rmtree(target.parent)
            raise InputError(
                f"{name}: cannot be kept ({error.strerror}). Free some space, and add it again."
            ) from None
        return Upload(name=name, path=path)

    def discard(self, id: str, upload: Upload) -> None:
        """Delete an upload."""
        shutil.rmtree((self.folder(id) / upload.path).parent, ignore_errors=True)

    def _save(self, study: Study) -> None:
        write_file(self.folder(study.id) / _RECORD, study.model_dump_json(indent=1).encode())
