"""The repeats in which the methods run that ``auto`` only compares with its own.

They cannot change the saved model or its estimate, and they take most of the time. So they run in
the first repeats, and go on to the others only if they look good enough to be advised.
"""

from dataclasses import replace

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Ints
from markersift.evaluation.held_out import HeldOut
from markersift.methods.spec import Traits
from markersift.outcomes.base import CHANCE
from markersift.stats.roc import Z_95
from markersift.stats.splits import effective_patients
from markersift.validation.nested import Nested, Plan, cross_validate
from markersift.validation.selection_rule import InnerFolds, challenge

# Of concordance. Both were chosen on the benchmark cohorts: see docs/auto.md.
LEAST_GAIN = 0.01  # of a method that seeks a small panel, which must also be 2 standard errors
LEAST_GAIN_OF_REFERENCE = 0.02


def cross_validate_and_compare(
    plan: Plan, cohort: Cohort, folds: Ints, seed: np.random.SeedSequence, n_compared: int
) -> Nested:
    """Run every method in ``n_compared`` repeats, and those that still matter in the others."""
    procedure = plan.procedure
    if n_compared >= len(folds) or not procedure.unasked:
        return cross_validate(plan, cohort, folds, seed)
    first = cross_validate(plan, cohort, folds[:n_compared], seed)
    behind = frozenset(
        name
        for name in procedure.unasked
        if not looks_better(first.methods[name], first.whole, cohort, procedure.entries[name])
    )
    rest = replace(plan, procedure=procedure.without(behind), name="later-fold")
    return first.followed_by(cross_validate(rest, cohort, folds[n_compared:], seed, n_compared))


def looks_better(method: HeldOut, whole: HeldOut, cohort: Cohort, traits: Traits) -> bool:
    """Return whether all the repeats could well lead to advice in a method's favour.

    These tests are milder than those of ``advice``, since a few repeats are noisy.
    """
    outcome = cohort.outcome
    repeats = []
    for fold, own, default in zip(whole.folds, method.response, whole.response, strict=True):
        folds = InnerFolds(outcome, fold, cohort.groups, cohort.rows)
        repeats.append(challenge(folds, np.array([own, default]), default=1))
    concordance, of_default = np.mean([one.concordance for one in repeats], axis=0)
    gain = concordance - of_default
    if traits.reference:
        patients = effective_patients(outcome.strata, cohort.groups)
        beats_chance = concordance > CHANCE + Z_95 * outcome.concordance_error(CHANCE, patients)
        return bool(beats_chance and gain >= LEAST_GAIN_OF_REFERENCE)
    return bool(gain >= LEAST_GAIN and np.mean([one.score[0] for one in repeats]) > 0)
