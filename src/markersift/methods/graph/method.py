"""The latent group lasso path over a graph's neighbourhoods."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from markersift.cohort.side_files.graph import Structure
from markersift.core.arrays import Floats
from markersift.core.findings import Finding
from markersift.kernels.solvers import GroupSolver, Path
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.paths import PathProposal, first_markers
from markersift.methods.graph.exhibits import subnetwork
from markersift.methods.graph.groups import estimate_structure, weighted_groups
from markersift.methods.spec import Method

if TYPE_CHECKING:
    from markersift.methods.graph.spec import GraphWeights


@dataclass(frozen=True)
class GraphLogistic(Method):
    structure: Structure | None = None  # by default, estimated from each training set
    weights: "GraphWeights" = "adaptive"
    n_screened: int = 100
    max_size: int | None = None
    n_lambdas: int = 50
    lambda_min_ratio: float = 0.01
    tol: float = 1e-5

    def propose(self, training: Training, lambdas: Floats | None = None) -> "GraphProposal":
        structure = self.structure or estimate_structure(training, self.n_screened)
        groups = weighted_groups(structure, training, self.weights, self.max_size)
        design, y = training.design, training.outcome.glm_response()

        def path_at(lambdas: Floats | None) -> Path:
            solver = GroupSolver(design.x, y, groups, self.tol)
            if lambdas is None:
                steps = np.geomspace(1, self.lambda_min_ratio, self.n_lambdas)
                lambdas = max(solver.lambda_max, 1e-9) * steps
            return solver.path(lambdas, design.marker, self.max_size or len(design.marker))

        if lambdas is not None:
            return GraphProposal(training, path_at(lambdas), len(lambdas), structure)
        return GraphProposal(
            training, first_markers(path_at, self.n_lambdas), self.n_lambdas, structure
        )


class GraphProposal(PathProposal):
    def __init__(
        self, training: Training, path: Path, n_settings: int, structure: Structure
    ) -> None:
        super().__init__(training, path, n_settings)
        self.structure = structure

    def describe(self, setting: int, tuning: Tuning) -> Description:
        description, structure = super().describe(setting, tuning), self.structure
        design, n_nodes = self._training.design, int((np.diff(structure.members.indptr) > 0).sum())
        n_edges = (structure.members.nnz - n_nodes) // 2
        if structure.set_names is None:
            description.facts.update(nodes=n_nodes, edges=n_edges)
        message = f"Of the file in --graph, {structure.matched}"
        if not structure.matched:
            message = (
                f"The graph was estimated again in every fold. On all rows it has {n_edges:,} "
                f"edges among the {n_nodes:,} markers that are strongest on their own."
            )
        description.findings.append(Finding(code="graph", message=message))

        effects, coef = np.zeros(len(design.markers.names)), self.path.coef[self._step[setting]]
        np.add.at(effects, self._marker, coef[0] if len(coef) == 1 else abs(coef).sum(axis=0))
        description.exhibits[:0] = subnetwork(
            structure, design.markers.names, effects, self._training.classes
        )
        return description
