"""Ridge logistic fits to sets of markers that something else has chosen."""

from collections.abc import Sequence

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.kernels.logistic import ridge_fit
from markersift.kernels.solvers import PathSolver
from markersift.methods.base import Training
from markersift.methods.common.linear_fits import LinearFits
from markersift.methods.common.panels import empty_panel
from markersift.model.panel import Panel

# The precision of the normal prior on each log odds ratio for one standard deviation. It weighs
# as much as 60 patients: it steadies a small cohort, and fades in a large one.
PRECISION = 15.0
# A covariate's share of that precision, which only keeps it finite under separation.
_COVARIATE_FACTOR = 1e-4


class Refits(LinearFits):
    """A proposal with a ridge fit to each set of markers, and to the covariates, unpenalised.

    ``variances`` has an array for each set, in the order of that set's markers. It multiplies
    their prior variances, so a marker with a smaller value is shrunk more.
    """

    def __init__(
        self, training: Training, sets: Sequence[Ints], variances: Sequence[Floats] | None = None
    ) -> None:
        design = training.design
        with_covariates = training.constraints.with_covariates
        panels = [tuple(with_covariates(markers).tolist()) for markers in sets]
        all_markers = np.array(sorted(set().union(*panels)), np.int64)
        columns = design.columns_of(all_markers)
        columns = columns[design.sd[columns] > 0]
        marker = design.marker[columns]

        # Settings with the same markers share one fit, which has the variances of the last.
        last_setting = {panel: setting for setting, panel in enumerate(panels)}
        coefs = {}
        intercepts = {}
        for panel, setting in last_setting.items():
            variance = np.ones(training.n_markers)
            if variances is not None:
                variance[sets[setting]] = variances[setting]
            in_panel = np.isin(marker, panel)
            coef, intercept = _fit_ridge(training, columns[in_panel], variance[marker[in_panel]])
            coefs[panel] = np.zeros((len(coef), len(columns)))
            coefs[panel][:, in_panel] = coef
            intercepts[panel] = intercept

        super().__init__(
            training,
            columns,
            coef=np.array([coefs[panel] for panel in panels]),
            intercept=np.array([intercepts[panel] for panel in panels]),
            n_settings=len(panels),
        )


def _fit_ridge(training: Training, columns: Ints, variances: Floats) -> tuple[Floats, Floats]:
    """Return the coefficients (equations, columns) of standardised columns, and the intercepts.

    They minimise -log likelihood + PRECISION / 2 * sum(coef**2 / variances).
    """
    design = training.design
    n_rows = training.n_rows
    is_covariate = np.isin(design.marker[columns], training.constraints.covariates)
    penalty_factor = np.where(is_covariate, _COVARIATE_FACTOR, 1 / variances)
    y = training.outcome.glm_response()

    if len(y) == 1:
        # The Newton fit has one penalty for all columns, so their factors become their scales.
        scale = np.sqrt(penalty_factor)
        x = np.vstack([np.ones(n_rows), design.x[columns, :n_rows] / scale[:, None]])
        solution = ridge_fit(x, y[0], PRECISION)[0]
        return solution[None, 1:] / scale, solution[:1]

    coef = np.zeros((len(y), len(columns)))
    if not len(columns):
        return coef, np.log(y.mean(axis=1))
    solver = PathSolver(design.take(columns), y, np.ones(n_rows), penalty_factor, tol=1e-6)
    path = solver.path(
        lambdas=np.array([PRECISION / n_rows]),
        l1_ratio=0.0,
        marker=np.arange(len(columns)),
        max_size=len(columns),
    )
    coef[:, path.columns] = path.coef[0]
    return coef, path.intercept[0]


def max_added_markers(training: Training, max_size: int) -> int:
    """Return how many markers a panel of at most ``max_size`` can have beside the covariates."""
    return min(max_size, training.n_markers) - len(training.constraints.covariates)


def baseline_panel(training: Training) -> Panel:
    """Return the model without markers: that of the covariates, or else of the prevalence."""
    covariates = training.constraints.covariates
    if not len(covariates):
        return empty_panel(training)
    return Refits(training, [covariates]).panel(0)
