"""The command line: arguments, progress and exit status. Everything heavy is imported late."""

import atexit
import gc
import io
import sys

from markersift.cli.commands import app
from markersift.core.errors import InputError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a marker's letters
    atexit.register(gc.freeze)  # or Python spends a second on collecting garbage as it leaves
    try:
        app(prog_name="markersift")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
