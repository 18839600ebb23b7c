"""The first study after installing, with its compiling, against that of release 0.1.0.

Usage: first_run.py TABLE SOURCE. TABLE is a small CSV file whose outcome is the column ``status``,
and SOURCE is the ``src`` folder of a checkout of that release.
"""

from common import NOT_MEASURED, finish, header, if_peer_ran, require, row, target  # isort: skip

import compileall
import math
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from run_size import ARGUMENTS, TINY, sized, study_options
from study import write_cohort

import markersift

OUR_SOURCE = Path(markersift.__file__).parents[1]
N_RUNS = sized(2, tiny=1)
WIDE = sized((150, 2500), tiny=(40, 4))


def timed_study(folder, source, table, options):
    """Return the CPU seconds of a study by the package in ``source``, and whether it compiled."""
    # A tiny run keeps the usual cache, since compiling would take most of its time.
    cache = sized({"NUMBA_CACHE_DIR": str(Path(folder, "cache"))}, tiny={})
    given = [f"--{name}={value}" for name, value in study_options(jobs=1, **options).items()]
    arguments = [table, "--outcome=status", "--out=study", "--force", *given]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.executable, "-m", "markersift", "discover", *arguments],
        cwd=folder,
        env=os.environ | cache | {"PYTHONPATH": str(source)},
        check=True,
        capture_output=True,
        text=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, "Compiling" in done.stderr


def compare(name, table, **options):
    """Print and judge the row of one table. They take turns, and each one's least time counts."""
    released = NOT_MEASURED if TINY else math.inf
    first = math.inf
    for _ in range(N_RUNS):
        if not TINY:
            with tempfile.TemporaryDirectory() as folder:
                seconds, _ = timed_study(folder, Path(ARGUMENTS[1]).resolve(), table, options)
            released = min(released, seconds)
        with tempfile.TemporaryDirectory() as folder:
            seconds, compiled_first = timed_study(folder, OUR_SOURCE, table, options)
            second, compiled_second = timed_study(folder, OUR_SOURCE, table, options)
        first = min(first, seconds)
    peer = [if_peer_ran(f"{released:.1f}"), if_peer_ran(f"{first / released:.2f}")]
    row(name, f"{first:.1f}", *peer, f"{second:.1f}")
    target(compiled_first, f"a notice of compiling in the first study, {name}")
    require(not compiled_second, f"no compiling in the second study, {name}")
    target(first <= released / 2, f"half the release's time, {name}")


def main():
    """Compare on the small table, and on a wide one, which needs more kernels."""
    header("Table", "First study, s", "Release 0.1.0, s", "Ratio", "Second study, s")
    if not TINY:
        for source in (OUR_SOURCE, Path(ARGUMENTS[1])):
            compileall.compile_dir(source / "markersift", quiet=1)  # as pip does
        compare("small", Path(ARGUMENTS[0]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(folder, *WIDE)
        compare("{} x {:,}, one repeat".format(*WIDE), Path(folder, "cohort.csv"), repeats=1)
    finish()


if __name__ == "__main__":
    main()
