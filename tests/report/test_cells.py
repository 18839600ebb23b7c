"""Tables with intervals: how they are built, shown on the page and written to CSV."""

import pytest
from pydantic import ValidationError

from markersift.core.exhibits import Interval, Table
from markersift.report.render.cells import PageCell, csv_header, page_grid

TITLES = {"name": "example", "title": "", "caption": ""}


def test_an_interval_is_three_stored_columns_and_one_cell_of_the_page():
    table = Table.with_intervals(
        **TITLES,
        columns=["Method", "AUC", "Size", "Gain"],
        rows=[
            ["lasso", Interval(0.8, 0.7, 0.9), 3, Interval()],
            ["ridge", Interval(0.75), 12, Interval()],
        ],
        decimals=2,
    )
    assert table.columns == ["Method", "AUC", "from", "to", "Size", "Gain", "from", "to"]
    assert table.intervals == [1, 5]
    assert table.rows[0] == ["lasso", 0.8, 0.7, 0.9, 3, None, None, None]
    assert Table.model_validate_json(table.to_json()) == table
    assert csv_header(table)[1:4] == ["AUC", "AUC, 95% from", "AUC, 95% to"]
    grid = page_grid(table)
    assert grid.columns == ["Method", "AUC (95%\N{NO-BREAK SPACE}CI)", "Size"]
    assert [row[1] for row in grid.rows] == [PageCell("0.80", "(0.70 to 0.90)"), PageCell("0.75")]


def test_headings_alone_make_no_interval():
    table = Table(**TITLES, columns=["Weight", "from", "to"], rows=[[0.5, "TP53", "MDM2"]])
    assert page_grid(table).columns == table.columns
    assert csv_header(table) == table.columns


def test_nor_do_they_over_numbers_that_could_be_an_interval():
    table = Table(**TITLES, columns=["Dose", "from", "to"], rows=[[0.5, 0.25, 0.75]], decimals=2)
    grid = page_grid(table)
    assert grid.columns == ["Dose", "from", "to"]
    assert grid.rows == [[PageCell("0.50"), PageCell("0.25"), PageCell("0.75")]]
    assert csv_header(table) == ["Dose", "from", "to"]


def test_a_column_cannot_mix_intervals_with_other_cells():
    with pytest.raises(ValueError, match="'AUC' mixes"):
        Table.with_intervals(**TITLES, columns=["AUC"], rows=[[Interval(0.8)], [None]])


@pytest.mark.parametrize("intervals", [[-1], [4], [0, 2]])
def test_an_interval_needs_three_columns_of_its_own(intervals):
    with pytest.raises(ValidationError, match="three columns"):
        Table(**TITLES, columns=list("abcdef"), rows=[], intervals=intervals)
