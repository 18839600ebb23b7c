"""The tutorial's commands run from an installed wheel, and print what the page shows."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
# A count is exact. These may differ a little with the processor and the libraries' versions.
MEASURED = re.compile(r"(-?\d+\.\d+|\d+%)")


def steps():
    """Return each command of the page, with the output that is shown below it."""
    typed = "".join(re.findall(r"```console\n(.*?)```", TUTORIAL, re.S))
    return [step.split("\n", 1) for step in re.split(r"^\$ ", typed, flags=re.M)[1:]]


def is_close(shown, printed):
    """Allow a percentage point, or else 2 in the last digit (at most 0.02), or 0.1%."""
    if shown.endswith("%"):
        return abs(int(shown[:-1]) - int(printed[:-1])) <= 1
    last_digit = 10.0 ** -max(len(shown.partition(".")[2]), 2)
    return float(printed) == pytest.approx(float(shown), rel=1e-3, abs=2.01 * last_digit)


def shows(shown, printed):
    """Return whether the texts agree, but for spacing, last digits and a line of ``...``."""
    patterns = []
    for passage in re.split(r"^\.\.\.$", shown, flags=re.M):
        parts = MEASURED.split(" ".join(passage.split()))
        parts[::2] = map(re.escape, parts[::2])
        parts[1::2] = [r"(\d+%)" if "%" in number else r"(-?\d+\.\d+)" for number in parts[1::2]]
        patterns.append("".join(parts))
    found = re.fullmatch(".+".join(patterns), " ".join(printed.split()))
    return bool(found) and all(map(is_close, MEASURED.findall(shown), found.groups()))


@pytest.mark.parametrize(
    ("printed", "agrees"),
    [
        ("Of 300, AUC\n0.98 and 95%. More. End.", True),
        ("Of 301, AUC 0.99 and 94%. More. End.", False),
        ("Of 300, AUC 0.96 and 94%. More. End.", False),
        ("Of 300, AUC 0.99 and 92%. More. End.", False),
        ("Of 300, C 0.99 and 94%. More. End.", False),
        ("Of 300, AUC 0.99 and 94%. More. End. A warning.", False),
    ],
)
def test_only_spacing_and_last_digits_may_differ(printed, agrees):
    assert shows("Of 300, AUC 0.99 and 94%.\n...\nEnd.\n", printed) == agrees


def output_of(command, **arguments):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def installed(tmp_path):
    """Build and install a wheel without the network, and lend it the compiled kernels."""
    target = tmp_path / "installed"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    output_of([sys.executable, "-m", "pip", "install", *offline, "--target", target, ROOT])
    ours = ROOT / "src" / "markersift" / "kernels"
    theirs = target / "markersift" / "kernels"
    (theirs / "__pycache__").mkdir()
    for compiled in ours.glob("__pycache__/*.nb[ci]"):
        shutil.copy(compiled, theirs / "__pycache__")
    for source in theirs.glob("*.py"):  # some versions of Numba go by a source's time
        shutil.copystat(ours / source.name, source)
    return target


def test_the_tutorial(installed, tmp_path):
    folder = tmp_path / "empty"
    folder.mkdir()
    there = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(installed)}}
    imported = output_of([sys.executable, "-c", "import markersift; print(markersift)"], **there)
    assert repr(str(installed / "markersift" / "__init__.py")) in imported

    commands = []
    for command, shown in steps():
        program, *arguments = shlex.split(command)
        if program == "head":
            lines = (folder / arguments[1]).read_text("utf-8").splitlines(keepends=True)
            printed = "".join(lines[: -int(arguments[0])])
        else:
            printed = output_of([installed / "bin" / program, *arguments], **there)
            commands.append(arguments[0])
        assert shows(shown, printed), f"$ {command}\n{printed}"
    assert commands == ["demo", "inspect", "discover", "predict", "validate"]

    report = (folder / "study" / "report.html").read_text("utf-8")
    sections = "; ".join(re.findall(r"^\|[^|]+\? \| ([^|]+) \|", TUTORIAL, re.M)).split("; ")
    assert set(sections) <= set(re.findall(r"<h2[^>]*>([^<]+)</h2>", report))
    assert (folder / "study" / "manuscript.docx").is_file()


def test_the_tables_replace_no_file_without_force(run, tmp_path):
    mine = tmp_path / "new_biopsies.csv"
    mine.write_text("mine")
    status, _, error = run("demo", "--tables", "--out", tmp_path)
    assert status == 2
    assert "new_biopsies.csv: exists" in error
    assert mine.read_text() == "mine"
    assert not (tmp_path / "biopsies.csv").exists()
    assert run("demo", "--tables", "--out", tmp_path, "--force")[0] == 0
    assert len(mine.read_text().splitlines()) == 1 + 269
