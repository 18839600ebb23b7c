"""What a command costs on a small table, against starting Python and reading it with pandas.

Usage: commands.py TABLE, where TABLE is a CSV file whose outcome is the column ``status``.
"""

from common import finish, header, row, target  # isort: skip

import compileall
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from run_size import ARGUMENTS, TINY, sized, study_options
from study import write_cohort

import markersift

N_RUNS = sized(5, tiny=1)
PEER = "pandas"
TARGETS = {"inspect": 2.5, "report": 7, "discover": 12}


def cpu_seconds(folder, arguments):
    """Run Python in a folder, and return the CPU seconds that it and its children took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def programs(table):
    """Return Python's arguments for the peer and for each command, in the order that they run."""
    given = [str(table), "--outcome=status"]
    options = [f"--{name}={value}" for name, value in study_options(jobs=1).items()]
    return {
        PEER: ["-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", str(table)],
        "inspect": ["-m", "markersift", "inspect", *given],
        "discover": ["-m", "markersift", "discover", *given, "--out=study", "--force", *options],
        "report": ["-m", "markersift", "report", "study"],
    }


def least_times(folder, table):
    """Return each program's least CPU seconds. They take turns, so that all meet the same load."""
    times = {}
    for _ in range(N_RUNS):
        for name, arguments in programs(table).items():
            times.setdefault(name, []).append(cpu_seconds(folder, arguments))
    return {name: min(own) for name, own in times.items()}


def main():
    """Time the three commands beside the peer, and judge them."""
    with tempfile.TemporaryDirectory() as folder:
        if TINY:
            write_cohort(folder, 40, 4)
            table = Path(folder, "cohort.csv")
        else:
            table = Path(ARGUMENTS[0]).resolve()
            compileall.compile_dir(markersift.__path__[0], quiet=1)  # as pip has done for pandas
        seconds = least_times(folder, table)
    header("Command", "CPU seconds", "Ratio", "Target")
    for name, most in TARGETS.items():
        ratio = seconds[name] / seconds[PEER]
        row(f"`{name}`", f"{seconds[name]:.2f}", f"{ratio:.1f}", most)
        target(ratio <= most, f"{name} within {most} times the peer")
    print(f"\nStarting Python and reading the table with pandas: {seconds[PEER]:.2f} s.")
    finish()


if __name__ == "__main__":
    main()
