"""Time, cores and peak memory of a whole default study at 200 x 20,000, from a CSV file."""

from common import finish, header, require, row  # isort: skip

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def discover(folder, *options):
    """Wall seconds, CPU seconds and peak gigabytes of one command."""
    arguments = ["discover", "cohort.csv", "--outcome=status", "--out=study", "--force", *options]
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "markersift", *arguments],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    require(status == 0, "a finished study")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


if __name__ == "__main__":
    y = np.arange(200) % 2
    x = np.random.default_rng(0).normal(size=(200, 20_000))
    x[:, :4] += y[:, None]
    names = ",".join(["status", *(f"g{j}" for j in range(20_000))])
    with tempfile.TemporaryDirectory() as folder:
        table = np.column_stack([y, x])
        np.savetxt(Path(folder, "cohort.csv"), table, "%.6g", ",", header=names, comments="")
        discover(folder, "--repeats=1")  # compiles, if that is still to do
        header("Threads", "Wall seconds", "CPU seconds", "Peak GB")
        for label, options in (("1", ["--jobs=1"]), (f"default ({os.cpu_count()})", [])):
            wall, cpu, peak = discover(folder, *options)
            row(label, f"{wall:.1f}", f"{cpu:.1f}", f"{peak:.2f}")
            require(peak < 1.5, "below 1.5 GB")
        require(cpu / wall > 1.3, "more than one core by default")
    finish()
