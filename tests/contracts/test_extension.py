"""A method and a step each take one module and one registry line, as docs/contributing.md shows."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import frame, shifted

import markersift

PAGE = (Path(__file__).parents[2] / "docs" / "contributing.md").read_text("utf-8")


def add_example(package, title):
    """Write the section's module where it says, and add its line to the registry that it names."""
    section = PAGE.split(f"## {title}\n")[1].split("\n## ")[0]
    module = re.search(r"This one, `(.+?)`", section)[1]
    (package / module).write_text(re.search(r"```py\n(.*?)```", section, re.S)[1])
    line, registry = re.search(r"line `(.+?)` to `_MODULES` in `(.+?)`", section).groups()
    source = (package / registry).read_text("utf-8")
    (package / registry).write_text(source.replace(",\n)\n", f",\n    {line}\n)\n", 1))


def test_the_manuals_method_and_step_work_throughout(tmp_path, study):
    # The study has compiled the kernels, whose cache is copied along.
    package = shutil.copytree(Path(markersift.__file__).parent, tmp_path / "src" / "markersift")
    add_example(package, "Adding a method")
    add_example(package, "Adding a step")

    def run(*arguments, status=0):
        command = [sys.executable, "-X", "importtime", "-m", "markersift", *arguments]
        environment = {**os.environ, "PYTHONPATH": str(package.parent), "COLUMNS": "200"}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr[-2000:]
        return done

    shown = run("discover", "--help")
    assert "Weaker markers are left out." in shown.stdout
    assert "numpy" not in shown.stderr

    x, y = shifted(0, n=80, shift=1.5)
    table = frame(x + 10, y)
    table.to_csv(tmp_path / "cohort.csv", index=False)
    common = ("discover", "cohort.csv", "--outcome=status", "--least-correlation=0.4", "--jobs=1")
    refused = run(*common, "--method=lasso", "--out=refused", status=2)
    assert "--least-correlation is for --method strongest" in refused.stderr
    run(
        *common,
        "--method=strongest",
        "--preprocess=centre",
        "--transform=none",
        "--repeats=1",
        "--out=study",
    )

    folder = tmp_path / "study"
    assert "least-correlation = 0.4" in (folder / "settings.toml").read_text()
    text = (folder / "methods.txt").read_text("utf-8")
    assert "ridge regression on the most correlated markers" in text
    assert "Markers were centred on their training means." in text
    assert "centre(m0)" in (folder / "tables" / "equation.csv").read_text("utf-8")
    assert 'id="calculator"' not in (folder / "report.html").read_text("utf-8")

    saved = json.loads((folder / "model.json").read_text())
    (step,) = saved["steps"]
    panel = table[["m0", "m7"]]
    assert (saved["format"], saved["verdict"], step["columns"]) == (2, "signal", list(panel))
    assert step["mean"] == pytest.approx(panel.mean().tolist())
    (panel + 0.5).to_csv(tmp_path / "new.csv", index=False)
    run("predict", "study/model.json", "new.csv", "--out=risks.csv")
    predictor = saved["predictor"]
    by_hand = expit((panel + 0.5 - panel.mean()) @ predictor["coef"][0] + predictor["intercept"])
    assert np.allclose(pd.read_csv(tmp_path / "risks.csv")["p_1"], by_hand)

    with pytest.raises(markersift.InputError, match="this markersift has no step 'centre'"):
        markersift.load_model(folder)
