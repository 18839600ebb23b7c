"""Default studies of large tables, with one repeat: ``python benchmarks/growth.py [SOURCE]``.

Each is set against a table of a tenth of its cells. SOURCE is the ``src`` folder of a checkout of
release 0.1.0, against which the tallest is timed too.
"""

from common import finish, header, row, target  # isort: skip

import tempfile
from functools import cache

from run_size import ARGUMENTS, sized
from study import discover, warm_up, write_cohort

TALL = sized((100_000, 50), tiny=(60, 5))
# Each shape, with the one that has a tenth of its cells.
SMALLER = sized(
    {(2000, 20_000): (200, 20_000), (200, 200_000): (200, 20_000), TALL: (10_000, 50)},
    tiny={TALL: TALL},
)


@cache
def usage(shape, source=None):
    """Return what a study of this shape takes on one core."""
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(folder, 450, min(shape[1], 60))
        warm_up(folder, "--folds=2", source=source)
        write_cohort(folder, *shape)
        return discover(folder, "--repeats=1", jobs=1, source=source)


def name(shape):
    """Return a shape as text."""
    return "{:,} x {:,}".format(*shape)


def main():
    """Print a row for each shape, and judge the growth of its time and memory."""
    header("Rows x markers", "CPU seconds", "Peak GB", "Against", "Time", "Memory")
    for shape, smaller in SMALLER.items():
        own = usage(shape)
        time = own.cpu_seconds / usage(smaller).cpu_seconds
        memory = own.peak_gb / usage(smaller).peak_gb
        figures = (f"{own.cpu_seconds:.0f}", f"{own.peak_gb:.2f}")
        row(name(shape), *figures, name(smaller), f"{time:.1f}x", f"{memory:.1f}x")
        target(max(time, memory) <= 12, f"linear growth to {name(shape)}")
        target(own.peak_gb < 8, f"8 GB at {name(shape)}")
    if ARGUMENTS:
        released = usage(TALL, ARGUMENTS[0]).cpu_seconds
        share = usage(TALL).cpu_seconds / released
        print(f"\n{name(TALL)} takes {share:.2f} of the {released:.0f} s of release 0.1.0.")
        target(share <= 0.25, "a quarter of the release's time")
    finish()


if __name__ == "__main__":
    main()
