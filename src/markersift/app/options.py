"""From what was typed in a form to the API's options and to the command's arguments."""

from pathlib import Path, PureWindowsPath
from typing import Any

from markersift.api.interface import OPTIONS
from markersift.app.records import Form
from markersift.core.errors import InputError
from markersift.options.base import Declared
from markersift.options.guide import KINDS

YES, NO = "yes", "no"
OF_KINDS = tuple(dict.fromkeys(name for kind in KINDS.values() for name in kind.asks))
_IMPLIED = {name for kind in KINDS.values() for name in kind.implies}
_PLACES = ("ADDRESS", "URL", "DIR")  # an option with such a value reaches beyond the study's folder


def offered(command: str) -> dict[str, Declared]:
    """Return the options that a command's form has, by name."""
    return {
        option.name: option
        for option in OPTIONS.get(command, [])
        if option.about.metavar not in _PLACES and option.name not in _IMPLIED
    }


def texts_in_force(form: Form) -> dict[str, str]:
    """Return what was typed, without the answers that only another kind of outcome asks for."""
    texts = {name: text for name, text in form.texts.items() if text}
    if not form.kind:
        return texts
    kind = KINDS[form.kind]
    unused = set(OF_KINDS) - set(kind.asks)
    return {name: text for name, text in texts.items() if name not in unused} | dict(kind.implies)


def _given(form: Form) -> list[tuple[Declared, list[str]]]:
    """Return each option that is set, with a text for each time that a command is given it."""
    texts = texts_in_force(form)
    given = []
    for option in OPTIONS[form.command]:
        if uploads := form.files.get(option.name):
            given.append((option, [upload.path for upload in uploads]))
        elif option.name in texts and not option.is_file:
            text = texts[option.name]
            _check(option, text)
            lines = text.splitlines() if option.is_list else [text]
            given.append((option, [line.strip() for line in lines if line.strip()]))
    return given


def _check(option: Declared, text: str) -> None:
    """Refuse text that is not the number that the option needs, or that leads to another folder."""
    flag = option.flags[0]
    if option.value_type in (int, float):
        try:
            option.value_type(text)
        except ValueError:
            wanted = "a whole number" if option.value_type is int else "a number, such as 0.9"
            raise InputError(f"{flag} cannot be '{text}'. It must be {wanted}.") from None
    path = PureWindowsPath(text)  # which knows both kinds of slash, and drives
    if option.may_be_file and (path.anchor or ".." in path.parts):
        raise InputError(f"{flag} cannot be a path here. Name a column, or add the file itself.")


def keywords(form: Form, folder: Path) -> dict[str, Any]:
    """Return the options as the API takes them. ``folder`` is the study's."""
    values: dict[str, Any] = {}
    for option, texts in _given(form):
        if option.name in form.files:
            texts = [str(folder / path) for path in texts]
        if option.is_list:
            values[option.name] = option.parse(texts)
        elif option.value_type is bool:
            values[option.name] = texts[0] == YES
        elif option.value_type in (int, float):
            values[option.name] = option.value_type(texts[0])
        else:
            values[option.name] = texts[0]
    return values


def arguments(form: Form) -> list[str]:
    """Return the options as the command takes them, when it is run in the study's folder.

    A value is joined to its flag, so that it is never taken for another option.
    """
    words = []
    for option, texts in _given(form):
        if option.value_type is not bool:
            words += [f"{option.flags[0]}={text}" for text in texts]
        elif texts[0] == YES:
            words.append(option.flags[0])
        else:
            words += option.flags[1:]
    return words
