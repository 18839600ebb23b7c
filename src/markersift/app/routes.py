"""The addresses of the pages."""

from collections.abc import Callable
from functools import partial

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from markersift.app.messages import UNEXPECTED, with_own_names
from markersift.app.pages import applying, data, downloads, running, setup, studies
from markersift.app.rendering import notice
from markersift.app.runs import Runs
from markersift.app.store import NoSuchStudy, Store
from markersift.app.visit import Visit
from markersift.core.errors import InputError

Handler = Callable[[Visit], Response]
_STUDY = "/studies/{id}"
_PAGES: dict[tuple[str, str], Handler] = {
    ("GET", "/"): studies.index,
    ("POST", "/studies"): studies.create,
    ("POST", "/example"): studies.create_example,
    ("GET", f"{_STUDY}/"): studies.current_page,
    ("POST", f"{_STUDY}/copy"): studies.copy,
    ("GET", f"{_STUDY}/delete"): studies.ask_to_delete,
    ("POST", f"{_STUDY}/delete"): studies.delete,
    ("POST", f"{_STUDY}/keep/{{command}}"): studies.keep,
    ("GET", f"{_STUDY}/data"): data.show,
    ("POST", f"{_STUDY}/data"): data.save,
    ("GET", f"{_STUDY}/columns"): data.suggest_columns,
    ("GET", f"{_STUDY}/setup"): setup.show,
    ("POST", f"{_STUDY}/setup"): setup.save,
    ("GET", f"{_STUDY}/run"): running.show,
    ("GET", f"{_STUDY}/progress"): running.progress,
    ("POST", f"{_STUDY}/cancel"): running.cancel,
    ("POST", f"{_STUDY}/resume"): setup.start,
    ("GET", f"{_STUDY}/report"): downloads.report,
    ("GET", f"{_STUDY}/downloads"): downloads.show,
    ("GET", f"{_STUDY}/settings.toml"): downloads.settings,
    ("GET", f"{_STUDY}/study.zip"): downloads.archive,
    ("GET", f"{_STUDY}/view/{{path:path}}"): downloads.view,
    ("GET", f"{_STUDY}/files/{{path:path}}"): downloads.download,
    ("GET", f"{_STUDY}/pick"): applying.show_front,
    ("POST", f"{_STUDY}/pick"): applying.pick,
    ("GET", f"{_STUDY}/predict"): partial(applying.show, "predict"),
    ("POST", f"{_STUDY}/predict"): partial(applying.run, "predict"),
    ("GET", f"{_STUDY}/validate"): partial(applying.show, "validate"),
    ("POST", f"{_STUDY}/validate"): partial(applying.run, "validate"),
}


def application(store: Store, runs: Runs) -> Starlette:
    """Return the pages of these studies. Handlers run in threads, so none holds up another."""

    def route(method: str, path: str, handler: Handler) -> Route:
        async def endpoint(request: Request) -> Response:
            async with request.form() as sent:
                return await run_in_threadpool(handler, Visit(request, sent, store, runs))

        return Route(path, endpoint, methods=[method])

    def explain(request: Request, error: Exception) -> Response:
        root = request.scope.get("app_root_path", request.scope["root_path"])
        if isinstance(error, NoSuchStudy):
            return notice(404, "This study has been deleted.", root)
        if isinstance(error, HTTPException):
            return notice(error.status_code, error.detail, root)
        if isinstance(error, InputError):
            return notice(400, with_own_names(str(error), store.home, []), root)
        return notice(500, UNEXPECTED, root)

    return Starlette(
        routes=[
            *(route(*address, handler) for address, handler in _PAGES.items()),
            Mount("/static", StaticFiles(packages=[("markersift.app", "static")])),
        ],
        exception_handlers=dict.fromkeys(
            (NoSuchStudy, HTTPException, InputError, Exception), explain
        ),
    )
