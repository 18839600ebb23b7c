"""Timing, printing and judging for the benchmarks.

Import it before NumPy: in a full run it limits BLAS to one thread.
"""

import os
import sys
import time

from run_size import TINY, sized

if not TINY:
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    for pinned in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # a peer gets BLAS's fastest kernels
        os.environ.pop(pinned, None)

# R and adelie are not among the development dependencies, so a tiny run goes without them.
NOT_MEASURED = float("nan")

_missed = []


def cpu_time(work):
    """Return the CPU seconds of one call, and its result. A coarse clock never gives 0."""
    start = time.process_time()
    result = work()
    seconds = time.process_time() - start
    return max(seconds, time.get_clock_info("process_time").resolution), result


def best_time(work, runs=3):
    """Return the least CPU seconds of several calls, after one to warm up, and the last result."""
    times = []
    for _ in range(1 + sized(runs, tiny=1)):
        seconds, result = cpu_time(work)
        times.append(seconds)
    return min(times[1:]), result


def header(*columns):
    """Print the head of a Markdown table."""
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def if_peer_ran(text):
    """Return a figure that depends on R or adelie or, in a tiny run, say that there is none."""
    return sized(text, tiny="peer not run")


def require(met, name):
    """Record a failure unless a condition holds that must hold at any size."""
    if not met:
        _missed.append(name)


def target(met, name):
    """Record a missed target of speed, memory or accuracy. A tiny run judges none."""
    if not TINY:
        require(met, name)


def finish():
    """Exit, with an error if anything was missed."""
    if TINY:
        print("\nThis was a tiny run: no target was judged.")
    sys.exit("\nMissed: " + "; ".join(_missed) if _missed else 0)
