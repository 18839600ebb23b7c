"""The app in a real browser, from a table to a report and to predictions."""

import json
import os
import re
import shlex
import shutil
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from support import clinic, matched_table, measured_table, timed_table

import markersift
from markersift.tables.limits import MOST_BYTES

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
QUICK = {"folds": "2", "repeats": "1", "max_size": "2", "method": "forward", "jobs": "1"}
MARKUP = '<img src=x onerror="alert(1)">'
PATIENCE = 300  # seconds, since the first study on a machine compiles
# As sitecustomize, it holds a study still at the share that the file "hold" in its folder gives.
# So no study can finish before it is cancelled, however slow the test is.
HOLDING = """
import os, pathlib, threading
if "MARKERSIFT_PROGRESS_FILE" in os.environ and os.path.exists("hold"):
    from markersift.api.progress_file import ProgressFile
    record = ProgressFile.__call__
    def hold(self, stage, share):
        record(self, stage, share)
        if stage == "Validating" and (share or 0) >= float(pathlib.Path("hold").read_text()):
            pathlib.Path("hold").unlink()
            threading.Event().wait()
    ProgressFile.__call__ = hold
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser):
    """A page that must ask nothing of another host, break no policy, and open no dialog."""
    context = browser.new_context(viewport={"width": 1280, "height": 760})
    context.set_default_timeout(1000 * PATIENCE)
    expect.set_options(timeout=1000 * PATIENCE)
    asked = []
    trouble = []
    context.on("request", lambda request: asked.append(request.url))
    context.on("console", lambda message: trouble.append(message.text))
    context.on("weberror", lambda error: trouble.append(str(error.error)))
    context.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    yield context.new_page()
    context.close()
    assert trouble == []
    assert [url for url in asked if not url.startswith(("http://127.0.0.1:", "data:"))] == []


def as_file(table, name="cohort.csv"):
    return {"name": name, "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def add_table(page, file):
    with page.expect_navigation():
        page.set_input_files("#table", file)


def begin(page, app, table, outcome, name="cohort.csv"):
    page.goto(app.address)
    page.set_input_files("#table", as_file(table, name))
    press(page, "Read the table")
    press(page, "Next: set up")
    page.get_by_label("Outcome column").select_option(outcome)
    press(page, "Continue")


def type_options(page, **options):
    page.evaluate("document.querySelectorAll('details').forEach((one) => { one.open = true; })")
    for name, text in options.items():
        page.fill(f"#option-{name}", text)


def report(page):
    """Wait for the report, and return its frame."""
    page.wait_for_url("**/report")
    frame = page.frame_locator("iframe")
    assert "better than chance" in frame.locator("h1").inner_text()
    return frame


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).first.click()
    return download.value.path()


def score(page, app, table, model="model.json"):
    """Score new patients in the page, and compare the download with the saved model's answer."""
    press(page, "Score patients", "link")
    add_table(page, as_file(table, "new.csv"))
    press(page, "Score these patients")
    assert page.locator("#predictions tbody tr").count() == len(table)
    got = pd.read_csv(downloaded(page, "Download the predictions"))
    wanted = markersift.load_model(app.folder(page.url) / "study" / model).predict(table)
    pd.testing.assert_frame_equal(
        got.drop(columns="note"), wanted.drop(columns="note"), check_dtype=False, atol=1e-5
    )
    return list(got.columns[1:-1])


