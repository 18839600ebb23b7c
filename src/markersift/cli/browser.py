"""``markersift app``."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from markersift.cli.parameters import option
from markersift.core.errors import InputError

_LIBRARIES = ("starlette", "uvicorn", "python_multipart")  # those of the extra


def app(
    port: Annotated[int, option("N", "The port on this computer. Default: any free one.")] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    folder: Annotated[
        Path, option("DIR", "Where studies are kept. Default: markersift-studies in your home.")
    ] = Path("~/markersift-studies"),
) -> None:
    """Do the whole job in a browser. No data leave this computer."""
    if not all(map(find_spec, _LIBRARIES)):
        raise InputError(
            'The app needs its extra. In a clone of markersift, run: pip install ".[app]"'
        )
    from markersift.app.server import serve

    serve(folder.expanduser(), port, open_browser=not no_browser)
