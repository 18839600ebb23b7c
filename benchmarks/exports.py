"""Reading a long Olink file, against pandas.read_csv with a pivot. Needs Linux."""

from common import best_time, finish, header, require, row, target  # isort: skip

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from run_size import sized

from markersift.tables.read import read_table

N_SAMPLES, N_ASSAYS = sized((1_000, 3_000), tiny=(20, 10))
SAMPLES_ON_A_PLATE = 88
ASSAYS_IN_A_PANEL = 375
HEADER = (
    "SampleID;Index;OlinkID;UniProt;Assay;MissingFreq;Panel;Panel_Lot_Nr;PlateID;QC_Warning;LOD;"
    "NPX;Normalization;Assay_Warning"
)
# The peak of a fresh process, with Python and its libraries.
PRINT_PEAK_MEGABYTES = """
import re, sys
from markersift.tables.read import read_table
read_table(sys.argv[1])
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1e3)
"""


def write_export(path):
    """Write a file with the columns of an Olink Explore 3072 export."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        print(HEADER, file=file)
        for j in range(N_ASSAYS):
            assay = f"OID{20_000 + j};Q{10_000 + j};PROT{j};0.05;Panel_{j // ASSAYS_IN_A_PANEL}"
            limit = rng.normal(-2, 1)
            file.writelines(
                f"S{i};{i};{assay};B04405;plate{i // SAMPLES_ON_A_PLATE};PASS;{limit:.4f};"
                f"{value:.4f};Plate control;PASS\n"
                for i, value in enumerate(rng.normal(0, 1, N_SAMPLES).tolist())
            )


def read_with_pandas(path):
    """Return the table of samples by assays."""
    return pd.read_csv(path, sep=";").pivot(index="SampleID", columns="Assay", values="NPX")


def main():
    """Print the time and the memory, and judge both."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "npx.csv")
        write_export(path)
        size = path.stat().st_size / 1e6
        seconds, table = best_time(lambda: read_table(path))
        peer_seconds, peer = best_time(lambda: read_with_pandas(path))
        peak = float(subprocess.check_output([sys.executable, "-c", PRINT_PEAK_MEGABYTES, path]))
    expected = peer.loc[table.text(0), table.names[table.n_descriptions :]].to_numpy().T
    values = table.cells.numbers[table.n_descriptions :]
    require(values.shape == (N_ASSAYS, N_SAMPLES), "every sample and assay")
    require(np.allclose(values, expected), "the values that pandas reads")
    header("Samples x assays", "File, MB", "markersift, s", "pandas, s", "Ratio", "Peak memory, MB")
    row(
        f"{N_SAMPLES:,} x {N_ASSAYS:,}",
        f"{size:.0f}",
        f"{seconds:.2f}",
        f"{peer_seconds:.2f}",
        f"{seconds / peer_seconds:.2f}",
        f"{peak:.0f}",
    )
    target(seconds <= 2 * peer_seconds, "at most twice pandas")
    target(peak < 2_000, "under 2 GB")
    finish()


if __name__ == "__main__":
    main()
