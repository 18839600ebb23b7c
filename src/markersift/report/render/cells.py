"""A table's cells as the page shows them, and the header of its CSV file."""

from typing import NamedTuple

from markersift.core.exhibits import Cell, Table

MAX_ROWS_ON_PAGE = 300


class PageCell(NamedTuple):
    """A formatted cell. An estimate shares its cell with its interval."""

    text: str
    interval: str = ""


class Grid(NamedTuple):
    """A formatted table. ``numeric`` says of each column whether it is aligned as numbers are."""

    columns: list[str]
    numeric: list[bool]
    rows: list[list[PageCell]]


def page_grid(table: Table, *, all_rows: bool = False) -> Grid:
    """Return a table's first rows, or all, rounded and without the columns that are empty."""
    limit_columns = {column + offset for column in table.intervals for offset in (1, 2)}
    shown = []
    numeric = []
    for column in range(len(table.columns)):
        values = [row[column] for row in table.rows]
        if column in limit_columns or all(value in (None, "") for value in values):
            continue
        shown.append(column)
        numeric.append(not any(isinstance(value, str) for value in values))
    rows = []
    for row in table.rows[: None if all_rows else MAX_ROWS_ON_PAGE]:
        rows.append([_page_cell(table, row, column) for column in shown])
    return Grid(columns=[_heading(table, column) for column in shown], numeric=numeric, rows=rows)


def _heading(table: Table, column: int) -> str:
    """Return a column's heading, which says so if its cells have confidence intervals."""
    heading = table.columns[column]
    has_limits = column in table.intervals and any(
        row[column + 1] is not None for row in table.rows
    )
    return (
        f"{heading} (95%\N{NO-BREAK SPACE}CI)"
        if has_limits and "interval" not in heading
        else heading
    )


def csv_header(table: Table) -> list[str]:
    """Return the headings of a table's CSV file, in which each limit names its estimate."""
    headings = list(table.columns)
    for column in table.intervals:
        headings[column + 1] = f"{headings[column]}, 95% from"
        headings[column + 2] = f"{headings[column]}, 95% to"
    return headings


def _page_cell(table: Table, row: list[Cell], column: int) -> PageCell:
    text = _format(row[column], table.decimals)
    if column not in table.intervals or row[column + 1] is None:
        return PageCell(text)
    low = _format(row[column + 1], table.decimals)
    high = _format(row[column + 2], table.decimals)
    return PageCell(text, f"({low} to {high})")


def _format(value: Cell, decimals: int) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return f"{value:,}"
    rounds_to_zero = decimals > 2 and 1e-12 < abs(value) < 10**-decimals
    if abs(value) >= 1e6 or rounds_to_zero:
        text = f"{value:.1e}"
    else:
        if abs(value) >= 10 and decimals < 6:
            decimals = min(decimals, 1)
        text = f"{round(value, decimals) + 0.0:,.{decimals}f}"  # adding 0.0 turns -0.0 into 0.0
    return text.replace("-", "\N{MINUS SIGN}")
