"""The commands' own messages, as a page shows them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from markupsafe import Markup, escape

from markersift.app.records import Upload

UNEXPECTED = (
    "markersift met a fault of its own. Your files and settings are kept. The window in which you "
    "started the app has the details, for a bug report."
)
_FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z0-9-]*[a-z0-9])")


def with_own_names(message: str, folder: Path, uploads: Iterable[Upload]) -> str:
    """Return a message with each file called what the user calls it, and no path of the app's."""
    names: dict[str, str] = {}
    for upload in uploads:
        spellings = (upload.path, str(Path(upload.path)), PurePosixPath(upload.path).name)
        names |= dict.fromkeys(spellings, upload.name)
    message = re.sub(re.escape(str(folder)) + r"[/\\]?", "", message)
    if not names:
        return message
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    # Without an ending, a file's bare name is an ordinary word, and only its path is replaced.
    return re.sub(
        rf"(?<![\w.-])(?:{known})(?![\w-])",
        lambda found: names[found[0]] if re.search(r"[./\\]", found[0]) else found[0],
        message,
    )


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
