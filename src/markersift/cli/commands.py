"""The list of commands."""

from typing import Annotated

import typer

from markersift._version import __version__
from markersift.cli import browser, data, discover, external, models, samplesize

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"markersift {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the smallest marker panel that predicts an outcome, and how it does on new patients."""


for command in (
    browser.app,
    discover.discover,
    data.inspect,
    models.predict,
    external.validate,
    external.report,
    models.pick,
    samplesize.samplesize,
    data.fetch,
    discover.demo,
):
    app.command()(command)
