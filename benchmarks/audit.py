"""The CPU time of the audit: ``python benchmarks/audit.py [--tiny]``.

The audit's time is that of ``inspect`` less that of reading the CSV file.
"""

from common import best_time, finish, header, row, target  # isort: skip

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from run_size import sized, study_options

import markersift
from markersift.tables.read import read_table

SHAPES = sized([(100, 10), (300, 50), (200, 2000)], tiny=[(40, 5)])
LENGTHS = sized((2000, 20000), tiny=(40, 400))
MOST_GROWTH = 12  # for ten times the rows


def write_table(path, n_rows, n_markers):
    """Write a cohort with sample names, in which three markers differ between the classes."""
    rng = np.random.default_rng([2027, n_rows, n_markers])
    y = rng.random(n_rows) < 0.4
    x = rng.normal(10, 1, (n_rows, n_markers))
    x[y, :3] += 0.8
    table = pd.DataFrame(x.round(3)).add_prefix("m")
    table.insert(0, "sample", [f"S{number:05d}" for number in range(n_rows)])
    table.assign(group=np.where(y, "case", "control")).to_csv(path, index=False)


def reading_and_audit(path):
    """Return the CPU seconds of reading a file, and those that the audit adds."""
    reading, _ = best_time(lambda: read_table(path, ["group"]), runs=5)
    both, _ = best_time(lambda: markersift.inspect(path, outcome="group"), runs=5)
    return reading, both - reading


def share_of_a_study(path):
    """Print and judge the audit's time against that of a default study."""
    header("Rows x markers", "Reading, s", "Audit, s", "Study, s", "Audit's share")
    for n_rows, n_markers in SHAPES:
        write_table(path, n_rows, n_markers)
        reading, audit = reading_and_audit(path)
        study, _ = best_time(lambda: markersift.discover(path, "group", **study_options()), runs=1)
        shape = f"{n_rows} x {n_markers:,}"
        row(shape, f"{reading:.3f}", f"{audit:.3f}", f"{study:.2f}", f"{audit / study:.1%}")
        target(audit <= study / 10, f"the audit's share at {shape}")


def growth(path):
    """Print and judge how reading and the audit grow with ten times the rows."""
    header("Rows x markers", "Reading, s", "Audit, s")
    times = []
    for n_rows in LENGTHS:
        write_table(path, n_rows, 30)
        times.append(reading_and_audit(path))
        row(f"{n_rows:,} x 30", *(f"{seconds:.3f}" for seconds in times[-1]))
    reading, audit = np.divide(times[1], np.maximum(times[0], 1e-6))
    row("Growth", f"{reading:.1f}x", f"{audit:.1f}x")
    target(max(reading, audit) <= MOST_GROWTH, "the growth of reading and of the audit")


def main():
    """Measure both, on a file in a temporary folder."""
    with TemporaryDirectory() as folder:
        share_of_a_study(Path(folder) / "table.csv")
        growth(Path(folder) / "table.csv")
    finish()


if __name__ == "__main__":
    main()
