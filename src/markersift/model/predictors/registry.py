"""The predictors that a model file can hold, told apart by their ``kind``."""

from typing import Annotated

from pydantic import Field

from markersift.model.predictors import linear, neighbours, networks, points, svm, trees, vote

SavedPredictor = Annotated[
    linear.Linear
    | vote.PairwiseVote
    | svm.SupportVectors
    | neighbours.Neighbours
    | trees.Trees
    | networks.Networks
    | points.PointScore,
    Field(discriminator="kind"),
]
