"""The Pareto kNN search as an estimator."""

from typing import Any, Self, cast, get_args

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from markersift.core.arrays import Floats
from markersift.estimators.base import PanelClassifier
from markersift.methods.pareto_knn.method import ParetoKnn
from markersift.methods.pareto_knn.spec import Distance, Genome
from markersift.model.predictors.neighbours import Neighbours


class ParetoKNNClassifier(PanelClassifier):
    """k nearest neighbours on the features that NSGA-II finds best for error and size.

    It keeps the smallest member of the front within one standard error of the least
    leave-one-out error. That leaves out whole ``groups``, if ``fit`` is given them. The fitted
    estimator holds patients' values, and its probabilities are the neighbours' shares.

    Parameters
    ----------
    max_size : the most features. Past 100 features, the 100 strongest on their own are searched.
    k : the number of neighbours. Every row that ties with the k-th votes too.
    n_jobs : threads; -1 for one per core.
    genome : ``"mask"``, ``"weights"``, ``"weights-with-mask"``, or ``"all"`` for no search.
    distance : ``"euclidean"`` or ``"mahalanobis"``, on standardised features.
    balanced : whether each class, and not each row, counts the same in the error.
    prototypes : whether the search also chooses which rows may be neighbours.
    ensemble : whether up to 5 members of the front vote together.
    population, generations, random_state : of the search. The population is by default 200 for up
        to 150 samples, and else 100.

    Attributes
    ----------
    front_ : by rising size, each with ``markers`` (column indices), ``weights``, ``n_rows`` and
        ``error``. The search minimised those errors, so they are no estimates.
    n_evaluated_ : how many different genomes were scored.
    """

    def __init__(
        self,
        max_size: int | None = None,
        k: int = 5,
        n_jobs: int | None = -1,
        *,
        genome: Genome = "mask",
        distance: Distance = "euclidean",
        balanced: bool = False,
        prototypes: bool = False,
        ensemble: bool = False,
        population: int | None = None,
        generations: int = 100,
        random_state: Any = 0,
    ) -> None:
        self.max_size = max_size
        self.k = k
        self.n_jobs = n_jobs
        self.genome = genome
        self.distance = distance
        self.balanced = balanced
        self.prototypes = prototypes
        self.ensemble = ensemble
        self.population = population
        self.generations = generations
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search for the Pareto front, and keep the member that the rule chooses."""
        self._check_counts("k", "generations", optional=("max_size", "population"))
        self._check_choice("genome", *get_args(Genome))
        self._check_choice("distance", *get_args(Distance))
        training = self._training(X, y, groups, self.random_state)
        if self.k >= training.n_rows:
            raise ValueError(
                f"k={self.k} needs more than the {training.n_rows} samples given. Lower k."
            )
        method = ParetoKnn(
            max_size=self.max_size,
            genome=self.genome,
            k=self.k,
            distance=self.distance,
            balanced=self.balanced,
            prototypes=self.prototypes,
            ensemble=self.ensemble,
            population=self.population,
            generations=self.generations,
        )
        proposal = method.propose(training)
        self._panel = proposal.panel(proposal.choice)
        self.front_ = []
        for member in proposal.front:
            features = proposal.searched[list(member.markers)]
            self.front_.append(member._replace(markers=tuple(features.tolist())))
        self.n_evaluated_ = proposal.n_evaluated
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's share of the neighbours. A trace of their distance breaks ties."""
        check_is_fitted(self)
        if not self.front_:
            return super().predict_proba(X)
        values, rows = self._new_rows(X)
        columns = self._panel.encoding.apply(values, rows)
        shares = cast(Neighbours, self._panel.predictor).class_scores(columns)
        return shares / shares.sum(axis=1, keepdims=True)
