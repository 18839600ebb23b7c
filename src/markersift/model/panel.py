"""A fitted panel within one cohort."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from markersift.core.arrays import Floats, Ints
from markersift.model.learners import Neighbours, SupportVectors, Trees
from markersift.model.networks import Networks
from markersift.model.predictors import Logistic, PairwiseVote, Prediction
from markersift.preprocessing.encoding import Encoding

Predictor = Annotated[
    Logistic | PairwiseVote | SupportVectors | Neighbours | Trees | Networks,
    Field(discriminator="kind"),
]


@dataclass(frozen=True)
class Panel:
    encoding: Encoding  # all the columns of the markers that must be measured
    predictor: Predictor

    @property
    def markers(self) -> Ints:
        return self.encoding.markers

    def predict(self, values: Floats, rows: Ints) -> Prediction:
        return self.predictor.predict(self.encoding.apply(values, rows))
