"""A command's parameters: those that option records declare, and those about its own files."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from markersift.options.base import Declared

Command = Callable[..., None]


def option(metavar: str, text: str, topic: str | None = None) -> Any:
    """Return the Typer option for a parameter that one command alone has."""
    return typer.Option(metavar=metavar, help=text, rich_help_panel=topic, show_default=False)


Data = Annotated[
    Path | None, typer.Argument(help="CSV, Excel, SPSS, Stata, Parquet, GEO series matrix or GCT.")
]
ModelFile = Annotated[
    Path, typer.Argument(help="A study's model.json, or an equation typed in a .toml file.")
]
SettingsFile = Annotated[Path | None, option("FILE", "Options in TOML, as a study writes them.")]
Folder = Annotated[Path, option("DIR", "The folder to write to.")]
Force = Annotated[bool, typer.Option("--force", help="Replace earlier output.")]


def with_options(options: Iterable[Declared]) -> Callable[[Command], Command]:
    """Return a decorator that gives a command these options.

    The command takes those that were given as ``**options``, in the form of the Python API.
    """
    by_name = {one.name: one for one in options}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            for name, declaration in by_name.items():
                value = arguments.pop(name)
                if value is None or value == []:
                    continue
                if isinstance(value, list):
                    value = declaration.parse(value)
                arguments[name] = value
            command(**arguments)

        signature = inspect.signature(command)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        parameters = [*own, *map(_parameter, by_name.values())]
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return run

    return decorate


def _parameter(declaration: Declared) -> inspect.Parameter:
    """Return the parameter from which Typer makes one option. None is one that was not given."""
    typed: Any = str
    if declaration.value_type in (bool, int, float):
        typed = declaration.value_type
    elif declaration.is_list:
        typed = list[str]
    details = typer.Option(
        "/".join(declaration.flags),
        metavar=declaration.about.metavar or None,
        help=declaration.help_with_default,
        rich_help_panel=declaration.topic,
        show_default=False,
    )
    return inspect.Parameter(
        declaration.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[typed | None, details],
    )
