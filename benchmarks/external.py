"""The worked examples of external validation, with the heart figures checked against R.

``python benchmarks/external.py FOLDER``. Needs R's pROC and rms.
"""

from common import NOT_MEASURED, finish, header, if_peer_ran, row, target  # isort: skip

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from run_size import ARGUMENTS, TINY, sized, study_options

import markersift
from markersift.report.formatting import with_span

RHEUMATOID = "rheumatoid arthritis"
OSTEOARTHRITIS = "osteoarthritis"
METHOD = sized({}, tiny={"method": "lasso"})


def figures_of_r(model, path):
    """Return R's AUC with its limits, Brier score, calibration slope and intercept.

    They come from the risks of ``predict``, and not from anything that ``validate`` computed.
    """
    disease = np.genfromtxt(path, delimiter=",", names=True)["disease"]
    risks = model.predict(path).assign(disease=disease)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "risks.csv")
        risks.dropna(subset="p_1").to_csv(file)
        if TINY:
            return np.full(6, NOT_MEASURED)
        output = subprocess.check_output(["Rscript", Path(__file__).with_suffix(".R"), file])
    return np.array(output.split(), float)


def heart(folder):
    """Develop a model in Cleveland, and print its performance in the three other hospitals."""
    options = study_options(drop="num", categorical=["cp", "restecg", "slope", "thal"], **METHOD)
    study = markersift.discover(folder / "heart_cleveland.csv", "disease", **options)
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
        path = folder / f"heart_{name}.csv"
        results = markersift.validate(study.model, path).results
        performance = results.performance
        auc = performance.auc
        calibration = performance.classes["1"].calibration
        ours = [
            auc.estimate,
            auc.low,
            auc.high,
            performance.brier.estimate,
            calibration.slope,
            calibration.joint_intercept,
        ]
        gap = abs(figures_of_r(study.model, path) - ours).max()
        n_read = results.data.n_samples + sum(results.data.left_out.values())
        row(
            name,
            f"{results.data.n_samples} of {n_read}",
            f"{results.missing['ca']:.0%}",
            with_span(auc),
            f"{calibration.slope:.2f}",
            f"{calibration.intercept:.2f}",
            f"{performance.sensitivity.estimate:.0%}",
            f"{performance.specificity.estimate:.0%}",
            if_peer_ran(f"{gap:.0e}"),
        )
        target(gap < 1e-4, f"{name} agrees with R")


def arthritis(folder):
    """Develop a model on one GEO series, and print its validation on another."""
    classes = [RHEUMATOID, OSTEOARTHRITIS]
    options = study_options(
        merge={OSTEOARTHRITIS: "synovial tissue isolated from osteoarthritic joint"},
        classes=classes,
        positive=RHEUMATOID,
        expression=True,
        annotation=folder / "GPL96.txt",
        **METHOD,
    )
    study = markersift.discover(
        folder / "GSE55235_series_matrix.txt.gz", "disease state", **options
    )
    validation = markersift.validate(
        study.model,
        folder / "GSE55457_series_matrix.txt.gz",
        outcome="clinical status",
        classes=classes,
    )
    print(f"\n{study}\n\n{validation}")


if __name__ == "__main__":
    heart(Path(ARGUMENTS[0]))
    arthritis(Path(ARGUMENTS[0], "formats"))
    finish()
