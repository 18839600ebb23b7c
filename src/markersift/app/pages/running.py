"""The page of a study that runs, waits, or has stopped short."""

from starlette.responses import JSONResponse, Response

from markersift.app.fields import fields_of
from markersift.app.messages import time_left
from markersift.app.records import Study
from markersift.app.visit import Visit


def show(visit: Visit) -> Response:
    """Show the progress, or why there is none."""
    study = visit.study()
    if study.phase in ("draft", "finished"):
        return visit.go()
    fields = fields_of(study.setup)
    links = {flag: f"setup#option-{name}" for name in fields for flag in fields[name].option.flags}
    return visit.page("run", study, links=links, state=_state(visit, study))


def progress(visit: Visit) -> Response:
    """Return the progress, for the page to update itself."""
    return JSONResponse(_state(visit, visit.study()))


def _state(visit: Visit, study: Study) -> dict[str, object]:
    if study.phase != "running":
        text = "Waiting for its turn. Studies run one at a time."
        return {"active": study.is_active, "share": None, "text": text}
    stage, share, seconds_left = visit.runs.progress(study)
    text = f"{stage}." if share is None else f"{stage}: {share:.0%}."
    if seconds_left:
        text += f" {time_left(seconds_left)}"
    return {"active": True, "share": share, "text": text}


def cancel(visit: Visit) -> Response:
    """Stop a study, and keep what it has finished."""
    visit.runs.cancel(visit.id)
    return visit.go()
