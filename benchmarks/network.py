"""The P53 cohort on a protein network: ``python benchmarks/network.py FORMATS_FOLDER``."""

from common import finish, header, require, row  # isort: skip

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from study import discover

if __name__ == "__main__":
    formats = Path(sys.argv[1]).resolve()
    table = pd.read_csv(formats / "P53_collapsed_symbols.gct", sep="\t", skiprows=2, index_col=0)
    status = (formats / "P53.cls").read_text().splitlines()[2].split()
    with tempfile.TemporaryDirectory() as folder:
        table.iloc[:, 1:].T.assign(status=status).to_csv(Path(folder, "cohort.csv"))
        graph = ["--method=graph", f"--graph={formats / 'PPI_04052016.sif.txt'}"]
        discover(folder, *graph, "--repeats=1")  # compiles, if that is still to do
        header("Options", "Wall seconds", "Peak GB", "Markers", "Held-out AUC")
        for options in ([], ["--max-size=10100"], ["--max-size=10100", "--graph-weights=size"]):
            wall, _, peak = discover(folder, *graph, *options)
            results = json.loads(Path(folder, "study/results.json").read_text())
            auc = "{estimate:.2f} ({low:.2f} to {high:.2f})".format(**results["performance"]["auc"])
            size = len(results["panel"]["markers"])
            row(" ".join(options) or "default", f"{wall:.0f}", f"{peak:.2f}", size, auc)
            require(peak < 2, "below 2 GB")
        print("\n" + results["findings"][-1]["message"])
    finish()
