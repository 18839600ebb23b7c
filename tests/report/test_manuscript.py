"""The Word document: what it holds, and that names stay text in it."""

import io
import re
import shutil
import subprocess
from zipfile import ZipFile

import docx
import pytest
from docx.enum.text import WD_COLOR_INDEX
from PIL import Image

from markersift import discover
from markersift.report.manuscript import outline
from markersift.report.manuscript.results_text import PERFORMANCE, results_text
from markersift.report.render.document import manuscript_docx
from markersift.report.render.page import Report

NAMES = ["</w:t><b>&amp;", "=1+cmd()", 'it\'s "odd"', "{0} $a_b$\x01"]


def document_of(results):
    """The manuscript with blank figures, which take longer to draw than a test takes."""
    report = Report(results)
    blank = io.BytesIO()
    Image.new("1", (8, 5)).save(blank, "png")
    content = manuscript_docx(report.outline, dict.fromkeys(report.charts, blank.getvalue()))
    return docx.Document(io.BytesIO(content))


def cells_of(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


@pytest.mark.parametrize("source", ["study_of", "validation_of"])
def test_it_has_the_text_of_the_page_and_cites_each_table_and_figure(request, source, kind):
    results = request.getfixturevalue(source)(kind).results
    document = document_of(results)
    methods = Report(results)._methods
    text = "\n".join(paragraph.text for paragraph in document.paragraphs)
    for piece in (*methods.statements.values(), *results_text(results).values(), *methods.works):
        assert piece in text

    body, _, exhibits = text.partition("\nReferences\n")
    for noun, count in (
        ("Table", len(document.tables) - 1),
        ("Figure", len(document.inline_shapes)),
    ):
        numbers = list(map(str, range(1, count + 1)))
        assert re.findall(rf"{noun} (\d+)", body) == numbers
        assert re.findall(rf"^{noun} (\d+)\. ", exhibits, re.M) == numbers
    assert all(title in exhibits for title in ("Flow of participants", "Calibration plot"))
    assert ("Forest plot" in exhibits) == (source == "study_of")
    patients, *_, checklist = map(cells_of, document.tables)
    assert patients[0][0] == "Marker"
    assert f"(n = {next(iter(results.data.classes.values()))})" in patients[0][1]
    assert ["17", "Ethical approval", "For the authors", ""] in checklist
    for paragraph in document.paragraphs:
        is_marked = any(run.font.highlight_color == WD_COLOR_INDEX.YELLOW for run in paragraph.runs)
        assert is_marked == paragraph.text.startswith("For the authors:")


def test_it_has_the_equation_of_the_model(study_of):
    study = study_of("continuous")
    lines = [
        one.text for one in document_of(study.results).paragraphs if one.style.name == "Equation"
    ]
    printed = [re.search(r"(\u2212?) ?([\d.]+)", line).groups() for line in lines]
    predictor = study.model.predictor
    assert [float(f"{'-' * len(sign)}{digits}") for sign, digits in printed] == pytest.approx(
        [*predictor.intercept, *predictor.coef[0]], rel=1e-5
    )


def test_one_line_adds_another_table_of_the_page(study_of, monkeypatch):
    results = study_of("two classes").results
    monkeypatch.setattr(
        outline, "EXHIBITS", [*outline.EXHIBITS, (PERFORMANCE, "table", "confusion")]
    )
    assert "Observed class" in [table.cell(0, 0).text for table in document_of(results).tables]


def test_names_stay_text(table_of, show, tmp_path):
    table = table_of("two classes").drop(columns="weight").set_axis([*NAMES, "y"], axis=1)
    table["y"] = table["y"].replace("case", "=<i>ill</i>")
    labels = tmp_path / "labels.csv"
    labels.write_text("column,value,label,unit\ny,,<u>State</u>,\ny,control,=2+2,\n=1+cmd(),,,<s>g")
    options = {"panel": "*", "positive": "=<i>ill</i>", "labels": labels}
    results = discover(table, "y", repeats=1, folds=2, **options).results
    shown = [name.replace("\x01", r"\x01") for name in NAMES]

    document = document_of(results)
    assert f"4 markers: {', '.join(shown)}." in "".join(one.text for one in document.paragraphs)
    patients = cells_of(document.tables[0])
    assert [row[0] for row in patients[1:3]] == [NAMES[0], "=1+cmd() (<s>g)"]
    assert [heading.split(" (n")[0] for heading in patients[0][1:3]] == ["=2+2", "=<i>ill</i>"]
    assert not document.element.xpath("//w:instrText | //w:fldSimple")
    with show(results) as page:
        assert page.locator(".markers li").all_inner_texts() == shown
        assert "'=<i>ill</i>'" in page.locator("h1").inner_text()
        assert page.locator("b, u, s, i:not(.track i)").count() == 0
        assert page.title().startswith("<u>State</u>")


def test_its_figures_are_the_files_beside_it(saved):
    with ZipFile(saved / "manuscript.docx") as file:
        pictures = [file.read(name) for name in file.namelist() if name.endswith(".png")]
    assert (saved / "figures" / "roc.png").read_bytes() in pictures


@pytest.mark.skipif(not shutil.which("soffice"), reason="there is no LibreOffice on PATH")
def test_it_opens_in_libreoffice(saved, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "txt:Text", "--outdir", tmp_path]
    subprocess.run(
        ["soffice", profile, *convert, saved / "manuscript.docx"], check=True, timeout=120
    )
    text = (tmp_path / "manuscript.txt").read_text("utf-8")
    assert all(piece in text for piece in ("We analysed 60 patients", "Ethical approval"))