def test_classes_from_a_table_with_a_leak_to_every_use_of_the_result(page, app, tmp_path):
    def cohort(seed):
        return clinic(seed).rename(columns={"albumin": MARKUP})

    table = cohort(0).assign(code=lambda table: 1 * (table["status"] == "case"))
    begin(page, app, table, "status", name='<b>"my" cohort.csv')
    assert "token" not in page.url
    type_options(page, **QUICK)
    press(page, "Leave out 'code'")
    assert "Estimated time" in page.inner_text("#check")
    press(page, "Start the study")
    frame = report(page)
    folder = app.folder(page.url) / "study"
    assert 'in <b>"my" cohort.csv.' in frame.locator(".kicker").inner_text()

    # The calculator works under the policy, in a frame that cannot reach the app.
    model = markersift.load_model(folder)
    assert MARKUP in model.marker_names
    patient = table.iloc[:1]
    for k, marker in enumerate(model.markers, start=1):
        field = frame.locator(f"#marker-{k}")
        enter = field.fill if marker.kind == "numeric" else field.select_option
        enter(str(patient[marker.name].item()))
    risk = frame.locator("output[name=risk]").last.get_attribute("data-exact")
    assert float(risk) == pytest.approx(model.predict(patient)["p_case"].item())
    assert page.frames[1].evaluate("origin") == "null"
    with page.context.expect_page() as tab:
        page.get_by_role("link", name="Open in its own tab").click()
    assert "better than chance" in tab.value.inner_text("h1")
    tab.value.close()

    press(page, "Downloads", "link")
    listed = page.locator("tbody a").all_inner_texts()
    assert {file.name for file in folder.glob("[!.]*.*")} - set(listed) == {"heldout.csv"}
    assert downloaded(page, "model.json").read_bytes() == (folder / "model.json").read_bytes()
    with zipfile.ZipFile(downloaded(page, "study.zip")) as archive:
        assert "study/report.html" in archive.namelist()
        assert not any(b"P1007" in archive.read(name) for name in archive.namelist())
    settings = shutil.copy(downloaded(page, "settings.toml"), tmp_path / "settings.toml")
    assert markersift.inspect(settings=settings).n_samples == 60

    # Going back to the form of a finished study changes nothing.
    study = page.url.removeprefix(app.origin).removesuffix("/downloads")
    assert app.post(f"{study}/setup", {"option:seed": "5"}, then="start").url.endswith("/report")
    assert "seed" not in json.loads((folder.parent / "app.json").read_text())["setup"]["texts"]

    press(page, "Other panels", "link")
    press(page, "Save as a model: 1 marker")
    press(page, "Score patients", "link")
    page.get_by_label("Model", exact=True).select_option(label="The panel of 1 marker")
    assert score(page, app, cohort(1), "model-size-1.json") == ["p_control", "p_case", "predicted"]

    # A result is not shown as that of a corrected file, although the two have one name.
    assert page.get_by_label("Sample sheet", exact=True).is_visible()
    page.get_by_label("Model", exact=True).select_option(label="The study's model")
    assert page.get_by_text("You have changed something").is_visible()
    page.get_by_label("Model", exact=True).select_option(label="The panel of 1 marker")
    add_table(page, as_file(cohort(3), "new.csv"))
    assert page.locator("h2").all_inner_texts() == ["Earlier"]
    assert page.locator("#predictions").count() == 0

    press(page, "Validate", "link")
    add_table(page, as_file(cohort(2).rename(columns={"status": "group"}), "other.csv"))
    press(page, "Validate the model")
    assert page.get_by_role("alert").inner_text().startswith("other.csv: no column 'status'")
    page.get_by_role("alert").get_by_role("link", name="--outcome").click()
    page.keyboard.type("group")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert "In this cohort" in page.frame_locator("iframe").locator("h1").inner_text()
    assert "in other.csv." in page.frame_locator("iframe").locator(".kicker").inner_text()

    press(page, "Delete", "link")
    press(page, "Delete the study")
    assert not folder.parent.exists()
    assert "<b>" not in page.inner_text("main")


def test_a_time_to_an_event_by_keyboard_alone(page, app):
    def tab_to(name):
        """Press Tab until the control with this label or text has the focus."""
        label = "(own => (own.labels?.[0] ?? own).textContent.trim())(document.activeElement)"
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.evaluate(label).startswith(name):
                return
        pytest.fail(f"Tab does not reach {name}")

    def choose(name, value):
        """Go down a menu. Typing its value would depend on the time between the keys."""
        tab_to(name)
        for _ in range(20):
            if page.evaluate("document.activeElement.value") == value:
                return
            page.keyboard.press("ArrowDown")
        pytest.fail(f"{name} has no {value}")

    def enter(name):
        tab_to(name)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    page.goto(app.address)
    with page.expect_file_chooser() as chooser:
        tab_to("A table with")
        page.keyboard.press("Space")
    chooser.value.set_files(as_file(timed_table(n=90, p=4, effect=1.2)))
    enter("Read the table")
    enter("Next: set up")
    choose("Outcome column", "died")
    enter("Continue")
    assert not page.get_by_label("Horizon").is_visible()
    tab_to("Classes")
    page.keyboard.press("ArrowRight")
    assert page.get_by_label("Horizon").is_visible()
    assert not page.get_by_label("Classes to use").is_visible()
    choose("Follow-up time column", "days")
    enter("Check again")
    app.post(page.url.removeprefix(app.origin), {f"option:{name}": QUICK[name] for name in QUICK})
    enter("Start the study")
    report(page)
    assert score(page, app, timed_table(1, n=9, p=4)) == ["score", "risk", "risk_group"]


