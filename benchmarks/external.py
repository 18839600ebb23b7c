"""The worked examples of external validation, with the heart figures checked against R.

python benchmarks/external.py ../shared/data
"""

from common import finish, header, require, row  # isort: skip

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import markersift
from markersift.report.formatting import with_span

RA, OA = "rheumatoid arthritis", "osteoarthritis"


def in_r(model, table):
    """From the risks of predict, and not from anything that validate computed."""
    risks = model.predict(table).assign(
        disease=np.genfromtxt(table, delimiter=",", names=True)["disease"]
    )
    with tempfile.TemporaryDirectory() as folder:
        risks.dropna(subset="p_1").to_csv(Path(folder, "risks.csv"))
        command = ["Rscript", Path(__file__).with_suffix(".R"), Path(folder, "risks.csv")]
        return np.array(subprocess.check_output(command).split(), float)


def heart(data):
    study = markersift.discover(
        data / "heart_cleveland.csv",
        "disease",
        drop="num",
        categorical=["cp", "restecg", "slope", "thal"],
    )
    print(study)
    header(
        "Cohort",
        "Patients",
        "`ca` missing",
        "AUC",
        "Slope",
        "Intercept",
        "Sensitivity",
        "Specificity",
        "Largest gap to R",
    )
    for name in ("hungarian", "switzerland", "va"):
        table = data / f"heart_{name}.csv"
        results = markersift.validate(study.model, table).results
        own = results.performance
        line = own.classes["1"].calibration
        ours = [own.auc.estimate, own.auc.low, own.auc.high, own.brier.estimate, line.slope]
        gap = abs(in_r(study.model, table) - [*ours, line.joint_intercept]).max()
        read = results.data.n_samples + sum(results.data.left_out.values())
        row(
            name,
            f"{results.data.n_samples} of {read}",
            f"{results.missing['ca']:.0%}",
            with_span(own.auc),
            f"{line.slope:.2f}",
            f"{line.intercept:.2f}",
            f"{own.sensitivity.estimate:.0%}",
            f"{own.specificity.estimate:.0%}",
            f"{gap:.0e}",
        )
        require(gap < 1e-4, f"{name} agrees with R")


def arthritis(formats):
    study = markersift.discover(
        formats / "GSE55235_series_matrix.txt.gz",
        "disease state",
        merge={"osteoarthritis": "synovial tissue isolated from osteoarthritic joint"},
        classes=[RA, OA],
        positive=RA,
        expression=True,
        annotation=formats / "GPL96.txt",
    )
    new = formats / "GSE55457_series_matrix.txt.gz"
    check = markersift.validate(study.model, new, outcome="clinical status", classes=[RA, OA])
    print(f"\n{study}\n\n{check}")


if __name__ == "__main__":
    heart(Path(sys.argv[1]))
    arthritis(Path(sys.argv[1], "formats"))
    finish()
