"""Findings as a bulleted list for the terminal. Unlike the page, it may name patients."""

import textwrap
from collections.abc import Iterable

from markersift.core.errors import quoted
from markersift.core.findings import Finding

WIDTH = 88
FEW_IDS = 8


def bullets(title: str, texts: Iterable[str]) -> list[str]:
    """Return a blank line, the title and each text as a wrapped bullet; without texts, nothing."""
    wrapper = textwrap.TextWrapper(
        width=WIDTH,
        initial_indent="- ",
        subsequent_indent="  ",
        break_on_hyphens=False,
        break_long_words=False,
    )
    items = [wrapper.fill(text) for text in texts]
    if not items:
        return []
    return ["", title, *items]


def finding_text(finding: Finding, max_ids: int = 0) -> str:
    """Return a finding's message, up to ``max_ids`` of its IDs, its remedy and its code.

    A few unmatched IDs, and a few single cells, are listed even if none are asked for.
    """
    if max_ids == 0 and (finding.code == "unmatched-ids" or finding.columns):
        max_ids = FEW_IDS
    pieces = [finding.message]
    if finding.columns:
        pairs = zip(finding.ids, finding.columns, strict=True)
        pieces.append(f"Cells: {quoted((f'{id}: {column}' for id, column in pairs), max_ids)}.")
    elif finding.ids and max_ids:
        pieces.append(f"IDs: {quoted(finding.ids, max_ids)}.")
    pieces += [finding.remedy, f"[{finding.code}]"]
    return " ".join(filter(None, pieces))
