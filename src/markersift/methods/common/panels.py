"""A list of ready panels as a proposal, and the panel without markers."""

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.methods.base import Description, Training, Tuning
from markersift.model.panel import Panel
from markersift.model.predictors.linear import Linear


class PanelList:
    """A proposal whose panels are all made beforehand."""

    def __init__(self, training: Training, panels: list[Panel], choice: int | None = None) -> None:
        self._training = training
        self._panels = panels
        self.sizes: Ints = np.array([len(panel.markers) for panel in panels])
        self.choice = choice

    def markers(self, setting: int) -> Ints:
        """Return the markers of a setting's panel."""
        return self._panels[setting].markers

    def scores(self, rows: Ints) -> Floats:
        """Return every setting's scores. A panel that several settings share is applied once."""
        values = self._training.design.markers.values
        distinct = {id(panel): panel for panel in self._panels}
        scores = {key: panel.scores(values, rows) for key, panel in distinct.items()}
        return np.array([scores[id(panel)] for panel in self._panels])

    def panel(self, setting: int) -> Panel:
        """Return a setting's panel."""
        return self._panels[setting]

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return nothing to show."""
        return Description()


def empty_panel(training: Training) -> Panel:
    """Return the panel without markers, which gives everyone the same prediction."""
    intercept = training.outcome.null_scores()
    return Panel(
        training.design.encoding(np.zeros(0, np.int64)),
        Linear(intercept=intercept, coef=np.zeros((len(intercept), 0))),
        training.outcome.identity_link(),
    )
