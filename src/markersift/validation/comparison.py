"""Methods side by side, from their held-out predictions on the same folds."""

from collections.abc import Iterator
from itertools import combinations

from markersift.core.arrays import Ints
from markersift.core.schema import Record
from markersift.methods.registry import AUTO
from markersift.validation.intervals import Bootstrap, Estimate
from markersift.validation.nested import HeldOut, Nested

CUTS = (0.3, 0.4, 0.5, 0.6, 0.7)


class Difference(Estimate):
    """The AUC of ``first`` less that of ``second``."""

    first: str
    second: str


class CutOff(Record):
    """Counts are the mean over the repeats. A risk at the cut is positive."""

    cut: float
    true_positives: float
    false_negatives: float
    false_positives: float
    true_negatives: float
    sensitivity: float
    specificity: float
    accuracy: float


def differences(
    nested: Nested, bootstrap: Bootstrap, *, against_whole: bool
) -> Iterator[Difference]:
    """Of each two methods or, with ``against_whole``, of auto and each method."""
    methods, pairs = dict(nested.methods), list(combinations(nested.methods, 2))
    if against_whole:
        methods[AUTO], pairs = nested.whole, [(AUTO, name) for name in nested.methods]
    for first, second in pairs:
        paired = bootstrap.auc_difference(methods[first], methods[second])
        yield Difference(first=first, second=second, **dict(paired))


def cut_offs(y: Ints, held_out: HeldOut) -> Iterator[CutOff]:
    """For two classes."""
    for cut in CUTS if y.max() == 1 else ():
        called = (held_out.probabilities[..., 1] >= cut).mean(axis=0)
        cases, controls = called[y == 1], called[y == 0]
        yield CutOff(
            cut=cut,
            true_positives=cases.sum(),
            false_negatives=(1 - cases).sum(),
            false_positives=controls.sum(),
            true_negatives=(1 - controls).sum(),
            sensitivity=cases.mean(),
            specificity=1 - controls.mean(),
            accuracy=(cases.sum() + (1 - controls).sum()) / len(y),
        )
