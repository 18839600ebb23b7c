"""Evening out the classes of one training set."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from markersift.core.arrays import Ints
from markersift.core.findings import Finding
from markersift.options.study import Resampler
from markersift.preprocessing.design import Design

_NEIGHBOURS = 5


def resample(
    how: Resampler, design: Design, y: Ints, rng: np.random.Generator
) -> tuple[Design, Ints, Ints | None]:
    """The new rows, which of the old ones each stems from, and for SMOTE its second parent."""
    members = [np.flatnonzero(y == k) for k in range(y.max() + 1)]
    sizes = np.bincount(y)
    if how == "under":
        drawn = [rng.choice(rows, sizes.min(), replace=False) for rows in members]
    elif how == "both":
        wanted = np.zeros_like(sizes)
        while not wanted.all():
            wanted = rng.multinomial(len(y), np.full(len(sizes), 1 / len(sizes)))
        drawn = [rng.choice(rows, size) for rows, size in zip(members, wanted, strict=True)]
    else:
        drawn = [
            np.arange(len(y)),
            *(rng.choice(rows, sizes.max() - len(rows)) for rows in members),
        ]
    parent = np.concatenate(drawn)
    if how != "smote":
        return Design(design.markers, design.rows[parent]), parent, None

    bases = zip(members, drawn[1:], strict=True)
    partner = np.concatenate([drawn[0], *(_near(design, rows, base, rng) for rows, base in bases)])
    markers, n = design.markers, len(y)
    first, second = (markers.values[:, design.rows[rows[n:]]] for rows in (parent, partner))
    gap = np.nan_to_num(second - first)
    gap[list(markers.levels)] = 0.0  # a category stays that of the first parent
    values = np.hstack([markers.values, first + rng.random(len(parent) - n) * gap])
    rows = np.append(design.rows, np.arange(markers.values.shape[1], values.shape[1]))
    return Design(replace(markers, values=values), rows), parent, partner


def _near(design: Design, members: Ints, bases: Ints, rng: np.random.Generator) -> Ints:
    """For each base, one of its nearest neighbours in its class; itself, if it is alone there."""
    if len(members) == 1 or not len(bases):
        return bases
    from sklearn.neighbors import NearestNeighbors

    k = min(_NEIGHBOURS, len(members) - 1)
    nearest = NearestNeighbors(n_neighbors=k).fit(design.x[:, members].T).kneighbors()[1]
    return members[nearest[np.searchsorted(members, bases), rng.integers(k, size=len(bases))]]


def resampling_findings(resampling: Mapping[str, Resampler], n_methods: int) -> list[Finding]:
    """Return the finding that some of so many methods learned from balanced classes."""
    if not resampling:
        return []
    how = ", ".join(sorted(set(resampling.values())))
    whose = f" for {', '.join(resampling)}" if len(resampling) < n_methods else ""
    message = (
        f"The classes of each training set were evened out ({how}){whose}. Risks were then shifted "
        "back to this cohort's prevalence."
    )
    return [Finding(code="resampled", message=message)]
