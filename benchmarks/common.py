"""Timing and printing for the benchmarks. Import it before NumPy: it limits BLAS to one thread."""

import os
import sys
import time

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
for pinned in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # a peer gets BLAS's fastest kernels
    os.environ.pop(pinned, None)

_missed = []


def best_time(work, runs=3):
    """The least CPU time of several runs, after one to warm up, and the last result."""
    times = []
    for _ in range(runs + 1):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times[1:]), result


def header(*columns):
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def require(met, target):
    if not met:
        _missed.append(target)


def finish():
    sys.exit("\nMissed: " + "; ".join(_missed) if _missed else 0)
