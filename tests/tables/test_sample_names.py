"""The one rule by which sample names join a sheet."""

import pandas as pd
import pytest
from exported import assert_measurements, ids_of, in_rows, melted, plain, sheet

from markersift import InputError
from markersift.options.table import ReadOptions
from markersift.tables.read import read_table

WIDE = plain(n=12)
LAYOUTS = {
    "matrix": lambda wide: in_rows(wide, {"gene": wide.columns}),
    "rows": lambda wide: wide.reset_index(),
    "long": melted,
}


def joined(names, ids=WIDE.index, layout="matrix"):
    data = LAYOUTS[layout](WIDE.set_axis(pd.Index(names, name="SampleID")))
    return read_table(data, samples=sheet(WIDE).assign(SampleID=ids).iloc[::-1])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "pattern",
    [
        r"D:\raw\{}.raw",
        "/data/bam/{}.sorted.bam",
        "/runs/{}/Aligned.out.bam",
        "20240101_plasma_{}_Slot1-54_1_2674.d",
        "Intensity {}",
        "{}.mzML.gz",
    ],
)
def test_a_name_that_holds_an_id_joins(layout, pattern):
    table = joined([pattern.format(id) for id in WIDE.index], layout=layout)
    assert_measurements(table, WIDE)
    assert table.text(1) == sheet(WIDE)["group"].tolist()
    assert f"{pattern.format('S01')} = S01" in ids_of(table, "joined")


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("S{}", "/raw/S{}.raw"),
        ("S{}.raw", "S{}.mzML"),
        ("X{}", "{}"),
        ("run_7_{:03d}.raw", "{}"),
        ("TCGA.AB.{:04d}.01A", "TCGA-AB-{:04d}"),
        ("P{}.bam.txt", "P{}"),
    ],
)
def test_either_file_may_have_the_longer_names(name, id):
    ids = [id.format(k) for k in range(1, 13)]
    table = joined([name.format(k) for k in range(1, 13)], ids)
    assert_measurements(table, WIDE.set_axis(ids))


def test_a_further_table_joins_by_the_same_rule():
    matrix = in_rows(WIDE.iloc[::-1], {"gene": WIDE.columns}, "/bam/{}.bam".format)
    table = read_table(sheet(WIDE), options=ReadOptions(tables=[matrix]))
    assert table.cells.numbers[2].tolist() == WIDE["IL6"].tolist()


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("S01_rerun.raw", r"'S01' in 'SampleID' fits 'S01.raw' and 'S01_rerun.raw'.*--id"),
        ("S11_S12.raw", r"'S11_S12.raw' of table fits 'S11' and 'S12'.*--id"),
    ],
)
def test_a_doubtful_name_stops(last, message):
    with pytest.raises(InputError, match=message):
        joined([f"{id}.raw" for id in WIDE.index[:-1]] + [last])


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        ([f"gene_{k}" for k in range(1, 13)], range(1, 13)),
        ([f"{'ab'[k % 2]}_{k}.raw" for k in range(1, 13)], range(1, 13)),
        ([f"{id}0.raw" for id in WIDE.index], WIDE.index),
    ],
    ids=["numbered markers", "numbers among other words", "a part of a word"],
)
def test_a_likeness_that_may_be_chance_joins_nothing(names, ids):
    with pytest.raises(InputError, match="names no sample"):
        joined(names, ids)


def test_among_exact_ids_a_longer_name_is_another_sample():
    table = joined([*WIDE.index[:-2], "S11.raw", "S12-2"])
    assert table.text(0) == list(WIDE.index[:-1])
    assert ids_of(table, "unmatched-ids") == ["S12-2", "S12"]


def test_two_columns_that_join_differently_stop():
    samples = sheet(WIDE).assign(tube=WIDE.index[::-1])
    with pytest.raises(InputError, match="in different ways"):
        read_table(in_rows(WIDE, {"gene": WIDE.columns}, "{}.raw".format), samples=samples)


@pytest.mark.parametrize("ending", ["_S{}_L001_R1_001.bam", "_S{}-A1_1_905.d"])
def test_the_position_that_an_instrument_adds_is_no_id(ending):
    ids = [f"S{k}" for k in range(1, 13)]
    endings = [ending.format(k) for k in range(12, 0, -1)]
    table = joined([id + end for id, end in zip(ids, endings, strict=True)], ids)
    assert table.text(0) == ids
    with pytest.raises(InputError, match="names no sample"):
        joined([f"library{k}{end}" for k, end in enumerate(endings)], ids)


def test_a_blank_that_is_named_for_a_sample_is_not_that_sample():
    names = [f"{id}.raw" for id in WIDE.index]
    assert_measurements(joined(["blank_after_S01.raw", *names[1:]]), WIDE[1:])
    assert_measurements(joined([f"pool2_{name}" for name in names]), WIDE)
