"""From a structure, given or estimated, to the weighted groups of columns that the kernel takes."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from markersift.cohort.side_files.graph import Structure, membership
from markersift.core.arrays import Floats, Ints
from markersift.kernels.group_newton import Groups
from markersift.kernels.solvers import FREE
from markersift.methods.base import Training
from markersift.methods.common.screen import screen_of, strongest
from markersift.stats.graphs import estimate_graph

if TYPE_CHECKING:
    from markersift.methods.graph.spec import GraphWeights


def estimate_structure(training: Training, n_screened: int) -> Structure:
    """Return the graphical lasso's graph among the markers with the strongest t-tests.

    A categorical marker among them is a node without edges. The other markers get no group.
    """
    design = training.design
    screened = strongest(screen_of(design, training.outcome).overall(), n_screened)
    numeric = screened[~np.isin(screened, list(design.markers.levels))]
    x = design.x[design.starts[numeric], : training.n_rows].astype(np.float64)
    first, second = np.nonzero(estimate_graph(x))
    # Each screened marker is also a member of its own neighbourhood.
    group = np.append(numeric[first], screened)
    marker = np.append(numeric[second], screened)
    return Structure(membership(group, marker, (training.n_markers, training.n_markers)))


def weighted_groups(
    structure: Structure, training: Training, weights: "GraphWeights", max_size: int | None
) -> Groups:
    """Return the groups of columns with their penalty weights, tau.

    A group of d columns has tau = sqrt(d). Adaptive weights divide that by the absolute covariance
    of the group's own marker with the outcome. Each column of a covariate is also a group by
    itself, which is unpenalised.
    """
    design = training.design
    covariates = training.constraints.covariates
    n_markers = structure.members.shape[1]
    column_covariance = screen_of(design, training.outcome).covariances()
    marker_covariance = np.zeros(n_markers)
    np.maximum.at(marker_covariance, design.marker, column_covariance)

    max_members = (max_size or n_markers) - len(covariates)
    group, marker = _trim_groups(structure, marker_covariance, max_members)
    group_markers = membership(group, marker, structure.members.shape)
    varying = np.flatnonzero(design.sd > 0)
    marker_columns = membership(design.marker[varying], varying, (n_markers, len(design.marker)))
    group_columns = group_markers @ marker_columns

    sizes = np.diff(group_columns.indptr)
    tau = np.sqrt(sizes)
    if weights == "adaptive":
        if structure.set_names is None:
            group_covariance = marker_covariance
        else:  # a gene set has no marker of its own, so it takes its members' root mean square
            group_covariance = np.sqrt(group_columns @ column_covariance**2 / np.maximum(sizes, 1))
        tau /= np.maximum(group_covariance, 1e-8)

    distinct = _distinct_groups(group_columns, tau)
    penalised = group_columns[distinct].sorted_indices()
    unpenalised = design.columns_of(covariates)
    unpenalised = unpenalised[design.sd[unpenalised] > 0]
    unpenalised_ends = penalised.nnz + np.arange(1, len(unpenalised) + 1)
    return Groups(
        starts=np.append(penalised.indptr, unpenalised_ends).astype(np.int64),
        columns=np.append(penalised.indices, unpenalised).astype(np.int64),
        tau=np.append(tau[distinct], np.full(len(unpenalised), FREE)),
    )


def _trim_groups(structure: Structure, strength: Floats, max_members: int) -> tuple[Ints, Ints]:
    """Return the group and the marker of each membership, with at most so many in a group.

    No panel could hold a larger group, so it keeps its own marker and the strongest others.
    """
    members = structure.members
    sizes = np.diff(members.indptr)
    group = np.repeat(np.arange(len(sizes)), sizes)
    marker = members.indices
    if sizes.max(initial=0) <= max_members:
        return group, marker
    strongest_first = np.argsort(-strength, kind="stable")
    rank = 1 + np.argsort(strongest_first)[marker]
    if structure.set_names is None:
        rank[group == marker] = 0
    order = np.argsort(group * (len(strength) + 1) + rank)  # by group, and within it by rank
    index_in_group = np.arange(len(order)) - members.indptr[group]
    retained = order[index_in_group < max_members]
    return group[retained], marker[retained]


def _distinct_groups(group_columns: csr_array, tau: Floats) -> Ints:
    """Return the groups that are not empty. Of equal ones, only that with the least tau counts.

    Groups are compared by a hash: the sum, modulo 2**64, of a random key for each column.
    """
    rng = np.random.default_rng(0)
    keys = rng.integers(2**63, size=group_columns.shape[1], dtype=np.uint64)
    hashes = group_columns.astype(np.uint64) @ keys
    not_empty = np.flatnonzero(np.diff(group_columns.indptr))
    by_tau = not_empty[np.argsort(tau[not_empty], kind="stable")]
    first_of_each = np.unique(hashes[by_tau], return_index=True)[1]
    return np.sort(by_tau[first_of_each])
