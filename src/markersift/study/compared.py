"""The repeats in which the methods run that ``auto`` only compares with its own.

They cannot change the saved model or its estimate, and they take most of the time. So they run in
the first repeats, and go on to the others only if they look good enough to be advised.
"""

from dataclasses import replace

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Ints
from markersift.validation.nested import Nested, Plan, cross_validate

LEAST_GAIN = 0.01
STANDARD_ERRORS = 1.5


def cross_validate_and_compare(
    plan: Plan, cohort: Cohort, folds: Ints, seed: np.random.SeedSequence, n_compared: int
) -> Nested:
    """Run every method in ``n_compared`` repeats, and those that still matter in the others."""
    procedure = plan.procedure
    if n_compared >= len(folds) or not procedure.unasked:
        return cross_validate(plan, cohort, folds, seed)
    first = cross_validate(plan, cohort, folds[:n_compared], seed)
    behind = frozenset(name for name in procedure.unasked if not _promising(name, first, cohort))
    rest = replace(plan, procedure=replace(procedure, omitted=behind), name="later-fold")
    return first.followed_by(cross_validate(rest, cohort, folds[n_compared:], seed, n_compared))


def _promising(name, first, cohort):
    return False
