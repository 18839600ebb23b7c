"""A path of penalised fits as a proposal."""

from collections.abc import Callable

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.core.exhibits import Axis, Chart, Plot, Series
from markersift.kernels.solvers import Path
from markersift.methods.base import Description, Training, Tuning
from markersift.model.panel import Panel
from markersift.model.predictors.base import linear_scores
from markersift.model.predictors.linear import Linear

PENALTY_AXIS = Axis(label="Penalty \N{GREEK SMALL LETTER LAMDA}", scale="log")


def first_markers(path_at: Callable[[Floats | None], Path], n_lambdas: int) -> Path:
    """The usual path or, if one step of it went from no marker to too many, that step in full."""
    path = path_at(None)
    if len(path.lambdas) < n_lambdas and not len(path.columns):
        return path_at(path.lambdas[-1] * np.geomspace(1, 0.9, n_lambdas))
    return path


class PathProposal:
    """A setting is a step down from the largest penalty. Past the cap, the last one repeats."""

    choice: int | None = None

    def __init__(self, training: Training, path: Path, n_settings: int) -> None:
        design = training.design
        self._training, self.path = training, path
        self._step = np.minimum(np.arange(n_settings), len(path.lambdas) - 1)
        self.coef, self.intercept = design.in_own_units(path.columns, path.coef, path.intercept)
        if self.intercept.shape[1] > 1:  # only their differences matter
            self.intercept -= self.intercept.mean(axis=1, keepdims=True)
        self._marker = design.marker[path.columns]
        self._active = (path.coef != 0).any(axis=1)
        firsts, taken = np.flatnonzero(np.diff(self._marker, prepend=-1)), self._active
        if len(firsts) < len(self._marker):
            taken = np.logical_or.reduceat(taken, firsts, axis=1)
        self.sizes: Ints = taken.sum(axis=1)[self._step]

    def markers(self, setting: int) -> Ints:
        return np.unique(self._marker[self._active[self._step[setting]]])

    def strengths(self, setting: int) -> Floats:
        """The length of each marker's standardised coefficients."""
        squares = (self.path.coef[self._step[setting]] ** 2).sum(axis=0)
        return np.sqrt(np.bincount(self._marker, squares, len(self._training.design.starts) - 1))

    def scores(self, rows: Ints) -> Floats:
        design = self._training.design
        x = design.encoding(self.path.columns, for_new_patients=False).apply(
            design.markers.values, rows
        )
        return linear_scores(x, self.coef, self.intercept)[self._step]

    def panel(self, setting: int) -> Panel:
        design, step = self._training.design, self._step[setting]
        active = self._active[step]
        columns = design.columns_of(self._marker[active])
        encoding = design.encoding(columns)
        coef = np.zeros((self.coef.shape[1], len(columns)))
        coef[:, np.searchsorted(columns, self.path.columns[active])] = self.coef[step][:, active]
        outcome = self._training.outcome
        predictor = Linear(intercept=self.intercept[step], coef=coef)
        link = outcome.identity_link()
        fitted = link.response(predictor.scores(encoding.apply(design.markers.values, design.rows)))
        return Panel(encoding, predictor, link.with_best_threshold(outcome, fitted))

    def describe(self, setting: int, tuning: Tuning) -> Description:
        lambdas, step = self.path.lambdas, self._step[setting]
        facts = {"lambda": float(lambdas[step])}
        # Settings past the cap are all the last panel, which stands at the best of their losses.
        lowest = np.minimum.reduceat(tuning.losses, np.arange(len(lambdas)))

        def plot(y: Floats, axis: Axis) -> Plot:
            chosen = Series(label="Chosen", style="points", x=lambdas[[step]], y=y[[step]])
            return Plot(x=PENALTY_AXIS, y=axis, series=[Series(label="", x=lambdas, y=y), chosen])

        plots = [plot(2 * lowest, Axis(label="Deviance in the inner folds"))]
        caption = (
            "The penalty chosen has the least deviance (twice the log-loss) in the inner folds."
        )
        if np.ptp(self.sizes):
            plots.append(
                plot(self.sizes[: len(lambdas)].astype(float), Axis(label="Markers", scale="count"))
            )
            caption += " A smaller one lets more markers in, as far as the size limit allows."
        chart = Chart(name="path", title="Choice of the penalty", caption=caption, plots=plots)
        return Description([chart], facts=facts)
