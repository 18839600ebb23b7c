"""One request, with all that a handler needs to answer it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from markersift.app import editing
from markersift.app.records import Study
from markersift.app.rendering import render
from markersift.app.runs import Runs
from markersift.app.store import Store
from markersift.core.errors import InputError


@dataclass(frozen=True)
class Visit:
    """A request, the form that it ``sent``, and the app's studies."""

    request: Request
    sent: FormData
    store: Store
    runs: Runs

    @property
    def id(self) -> str:
        """The study that the address names."""
        return str(self.request.path_params["id"])

    @property
    def root(self) -> str:
        """The path under which all pages are."""
        return str(self.request.scope["root_path"])

    @property
    def folder(self) -> Path:
        """That study's folder."""
        return self.store.folder(self.id)

    def study(self) -> Study:
        """Return that study as it is now."""
        return self.store.load(self.id)

    def query(self, name: str) -> str:
        """Return a parameter of the address, or nothing."""
        return self.request.query_params.get(name, "")

    def text(self, field: str) -> str:
        """Return a field of the form that was sent, or nothing."""
        return editing.text_of(self.sent, field)

    def page(self, template: str, study: Study, **values: Any) -> Response:
        """Return one of a study's pages."""
        step = self.request.url.path.rpartition("/")[2]
        base = f"{self.root}/studies/{study.id}"
        return render(template, study=study, root=self.root, base=base, step=step, **values)

    def go(self, page: str = "", id: str | None = None) -> Response:
        """Return a redirect to one of a study's pages, so that a reload sends nothing again."""
        return RedirectResponse(f"{self.root}/studies/{id or self.id}/{page}", 303)

    def save(self, command: str, id: str | None = None) -> Study:
        """Keep what was typed and uploaded for a command, and return the study.

        The settings of a study that has started are left as they are.
        """
        id = id or self.id
        received: editing.Received = []
        error = ""
        try:  # outside the lock, as a large file takes its time
            form = self.store.load(id).form(command)
            for one in editing.receive_files(self.store, id, form, self.sent):
                received.append(one)
        except InputError as refusal:
            error = str(refusal)
        with self.store.editing(id) as study:
            unused = [upload for _, upload in received]
            if command != "discover" or study.is_editable:
                form = study.form(command)
                form.error = error
                before = study.setup.table
                editing.apply_texts(form, self.sent)
                unused = editing.apply_files(form, self.sent, received)
                if before and study.setup.table and study.title == before.name:
                    study.title = study.setup.table.name
            for field, _, text in editing.changes(self.sent):
                if field == "title" and text:
                    study.title = text
                elif field == "model":
                    study.form(command).model = text
        for upload in unused:
            self.store.discard(id, upload)
        return study
