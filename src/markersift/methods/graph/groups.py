"""From a structure, given or estimated, to the weighted groups of columns that the kernel takes."""

from typing import TYPE_CHECKING

import numpy as np

from markersift.cohort.side_files.graph import Structure, membership
from markersift.core.arrays import Floats, Ints
from markersift.kernels.group_newton import Groups
from markersift.kernels.solvers import FREE
from markersift.methods.base import Training
from markersift.methods.common.screen import Screen, strongest
from markersift.stats.graphs import estimate_graph

if TYPE_CHECKING:
    from markersift.methods.graph.spec import GraphWeights


def estimate_structure(training: Training, n_markers: int) -> Structure:
    """The graphical lasso among the markers with the strongest t-tests. The others get no group."""
    design = training.design
    screened = strongest(Screen(design, training.y).overall(), n_markers)
    numeric = screened[~np.isin(screened, list(design.markers.levels))]
    x = design.x[design.starts[numeric], : len(training.y)].astype(np.float64)
    first, second = (np.append(numeric[end], screened) for end in np.nonzero(estimate_graph(x)))
    return Structure(membership(first, second, (len(design.markers.names),) * 2))


def _trimmed(structure: Structure, strength: Floats, cap: int) -> tuple[Ints, Ints]:
    """Each (group, marker). A group that no panel could hold keeps its node and its strongest."""
    members = structure.members
    sizes = np.diff(members.indptr)
    group, marker = np.repeat(np.arange(len(sizes)), sizes), members.indices
    if sizes.max(initial=0) <= cap:
        return group, marker
    rank = 1 + np.argsort(np.argsort(-strength, kind="stable"))[marker]
    if structure.set_names is None:
        rank[group == marker] = 0
    order = np.argsort(group * (len(strength) + 1) + rank)
    kept = order[np.arange(len(order)) - members.indptr[group] < cap]
    return group[kept], marker[kept]


def weighted_groups(
    structure: Structure, training: Training, weights: "GraphWeights", cap: int | None
) -> Groups:
    """Of groups with the same columns, only the lightest is kept. Covariates are free."""
    design, (n_groups, n_markers) = training.design, structure.members.shape
    covariances, strength = Screen(design, training.y).covariances(), np.zeros(n_markers)
    np.maximum.at(strength, design.marker, covariances)
    varying = np.flatnonzero(design.sd > 0)
    columns = membership(design.marker[varying], varying, (n_markers, len(design.marker)))
    held = (
        membership(
            *_trimmed(
                structure, strength, (cap or n_markers) - len(training.constraints.covariates)
            ),
            (n_groups, n_markers),
        )
        @ columns
    )
    sizes = np.diff(held.indptr)
    tau = np.sqrt(sizes)
    if weights == "adaptive":
        if structure.set_names is not None:  # a set has no node of its own: take its typical member
            strength = np.sqrt(held @ covariances**2 / np.maximum(sizes, 1))
        tau /= np.maximum(strength, 1e-8)

    tickets = np.random.default_rng(0).integers(2**63, size=len(design.marker), dtype=np.uint64)
    lightest_first = np.flatnonzero(sizes)[np.argsort(tau[sizes > 0], kind="stable")]
    distinct = np.unique((held.astype(np.uint64) @ tickets)[lightest_first], return_index=True)[1]
    rows = np.sort(lightest_first[distinct])
    held = held[rows].sorted_indices()
    free = np.intersect1d(design.columns_of(training.constraints.covariates), varying)
    return Groups(
        np.append(held.indptr, held.nnz + np.arange(1, len(free) + 1)).astype(np.int64),
        np.append(held.indices, free).astype(np.int64),
        np.append(tau[rows], np.full(len(free), FREE)),
    )
