"""How a study and a validation are saved, redrawn and shown."""

import json
import shutil

import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from sklearn.metrics import roc_auc_score
from support import clinic

from markersift import InputError, load_model, load_results, validate


def test_the_validate_command_writes_a_folder_and_spares_the_study(run, saved, tmp_path):
    clinic(1).to_csv(tmp_path / "new.csv", index=False)
    command = ("validate", saved / "model.json", tmp_path / "new.csv", "--recalibrate", "--out")
    before = (saved / "model.json").read_bytes()
    assert run(*command, saved, "--force")[0] == 2
    with pytest.raises(InputError, match="holds a study"):
        validate(saved, clinic(1)).save(saved, force=True)
    assert (saved / "model.json").read_bytes() == before
    status, out, _ = run(*command, tmp_path / "check")
    assert (status, "Recalibrated model" in out) == (0, True)
    assert load_model(tmp_path / "check").recalibrated
    assert load_results(tmp_path / "check").kind == "validation"
    auc = json.loads((tmp_path / "check" / "results.json").read_text())["performance"]["auc"]
    held_out = pd.read_csv(tmp_path / "check" / "heldout.csv")
    assert auc["estimate"] == pytest.approx(
        roc_auc_score(held_out["status"] == "case", held_out["p_case"])
    )


def test_report_redraws_what_was_lost_and_keeps_the_rest(run, saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "copy")
    shutil.rmtree(folder / "figures")
    (folder / "methods.txt").write_text("Our own words")
    (folder / "notes.txt").write_text("mine")
    status, _, error = run("report", folder)
    assert (status, "changes to 'methods.txt'" in error) == (2, True)
    assert (folder / "methods.txt").read_text() == "Our own words"
    (folder / ".markersift").unlink()  # as after copying with a wildcard
    assert run("report", folder, "--force")[0] == 0
    for file in filter(lambda path: path.is_file(), saved.rglob("*")):
        assert (folder / file.relative_to(saved)).read_bytes() == file.read_bytes()
    assert (folder / "notes.txt").read_text() == "mine"
    with Image.open(folder / "figures" / "roc.png") as image:
        assert image.info["dpi"] == pytest.approx((300, 300), 0.01)
    assert run("report", tmp_path)[0] == 2


def test_each_figure_is_a_matplotlib_figure(study):
    assert {"roc", "precision-recall", "calibration", "decision-curve"} < set(study.figure_names)
    figure = study.figure("roc")
    assert isinstance(figure, Figure)
    assert figure.axes[0].get_ylabel() == "Sensitivity"
    with pytest.raises(InputError, match="'calibration'"):
        study.figure("calibraton")
