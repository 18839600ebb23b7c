"""The latent group lasso path over a graph's neighbourhoods."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from markersift.cohort.side_files.graph import Structure
from markersift.core.arrays import Floats
from markersift.core.findings import Finding
from markersift.kernels.solvers import GroupSolver, Path
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.paths import PathProposal, default_path
from markersift.methods.effort import Effort, Workload
from markersift.methods.graph.exhibits import subnetwork
from markersift.methods.graph.groups import estimate_structure, weighted_groups
from markersift.methods.spec import Method

if TYPE_CHECKING:
    from markersift.methods.graph.spec import GraphWeights


@dataclass(frozen=True)
class GraphLogistic(Method):
    """Regression in which a marker enters together with its neighbours in a graph.

    It minimises the mean loss plus lambda * sum(tau_j * ||v_j||). The coefficients are
    sum(v_j), where v_j is zero outside group j: marker j with its neighbours, or a gene set.

    Attributes
    ----------
    structure : the graph or the gene sets. By default a graph is estimated from each training set.
    weights : how ``weighted_groups`` sets tau.
    n_screened : the number of markers that a graph is estimated among.
    max_size : the path ends before it has more markers.
    n_lambdas : the number of penalties in the default grid.
    lambda_min_ratio : the grid's last penalty over its first.
    tol : the violation of the KKT conditions that is accepted.
    """

    structure: Structure | None = None
    weights: "GraphWeights" = "adaptive"
    n_screened: int = 100
    max_size: int | None = None
    n_lambdas: int = 50
    lambda_min_ratio: float = 0.01
    tol: float = 1e-5

    def effort(self, work: Workload) -> Effort:
        """Return the time of estimating a graph, unless one was given, and of one path."""
        n_nodes = 0 if self.structure else min(self.n_screened, work.n_markers)
        seconds = 2e-3 + 8e-9 * work.n_cells + 1.8e-8 * n_nodes**3 + 0.7 * work.regressions()
        return Effort(seconds, "" if self.structure else "--graph-screen")

    def propose(self, training: Training, lambdas: Floats | None = None) -> "GraphProposal":
        """Return the fit at each of ``lambdas``, or at each penalty of the default grid."""
        structure = self.structure or estimate_structure(training, self.n_screened)
        groups = weighted_groups(structure, training, self.weights, self.max_size)
        design = training.design
        likelihood = training.outcome.likelihood()

        def path_at(grid: Floats | None) -> Path:
            solver = GroupSolver(design.x, likelihood, groups, self.tol)
            if grid is None:
                ratios = np.geomspace(1, self.lambda_min_ratio, self.n_lambdas)
                grid = max(solver.lambda_max, 1e-9 * solver.unit) * ratios
            return solver.path(grid, design.marker, self.max_size or len(design.marker))

        if lambdas is not None:
            return GraphProposal(training, path_at(lambdas), len(lambdas), structure)
        path = default_path(path_at, self.n_lambdas)
        return GraphProposal(training, path, self.n_lambdas, structure)


class GraphProposal(PathProposal):
    """A group lasso path, with the ``structure`` that gave its groups."""

    def __init__(
        self, training: Training, path: Path, n_settings: int, structure: Structure
    ) -> None:
        super().__init__(training, path, n_settings)
        self.structure = structure

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return the selected subnetwork, the path's chart, and where the graph came from."""
        description = super().describe(setting, tuning)
        structure = self.structure
        n_nodes = int((np.diff(structure.members.indptr) > 0).sum())
        # A node is in its own neighbourhood, and an edge is in those of both its ends.
        n_edges = (structure.members.nnz - n_nodes) // 2
        if structure.set_names is None:
            description.facts.update(nodes=n_nodes, edges=n_edges)
        if structure.matched:
            message = f"Of the file in --graph, {structure.matched}"
        else:
            message = (
                f"The graph was estimated again in every fold. On all rows it has {n_edges:,} "
                f"edges among the {n_nodes:,} markers that are strongest on their own."
            )
        description.findings.append(Finding(code="graph", message=message))

        names = self._training.design.markers.names
        exhibits = subnetwork(structure, names, self._effects(setting), self._training.outcome)
        description.exhibits[:0] = exhibits
        return description

    def _effects(self, setting: int) -> Floats:
        """Return each marker's standardised coefficient, summed over its columns.

        With several equations there is no one sign, so the absolute values are summed.
        """
        coef = self.standardised_coef(setting)
        by_column = coef[0] if len(coef) == 1 else abs(coef).sum(axis=0)
        effects = np.zeros(self._training.n_markers)
        np.add.at(effects, self._marker, by_column)
        return effects