def test_matched_sets_go_on_when_the_tab_is_closed(page, app):
    begin(page, app, matched_table(n_sets=40, effect=1.5, p=4), "status")
    page.get_by_label("Matched sets Each case").check()
    page.get_by_label("Column of the matched sets").select_option("pair")
    type_options(page, **QUICK)
    press(page, "Check again")
    press(page, "Start the study")
    address = page.url
    later = page.context.new_page()
    page.close()
    wait_for((app.folder(address) / "study" / "results.json").exists)
    later.goto(address)
    report(later)
    assert score(later, app, matched_table(1, n_sets=4, p=4)) == ["score"]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_measured_value_is_cancelled_resumed_and_repeated(
    page, start_app, run, tmp_path, monkeypatch
):
    def checkpoints():
        return {file: file.stat().st_mtime_ns for file in folder.rglob("checkpoints/**/*.npz")}

    def held_at(share, button):
        """Start the study, and return its process once that is held still."""
        (folder / "hold").write_text(share)
        press(page, button)
        wait_for(lambda: not (folder / "hold").exists())
        return psutil.Process(json.loads((folder / "app.json").read_text())["process"]["pid"])

    (tmp_path / "holding").mkdir()
    (tmp_path / "holding" / "sitecustomize.py").write_text(HOLDING)
    paths = filter(None, [str(tmp_path / "holding"), os.environ.get("PYTHONPATH")])
    app = start_app(PYTHONPATH=os.pathsep.join(paths))
    begin(page, app, measured_table(n=80, p=4, effect=1.2), "y")
    assert page.get_by_label("A measured value").is_checked()
    type_options(page, **QUICK | {"repeats": "5"})
    folder = app.folder(page.url)
    process = held_at("0.3", "Start the study")
    expect(page.locator("#progress")).to_contain_text(re.compile(r"Validating: \d+%"))
    press(page, "Cancel the study")
    assert page.inner_text("h1") == "The study was cancelled"
    assert not process.is_running()
    kept = checkpoints()
    assert kept

    process = held_at("0.7", "Resume")
    assert kept.items() < checkpoints().items()
    page.goto("about:blank")
    assert app.stop() == 0
    assert not process.is_running()

    app = start_app()
    page.goto(app.address)
    press(page, "cohort.csv", "link")
    report(page)
    assert score(page, app, measured_table(1, n=9, p=4)) == ["predicted", "low", "high"]

    press(page, "Downloads", "link")
    program, *words = shlex.split(page.inner_text("#command"))
    monkeypatch.chdir(tmp_path)
    assert (program, run(*words, "--jobs=1")[0]) == ("markersift", 0)
    for name in ("model.json", "heldout.csv"):
        assert (tmp_path / "again" / name).read_bytes() == (folder / "study" / name).read_bytes()


def test_the_cookie_is_not_sent_to_another_port(page, app):
    cookies = []

    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["Cookie"])
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b'<link rel="icon" href="data:,">')  # or the browser asks again

    page.goto(app.address)
    assert page.reload().ok
    with ThreadingHTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/studies")
        other.shutdown()
    assert set(cookies) == {None}


def test_bad_files_the_back_button_and_a_reload_lose_nothing(page, app, run, tmp_path, monkeypatch):
    begin(page, app, clinic(), "status")
    type_options(page, seed="41")
    press(page, "Data", "link")
    page.get_by_label("Role of platelets").select_option(label="Leave out")
    press(page, "Read with these roles")
    assert "dropped" in page.get_by_role("row", name="platelets").inner_text()

    monkeypatch.chdir(tmp_path)
    for name, content in (("bad.xlsx", b"no workbook"), ("empty.csv", b""), ("a.zip", b"PK")):
        (tmp_path / name).write_bytes(content)
        add_table(page, tmp_path / name)
        message = run("inspect", name, "--outcome", "status")[2].removeprefix("Error: ").strip()
        assert page.get_by_role("alert").inner_text() == message

    page.evaluate(f"Object.defineProperty(File.prototype, 'size', {{value: {MOST_BYTES + 1}}})")
    page.set_input_files("#table", as_file(clinic(), "huge.csv"))
    assert "huge.csv: is larger than the limit of 2 GB" in page.inner_text("main")

    page.go_back()
    page.reload()
    press(page, "Use cohort.csv again")
    page.reload()
    assert len(list(app.folder(page.url).glob("uploads/*/*"))) == 4
    press(page, "Next: set up")
    assert page.input_value("#option-seed") == "41"
    assert page.input_value("#option-drop") == "platelets"
    assert page.get_by_role("button", name="Start the study").is_visible()
