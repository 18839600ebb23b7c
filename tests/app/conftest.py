"""The app as its command starts it, on a free port of loopback and in a folder of the test's."""

import html
import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
import requests
from support import clinic


class App:
    """A running app, and a client that has its cookie."""

    def __init__(self, process, home):
        self.process = process
        self.home = home
        self.address = re.search(r"http\S+", process.stdout.readline())[0]
        self.port = urlsplit(self.address).port
        self.origin = f"http://127.0.0.1:{self.port}"
        self.client = requests.Session()
        self.client.trust_env = False  # no proxy
        self.client.get(self.address).raise_for_status()
        (cookie,) = self.client.cookies
        self.root = cookie.path.rstrip("/")

    def url(self, path):
        """Return the address of a path, which may lack the root."""
        return self.origin + self.root + path.removeprefix(self.root)

    def get(self, path, **keywords):
        return self.client.get(self.url(path), **keywords)

    def text(self, path):
        """Return the words of a page."""
        return html.unescape(re.sub(r"<[^>]*>", "", self.get(path).text))

    def post(self, path, changes=None, files=None, **buttons):
        """Send a form whose fields were empty and now have these ``changes``."""
        changes = changes or {}
        fields = changes | {f"was:{name}": "" for name in changes} | buttons
        headers = {"Origin": self.origin}
        return self.client.post(self.url(path), fields, files=files, headers=headers)

    def new_study(self, table=None, name="cohort.csv", **options):
        """Upload a table, set options, and return the study's path."""
        content = (clinic() if table is None else table).to_csv(index=False)
        answer = self.post("/studies", files={"file:data": (name, content)})
        path = urlsplit(answer.url).path.removesuffix("/data")
        if options:
            self.post(f"{path}/setup", {f"option:{key}": options[key] for key in options})
        return path

    def folder(self, path):
        return self.home / re.search(r"/studies/([^/]+)", path)[1]

    def stop(self):
        self.client.close()
        self.process.terminate()
        return self.process.wait(60)


@contextmanager
def running(home, **variables):
    command = [sys.executable, "-m", "markersift", "app", "--folder", home]
    environment = os.environ | variables
    if "BROWSER" not in variables:
        command.append("--no-browser")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            app = App(process, home)
            yield app
            app.client.close()
        finally:
            process.terminate()
            process.communicate()


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    with running(tmp_path_factory.mktemp("app").resolve() / "my studies") as app:
        yield app


@pytest.fixture
def start_app(tmp_path):
    """Start an app of the test's own. Each has the same folder."""
    with ExitStack() as stack:
        yield lambda **keywords: stack.enter_context(running(tmp_path / "studies", **keywords))
