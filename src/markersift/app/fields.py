"""A form's fields and buttons, as the templates draw them. All come from the option records."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from markersift.app.options import NO, YES, offered
from markersift.app.records import Form, Upload
from markersift.core.errors import Choice, quoted
from markersift.options.base import Declared, flag
from markersift.options.guide import ACTIONS, KINDS, LABELS

MOST_IN_A_MENU = 300  # beyond that, a column's name is typed, with suggestions


@dataclass(frozen=True)
class Field:
    """One option in a form. With a ``menu`` of values and their labels, it is chosen from that."""

    option: Declared
    text: str
    uploads: list[Upload]
    menu: dict[str, str]

    @property
    def label(self) -> str:
        """Its heading."""
        name = self.option.name
        return LABELS.get(name, name.replace("_", " ").capitalize())

    @property
    def is_set(self) -> bool:
        """Whether the user has given it."""
        return bool(self.text or self.uploads)

    @property
    def widget(self) -> str:
        """What its text is entered in: a menu, a switch, lines, a column, text, or nothing."""
        if self.option.is_file:
            return ""
        if self.menu:
            return "menu"
        if self.option.value_type is bool:
            return "switch"
        if self.option.about.parse is not None:
            return "lines"
        return "column" if self.option.about.metavar == "COLUMN" else "text"

    @property
    def kinds(self) -> list[str]:
        """The kinds of outcome that ask for it."""
        return [key for key, kind in KINDS.items() if self.option.name in kind.asks]


def fields_of(
    form: Form, columns: Sequence[str] = (), labels: Sequence[str] = ()
) -> dict[str, Field]:
    """Return a form's fields by name. ``columns`` and the outcome's ``labels`` fill the menus."""
    fields = {}
    for name, option in offered(form.command).items():
        text = form.texts.get(name, "")
        values: Sequence[str] = option.choices
        if option.about.metavar == "COLUMN" and len(columns) <= MOST_IN_A_MENU:
            values = columns
        elif option.about.metavar == "LABEL" and not option.is_list:
            values = labels
        elif len(option.flags) == 2:
            values = (YES, NO)
        menu = {}
        if values:
            menu = {"": option.default_text and f"Default: {option.default_text}"}
            menu |= {value: value for value in (*values, text) if value}
        fields[name] = Field(option, text, form.files.get(name, []), menu)
    return fields


def by_topic(fields: dict[str, Field], without: Collection[str] = ()) -> dict[str, list[Field]]:
    """Return the fields under their topics, apart from those that the page has elsewhere."""
    topics: dict[str, list[Field]] = {}
    for name, field in fields.items():
        if name not in without:
            topics.setdefault(field.option.topic, []).append(field)
    return topics


def buttons(choices: Iterable[Choice]) -> dict[str, str]:
    """Return the label of each choice's button, by the value that the button sends."""
    return {
        json.dumps(dict(choice)): " and ".join(_action(*item) for item in choice.items())
        for choice in choices
    }


def _action(name: str, value: str | bool | list[str]) -> str:
    shown = (
        "" if isinstance(value, bool) else quoted([value] if isinstance(value, str) else value, 4)
    )
    return ACTIONS.get(name, f"Give {flag(name)} {{}}").format(shown).strip()
