"""What the user says about the search."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from markersift.core.schema import Record
from markersift.options.table import FileName, LabelList
from markersift.preprocessing.resample import Resampler

Criterion = Literal["auc", "q"]
GraphWeights = Literal["adaptive", "size"]
Genome = Literal["mask", "weights", "weights-with-mask", "all"]
Distance = Literal["euclidean", "mahalanobis"]
NetForm = Literal["evidence", "least-squares"]
ScreenTest = Literal["likelihood-ratio", "wald"]
RfeProtocol = Literal["half-samples", "paper"]


class MethodOptions(Record):
    max_size: PositiveInt | None = None
    keep: LabelList = ()
    costs: FileName | None = None
    stability_runs: Annotated[int, Field(ge=10, le=10_000)] = 100
    subset_size: Annotated[int, Field(ge=1, le=20)] = 4
    min_subset_size: PositiveInt = 1
    n_best: Annotated[int, Field(ge=1, le=1000)] | None = None
    criterion: Criterion = "auc"
    subsets: Annotated[int, Field(ge=1, le=10**12)] | None = None
    l1_ratio: Annotated[float, Field(gt=0, le=1)] = 0.5
    penalty_weights: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    graph: FileName | None = None
    covariates: LabelList = ()
    graph_weights: GraphWeights = "adaptive"
    graph_screen: Annotated[int, Field(ge=2, le=5000)] | None = None
    rfe_protocol: RfeProtocol = "half-samples"
    rfe_runs: Annotated[int, Field(ge=2, le=10_000)] | None = None
    genome: Genome = "mask"
    neighbours: PositiveInt = 5
    distance: Distance = "euclidean"
    balanced_error: bool = False
    prototypes: bool = False
    ensemble: bool = False
    population: Annotated[int, Field(ge=2, le=10_000)] | None = None
    generations: Annotated[int, Field(ge=1, le=10_000)] | None = None
    screen_test: ScreenTest = "likelihood-ratio"
    univariate_screen: bool = False
    hidden_units: Annotated[int, Field(ge=1, le=50)] | None = None
    net_form: NetForm = "evidence"
    resample: Resampler | None = None

    def cap(self, n_classes: int) -> int:
        """The most markers in a panel: by default 10 for each class after the first.

        Covariates count, but by default leave room for 5 others.
        """
        return self.max_size or max(10 * (n_classes - 1), len(self.keep) + 5)
