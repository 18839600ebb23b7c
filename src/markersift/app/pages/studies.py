"""The list of studies, and making, copying and deleting one."""

from io import BytesIO

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from markersift.api import example
from markersift.api.interface import OPTIONS
from markersift.app import checks
from markersift.app.editing import name_of, sent_files
from markersift.app.records import TABLE
from markersift.app.rendering import render
from markersift.app.visit import Visit


def index(visit: Visit) -> Response:
    """Show the first page."""
    store = visit.store
    return render(
        "index", root=visit.root, studies=store.studies(), home=store.home, credit=example.CREDIT
    )


def create(visit: Visit) -> Response:
    """Begin a study with the table that was sent."""
    table = dict(sent_files(visit.sent)).get(TABLE)
    if table is None:
        return RedirectResponse(f"{visit.root}/", 303)
    study = visit.store.create(name_of(table))
    visit.save("discover", study.id)
    return visit.go("data", study.id)


def create_example(visit: Visit) -> Response:
    """Begin a study of the example, with its outcome chosen."""
    content = BytesIO(example.table().to_csv(index=False).encode())
    id = visit.store.create("Example: breast cancer biopsies").id
    with visit.store.editing(id) as study:
        study.setup.files[TABLE] = [visit.store.receive(id, content, "wisconsin.csv", TABLE)]
        study.setup.texts = dict(example.OPTIONS)
    return visit.go("data", id)


def current_page(visit: Visit) -> Response:
    """Lead to the page at which a study stands."""
    return visit.go({"draft": "setup", "finished": "report"}.get(visit.study().phase, "run"))


def copy(visit: Visit) -> Response:
    """Begin a study with the files and settings of this one."""
    return visit.go("setup", visit.store.copy(visit.study()).id)


def keep(visit: Visit) -> Response:
    """Keep a field as soon as it is changed, so that leaving the page loses nothing."""
    command = visit.request.path_params["command"]
    if command not in OPTIONS:
        raise HTTPException(404)
    visit.save(command)
    return Response(status_code=204)


def ask_to_delete(visit: Visit) -> Response:
    """Say what deleting a study removes."""
    return visit.page("delete", visit.study())


def delete(visit: Visit) -> Response:
    """Stop a study, and delete it with its uploads."""
    visit.runs.end_all(visit.id)
    visit.store.delete(visit.id)
    checks.forget()
    return RedirectResponse(f"{visit.root}/", 303)
