"""Reading and auditing a CSV file, against pandas.read_csv, which only reads it. Needs Linux."""

from common import best_time, finish, header, require, row, target  # isort: skip

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from run_size import sized

from markersift.study.reading import read_cohort
from markersift.study.settings import Settings

BASE_SHAPE = sized((200, 20_000), tiny=(30, 20))
LARGER_SHAPES = sized([(2000, 20_000), (200, 200_000)], tiny=[(300, 20)])  # ten times the cells
# Only a fresh process has a peak that reading alone has raised.
PRINT_ADDED_MEGABYTES = """
import re, sys
from markersift.study.reading import read_cohort
from markersift.study.settings import Settings
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1e3
before = peak()
read_cohort(sys.argv[1], None, Settings.checked({"outcome": "status"}))
print(peak() - before)
"""


class Reading(NamedTuple):
    """What it cost to read one table."""

    seconds: float
    megabytes: float
    ratio: float  # of our seconds to those of pandas


def write_table(path, n_rows, n_markers, kind):
    """Write a table of "decimals", of decimals with 2% "gaps", or of "counts"."""
    rng = np.random.default_rng(0)
    names = [f"{kind[:4].upper()}{j}A" for j in range(n_markers)]
    mean_counts = rng.lognormal(3, 2, n_markers)
    missing_share = 0.02 if kind == "gaps" else 0
    with path.open("w") as file:
        print("id,status", *names, sep=",", file=file)
        for i in range(n_rows):
            if kind == "counts":
                values = rng.poisson(mean_counts)
            else:
                values = rng.normal(8, 1, n_markers).round(4)
            cells = np.array(list(map(str, values.tolist())), object)
            cells[rng.random(n_markers) < missing_share] = "NA"
            print(f"P{i},{i % 2},{','.join(cells)}", file=file)


def measure(path, n_rows, n_markers, kind="decimals"):
    """Write a table, and print and return the cost of reading it."""
    write_table(path, n_rows, n_markers, kind)
    runs = 3 if n_rows * n_markers < 1e7 else 1
    settings = Settings.checked({"outcome": "status"})
    seconds, study_input = best_time(lambda: read_cohort(path, None, settings), runs)
    cohort = study_input.preprocessed.cohort
    whole = len(cohort.outcome) == n_rows and len(cohort.markers.names) > 0.99 * n_markers
    require(whole, "the whole table")
    peer_seconds, _ = best_time(lambda: pd.read_csv(path), runs)
    megabytes = float(subprocess.check_output([sys.executable, "-c", PRINT_ADDED_MEGABYTES, path]))
    row(
        f"{n_rows:,} x {n_markers:,}",
        kind,
        f"{seconds:.2f}",
        f"{peer_seconds:.2f}",
        f"{seconds / peer_seconds:.2f}",
        f"{megabytes:.0f}",
    )
    return Reading(seconds, megabytes, seconds / peer_seconds)


def main():
    """Print a row for each table, and judge the speed and its growth."""
    header("Table", "Values", "markersift, s", "pandas, s", "Ratio", "Added memory, MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cohort.csv")
        base = measure(path, *BASE_SHAPE)
        others = [measure(path, *BASE_SHAPE, kind) for kind in ("gaps", "counts")]
        target(max(reading.ratio for reading in (base, *others)) <= 1.5, "1.5 times pandas")
        for shape in LARGER_SHAPES:
            larger = measure(path, *shape)
            target(larger.ratio <= 1.5, f"at most 1.5 times pandas at {shape}")
            linear = larger.seconds <= 12 * base.seconds and larger.megabytes <= 12 * base.megabytes
            target(linear, f"linear growth to {shape}")
    finish()


if __name__ == "__main__":
    main()
