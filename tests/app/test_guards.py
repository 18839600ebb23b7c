"""Each guard of the app, on a server that the test starts."""

import os
import re
import socket
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from itertools import product

import psutil
import pytest
from support import clinic

from markersift.app.routes import _PAGES
from markersift.tables.limits import MOST_BYTES


def ask(app, method, path, **headers):
    """Return the answer to a request that has exactly these headers, and no body."""
    with closing(HTTPConnection("127.0.0.1", app.port, timeout=60)) as connection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, headers=named)
        answer = connection.getresponse()
        answer.text = answer.read().decode()
        return answer


def cookie(app):
    return "; ".join(map("=".join, app.client.cookies.items()))


def test_it_listens_on_loopback_alone(app):
    sockets = psutil.Process(app.process.pid).net_connections()
    listening = [tuple(one.laddr) for one in sockets if one.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", app.port)]


def test_every_path_needs_the_token_or_the_cookie(app):
    study = app.new_study()
    values = {"{id}": study.rpartition("/")[2], "{path:path}": "study/report.html"}
    addresses = [*_PAGES, ("GET", "/static/app.js"), ("GET", "/nothing"), ("HEAD", "/")]
    for (method, pattern), root in product(addresses, ("", app.root)):
        path = re.sub(r"{.*?}", lambda found: values.get(found[0], "discover"), pattern)
        for query, given in (("", ""), ("?token=", ""), ("?token=%C3%A9", f"{cookie(app)}x")):
            answer = ask(app, method, root + path + query, Origin=app.origin, Cookie=given)
            assert answer.status == 403, path
            assert answer.getheader("set-cookie") is None
            assert "cohort.csv" not in answer.text
            assert app.root not in answer.text
    assert ask(app, "GET", f"{study}/data", Cookie=cookie(app)).status == 200
    assert ask(app, "GET", "/static/app.js", Cookie=cookie(app)).status == 200


def test_the_token_sets_a_cookie_that_no_script_or_other_site_can_use(app):
    answer = ask(app, "GET", app.address.removeprefix(app.origin))
    assert answer.status == 200
    assert {"HttpOnly", "SameSite=Strict"} <= set(answer.getheader("set-cookie").split("; "))
    assert app.address.partition("token=")[2] not in answer.text + answer.getheader("set-cookie")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for a browser is a script")
def test_the_browser_gets_a_token_that_works_once_and_no_start_has_another_s(
    app, start_app, tmp_path
):
    opened = tmp_path / "opened"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}.new"\nmv "{opened}.new" "{opened}"\n')
    browser.chmod(0o700)
    other = start_app(BROWSER=str(browser))
    deadline = time.monotonic() + 60
    while not opened.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    link = opened.read_text().strip()
    assert link.startswith(other.origin)
    assert other.root not in link
    assert other.root != app.root
    assert [ask(other, "GET", link.removeprefix(other.origin)).status for _ in "12"] == [200, 403]
    assert ask(other, "GET", app.address.removeprefix(app.origin)).status == 403


@pytest.mark.parametrize("host", ["clinic.test:{}", "127.0.0.1.clinic.test:{}", "127.0.0.1:1", ""])
def test_another_host_s_name_is_refused(app, host):
    with_token = app.address.removeprefix(app.origin)
    answer = ask(app, "GET", with_token, Host=host.format(app.port), Cookie=cookie(app))
    assert answer.status == 400
    assert answer.getheader("set-cookie") is None
    assert ask(app, "GET", with_token, Host=f"localhost:{app.port}").status == 200


def test_a_request_from_another_page_changes_nothing(app):
    study = app.new_study()
    assert ask(app, "POST", f"{study}/delete", Cookie=cookie(app)).status == 403
    for origin in ("http://clinic.test", "http://127.0.0.1:1", "null", f"{app.origin}.test"):
        for method in ("GET", "POST"):
            answer = ask(app, method, f"{study}/delete", Cookie=cookie(app), Origin=origin)
            assert answer.status == 403
    assert app.folder(study).is_dir()
    assert ask(app, "POST", f"{study}/delete", Cookie=cookie(app), Origin=app.origin).status == 303
    assert not app.folder(study).exists()
    assert app.get(f"{study}/data").status_code == 404


@pytest.mark.parametrize("path", ["/", "/static/app.css", "/nothing"])
def test_every_answer_has_a_policy_that_names_no_other_host(app, path):
    headers = app.get(path).headers
    rules = dict(rule.split(" ", 1) for rule in headers["content-security-policy"].split("; "))
    assert rules["default-src"] == rules["frame-ancestors"] == "'none'"
    assert set(" ".join(rules.values()).split()) <= {"'none'", "'self'", "data:"}
    assert headers["cache-control"] == "no-store"


