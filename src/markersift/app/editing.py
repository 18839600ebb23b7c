"""Applying what a page sent to the form that is kept.

Each field comes with the value that it was shown with, and only a field that differs is applied.
So a page that is out of date, as after the Back button, undoes nothing that was set since.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import PurePosixPath

from starlette.datastructures import FormData, UploadFile

from markersift.api.interface import require_size
from markersift.app.options import YES, offered, texts_in_force
from markersift.app.records import TABLE, Form, Upload
from markersift.app.store import Store
from markersift.core.errors import Choice
from markersift.options.base import Declared
from markersift.options.guide import KINDS, OF_ONE_OUTCOME, ROLES
from markersift.options.values import list_text, parse_list

Received = list[tuple[str, Upload]]  # each upload with the name of its option


def text_of(sent: FormData, field: str) -> str:
    """Return the text of a field, without what no option can hold."""
    value = sent.get(field, "")
    return value.replace("\0", "").replace("\r\n", "\n").strip() if isinstance(value, str) else ""


def changes(sent: FormData) -> Iterator[tuple[str, str, str]]:
    """Yield the name of each field that the user changed, what it was and what it is."""
    for key in sent:
        if key.startswith("was:"):
            field = key.removeprefix("was:")
            if text_of(sent, key) != text_of(sent, field):
                yield field, text_of(sent, key), text_of(sent, field)


def apply_texts(form: Form, sent: FormData) -> None:
    """Apply the changed options, roles and kind of outcome, and any choice that was clicked."""
    for field, was, text in changes(sent):
        prefix, _, name = field.partition(":")
        if prefix == "option" or (prefix == "unlisted" and text):
            _set(form, name, _merged(form, name, was, text))
        elif prefix == "role":
            _remove_role(form, *was.partition(":")[::2])
            _add(form, *text.partition(":")[::2])
    for field, _, text in changes(sent):  # last, as the user's own choice overrules any inference
        if field == "kind" and text in KINDS and form.command == "discover":
            form.kind = text
    if choice := text_of(sent, "choice"):
        _settle(form, json.loads(choice))


def _values(option: Declared, text: str) -> list[str]:
    """Return the values of a list: its lines if the option parses each, and otherwise its names."""
    return text.splitlines() if option.about.parse is not None else parse_list([text])


def _text(option: Declared, values: Iterable[str]) -> str:
    distinct = dict.fromkeys(values)
    return "\n".join(distinct) if option.about.parse is not None else list_text(distinct)


def _merged(form: Form, name: str, was: str, text: str) -> str:
    """Return an edited list with what another tab has added to it or taken from it meanwhile."""
    option = offered(form.command).get(name)
    present = form.texts.get(name, "")
    if option is None or not option.is_list or present in (was, text):
        return text
    shown, typed, kept = (_values(option, one) for one in (was, text, present))
    staying = [value for value in kept if value in typed or value not in shown]
    return _text(option, [*staying, *(value for value in typed if value not in shown)])


def _set(form: Form, name: str, text: str) -> None:
    """Set an option that may be typed, and keep the kind of outcome in step with it."""
    option = offered(form.command).get(name)
    if option is None or option.is_file or form.texts.get(name, "") == text:
        return
    if form.command == "discover":
        if name == "outcome" and form.texts.get(name):
            form.texts = {key: own for key, own in form.texts.items() if key not in OF_ONE_OUTCOME}
            if form.kind and KINDS[form.kind].needs is None:
                form.kind = ""
        if text:
            _infer_kind(form, name)
    form.texts[name] = text


def _infer_kind(form: Form, name: str) -> None:
    """Take the kind of outcome that needs this option, if there is one.

    If that would put aside the column that another kind needs, no kind is taken. The API then gets
    both, and says whether they go together.
    """
    needing = {kind.needs: key for key, kind in KINDS.items() if kind.needs}
    if name in needing:
        rivals = (needing.keys() - {name}) & texts_in_force(form).keys()
        form.kind = "" if rivals else needing[name]


def _add(form: Form, name: str, value: str) -> None:
    """Add a value to an option's list, or make it the option's only value."""
    option = offered(form.command).get(name)
    if option is None:
        return
    text = form.texts.get(name, "")
    if not option.is_list:
        _set(form, name, value)
        _infer_kind(form, name)
    else:
        _set(form, name, _text(option, [*_values(option, text), value]))


def _remove_role(form: Form, role: str, column: str) -> None:
    option = offered(form.command).get(role)
    if option is not None and (columns := _columns(form, role)):
        others = [name for name in columns if key_of(name) != key_of(column)]
        _set(form, role, list_text(others) if option.is_list else "".join(others))


def _settle(form: Form, choice: Choice) -> None:
    for name, value in choice.items():
        if name == "outcome_kind" and value in tuple(KINDS):
            form.kind = str(value)
        elif isinstance(value, list):
            for item in value:
                _add(form, name, item)
        else:
            _add(form, name, YES if value is True else str(value))


def key_of(column: str) -> str:
    """Return what a column's name has in common with the ways in which it may be typed."""
    return " ".join(column.casefold().split())


