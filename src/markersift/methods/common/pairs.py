"""One panel from logistic fits to pairs of classes."""

from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.model.panel import Panel
from markersift.model.predictors.linear import Linear
from markersift.model.predictors.vote import PairwiseVote, Voter
from markersift.outcomes.class_link import ClassLink
from markersift.preprocessing.design import Design


class PanelFit(NamedTuple):
    """A logistic fit of the log odds of a pair's second class, in the markers' own units."""

    columns: Ints  # of the design
    coef: Floats
    intercept: float
    threshold: float  # on the risk of the second class


def panel_of(design: Design, fits: list[tuple[tuple[int, int], PanelFit]]) -> Panel:
    """Return the panel of some fits, each given with its pair of classes (negative, positive).

    One fit is the model by itself, and several vote.
    """
    used_columns = np.concatenate([fit.columns for _, fit in fits])
    columns = design.columns_of(design.marker[used_columns])
    encoding = design.encoding(columns)
    voters = [
        Voter(
            negative=negative,
            positive=positive,
            columns=np.searchsorted(columns, fit.columns).tolist(),
            intercept=fit.intercept,
            coef=fit.coef,
            threshold=fit.threshold,
        )
        for (negative, positive), fit in fits
    ]
    if len(voters) > 1:
        vote = PairwiseVote(voters=voters)
        return Panel(encoding, vote, ClassLink(shift=np.zeros(vote.n_classes)))

    voter = voters[0]
    coef = np.zeros((1, len(columns)))
    coef[0, voter.columns] = voter.coef
    predictor = Linear(intercept=np.array([voter.intercept]), coef=coef)
    link = ClassLink(shift=np.zeros(2), threshold=voter.threshold)
    return Panel(encoding, predictor, link)
