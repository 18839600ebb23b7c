"""Set up ``.venv`` if need be, then run one task.

Usage: ``python3 dev.py app | demo | test | lint | docs``.
Further arguments go to ``markersift app``, to ``markersift demo`` or to pytest.
"""

import os
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
TOOLS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
TARGETS = {"app": ".[app]", "demo": "."}  # every other task needs .[dev]
TASKS = {
    "app": [["markersift", "app"]],
    "demo": [["markersift", "demo"]],
    "test": [["pytest", "--numprocesses=auto", "--maxprocesses=4"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
    "docs": [["python", "docs/generate.py"]],
}


def run(tool, *arguments):
    """Run a tool of ``.venv``, and exit if it fails."""
    process = subprocess.Popen([TOOLS / tool, *arguments], cwd=ROOT)
    with suppress(KeyboardInterrupt):  # the tool got Ctrl-C too, and is left to stop by itself
        process.wait()
    if process.wait():
        sys.exit(process.returncode)


def set_up(target):
    """Install the checkout, unless this target is installed for today's ``pyproject.toml``."""
    stamp = ENVIRONMENT / f"installed {target}"
    project = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print("Installing markersift and its dependencies into .venv", flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    run("python", "-m", "pip", "install", "--quiet", "--editable", target)
    stamp.write_bytes(project)


def main(task="", *arguments):
    """Run one task."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this script may be started by any Python)
        sys.exit("markersift needs Python 3.11 or later.")
    if task not in TASKS:
        sys.exit(__doc__)
    set_up(TARGETS.get(task, ".[dev]"))
    for command in TASKS[task]:
        run(*command, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
