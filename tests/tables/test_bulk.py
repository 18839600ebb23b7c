"""Rows that are split and parsed in bulk give what the csv module and ``float`` give."""

import csv
import random
import re

import numpy as np
import pyarrow as pa
import pytest

from markersift.core.errors import InputError
from markersift.tables import bulk
from markersift.tables.decimals import plain_number_pattern
from markersift.tables.formats import text
from markersift.tables.read import read_table

ODD_CELLS = ["", "NA", " 7 ", "µg", "\N{NO-BREAK SPACE}5", '"a"', '""', '"a""b"', 'x"y', '"3"4']
ODD_CELLS += [' "q"', '"a,b;c\td"', '"two\nlines"', "-", "1e5", "id"]


@pytest.mark.parametrize("mark", [".", ",", None])
@pytest.mark.parametrize("n_odd", [0, 1, 5, 200])
def test_a_text_is_a_number_if_and_only_if_it_is_written_plainly(mark, n_odd):
    rng = random.Random(n_odd)
    for _ in range(30):
        cells = [str(rng.randint(-999, 999) / 10).replace(".", mark or "") for _ in range(40)]
        cells += ["".join(rng.choices("012..,,--+e é", k=rng.randint(0, 4))) for _ in range(n_odd)]
        rng.shuffle(cells)
        numbers, words = bulk.parse_plain_numbers(pa.array(["x", *cells], bulk.STRING)[1:], mark)
        is_plain = [bool(re.match(plain_number_pattern(mark), cell)) for cell in cells]
        pairs = list(zip(cells, is_plain, strict=True))
        expected = [float(cell.replace(",", ".")) if plain else np.nan for cell, plain in pairs]
        np.testing.assert_array_equal(numbers, expected)
        assert words.tolist() == [bool(cell) and not plain for cell, plain in pairs]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_the_cells_are_those_of_the_csv_module(tmp_path, monkeypatch, separator, ending):
    monkeypatch.setattr(bulk, "_BATCH_CELLS", 8)
    monkeypatch.setattr(text, "_CHUNK_BYTES", 23)
    rng = random.Random(0)
    rows = [["id", "a", "b", "c"]]
    for number in range(200):
        row = [f"P{number}", *(str(rng.randint(-99, 99) / 4) for _ in range(3))]
        if number % 3 == 2:
            row[rng.randrange(4)] = rng.choice(ODD_CELLS)
        rows.append(row)
    path = tmp_path / "table.csv"
    path.write_bytes(ending.join(map(separator.join, rows)).encode("utf-8-sig"))
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        header, *expected = ([cell.strip() for cell in row] for row in reader)

    table = read_table(path)
    assert table.names == header
    assert [table.row_text(row) for row in range(200)] == expected
    assert table.positions[-1] == reader.line_num
    assert table.cells.numbers[1:, 198].tolist() == list(map(float, expected[198][1:]))


def test_an_overlong_cell_is_refused_in_a_row_that_is_otherwise_plain(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("a,b\n" + "1,2\n" * 60 + "3," + "4" * (csv.field_size_limit() + 1) + "\n")
    with pytest.raises(InputError, match="line 62 has a cell of more than"):
        read_table(path)
