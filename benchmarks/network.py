"""The P53 cohort on a protein network: ``python benchmarks/network.py FORMATS_FOLDER``."""

from common import finish, header, row, target  # isort: skip

import json
import tempfile
from pathlib import Path

import pandas as pd
from run_size import ARGUMENTS, sized
from study import discover, warm_up

N_GENES = sized(None, tiny=200)
NO_SIZE_LIMIT = "--max-size=10100"  # which is every gene
VARIANTS = [[], [NO_SIZE_LIMIT], [NO_SIZE_LIMIT, "--graph-weights=size"]]


def write_cohort(formats, folder):
    """Write the expression matrix and the P53 status as one table, cohort.csv."""
    matrix = pd.read_csv(
        formats / "P53_collapsed_symbols.gct", sep="\t", skiprows=2, index_col=0, nrows=N_GENES
    )
    status = (formats / "P53.cls").read_text().splitlines()[2].split()
    matrix.iloc[:, 1:].T.assign(status=status).to_csv(Path(folder, "cohort.csv"))


def main():
    """Print a row for each set of options, and judge the memory."""
    formats = Path(ARGUMENTS[0]).resolve()
    graph = ["--method=graph", f"--graph={formats / 'PPI_04052016.sif.txt'}"]
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(formats, folder)
        warm_up(folder, *graph)
        header("Options", "Wall seconds", "Peak GB", "Markers", "Held-out AUC")
        for options in sized(VARIANTS, tiny=VARIANTS[-1:]):
            usage = discover(folder, *graph, *options)
            results = json.loads(Path(folder, "study/results.json").read_text())
            row(
                " ".join(options) or "default",
                f"{usage.wall_seconds:.0f}",
                f"{usage.peak_gb:.2f}",
                len(results["panel"]["markers"]),
                "{estimate:.2f} ({low:.2f} to {high:.2f})".format(**results["performance"]["auc"]),
            )
            target(usage.peak_gb < 2, "below 2 GB")
        print("\n" + results["findings"][-1]["message"])
    finish()


if __name__ == "__main__":
    main()
