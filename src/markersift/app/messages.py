"""The commands' own messages, as a page shows them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from markupsafe import Markup, escape

from markersift.api.file_names import renamed
from markersift.app.records import Upload

UNEXPECTED = (
    "markersift met a fault of its own. Your files and settings are kept. The window in which you "
    "started the app has the details, for a bug report."
)
_FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z0-9-]*[a-z0-9])")


def own_names(uploads: Iterable[Upload]) -> dict[str, str]:
    """Return what the user calls each file, by each way in which a command may name its copy."""
    names: dict[str, str] = {}
    for upload in uploads:
        path = PurePosixPath(upload.path)
        is_taken = upload.name in names.values()
        name = f"{upload.name} ({path.name.partition('.')[0]})" if is_taken else upload.name
        names |= dict.fromkeys((upload.path, str(Path(path)), path.name), name)
    return names


def with_own_names(message: str, folder: Path, uploads: Iterable[Upload]) -> str:
    """Return a message with each file called what the user calls it, and no path of the app's."""
    return renamed(re.sub(re.escape(str(folder)) + r"[/\\]?", "", message), own_names(uploads))


def linked(message: str, links: Mapping[str, str]) -> Markup:
    """Return a message as HTML, in which each option that it names leads to its field."""
    pieces = [
        Markup('<a class="flag" href="{}">{}</a>').format(links[piece], piece)
        if piece in links
        else escape(piece)
        for piece in _FLAG.split(message)
    ]
    return Markup().join(pieces)


def time_left(seconds: float) -> str:
    """Return the time that a study still needs, no more exactly than it is known."""
    if seconds < 55:
        return f"About {max(5, round(seconds / 5) * 5)} seconds left."
    if seconds < 90:
        return "About a minute left."
    if seconds < 2 * 3600:
        return f"About {round(seconds / 60)} minutes left."
    return f"About {round(seconds / 3600)} hours left."
