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
    """The log odds of a pair's second class, in the markers' own units."""

    columns: Ints
    coef: Floats
    intercept: float
    threshold: float


def panel_of(design: Design, fits: list[tuple[tuple[int, int], PanelFit]]) -> Panel:
    """One fit is the model by itself, and several vote."""
    columns = design.columns_of(design.marker[np.concatenate([fit.columns for _, fit in fits])])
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
        return Panel(design.encoding(columns), vote, ClassLink(shift=np.zeros(vote.n_classes)))
    (only,), coef = voters, np.zeros((1, len(columns)))
    coef[0, only.columns] = only.coef
    single = Linear(intercept=np.array([only.intercept]), coef=coef)
    link = ClassLink(shift=np.zeros(2), threshold=only.threshold)
    return Panel(design.encoding(columns), single, link)
