"""Python signatures and docstrings that list a function's options."""

import inspect
import textwrap
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from markersift.options.base import Declared

Function = TypeVar("Function", bound=Callable[..., Any])


def takes_options(options: Iterable[Declared]) -> Callable[[Function], Function]:
    """Return a decorator that spells out a function's ``**options`` for ``help`` and notebooks.

    Each option that the function does not name itself becomes a keyword parameter of its
    signature, with its type and default, and gets an entry in its docstring.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        named = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        unnamed = [one for one in options if one.name not in signature.parameters]
        parameters = [*named, *map(_parameter, unnamed)]
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        entries = "\n".join(map(_entry, unnamed))
        function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions\n-------\n{entries}\n"
        return function

    return decorate


def _parameter(option: Declared) -> inspect.Parameter:
    annotation = option.value_type if option.default is not None else option.value_type | None
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation
    )


def _entry(option: Declared) -> str:
    return textwrap.fill(
        f"{option.name} : {option.help_with_default}", 96, subsequent_indent="    "
    )
