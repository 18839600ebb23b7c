"""A table's cells as the page shows them. Its CSV file keeps every digit."""

from typing import NamedTuple

from markersift.core.exhibits import Cell, Table

MOST_ROWS = 300
_LOWER = ("from", "95% from")


class Shown(NamedTuple):
    text: str
    interval: str = ""


class Grid(NamedTuple):
    columns: list[str]
    numeric: list[bool]
    rows: list[list[Shown]]


def _text(value: Cell, decimals: int) -> str:
    if not isinstance(value, float):
        return "" if value is None else f"{value:,}" if isinstance(value, int) else value
    if abs(value) >= 1e6 or (decimals > 2 and 1e-12 < abs(value) < 10**-decimals):
        text = f"{value:.1e}"
    else:
        places = min(decimals, 1) if abs(value) >= 10 and decimals < 6 else decimals
        text = f"{round(value, places) + 0.0:,.{places}f}"
    return text.replace("-", "\N{MINUS SIGN}")


def _spans(table: Table) -> list[tuple[int, bool]]:
    """Each column that is shown, and whether the next two are its limits."""
    lower = {
        k
        for k, name in enumerate(table.columns[:-1])
        if name in _LOWER and table.columns[k + 1] == "to"
    }
    return [(k, k + 1 in lower) for k in range(len(table.columns)) if not {k, k - 1} & lower]


def on_page(table: Table) -> Grid:
    """Without the columns that are empty."""
    spans = [
        span for span in _spans(table) if any(row[span[0]] not in (None, "") for row in table.rows)
    ]

    def shown(row: list[Cell], k: int, limited: bool) -> Shown:
        low, high = (
            (_text(one, table.decimals) for one in row[k + 1 : k + 3]) if limited else ("", "")
        )
        return Shown(_text(row[k], table.decimals), f"({low} to {high})" if low else "")

    return Grid(
        [table.columns[k] for k, _ in spans],
        [not any(isinstance(row[k], str) for row in table.rows) for k, _ in spans],
        [[shown(row, *span) for span in spans] for row in table.rows[:MOST_ROWS]],
    )


def csv_header(table: Table) -> list[str]:
    names = list(table.columns)
    for k in (k for k, limited in _spans(table) if limited):
        names[k + 1 : k + 3] = [f"{names[k]}, 95% from", f"{names[k]}, 95% to"]
    return names
