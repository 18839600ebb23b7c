"""One panel from logistic fits to pairs of classes."""

from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.model.panel import Panel
from markersift.model.predictors import Logistic, PairwiseVote, Voter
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
        return Panel(design.encoding(columns), PairwiseVote(voters=voters))
    (only,), coef = voters, np.zeros((1, len(columns)))
    coef[0, only.columns] = only.coef
    single = Logistic(intercept=np.array([only.intercept]), coef=coef, threshold=only.threshold)
    return Panel(design.encoding(columns), single)
