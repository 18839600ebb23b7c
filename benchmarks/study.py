"""A whole default study at 200 x 20,000, from a CSV file to the report, against cv.glmnet."""

from common import finish, header, require, row  # isort: skip

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from lasso import cv_glmnet

from markersift import load_results


def command(folder, *arguments):
    """Wall and CPU seconds, and the peak gigabytes of all its processes added up."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "markersift", *arguments],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    family, together = psutil.Process(process.pid), 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            sizes = [one.memory_info().rss for one in (family, *family.children())]
            together = max(together, sum(sizes))
        time.sleep(0.25)
    _, status, usage = ended
    require(status == 0, f"a finished {arguments[0]}")
    peak = max(together, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)) / 1e9
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def discover(folder, *options):
    return command(
        folder, "discover", "cohort.csv", "--outcome=status", "--out=study", "--force", *options
    )


def write_cohort(folder, n, p):
    """Four markers are shifted by 1 SD."""
    y = np.arange(n) % 2
    x = np.random.default_rng(0).normal(size=(n, p))
    x[:, :4] += y[:, None]
    names = ",".join(["status", *(f"g{j}" for j in range(p))])
    table = np.column_stack([y, x])
    np.savetxt(Path(folder, "cohort.csv"), table, "%.6g", ",", header=names, comments="")
    return x, y


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(folder, 60, 100)
        discover(folder, "--repeats=1")  # compiles, if that is still to do
        x, y = write_cohort(folder, 200, 20_000)
        peer, _ = cv_glmnet(x, y, np.arange(200) // 2 % 10)
        header("Cores", "Wall seconds", "CPU seconds", "In calls of cv.glmnet", "Peak GB")
        (wall, cpu, _), (both, _, _) = runs = [discover(folder, f"--jobs={k}") for k in (1, 2)]
        for jobs, (own_wall, own_cpu, peak) in enumerate(runs, start=1):
            row(jobs, f"{own_wall:.0f}", f"{own_cpu:.0f}", f"{own_cpu / peer:.0f}", f"{peak:.2f}")
            require(peak < 1.5, "below 1.5 GB")
        methods = set(load_results(Path(folder, "study")).methods)
        drawing, _, _ = command(folder, "report", "study")
        size = Path(folder, "study", "report.html").stat().st_size / 1e6
    print(f"\nTwo cores: {wall / both:.2f}x one. One cv.glmnet call: {peer:.2f} s.")
    print(
        f"The report: {size:.2f} MB, and {drawing:.1f} s with start-up, {drawing / both:.0%} of "
        "two cores' time."
    )
    require({"exhaustive", "lasso", "graph", "lasso-rfe"} <= methods, "the four methods")
    require(cpu <= 100 * peer, "the time of 100 calls")
    require(wall / both >= 1.7, "1.7x on two cores")
    require(size < 3 and drawing < both / 5, "a report under 3 MB, in a fifth of the time")
    finish()
