"""Every speed target: ``python benchmarks/speed.py PYTHON_WITH_ADELIE``. Needs R's glmnet."""

import subprocess
import sys
from pathlib import Path

from run_size import ARGUMENTS, TINY, sized

NAMES = ("exhaustive", "lasso", "graph", "pareto_knn", "study")


def main():
    """Run each benchmark in a process of its own, and exit with an error if any did."""
    # A script that is missing should not show only after the others have run.
    scripts = {name: Path(__file__).with_name(f"{name}.py").resolve(strict=True) for name in NAMES}
    missed = []
    for name in sized(NAMES, tiny=["graph"]):
        print(f"\n## {name}", flush=True)
        command = [sys.executable, scripts[name]]
        if name == "graph":
            command += ARGUMENTS
        if TINY:
            command.append("--tiny")
        if subprocess.call(command):
            missed.append(name)
    sys.exit(f"\nMissed a target: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
