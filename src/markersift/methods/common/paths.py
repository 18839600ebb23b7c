"""A regularisation path as a proposal."""

from collections.abc import Callable

import numpy as np

from markersift.core.arrays import Floats
from markersift.core.exhibits import Axis, Chart, Plot, Series
from markersift.kernels.solvers import Path
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.linear_fits import LinearFits

PENALTY_AXIS = Axis(label="Penalty \N{GREEK SMALL LETTER LAMDA}", scale="log")
# For each kind of outcome, the axis for twice its loss, and what a caption calls that.
_DEVIANCES = {
    "classes": ("Deviance", "deviance (twice the log-loss)"),
    "survival": ("Deviance", "deviance (minus twice the log partial likelihood, per row)"),
    "matched": ("Deviance", "deviance (minus twice the log conditional likelihood, per row)"),
    "continuous": (
        "Relative squared error",
        "mean squared error (as a share of the outcome's variance)",
    ),
}


def default_path(path_at: Callable[[Floats | None], Path], n_lambdas: int) -> Path:
    """Return the path on the default grid of penalties, or on a finer one if it has no marker.

    One step of the grid can go from no marker to more than the size limit allows. That step is
    then divided into ``n_lambdas``. ``path_at(lambdas)`` solves a path, and takes None for the
    default grid.
    """
    path = path_at(None)
    ended_early = len(path.lambdas) < n_lambdas
    if ended_early and not len(path.columns):
        return path_at(path.lambdas[-1] * np.geomspace(1, 0.9, n_lambdas))
    return path


class PathProposal(LinearFits):
    """A proposal in which setting k is the fit at the k-th penalty, counted from the largest.

    A path ends at the size limit, and the remaining settings repeat its last fit.
    """

    def __init__(self, training: Training, path: Path, n_settings: int) -> None:
        super().__init__(training, path.columns, path.coef, path.intercept, n_settings)
        self.path = path

    def standardised_coef(self, setting: int) -> Floats:
        """Return a setting's coefficients (equations, columns) for the standardised columns."""
        return self.path.coef[self._fit_index[setting]]

    def coef_norms(self, setting: int) -> Floats:
        """Return the Euclidean norm of each marker's standardised coefficients, (markers,)."""
        squares = (self.standardised_coef(setting) ** 2).sum(axis=0)
        return np.sqrt(np.bincount(self._marker, squares, self._training.n_markers))

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return the chosen penalty, and a chart of the deviance and the size along the path."""
        lambdas = self.path.lambdas
        step = self._fit_index[setting]

        def plot(y: Floats, axis: Axis) -> Plot:
            curve = Series(label="", x=lambdas, y=y)
            chosen = Series(label="Chosen", style="points", x=lambdas[[step]], y=y[[step]])
            return Plot(x=PENALTY_AXIS, y=axis, series=[curve, chosen])

        # Settings past the size limit are all the last panel, which is drawn at their least loss.
        losses = np.minimum.reduceat(tuning.losses, np.arange(len(lambdas)))
        label, deviance = _DEVIANCES[self._training.outcome.kind]
        plots = [plot(2 * losses, Axis(label=f"{label} in the inner folds"))]
        caption = f"The penalty chosen has the least {deviance} in the inner folds."
        if np.ptp(self.sizes):
            sizes = self.sizes[: len(lambdas)].astype(float)
            plots.append(plot(sizes, Axis(label="Markers", scale="count")))
            caption += " A smaller one lets more markers in, as far as the size limit allows."
        chart = Chart(name="path", title="Choice of the penalty", caption=caption, plots=plots)
        return Description([chart], facts={"lambda": float(lambdas[step])})
