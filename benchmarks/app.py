"""How soon the app's first page is up, and how its pages answer under load.

Usage: python benchmarks/app.py [--tiny]

These are times on the clock, since they are what a user waits for. Run it on an idle machine.
"""

import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from common import finish, header, require, row, target
from run_size import sized

# isort: split
import numpy as np
import pandas as pd
import requests

N_COLUMNS = sized(50_000, tiny=20)


def waited(work):
    """Return the seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


@contextmanager
def started():
    """Start the app, and yield a client, its pages' root, and the seconds until the first page."""
    with tempfile.TemporaryDirectory() as home, requests.Session() as client:
        client.trust_env = False
        command = [sys.executable, "-m", "markersift", "app", "--no-browser", "--folder", home]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                address = re.search(r"http\S+", process.stdout.readline())[0]
                client.get(address).raise_for_status()
                client.headers["Origin"] = address.partition("/?")[0]
                (cookie,) = client.cookies
                root = client.headers["Origin"] + cookie.path.rstrip("/")
                yield client, root, time.perf_counter() - start
            finally:
                process.terminate()
                process.communicate()


def wide_table():
    """Return 100 patients as the text of a CSV file."""
    values = np.random.default_rng(0).normal(size=(100, N_COLUMNS)).round(3)
    table = pd.DataFrame(values).add_prefix("gene ")
    return table.assign(status=["case", "control"] * 50).to_csv(index=False)


def slowest(client, address, goes_on):
    """Return the longest wait for a page that is asked for again and again, in seconds."""
    waits = []
    while not waits or goes_on():
        seconds, answer = waited(lambda: client.get(address))
        answer.raise_for_status()
        waits.append(seconds)
        time.sleep(0.05)
    return max(waits)


def main():
    """Print each wait, and its ratio to the start of Python with pandas."""
    peer = [sys.executable, "-c", "import pandas"]
    runs = range(sized(5, tiny=1))
    pandas_start = min(waited(lambda: subprocess.run(peer, check=True))[0] for _ in runs)
    header("Wait for", "Seconds", "Ratio")

    def show(name, seconds, limit=None):
        row(name, f"{seconds:.2f}", f"{seconds / pandas_start:.2f}")
        target(limit is None or seconds <= limit, name)

    show("Python with pandas", pandas_start)
    with started() as (client, root, first_page), ThreadPoolExecutor(1) as other_tab:
        show("The first page", first_page, max(3, 3 * pandas_start))
        files = {"file:data": ("wide.csv", wide_table())}
        upload = other_tab.submit(waited, lambda: client.post(f"{root}/studies", files=files))
        meanwhile = slowest(client, f"{root}/", lambda: not upload.done())
        seconds, page = upload.result()
        show(f"Uploading and auditing 100 × {N_COLUMNS:,}", seconds)  # noqa: RUF001
        show("The list of studies meanwhile, at worst", meanwhile, 2)
        study = page.url.removesuffix("/data")
        show("A search of its columns", waited(lambda: client.get(f"{page.url}?search=19"))[0], 1)

        outcome = {"option:outcome": "status", "was:option:outcome": ""}
        show(
            "The check and the estimate", waited(lambda: client.post(f"{study}/setup", outcome))[0]
        )
        running = client.post(f"{study}/resume")
        require(running.url.endswith("/run"), "the study starts")
        end = time.monotonic() + sized(20, tiny=0)
        during = slowest(client, running.url, lambda: time.monotonic() < end)
        show("Its page while it runs, at worst", during, 1)
    finish()


if __name__ == "__main__":
    main()