def _columns(form: Form, role: str) -> list[str]:
    """Return the columns that have a role."""
    text = texts_in_force(form).get(role)
    if text is None:
        return []
    return parse_list([text]) if offered(form.command)[role].is_list else [text]


def roles_by_column(form: Form) -> Mapping[str, list[str]]:
    """Return the roles that the user gave, by the ``key_of`` each column."""
    roles: dict[str, list[str]] = {}
    for role in ROLES:
        for column in _columns(form, role):
            roles.setdefault(key_of(column), []).append(role)
    return roles


def sent_files(sent: FormData) -> Iterator[tuple[str, UploadFile]]:
    """Yield each file that was chosen, with the name of its option."""
    for field, value in sent.multi_items():
        if field.startswith("file:") and isinstance(value, UploadFile) and value.filename:
            yield field.removeprefix("file:"), value


def name_of(file: UploadFile) -> str:
    """Return a file's name as its owner sees it. Browsers send a quotation mark as ``%22``."""
    return " ".join(str(file.filename).replace("%22", '"').split())


def receive_files(
    store: Store, id: str, form: Form, sent: FormData
) -> Iterator[tuple[str, Upload]]:
    """Keep each file that was sent for an option of the form, and yield it with that option."""
    options = offered(form.command)
    taken = {PurePosixPath(upload.path).name.partition(".")[0] for upload in form.uploads}
    for name, file in sent_files(sent):
        if name == TABLE:
            stem = TABLE
        elif name not in options or not options[name].may_be_file:
            continue
        else:
            stem = options[name].flags[0].removeprefix("--")
            if options[name].is_list:
                stem = next(f"{stem}-{k}" for k in count(2) if f"{stem}-{k}" not in taken)
                taken.add(stem)
        require_size(name_of(file), file.size or 0)
        yield name, store.receive(id, file.file, name_of(file), stem)


def apply_files(form: Form, sent: FormData, received: Received) -> list[Upload]:
    """Attach the files that were received, follow the buttons, and return those no longer needed.

    A main table that is replaced is kept, since the new one may turn out to be unreadable.
    """
    options = offered(form.command)
    again = [(TABLE, one) for one in form.earlier if one.path == text_of(sent, "use")]
    unused = []
    for name, upload in [*again, *received]:
        present = form.files.get(name, [])
        if name == TABLE:
            form.earlier = [one for one in (*present, *form.earlier) if one != upload]
            form.files[name] = [upload]
        elif options[name].is_list:
            form.files[name] = [*present, upload]
        else:
            unused += present
            form.files[name] = [upload]
    removable = [one for one in (*form.uploads, *form.earlier) if one != form.table]
    unused += [one for one in removable if one.path == text_of(sent, "remove")]
    form.earlier = [one for one in form.earlier if one not in unused]
    kept = {name: [one for one in own if one not in unused] for name, own in form.files.items()}
    form.files = {name: own for name, own in kept.items() if own}
    return unused
