"""Findings and an audit as text, for the terminal. Unlike the report, it may name patients."""

import textwrap
from collections.abc import Iterable

from rich.cells import cell_len, set_cell_size

from markersift.cohort.audit.summary import Audit
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding

WIDTH = 88
_MOST_MARKERS = 150  # beyond that, only the first few are listed
_FIRST_FEW = 10
_COMMON = ("missing-values", "other-classes")  # their IDs say little


def bullets(title: str, texts: Iterable[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(
        WIDTH, "- ", "  ", break_on_hyphens=False, break_long_words=False
    )
    lines = list(map(wrapper.fill, texts))
    return ["", title, *lines] if lines else []


def in_full(finding: Finding, most_ids: int = 0) -> str:
    most_ids = most_ids or 8 * (finding.code == "unmatched-ids")
    ids = f"IDs: {quoted(finding.ids, most_ids)}." if finding.ids and most_ids else ""
    return " ".join(filter(None, [finding.message, ids, finding.remedy, f"[{finding.code}]"]))


def audit_text(audit: Audit, *, everything: bool = False) -> str:
    lines = [
        f"{audit.source}: {counted(audit.n_samples, 'sample')} and "
        f"{counted(audit.n_markers, 'candidate marker')}."
    ]
    if audit.outcome is None:
        lines.append("Give --outcome to count the classes, and to check for leaks.")
    else:
        classes = (
            f"{label}: {count:,}{' (positive)' if label == audit.positive else ''}"
            for label, count in audit.classes.items()
        )
        lines.append(f"Classes of '{audit.outcome}': {', '.join(classes)}.")
    lines += ["", *_column_lines(audit, everything)]
    notes = (
        in_full(finding, 10**9 if everything else 8 * (finding.code not in _COMMON))
        for finding in audit.findings
    )
    lines += bullets("To note:", notes)
    stops = (f"{stop.message[0].upper()}{stop.message[1:]} [{stop.code}]" for stop in audit.stops)
    lines += bullets("These stop a study:", stops)
    if audit.outcome is not None and not audit.stops:
        lines += ["", "Nothing stops a study."]
    return "\n".join(lines)


def _column_lines(audit: Audit, everything: bool) -> list[str]:
    columns = audit.columns
    if not everything and len(columns) > _MOST_MARKERS:
        early = columns.groupby("use").cumcount() < _FIRST_FEW
        columns = columns[early | (columns["use"] == "sample description")]
    rows = [("Column", "Read as", "Missing", "Values")] + [
        (" ".join(name.split()), use, f"{gaps:,}" if gaps else "", " ".join(values.split()))
        for name, use, gaps, values in columns.itertuples(index=False)
    ]
    widths = [min(40, max(cell_len(row[k]) for row in rows)) for k in range(3)]
    lines = [
        f"{set_cell_size(name, widths[0])}  {use:{widths[1]}}  {gaps:>{widths[2]}}  "
        f"{values if everything or len(values) < 120 else values[:117] + '...'}".rstrip()
        for name, use, gaps, values in rows
    ]
    if hidden := audit.columns.drop(columns.index)["use"].value_counts().to_dict():
        rest = ", ".join(f"{count:,} {use}" for use, count in hidden.items())
        lines.append(f"Not shown: {rest}. --all lists them.")
    return lines
