"""Running markersift's own commands, each in a process of its own within a study's folder."""

import logging
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from markersift.app.messages import UNEXPECTED

_ERROR = re.compile(r"^Error: (.*)", re.MULTILINE | re.DOTALL)
_ENDED = "The work was ended from outside, perhaps because the computer ran out of memory."


def start(
    words: Sequence[str], folder: Path, log: BinaryIO | int, variables: Mapping[str, str]
) -> "subprocess.Popen[bytes]":
    """Start a command, with these further variables in its environment. All output goes to ``log``.

    It has a session of its own, so that Ctrl-C reaches only the app, which then decides.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "markersift", *words],  # -P: import nothing from the folder
        cwd=folder,
        env=os.environ | {"PYTHONIOENCODING": "utf-8", **variables},
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )


def failure(output: str) -> str:
    """Return why a command failed, from all that it printed."""
    if refusal := _ERROR.search(output):
        return refusal[1].strip()
    if "Traceback" not in output:
        return _ENDED
    logging.getLogger(__name__).error(output)
    return UNEXPECTED
