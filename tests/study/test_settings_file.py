"""The settings file that a study writes, and that repeats it."""

import json
import tomllib
from pathlib import Path

import pytest
from support import clinic

from markersift import InputError, discover


def test_a_study_writes_the_settings_that_repeat_it(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clinic().replace({"status": {"case": "a=b, c"}}).to_csv("c.csv", index=False)
    arguments = ["--merge", 'dead="a=b, c"', "--missing=CRP=0", "--repeats=1", "--seed=3"]
    assert run("discover", "c.csv", "--outcome=status", "--out=one", *arguments)[0] == 0
    assert tomllib.loads(Path("one/settings.toml").read_text())["data"] == "../c.csv"
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert run("discover", "--settings=../one/settings.toml", "--out=two")[0] == 0
    for name in ("results.json", "model.json", "heldout.csv"):
        assert Path("two", name).read_text() == Path("../one", name).read_text()
    assert run("discover", "--settings=two/settings.toml", "--out=three", "--seed=0")[0] == 0
    assert json.loads(Path("three/results.json").read_text())["settings"]["seed"] == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("outcome = status", "is not TOML .*line 1"),
        ("max-sise = 3", "'max_sise' is not an option. Did you mean 'max_size'"),
        ("folds = 1", "--folds cannot be 1"),
        ("data = 3", "'data' must be a file's name"),
        ("drop = 1979-05-27", "--drop cannot be"),
    ],
)
def test_bad_settings_are_named_with_their_file(tmp_path, content, message):
    (tmp_path / "s.toml").write_text(content)
    with pytest.raises(InputError, match=rf"s\.toml: {message}"):
        discover(clinic(), "status", settings=tmp_path / "s.toml")
