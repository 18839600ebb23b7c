"""Balancing the classes of one training set: undersampling, oversampling and SMOTE."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from markersift.core.arrays import Ints
from markersift.core.findings import Finding
from markersift.options.study import Resampler
from markersift.preprocessing.design import Design

_SMOTE_NEIGHBOURS = 5


def resample(
    how: Resampler, design: Design, y: Ints, rng: np.random.Generator
) -> tuple[Design, Ints, Ints | None]:
    """Return the design of the balanced rows, each row's parent, and for SMOTE its second parent.

    ``y`` has the class, or stratum, of each of the design's rows. Parents are indices into those.

    - ``"under"`` draws the smallest class's size from each class, without replacement.
    - ``"both"`` draws as many rows as there were, with replacement, each class being as likely.
    - ``"over"`` keeps every row, and adds copies until each class is as large as the largest.
    - ``"smote"`` does so too, but moves each copy towards a neighbour in its class.
    """
    class_rows = [np.flatnonzero(y == k) for k in range(y.max() + 1)]
    sizes = np.bincount(y)
    if how == "under":
        drawn = [rng.choice(rows, sizes.min(), replace=False) for rows in class_rows]
    elif how == "both":
        new_sizes = np.zeros_like(sizes)
        while not new_sizes.all():  # no class may be lost
            new_sizes = rng.multinomial(len(y), np.full(len(sizes), 1 / len(sizes)))
        drawn = [rng.choice(rows, size) for rows, size in zip(class_rows, new_sizes, strict=True)]
    else:
        copies = [rng.choice(rows, sizes.max() - len(rows)) for rows in class_rows]
        if how == "smote":
            return _smote(design, class_rows, copies, rng)
        drawn = [np.arange(len(y)), *copies]
    parent = np.concatenate(drawn)
    return Design(design.markers, design.rows[parent]), parent, None


def _smote(
    design: Design, class_rows: list[Ints], class_bases: list[Ints], rng: np.random.Generator
) -> tuple[Design, Ints, Ints]:
    """Return the design with a synthetic row for each base row, and every row's two parents.

    A synthetic row lies at a random point between its base and one of the base's neighbours. It
    is appended to the cohort's rows, so those keep their indices. A real row is its own parents.
    """
    markers = design.markers
    class_neighbours = [
        _random_neighbours(design, rows, bases, rng)
        for rows, bases in zip(class_rows, class_bases, strict=True)
    ]
    base = np.concatenate(class_bases)
    neighbour = np.concatenate(class_neighbours)
    base_values = markers.values[:, design.rows[base]]
    difference = np.nan_to_num(markers.values[:, design.rows[neighbour]] - base_values)
    difference[list(markers.levels)] = 0.0  # a category stays that of the base
    synthetic = base_values + rng.random(len(base)) * difference

    extended = replace(markers, values=np.hstack([markers.values, synthetic]))
    synthetic_rows = markers.values.shape[1] + np.arange(len(base))
    balanced = Design(extended, np.append(design.rows, synthetic_rows))
    real = np.arange(len(design.rows))
    return balanced, np.append(real, base), np.append(real, neighbour)


def _random_neighbours(design: Design, rows: Ints, bases: Ints, rng: np.random.Generator) -> Ints:
    """Draw for each base one of its nearest neighbours among ``rows``, or itself if it is alone."""
    if len(rows) == 1 or not len(bases):
        return bases
    from sklearn.neighbors import NearestNeighbors

    n_neighbours = min(_SMOTE_NEIGHBOURS, len(rows) - 1)
    search = NearestNeighbors(n_neighbors=n_neighbours).fit(design.x[:, rows].T)
    _, nearest = search.kneighbors()
    drawn = rng.integers(n_neighbours, size=len(bases))
    return rows[nearest[np.searchsorted(rows, bases), drawn]]


def resampling_findings(resampling: Mapping[str, Resampler], n_methods: int) -> list[Finding]:
    """Return the finding that some of a study's ``n_methods`` learned from balanced classes.

    ``resampling`` has the resampler of each method that did.
    """
    if not resampling:
        return []
    how = ", ".join(sorted(set(resampling.values())))
    whose = f" for {', '.join(resampling)}" if len(resampling) < n_methods else ""
    message = (
        f"The classes of each training set were evened out ({how}){whose}. Risks were then shifted "
        "back to this cohort's prevalence."
    )
    return [Finding(code="resampled", message=message)]
