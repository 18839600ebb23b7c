"""The data of each pair of classes, to which the logistic regressions are fitted."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.methods.base import Training
from markersift.stats.logistic import LogisticFit
from markersift.stats.splits import patient_weights


class ClassPair(NamedTuple):
    """The training rows of two classes."""

    classes: tuple[int, int]  # the codes of the negative and the positive class
    x: Floats  # (rows, columns), in the markers' own units
    positive: Bools  # (rows,)
    weights: Floats  # (rows,), so that each patient counts once

    def fit(self, indices: Ints) -> LogisticFit:
        """Return the logistic regression on these columns of ``x``."""
        return LogisticFit(self.x[:, indices], self.positive, self.weights.mean())


class PairwiseData:
    """The columns of some markers, for each pair of classes.

    Attributes
    ----------
    columns : the columns of the design that each pair's ``x`` holds.
    encoding : how those are made from the markers.
    pairs : the rows of each pair.
    """

    def __init__(self, training: Training, markers: Ints) -> None:
        design = training.design
        y = training.y
        self.columns = design.columns_of(markers)
        self.encoding = design.encoding(self.columns)
        x = self.encoding.apply(design.markers.values, design.rows)
        self.pairs = []
        for classes in combinations(range(len(training.classes)), 2):
            rows = np.isin(y, classes)
            weights = patient_weights(training.groups, rows)
            self.pairs.append(ClassPair(classes, x[rows], y[rows] == classes[1], weights))

    def indices_of(self, markers: Ints | int) -> Ints:
        """Return the indices in ``columns`` that belong to these markers."""
        return np.flatnonzero((self.encoding.marker[:, None] == markers).any(axis=1))
