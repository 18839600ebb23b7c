"""Graph-structured logistic regression as an estimator."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, issparse, triu

from markersift.cohort.side_files.graph import Structure, graph_of, read_structure, sets_of
from markersift.core.arrays import Floats, Ints
from markersift.estimators.paths import PathClassifier
from markersift.methods.graph.method import GraphLogistic
from markersift.methods.graph.spec import GraphWeights
from markersift.outcomes.class_link import probabilities_of


class GraphLogisticCV(PathClassifier):
    """Logistic regression that selects a graph's neighbourhoods, with a cross-validated penalty.

    On standardised columns it minimises the mean log-loss plus ``lambda * sum(tau_j * |v_j|)``,
    where the coefficients are the sum of the ``v_j``, and ``v_j`` is zero outside feature j and
    its neighbours. The weights and an estimated graph are redone in each fold.

    Parameters
    ----------
    graph : a square adjacency matrix (NumPy, SciPy or pandas); a list of edges, as pairs of
        feature indices or names; a dict of gene sets; or the path of an edge list, SIF or GMT
        file. By default it is estimated by the graphical lasso.
    cv, n_lambdas, n_jobs, lambdas, lambda_min_ratio, tol, random_state : as in
        ``PenalizedLogisticCV``.
    weights : tau is the root of the neighbourhood's size (``"size"``), or that over the feature's
        absolute covariance with the outcome (``"adaptive"``).
    n_screened : a graph is estimated among this many features, those with the strongest t-tests.
    max_size : the most features. A larger neighbourhood keeps only its strongest members.

    Attributes
    ----------
    edges_ : (edges, 2), the graph that was used; None for gene sets.
    coef_, intercept_, lambda_, lambdas_, cv_deviance_, coef_path_, intercept_path_ : as in
        ``PenalizedLogisticCV``.
    """

    def __init__(
        self,
        graph: Any = None,
        cv: Any = 10,
        n_lambdas: int = 50,
        n_jobs: int | None = -1,
        *,
        weights: GraphWeights = "adaptive",
        n_screened: int = 100,
        lambdas: ArrayLike | None = None,
        lambda_min_ratio: float | None = None,
        max_size: int | None = None,
        tol: float = 1e-6,
        random_state: Any = 0,
    ) -> None:
        self.graph = graph
        self.cv = cv
        self.n_lambdas = n_lambdas
        self.n_jobs = n_jobs
        self.weights = weights
        self.n_screened = n_screened
        self.lambdas = lambdas
        self.lambda_min_ratio = lambda_min_ratio
        self.max_size = max_size
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        training = self._training(X, y, groups, self.random_state)
        self._check_path()
        self._check_counts("n_screened")
        self._check_choice("weights", "adaptive", "size")
        lowest, lambdas = self.lambda_min_ratio or 0.01, self._lambdas()
        method = GraphLogistic(
            self._structure(),
            self.weights,
            self.n_screened,
            self.max_size,
            self.n_lambdas,
            lowest,
            float(self.tol),
        )

        def held_out(train: Ints, test: Ints) -> tuple[Floats, bool]:
            fold = method.propose(training.take(train), lambdas)
            return probabilities_of(fold.scores(test)), fold.path.converged

        proposal = method.propose(training, lambdas)
        self._choose(X, training, proposal, held_out)
        structure = proposal.structure
        self.edges_ = (
            None if structure.set_names else np.column_stack(triu(structure.members, 1).nonzero())
        )
        return self

    def _structure(self) -> Structure | None:
        graph, p = self.graph, self.n_features_in_
        names = [*map(str, getattr(self, "feature_names_in_", range(p)))]

        def name(feature: Any) -> str:
            if isinstance(feature, str):
                return feature
            if not (0 <= feature < p and feature == int(feature)):
                raise ValueError(f"graph has the index {feature}, but X has {p} features.")
            return names[int(feature)]

        if graph is None:
            return None
        if isinstance(graph, str | PathLike):
            return read_structure(Path(graph), names)
        if isinstance(graph, Mapping):
            return sets_of("graph", {str(k): list(map(name, v)) for k, v in graph.items()}, names)
        if getattr(graph, "shape", None) == (p, p):
            matrix = coo_array(
                graph if issparse(graph) else np.nan_to_num(np.asarray(graph, float))
            )
            ends = np.column_stack(matrix.nonzero())
            labels = list(getattr(graph, "columns", ()))
            if not (
                hasattr(self, "feature_names_in_")
                and ends.size
                and any(isinstance(a, str) for a in labels)
            ):
                return Structure.of_edges(ends, p)
            rows = list(graph.index) if isinstance(graph.index[0], str) else labels
            graph = [(rows[a], labels[b]) for a, b in ends]
        edges = np.asarray(graph, object)
        if not edges.size:
            return Structure.of_edges([], p)
        if edges.shape[1:] != (2,):
            raise ValueError(f"graph is neither a {p} by {p} matrix nor a list of pairs.")
        return graph_of("graph", [(name(a), name(b)) for a, b in edges], names)
