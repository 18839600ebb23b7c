"""The training set that a method is given."""

import numpy as np
from support import cohort_from, shifted

from markersift.methods.base import Training


def test_a_subsample_stays_within_the_training_rows_and_spares_a_rare_class():
    y = (np.arange(6000) % 100 == 0).astype(int)
    rows = np.arange(1000, 6000)
    cohort = cohort_from(shifted(0, 6000, 3)[0], y)
    some = Training.of(cohort, rows, np.random.SeedSequence(0)).subsample(2000)
    assert np.bincount(some.y).tolist() == [1980, 50]
    assert set(some.design.rows) < set(rows)
    assert np.array_equal(some.y, y[some.design.rows])
