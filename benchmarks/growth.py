"""Default studies of large tables: ``python benchmarks/growth.py [REPEATS]``, by default 10."""

from common import finish, header, row, target  # isort: skip

import tempfile

from run_size import ARGUMENTS, sized
from study import discover, write_cohort

SHAPES = sized([(200, 20_000), (2000, 20_000), (200, 200_000), (100_000, 50)], tiny=[(40, 5)])


def main():
    """Print a row for each shape, and judge the memory."""
    repeats = ARGUMENTS[0] if ARGUMENTS else 10
    header("Rows x markers", "Wall seconds", "CPU seconds", "For a million cells", "Peak GB")
    for n_rows, n_markers in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            write_cohort(folder, n_rows, n_markers)
            usage = discover(folder, f"--repeats={repeats}")
        row(
            f"{n_rows:,} x {n_markers:,}",
            f"{usage.wall_seconds:.0f}",
            f"{usage.cpu_seconds:.0f}",
            f"{1e6 * usage.cpu_seconds / (n_rows * n_markers):.0f}",
            f"{usage.peak_gb:.2f}",
        )
        target(usage.peak_gb < 8, f"8 GB at {n_rows} x {n_markers}")
    finish()


if __name__ == "__main__":
    main()
