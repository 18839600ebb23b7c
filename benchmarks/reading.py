"""Reading and auditing a CSV file, against pandas.read_csv, which only reads it."""

from common import best_time, finish, header, require, row  # isort: skip

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from markersift.study.reading import read_cohort
from markersift.study.settings import make_settings

PEAK = """
import re, sys
from markersift.study.reading import read_cohort
from markersift.study.settings import make_settings
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1e3
before = peak()
read_cohort(sys.argv[1], None, make_settings({"outcome": "status"}))
print(peak() - before)
"""


def write(path, n, p, kind):
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        print("id,status", *(f"{kind[:4].upper()}{j}A" for j in range(p)), sep=",", file=file)
        means = rng.lognormal(3, 2, p)
        for i in range(n):
            values = rng.poisson(means) if kind == "counts" else rng.normal(8, 1, p).round(4)
            cells = np.array(list(map(str, values.tolist())), object)
            cells[rng.random(p) < 0.02 * (kind == "gaps")] = "NA"
            print(f"P{i},{i % 2},{','.join(cells)}", file=file)


def measure(path, n, p, kind="decimals"):
    write(path, n, p, kind)
    runs, settings = (3 if n * p < 1e7 else 1), make_settings({"outcome": "status"})
    ours, (data, *_) = best_time(lambda: read_cohort(path, None, settings), runs)
    require((data.n_samples, data.n_markers > 0.99 * p) == (n, True), "the whole table")
    theirs = best_time(lambda: pd.read_csv(path), runs)[0]
    memory = float(subprocess.check_output([sys.executable, "-c", PEAK, path]))
    row(
        f"{n:,} x {p:,}",
        kind,
        f"{ours:.2f}",
        f"{theirs:.2f}",
        f"{ours / theirs:.2f}",
        f"{memory:.0f}",
    )
    return ours / theirs, np.array([ours, memory])


if __name__ == "__main__":
    header("Table", "Values", "markersift, s", "pandas, s", "Ratio", "Added memory, MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cohort.csv")
        ratio, base = measure(path, 200, 20_000)
        ratios = [ratio, *(measure(path, 200, 20_000, kind)[0] for kind in ("gaps", "counts"))]
        require(max(ratios) <= 2, "at most twice pandas")
        for shape in ((2000, 20_000), (200, 200_000)):
            require((measure(path, *shape)[1] <= 12 * base).all(), f"linear growth to {shape}")
    finish()
