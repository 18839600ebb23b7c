"""The command line: arguments, progress and exit status. Everything heavy is imported late."""

import atexit
import gc
import io
import os
import sys

from markersift.cli.commands import app
from markersift.core.errors import InputError

_INTERRUPTED = 130  # the exit status after Ctrl-C


def main() -> None:
    """Run the command in ``sys.argv``, and exit with 2 for input that cannot be used."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a marker's letters
    atexit.register(gc.freeze)  # or Python spends a second on collecting garbage as it leaves
    try:
        app(prog_name="markersift")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def run_as_program() -> None:
    """Run the command as the whole of this process."""
    # After the quick exit below, loky's tracker releases the workers' semaphores. It is another
    # process, and would warn that it had to.
    filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker:UserWarning"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    try:
        main()
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            # A thread may still be inside a C++ library, which aborts if Python shuts down first.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(_INTERRUPTED)
        raise
