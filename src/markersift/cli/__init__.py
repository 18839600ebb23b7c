"""The command line: arguments, progress and exit status. Everything heavy is imported late."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import NoReturn

from markersift.core.errors import InputError

_INTERRUPTED = 130  # the exit status after Ctrl-C
# Imports make half a million objects and no garbage. By default Python would look for it after
# every 700 objects, and every tenth time among the older ones too.
_COLLECTION_THRESHOLDS = (700_000, 50)
_NO_MEMORY = (
    "There is not enough memory. Give the command more, or use fewer --jobs or a smaller table."
)


def main() -> None:
    """Run the command in ``sys.argv``, and exit with 2 for unusable input, disk or memory."""
    from markersift.cli.commands import app
    from markersift.core.output import is_full, write_error

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a marker's letters
    atexit.register(gc.freeze)  # or Python spends a second on collecting garbage as it leaves
    try:
        app(prog_name="markersift")
    except InputError as error:
        _fail(error)
    except MemoryError:
        _fail(_NO_MEMORY)
    except OSError as error:
        if error.errno == errno.ENOMEM:
            _fail(_NO_MEMORY)
        if is_full(error):  # met by a library, as in its cache or in shared memory
            _fail(write_error(error.filename or "A working file", error))
        raise


def _fail(message: object) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)


def run_as_program() -> None:
    """Run the command as the whole of this process."""
    # After the quick exit below, loky's tracker releases the workers' semaphores. It is another
    # process, and would warn that it had to.
    filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker:UserWarning"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    # Idle BLAS threads sleep after 2**20 cycles. By default each spins for a tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    try:
        main()
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            # A thread may still be inside a C++ library, which aborts if Python shuts down first.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(_INTERRUPTED)
        raise
