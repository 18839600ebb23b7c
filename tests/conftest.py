import sys

import pytest
from hypothesis import settings
from support import clinic

import markersift
from markersift.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command line in this process. Returns its status, output and error output."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["markersift", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def study():
    return markersift.discover(clinic(), outcome="status", repeats=2, comparison_repeats=2)


@pytest.fixture(scope="session")
def saved(study, tmp_path_factory):
    return study.save(tmp_path_factory.mktemp("saved") / "study")
