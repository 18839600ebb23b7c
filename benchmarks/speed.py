"""Every speed target: ``python benchmarks/speed.py PYTHON_WITH_ADELIE``. Needs R's glmnet."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    missed = []
    for name in ("exhaustive", "lasso", "graph", "pareto_knn", "study"):
        print(f"\n## {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        if subprocess.call([sys.executable, script, *(sys.argv[1:] if name == "graph" else ())]):
            missed.append(name)
    sys.exit(f"\nMissed a target: {', '.join(missed)}" if missed else 0)
