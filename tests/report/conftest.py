"""A small study and a validation of each kind of outcome, and a browser to read them in."""

import shutil
from contextlib import contextmanager
from functools import cache

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from markersift import discover, validate
from markersift.report.render.page import Report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
KINDS = ("two classes", "three classes", "survival", "continuous")


def ward(kind, seed=0, n=200, effect=1.0, shift=0.0):
    """A table with a yes/no marker, a category, a code for no value, and one record twice.

    ``shift`` moves the outcome, and no marker.
    """
    rng = np.random.default_rng(seed)
    crp, albumin, noise = rng.normal(size=(3, n))
    smoker = rng.integers(2, size=n)
    grade = rng.integers(3, size=n)
    score = effect * (crp - albumin + 1.6 * (smoker - 0.5) + 0.8 * (grade - 1)) + shift
    table = pd.DataFrame(
        {
            "CRP": np.exp(1 + 0.7 * crp).round(2),
            "albumin": (40 + 4 * albumin).round(2),
            "weight": (80 + 9 * noise).round(2),
            "smoker": smoker,
            "grade": np.array(["low", "mid", "high"])[grade],
        }
    )
    latent = score + rng.logistic(size=n)
    if kind == "two classes":
        table["y"] = np.where(latent > 0, "case", "control")
    elif kind == "three classes":
        table["y"] = np.array(["none", "mild", "severe"])[np.digitize(latent, [-1, 1])]
    elif kind == "survival":
        ends = np.column_stack([rng.exponential(3, n), rng.exponential(np.exp(-0.7 * score))])
        table = table.assign(y=ends.argmin(axis=1), days=np.ceil(365 * ends.min(axis=1)))
    else:
        table["y"] = (50 + 5 * latent).round(1)
    table.loc[[4, 9, 14], "albumin"] = 0
    table.loc[n] = table.loc[0]
    table.loc[n + 1] = table.loc[1].where(table.columns != "y")
    return table


@cache
def _study(kind, points=False, **design):
    options = {"time": "days", "horizon": 365.25} if kind == "survival" else {}
    options["points"] = points
    quick = {"method": "forward", "repeats": 1, "folds": 3, "stability_runs": 10}
    table = ward(kind, **design)
    return discover(table, "y", missing="albumin=0", keep="smoker", **quick, **options)


@cache
def _validation(kind, shift=0.0):
    return validate(_study(kind).model, ward(kind, 1, 400, shift=shift))


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def table_of():
    return ward


@pytest.fixture(scope="session")
def study_of():
    return _study


@pytest.fixture(scope="session")
def validation_of():
    return _validation


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Open a report with blank figures, which take longer to draw than a test takes."""

    @contextmanager
    def show(results, width=1100):
        report = Report(results)
        blank = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 5"/>'
        file = tmp_path / "report.html"
        file.write_text(report._render(dict.fromkeys(report.charts, blank)), "utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800})
        errors = []
        page.on("pageerror", errors.append)
        page.goto(file.as_uri())
        yield page
        page.close()
        assert errors == []

    return show
