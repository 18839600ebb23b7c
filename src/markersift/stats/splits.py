"""Folds, bootstrap draws and label shuffles that keep each group of rows whole.

``y`` holds class codes from 0, and ``groups`` any integer codes, or None if rows are independent.
"""

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.errors import InputError

_TRIES = 20


def _class_counts(y: Ints, groups: Ints | None) -> tuple[Ints, Ints]:
    """Each row's group, numbered from 0, and the table of groups by classes."""
    group = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((group.max() + 1, y.max() + 1), np.int64)
    np.add.at(counts, (group, y), 1)
    return group, counts


def patients_per_class(y: Ints, groups: Ints | None) -> Ints:
    return (_class_counts(y, groups)[1] > 0).sum(axis=0)


def patient_weights(groups: Ints | None, rows: Bools) -> Floats:
    """Weights for these rows under which each group counts once."""
    return np.ones(rows.sum()) if groups is None else 1 / np.bincount(groups[rows])[groups[rows]]


def stratified_folds(y: Ints, groups: Ints | None, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold. There are fewer than ``n_folds`` where one would lack a class."""
    group, counts = _class_counts(y, groups)
    for folds in range(min(n_folds, (counts > 0).sum(axis=0).min()), 1, -1):
        if len(counts) == len(y):
            order = rng.permutation(len(y))
            fold = np.empty(len(y), np.int64)
            fold[order[np.argsort(y[order], kind="stable")]] = np.arange(len(y)) % folds
            return fold
        for _ in range(_TRIES):
            place, held = _deal(counts, folds, rng)
            if held.all():
                return place[group]
    raise InputError(
        "Cross-validation needs every class in at least 2 folds, but one class has too few "
        "independent samples for that. Add samples, or leave that class out."
    )


def _deal(counts: Ints, n_folds: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Place the largest group first, into the fold where it best evens the class counts."""
    order = rng.permutation(len(counts))
    order = order[np.argsort(-counts[order].sum(axis=1), kind="stable")]
    weighted = counts / counts.sum(axis=0) ** 2
    place, held = np.empty(len(counts), np.int64), np.zeros((n_folds, counts.shape[1]), np.int64)
    # Of two folds, each is the other's whole training set, and must be able to be split again.
    lacking = np.full(held.shape, 2 if n_folds == 2 else 0)
    for group in order:
        need = np.maximum(lacking, 0) @ (counts[group] > 0)
        fold = np.lexsort((held.sum(axis=1), held @ weighted[group], -need))[0]
        lacking[fold] -= counts[group] > 0
        place[group] = fold
        held[fold] += counts[group]
    return place, held


def _strata(present: Bools) -> list[Ints]:
    """The groups of each class. A group counts towards the rarest class that is present in it."""
    stratum = np.where(present, present.sum(axis=0), len(present) + 1).argmin(axis=1)
    return [np.flatnonzero(stratum == label) for label in np.unique(stratum)]


def half_samples(y: Ints, groups: Ints | None, draws: int, rng: np.random.Generator) -> Bools:
    """(draws, rows): half of each class's groups, rounded up; all, if a class would be lost."""
    group, counts = _class_counts(y, groups)
    taken = np.zeros((draws, len(counts)), bool)
    for members in _strata(counts > 0):
        half = np.arange(len(members)) < len(members) / 2
        taken[:, members] = rng.permuted(np.tile(half, (draws, 1)), axis=1)
    taken[~(taken @ (counts > 0)).all(axis=1)] = True
    return taken[:, group]


def out_of_bag(y: Ints, groups: Ints | None, draws: int, rng: np.random.Generator) -> Bools:
    """(draws, rows): the rows that a stratified bootstrap of the groups leaves out.

    A draw that leaves a class wholly on one side is made again.
    """
    group, counts = _class_counts(y, groups)
    present = counts > 0
    left_out = np.ones((draws, len(counts)), bool)
    pending = np.arange(draws)
    while len(pending):
        left_out[pending] = True
        for members in _strata(present):
            left_out[pending[:, None], rng.choice(members, (len(pending), len(members)))] = False
        sides = left_out[pending] @ present & ~left_out[pending] @ present
        pending = pending[~sides.all(axis=1)]
    return left_out[:, group]


def shuffled_labels(y: Ints, groups: Ints | None, rng: np.random.Generator) -> Ints:
    """Shuffle between the groups that have one label, and within those that have several."""
    group, counts = _class_counts(y, groups)
    pure, labels = (counts > 0).sum(axis=1) == 1, counts.argmax(axis=1)
    labels[pure] = rng.permutation(labels[pure])
    within = np.empty_like(y)
    within[np.argsort(group, kind="stable")] = y[np.lexsort((rng.random(len(y)), group))]
    return np.where(pure[group], labels[group], within)
