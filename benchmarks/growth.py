"""Default studies of large tables: ``python benchmarks/growth.py [REPEATS]``, by default 10."""

from common import finish, header, require, row  # isort: skip

import sys
import tempfile

from study import discover, write_cohort

if __name__ == "__main__":
    repeats = f"--repeats={sys.argv[1] if sys.argv[1:] else 10}"
    header("Rows x markers", "Wall seconds", "CPU seconds", "For a million cells", "Peak GB")
    for n, p in ((200, 20_000), (2000, 20_000), (200, 200_000), (100_000, 50)):
        with tempfile.TemporaryDirectory() as folder:
            write_cohort(folder, n, p)
            wall, cpu, peak = discover(folder, repeats)
        row(
            f"{n:,} x {p:,}",
            f"{wall:.0f}",
            f"{cpu:.0f}",
            f"{1e6 * cpu / (n * p):.0f}",
            f"{peak:.2f}",
        )
        require(peak < 8, f"8 GB at {n} x {p}")
    finish()