@pytest.mark.parametrize("path", ["/nothing", "/static/nothing", "/studies/none/data"])
def test_an_error_s_page_leads_back_to_the_studies(app, path):
    assert f'<a href="{app.root}/">All studies' in app.get(path).text


@pytest.mark.parametrize(
    "name", ["../../../escaped.csv", "..\\..\\escaped.csv", "{}/escaped.CSV", "escaped" * 99, ".."]
)
def test_a_file_s_name_never_becomes_a_path(app, name):
    study = app.new_study(name=name.format(app.home.parent))
    assert "60 rows" in app.text(f"{study}/data")
    assert not list(app.home.parent.rglob("*escaped*"))
    (upload,) = app.folder(study).glob("uploads/*/*")
    assert upload.name in ("data.csv", "data")


def test_a_typed_option_names_no_file_folder_or_host(app, tmp_path):
    sheet = tmp_path / "sheet.csv"
    clinic()[["patient"]].assign(elsewhere=range(60)).to_csv(sheet, index=False)
    with socket.create_server(("127.0.0.1", 0)) as scheduler:
        typed = dict.fromkeys(["samples", "tables", "costs", "graph", "settings", "out"], sheet)
        typed["scheduler"] = f"tcp://127.0.0.1:{scheduler.getsockname()[1]}"
        study = app.new_study(outcome="status", **typed)
    for name, value in typed.items():
        app.post(f"{study}/setup", choice=f'{{"{name}": "{value}"}}'.replace("\\", "/"))
    page = app.get(f"{study}/setup").text
    assert "Ready to start" in page
    assert "elsewhere" not in page
    assert not any(f'name="option:{name}"' in page for name in typed)
    record = (app.folder(study) / "app.json").read_text()
    assert "sheet.csv" not in record
    assert "tcp:" not in record


def test_only_a_study_s_results_can_be_downloaded(app):
    study = app.new_study()
    folder = app.folder(study)
    (folder / "study" / "private" / "checkpoints").mkdir(parents=True)
    for name in ("study/model.json", "study/.markersift", "study/private/checkpoints/a.npz"):
        (folder / name).write_text("{}")
    answer = app.get(f"{study}/files/study/model.json")
    assert answer.headers["content-disposition"].startswith("attachment")
    for path in (
        "files/app.json",
        "files/study/../app.json",
        "files/study/%2e%2e/app.json",
        f"files/{folder}/app.json".replace(" ", "%20"),
        "files/study/.markersift",
        "files/study/private/checkpoints/a.npz",
        "view/study/model.json",
    ):
        assert ask(app, "GET", f"{study}/{path}", Cookie=cookie(app)).status == 404, path
    for path in ("/static/../guard.py", "/studies/../data", "/studies/%2e%2e/data"):
        assert ask(app, "GET", path, Cookie=cookie(app)).status == 404, path


def test_an_oversize_upload_is_refused_before_it_is_sent(app):
    study = app.new_study(outcome="status", seed="77")
    before = (app.folder(study) / "app.json").read_bytes()
    own = {"Cookie": cookie(app), "Origin": app.origin}
    answer = ask(app, "POST", f"{study}/data", Content_Length=str(2 * MOST_BYTES), **own)
    assert answer.status == 413
    assert "limit of 2 GB" in answer.text
    assert f'href="{app.root}/"' in answer.text
    assert ask(app, "POST", f"{study}/data", Transfer_Encoding="chunked", **own).status == 411
    assert (app.folder(study) / "app.json").read_bytes() == before


def test_a_busy_port_gives_one_clear_message(app, run, tmp_path):
    status, output, error = run("app", "--port", app.port, "--no-browser", "--folder", tmp_path)
    assert (status, output) == (2, "")
    assert error.startswith(f"Error: Port {app.port} is in use")


def test_other_starts_that_cannot_work_say_why(run, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert "another --folder" in run("app", "--no-browser", "--folder", tmp_path / "file")[2]
    assert "--port cannot be 70000" in run("app", "--port", 70000, "--folder", tmp_path)[2]
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[app]"' in run("app", "--folder", tmp_path)[2]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_other_accounts_cannot_enter_the_folders(app):
    for folder in (app.home, app.folder(app.new_study())):
        assert folder.stat().st_mode & 0o777 == 0o700
