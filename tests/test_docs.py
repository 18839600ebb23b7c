"""The manual's examples run, and its links lead somewhere. Studies get one repeat, for speed."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import SHARED, clinic, matched_table, measured_table, shifted, timed_table

from markersift import discover
from markersift.study.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, holding=""):
    return [
        pytest.param(text, id=f"{page.stem}-{k}")
        for page in PAGES
        for k, text in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        )
        if holding in text
    ]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    checked = Settings.checked
    quick = {"repeats": 1, "folds": 2}
    monkeypatch.setattr(
        Settings, "checked", lambda given, lenient=(): checked(given | quick, lenient)
    )
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("cohort", "new_patients", "other_hospital", "new_cohort")):
        clinic(seed).to_csv(f"{name}.csv", index=False)
    clinic(n=90).assign(site=["A", "B", "C"] * 30).to_csv("hospitals.csv", index=False)
    matched_table().to_csv("matched.csv", index=False)
    timed_table().rename(columns={"days": "months"}).to_csv("followed.csv", index=False)
    for seed, name in enumerate(("measured", "new_values")):
        measured_table(seed).rename(columns={"y": "progression"}).to_csv(f"{name}.csv", index=False)
    (equation,) = blocks("toml", "[coefficients]")
    (tmp_path / "equation.toml").write_text(equation.values[0], "utf-8")
    x, y = shifted(0, 40, 120, shift=2)
    ids, probes = [f"S{i}" for i in range(40)], [f"{j}_at" for j in range(120)]
    arrays = pd.DataFrame(2 ** (x + 8), pd.Index(ids, name="sample"), probes)
    arrays.assign(status=y).to_csv("arrays.csv")
    arrays.T.to_csv("matrix.csv", index_label="probe")
    for prefix in ("", "new_"):
        clinic(n=40).assign(patient=ids, status=y).to_csv(f"{prefix}clinical.csv", index=False)
        arrays.to_csv(f"{prefix}proteins.csv")
    sheet = pd.DataFrame({"sample": ids, "status": y, "age": 40 + np.arange(40) * 7 % 23})
    sheet.to_excel("sheet.xlsx", index=False)
    genes = pd.DataFrame({"ID": probes, "Gene Symbol": [f"G{j // 2}" for j in range(120)]})
    genes.to_csv("GPL96.txt", sep="\t", index=False)
    return tmp_path


@pytest.mark.parametrize("block", blocks("sh", "markersift "))
def test_commands(block, run, folder, study):
    if re.search("heart_|GSE|rotterdam|mgus2|flchain|multi_", block):
        if not SHARED.is_dir():
            pytest.skip("../shared is absent")
        for name in set(re.findall(r"\w+\.(?:csv|txt)\S*", block)):
            (folder / name).unlink(missing_ok=True)
            (folder / name).symlink_to(next((SHARED / "data").rglob(name)))
    if "study/model.json" in block and "discover" not in block:
        study.model.save("study/model.json")
    for line in re.findall(r"^markersift (.*)", block.replace("\\\n", ""), re.M):
        status, _, error = run(*shlex.split(line, comments=True))
        assert status == 0, error


@pytest.mark.parametrize("block", blocks("python"))
def test_python(block, folder):
    table = clinic(n=90).assign(site=["a", "b", "c"] * 30)
    exec(block, {"table": table, "new_patients": table[:9], "new_cohort": clinic(1)})
    assert (folder / "study" / "model.json").exists()


@pytest.mark.parametrize("block", blocks("toml", "data ="))
def test_the_settings_file(block, folder):
    table = clinic().assign(site="a", stage=1, chol=lambda t: t["platelets"] // 1000 * 200)
    table["status"] = np.where(table["status"] == "case", 1 + np.arange(60) % 2, 0)
    table.to_excel("cohort.xlsx", index=False)
    (folder / "settings.toml").write_text(block)
    assert discover(settings="settings.toml").results.data.classes == {"alive": 36, "dead": 24}


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("commands.md", "| `--hidden-units N` |"),
        ("findings.md", "| `small-cohort` |"),
        ("api.md", "### `PenalizedCoxCV`"),
    ],
)
def test_the_generated_lists_are_current(name, sample):
    """If this fails, run ``python3 dev.py docs``."""
    filled = runpy.run_path(ROOT / "docs" / "generate.py")["filled"]
    page = (ROOT / "docs" / name).read_text("utf-8")
    emptied = re.sub(r"(<!-- generated: \w+ -->\n).*?(<!-- end -->)", r"\1\2", page, flags=re.S)
    assert sample not in emptied
    assert sample in page
    assert filled(emptied) == page


def test_the_index_lists_every_page():
    index = (ROOT / "docs" / "README.md").read_text("utf-8")
    pages = {page.name for page in PAGES} - {"README.md"}
    assert set(re.findall(r"\]\(([\w-]+\.md)\)", index)) == pages


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
