"""Starting and stopping the server."""

import errno
import signal
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from markersift.app.guard import LOOPBACK, Guard, Keys
from markersift.app.rendering import notice
from markersift.app.routes import application
from markersift.app.runs import Runs
from markersift.app.store import Store
from markersift.core.errors import InputError


def serve(folder: Path, port: int, *, open_browser: bool) -> None:
    """Serve the studies in a folder until Ctrl-C. With port 0, any free port is taken."""
    with _listen(port) as listener:
        port = listener.getsockname()[1]
        store = Store(folder)
        runs = Runs(store)
        keys = Keys()
        config = uvicorn.Config(
            Guard(application(store, runs), port, keys, notice),
            log_level="warning",
            access_log=False,  # which would hold the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        # uvicorn passes a signal on once it has stopped, and the studies must be stopped too.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with runs.watching(), suppress(KeyboardInterrupt):
            address = f"http://{LOOPBACK}:{port}/?token="
            print(f"markersift is at {address}{keys.printed}")
            print(f"Studies are kept in {store.home}")
            print("Leave this window open while you work. Ctrl-C stops the app.", flush=True)
            if open_browser:
                link = f"{address}{keys.for_browser}"
                threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
            uvicorn.Server(config).run([listener])
    print("Stopped. A study that was running resumes when you start the app again.")


def _listen(port: int) -> socket.socket:
    """Return a socket that listens on loopback alone."""
    if not 0 <= port <= 65535:
        raise InputError(f"--port cannot be {port}. Give 1024 to 65535, or leave it out.")
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use, perhaps by another markersift app"
        if error.errno != errno.EADDRINUSE:
            cause = "may not be used by this account"
        raise InputError(
            f"Port {port} {cause}. Give another --port, or leave it out to take any free one."
        ) from None
