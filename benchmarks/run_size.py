"""The ``--tiny`` argument of every benchmark and replication.

A tiny run takes the script's usual path with small tables and few repeats, to show that the script
still works. Its figures mean nothing. This module imports no NumPy, so ``common`` can import it
before it limits the threads of BLAS.
"""

import sys

TINY = "--tiny" in sys.argv[1:]
ARGUMENTS = [argument for argument in sys.argv[1:] if argument != "--tiny"]


def sized(full, *, tiny):
    """Return the value for this run: ``full``, or with ``--tiny`` the other."""
    return tiny if TINY else full


# For joblib. Starting worker processes would take longer than a tiny run's work.
N_JOBS = sized(-1, tiny=1)
# These replace a study's own options.
_TINY_STUDY = {"repeats": 1, "folds": 2, "jobs": 1}


def study_options(**options):
    """Return these options of a study, which in a tiny run has the fewest folds and one core."""
    return sized(options, tiny=options | _TINY_STUDY)


def sized_table(path, n_columns=40):
    """Return the path of a CSV file or, in a tiny run, a DataFrame of its first columns."""
    if not TINY:
        return path
    import pandas as pd

    return pd.read_csv(path, usecols=pd.read_csv(path, nrows=0).columns[:n_columns])
