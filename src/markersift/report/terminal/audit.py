"""The audit of a table as text for the terminal. Unlike the page, it may name patients."""

from rich.cells import cell_len, set_cell_size

from markersift.cohort.summary import Audit
from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.report.terminal.notes import FEW_IDS, bullets, finding_text

_MAX_COLUMNS = 150  # beyond that, only the first few of each use are listed
_FIRST_FEW = 10
_MAX_CELL_WIDTH = 40
_MAX_VALUES_WIDTH = 120
_COMMON_FINDINGS = ("missing-values", "other-classes")  # their IDs say little


def audit_text(audit: Audit, *, everything: bool = False) -> str:
    """Return how a table was read, what to note about it, and what would stop a study.

    With ``everything``, no list of columns, values or IDs is cut short.
    """
    size = f"{counted(audit.n_samples, 'sample')} and "
    size += counted(audit.n_markers, "candidate marker")
    lines = [f"{audit.source}: {size}."]
    if audit.formats:
        lines.append(f"Format: {', '.join(dict.fromkeys(audit.formats))}.")
    lines += [_outcome_line(audit), ""]
    lines += _column_lines(audit, everything=everything)
    notes = [_note(finding, everything=everything) for finding in audit.findings]
    lines += bullets("To note:", notes)
    stops = [f"{stop.message[0].upper()}{stop.message[1:]} [{stop.code}]" for stop in audit.stops]
    lines += bullets("These stop a study:", stops)
    if audit.outcome is not None and not audit.stops:
        lines += ["", "Nothing stops a study."]
    return "\n".join(lines)


def _outcome_line(audit: Audit) -> str:
    if audit.outcome is None:
        return "Give --outcome to count the classes, and to check for leaks."
    classes = []
    for label, count in audit.classes.items():
        mark = " (positive)" if label == audit.positive else ""
        classes.append(f"{label}: {count:,}{mark}")
    opening = {
        "survival": f"The time to the event in '{audit.outcome}'",
        "continuous": f"'{audit.outcome}' is continuous",
        "matched": f"Classes of '{audit.outcome}', in matched sets",
    }.get(audit.outcome_kind or "", f"Classes of '{audit.outcome}'")
    return f"{opening}: {', '.join(classes)}."


def _note(finding: Finding, *, everything: bool) -> str:
    if everything:
        return finding_text(finding, max_ids=len(finding.ids))
    if finding.code in _COMMON_FINDINGS:
        return finding_text(finding)
    return finding_text(finding, max_ids=FEW_IDS)


def _column_lines(audit: Audit, *, everything: bool) -> list[str]:
    """Return an aligned table of the columns: their use, missing values and values."""
    columns = audit.columns
    if not everything and len(columns) > _MAX_COLUMNS:
        is_early = columns.groupby("use").cumcount() < _FIRST_FEW
        columns = columns[is_early | (columns["use"] == "sample description")]

    rows = [("Column", "Read as", "Missing", "Values")]
    for name, use, n_missing, values in columns.itertuples(index=False):
        missing = f"{n_missing:,}" if n_missing else ""
        rows.append((" ".join(name.split()), use, missing, " ".join(values.split())))

    def width(column: int) -> int:
        return min(_MAX_CELL_WIDTH, max(cell_len(row[column]) for row in rows))

    name_width, use_width, missing_width = map(width, range(3))
    lines = []
    for name, use, missing, values in rows:
        if not everything and len(values) >= _MAX_VALUES_WIDTH:
            values = values[: _MAX_VALUES_WIDTH - 3] + "..."
        cells = [
            set_cell_size(name, name_width),
            use.ljust(use_width),
            missing.rjust(missing_width),
            values,
        ]
        lines.append("  ".join(cells).rstrip())

    hidden = audit.columns.drop(columns.index)["use"].value_counts().to_dict()
    if hidden:
        counts = ", ".join(f"{count:,} {use}" for use, count in hidden.items())
        lines.append(f"Not shown: {counts}. --all lists them.")
    return lines
