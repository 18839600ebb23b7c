"""Templates to pages. Everything that a template is given is escaped."""

from http import HTTPStatus
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from markersift._version import __version__
from markersift.api.interface import MOST_BYTES
from markersift.app.fields import buttons
from markersift.app.messages import linked
from markersift.core.errors import counted

_TEMPLATES = Environment(
    loader=PackageLoader("markersift.app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"buttons": buttons, "counted": counted, "linked": linked}
_TEMPLATES.globals |= {"most_bytes": MOST_BYTES, "version": __version__}
_TITLES = {403: "This page needs its key", 404: "There is no such page", 413: "Too large"}


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """Return a page."""
    return HTMLResponse(_TEMPLATES.get_template(f"{template}.html").render(values), status)


def notice(status: int, message: str, root: str = "") -> HTMLResponse:
    """Return an error's page. It needs no other file, since those may be refused too."""
    title = _TITLES.get(status, HTTPStatus(status).phrase)
    return render("notice", status, title=title, message=message, root=root)
