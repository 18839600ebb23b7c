"""Whole default studies, from a CSV file to the report, against the lasso nested in R.

That is one call of cv.glmnet for each of the 50 outer folds. It needs Rscript on the PATH.
"""

from common import finish, header, if_peer_ran, require, row, target  # isort: skip

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from lasso import cv_glmnet
from run_size import TINY, sized, study_options

from markersift import load_results

# For each shape, how many times as fast as the nested lasso a study should be.
TARGETS = sized({(300, 15): 0.5, (150, 2500): 2, (200, 20_000): 5}, tiny={(30, 60): 0})
N_OUTER_FOLDS = 50


class Usage(NamedTuple):
    """What one command took."""

    wall_seconds: float
    cpu_seconds: float
    peak_gb: float  # of all its processes added up


def command(folder, *arguments, source=None):
    """Run the command line, or that of another ``source`` folder, and return what it took."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "markersift", *arguments],
        cwd=folder,
        env=os.environ | ({"PYTHONPATH": str(Path(source).resolve())} if source else {}),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    parent = psutil.Process(process.pid)
    peak_of_sum = 0
    while True:
        ended, status, resources = os.wait4(process.pid, os.WNOHANG)
        if ended:
            break
        with suppress(psutil.Error):
            sizes = [member.memory_info().rss for member in (parent, *parent.children())]
            peak_of_sum = max(peak_of_sum, sum(sizes))
        time.sleep(0.05)
    process.returncode = os.waitstatus_to_exitcode(status)  # or Popen takes it to be running
    require(process.returncode == 0, f"a finished {arguments[0]}")
    peak_of_one = resources.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(
        wall_seconds=time.perf_counter() - start,
        cpu_seconds=resources.ru_utime + resources.ru_stime,
        peak_gb=max(peak_of_sum, peak_of_one) / 1e9,
    )


def discover(folder, *options, jobs=None, source=None):
    """Run a study of the folder's cohort.csv, and return what it took."""
    # Of an option that is given twice, the last counts.
    last = [f"--{name}={value}" for name, value in study_options().items()]
    if jobs is not None:
        last.append(f"--jobs={jobs}")
    files = ["cohort.csv", "--outcome=status", "--out=study", "--force"]
    return command(folder, "discover", *files, *options, *last, source=source)


def warm_up(folder, *options, source=None):
    """Compile the kernels, if that is still to do, so that no timing includes it."""
    if not TINY:
        discover(folder, *options, "--repeats=1", source=source)


def write_cohort(folder, n_rows, n_markers):
    """Write cohort.csv, in which four markers are shifted by 1 SD, and return its x and y."""
    y = np.arange(n_rows) % 2
    x = np.random.default_rng(0).normal(size=(n_rows, n_markers))
    x[:, :4] += y[:, None]
    names = ",".join(["status", *(f"g{j}" for j in range(n_markers))])
    table = np.column_stack([y, x])
    path = Path(folder, "cohort.csv")
    np.savetxt(path, table, fmt="%.6g", delimiter=",", header=names, comments="")
    return x, y


def against_glmnet(folder, shape):
    """Print and judge the row of one shape, and return what its best study took on one core."""
    x, y = write_cohort(folder, *shape)
    peer_seconds = N_OUTER_FOLDS * cv_glmnet(x, y, np.arange(len(y)) // 2 % 10)[0]
    runs = [discover(folder, jobs=1) for _ in range(sized(3, tiny=1))]
    usage = min(runs, key=lambda run: run.cpu_seconds)
    speed = peer_seconds / usage.cpu_seconds
    row(
        "{:,} x {:,}".format(*shape),
        f"{usage.cpu_seconds:.1f}",
        if_peer_ran(f"{peer_seconds:.1f}"),
        if_peer_ran(f"{speed:.2f}x"),
        f"{TARGETS[shape]}x",
        f"{usage.peak_gb:.2f}",
    )
    target(speed >= TARGETS[shape], f"{TARGETS[shape]}x the nested lasso at {shape}")
    return usage


def main():
    """Time each study on one core, and the last also on two, and its report alone."""
    with tempfile.TemporaryDirectory() as folder:
        header("Rows x markers", "CPU seconds", "Nested lasso", "Speed", "Target", "Peak GB")
        for shape in TARGETS:
            one_core = against_glmnet(folder, shape)
        two_cores = discover(folder, jobs=2)
        methods = set(load_results(Path(folder, "study")).methods)
        report_seconds = command(folder, "report", "study").wall_seconds
        report_mb = Path(folder, "study", "report.html").stat().st_size / 1e6
    speedup = one_core.wall_seconds / two_cores.wall_seconds
    print(f"\nTwo cores: {speedup:.2f}x one, in {two_cores.peak_gb:.2f} GB.")
    print(
        f"The report: {report_mb:.2f} MB, and {report_seconds:.1f} s with start-up, "
        f"{report_seconds / two_cores.wall_seconds:.0%} of two cores' time."
    )
    require({"exhaustive", "lasso", "graph", "lasso-rfe"} <= methods, "the four methods")
    target(max(one_core.peak_gb, two_cores.peak_gb) < 1.5, "below 1.5 GB")
    target(speedup >= 1.7, "1.7x on two cores")
    target(
        report_mb < 3 and report_seconds < two_cores.wall_seconds / 5,
        "a report under 3 MB, in a fifth of the time",
    )
    finish()


if __name__ == "__main__":
    main()
