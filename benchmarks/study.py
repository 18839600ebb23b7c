"""A whole default study at 200 x 20,000, from a CSV file to the report, against cv.glmnet."""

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

N_ROWS = sized(200, tiny=30)
N_MARKERS = sized(20_000, tiny=60)  # auto runs the methods for wide tables at both sizes


class Usage(NamedTuple):
    """What one command took."""

    wall_seconds: float
    cpu_seconds: float
    peak_gb: float  # of all its processes added up


def command(folder, *arguments):
    """Run markersift's command line in a folder, and return what it took."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "markersift", *arguments],
        cwd=folder,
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
        time.sleep(0.25)
    process.returncode = os.waitstatus_to_exitcode(status)  # or Popen takes it to be running
    require(process.returncode == 0, f"a finished {arguments[0]}")
    peak_of_one = resources.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(
        wall_seconds=time.perf_counter() - start,
        cpu_seconds=resources.ru_utime + resources.ru_stime,
        peak_gb=max(peak_of_sum, peak_of_one) / 1e9,
    )


def discover(folder, *options, jobs=None):
    """Run a study of the folder's cohort.csv, and return what it took."""
    # Of an option that is given twice, the last counts.
    last = [f"--{name}={value}" for name, value in study_options().items()]
    if jobs is not None:
        last.append(f"--jobs={jobs}")
    files = ["cohort.csv", "--outcome=status", "--out=study", "--force"]
    return command(folder, "discover", *files, *options, *last)


def warm_up(folder, *options):
    """Compile the kernels, if that is still to do, so that no timing includes it."""
    if not TINY:
        discover(folder, *options, "--repeats=1")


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


def main():
    """Time the study on one core and on two, and then the report alone, and judge them."""
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(folder, 60, 100)
        warm_up(folder)
        x, y = write_cohort(folder, N_ROWS, N_MARKERS)
        peer_seconds, _ = cv_glmnet(x, y, np.arange(N_ROWS) // 2 % 10)
        header("Cores", "Wall seconds", "CPU seconds", "In calls of cv.glmnet", "Peak GB")
        one_core = discover(folder, jobs=1)
        two_cores = discover(folder, jobs=2)
        for n_cores, usage in ((1, one_core), (2, two_cores)):
            row(
                n_cores,
                f"{usage.wall_seconds:.0f}",
                f"{usage.cpu_seconds:.0f}",
                if_peer_ran(f"{usage.cpu_seconds / peer_seconds:.0f}"),
                f"{usage.peak_gb:.2f}",
            )
            target(usage.peak_gb < 1.5, "below 1.5 GB")
        methods = set(load_results(Path(folder, "study")).methods)
        report_seconds = command(folder, "report", "study").wall_seconds
        report_mb = Path(folder, "study", "report.html").stat().st_size / 1e6
    speedup = one_core.wall_seconds / two_cores.wall_seconds
    peer_call = if_peer_ran(f"{peer_seconds:.2f} s")
    print(f"\nTwo cores: {speedup:.2f}x one. One cv.glmnet call: {peer_call}.")
    print(
        f"The report: {report_mb:.2f} MB, and {report_seconds:.1f} s with start-up, "
        f"{report_seconds / two_cores.wall_seconds:.0%} of two cores' time."
    )
    require({"exhaustive", "lasso", "graph", "lasso-rfe"} <= methods, "the four methods")
    target(one_core.cpu_seconds <= 100 * peer_seconds, "the time of 100 calls")
    target(speedup >= 1.7, "1.7x on two cores")
    target(
        report_mb < 3 and report_seconds < two_cores.wall_seconds / 5,
        "a report under 3 MB, in a fifth of the time",
    )
    finish()


if __name__ == "__main__":
    main()
