"""Ridge logistic fits to sets of markers that something else has chosen."""

from collections.abc import Sequence

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.kernels.logistic import ridge_fit
from markersift.kernels.solvers import Path, PathSolver
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.panels import empty_panel
from markersift.methods.common.paths import PathProposal
from markersift.model.panel import Panel

# Of the normal prior on each log odds ratio for one standard deviation. It weighs as much as 60
# patients: it steadies a small cohort, and fades in a large one.
PRECISION = 15.0
_FREE = 1e-4  # a covariate's share of that, which only keeps it finite under separation


def _fit(training: Training, columns: Ints, variances: Floats) -> tuple[Floats, Floats]:
    """Coefficients (equations, columns) for the design's columns, and the intercepts."""
    design, n = training.design, len(training.y)
    share = np.where(
        np.isin(design.marker[columns], training.constraints.covariates), _FREE, 1 / variances
    )
    y = training.outcome.glm_response()
    if len(y) == 1:
        x = np.vstack([np.ones(n), design.x[columns, :n] / np.sqrt(share)[:, None]])
        coef = ridge_fit(x, y[0], PRECISION)[0]
        return coef[None, 1:] / np.sqrt(share), coef[:1]
    coef = np.zeros((len(y), len(columns)))
    if not len(columns):
        return coef, np.log(y.mean(axis=1))
    solver = PathSolver(design.take(columns), y, np.ones(n), share, 1e-6)
    path = solver.path(np.array([PRECISION / n]), 0.0, np.arange(len(columns)), len(columns))
    coef[:, path.columns] = path.coef[0]
    return coef, path.intercept[0]


class Refits(PathProposal):
    """A setting for each set of markers. The covariates are in every one, unpenalised.

    ``variances`` scale the prior of each marker of a set, given in the set's order.
    """

    def __init__(
        self, training: Training, sets: Sequence[Ints], variances: Sequence[Floats] | None = None
    ) -> None:
        design = training.design
        keys = [tuple(training.constraints.with_covariates(one).tolist()) for one in sets]
        columns = design.columns_of(np.array(sorted(set().union(*keys)), np.int64))
        columns = columns[design.sd[columns] > 0]
        marker, fits = design.marker[columns], {}
        for key, k in dict(zip(keys, range(len(keys)), strict=True)).items():
            own, scale = np.isin(marker, key), np.ones(len(design.starts))
            scale[sets[k]] = 1.0 if variances is None else variances[k]
            some, intercept = _fit(training, columns[own], scale[marker[own]])
            fits[key] = np.zeros((len(some), len(columns))), intercept
            fits[key][0][:, own] = some
        coef, intercept = (np.array([fits[key][k] for key in keys]) for k in (0, 1))
        path = Path(np.ones(len(keys)), columns, coef, intercept, np.zeros(0), True)
        super().__init__(training, path, len(keys))

    def describe(self, setting: int, tuning: Tuning) -> Description:
        return Description()


def baseline_panel(training: Training) -> Panel:
    """What is left without markers: the covariates, or else the prevalence."""
    if not len(training.constraints.covariates):
        return empty_panel(training)
    return Refits(training, [training.constraints.covariates]).panel(0)
