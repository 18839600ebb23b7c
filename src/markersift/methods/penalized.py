"""The lasso and elastic-net logistic path, on glmnet's scale (Friedman et al. 2010)."""

from dataclasses import dataclass

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.cohort.types import Cohort
from markersift.errors import InputError, suggestion
from markersift.exhibits import Axis, Chart, Plot, Series
from markersift.kernels.path import Path, PathSolver
from markersift.methods.base import Description, Training
from markersift.methods.options import MethodOptions
from markersift.model.panel import Panel
from markersift.model.predictors import Logistic, linear_scores, probabilities_of
from markersift.stats.roc import best_threshold


@dataclass(frozen=True)
class Penalized:
    l1_ratio: float = 1.0
    weights: Floats | None = None  # per marker: 0 is unpenalised, and infinity keeps it out
    max_size: int | None = None
    n_lambdas: int = 100
    lambda_min_ratio: float | None = None
    tol: float = 1e-5

    def _solver(self, training: Training, row_weights: Floats | None) -> PathSolver:
        design, n_classes = training.design, len(training.classes)
        targets = np.eye(n_classes)[1 if n_classes == 2 else 0 :, training.y]
        factor = (
            np.ones(len(design.marker)) if self.weights is None else self.weights[design.marker]
        )
        # As in glmnet, the weights are scaled to average 1, with an excluded column counted as 1.
        overall = np.where(np.isinf(factor), 1.0, factor).sum()
        factor = factor * (len(factor) / overall if overall else 1.0)
        if row_weights is None:
            row_weights = np.ones(len(training.y))
        return PathSolver(design.x, np.ascontiguousarray(targets), row_weights, factor, self.tol)

    def path(
        self, training: Training, lambdas: Floats | None = None, row_weights: Floats | None = None
    ) -> Path:
        """The path at ``lambdas``, or at the usual ones, as far as ``max_size`` allows."""
        solver, marker = self._solver(training, row_weights), training.design.marker
        if lambdas is None:
            wide = len(marker) > len(training.y)
            lowest = self.lambda_min_ratio or (0.01 if wide else 1e-4)
            top = max(solver.largest_gradient(), 1e-6) / max(self.l1_ratio, 1e-3)
            lambdas = top * np.geomspace(1, lowest, self.n_lambdas)
        return solver.path(lambdas, self.l1_ratio, marker, self.max_size or len(marker))

    def propose(self, training: Training) -> "PenalizedProposal":
        path = self.path(training)
        if len(path.lambdas) < self.n_lambdas and not len(path.columns):
            # One step went from no marker to too many: walk that step again, more finely.
            path = self.path(training, path.lambdas[-1] * np.geomspace(1, 0.9, self.n_lambdas))
        return PenalizedProposal(training, path, self.n_lambdas)


class PenalizedProposal:
    """A setting is a step down from the largest penalty. Past the cap, the last one repeats."""

    def __init__(self, training: Training, path: Path, n_settings: int) -> None:
        design = training.design
        self._training, self.path = training, path
        self._step = np.minimum(np.arange(n_settings), len(path.lambdas) - 1)
        self.coef, self.intercept = design.in_own_units(path.columns, path.coef, path.intercept)
        if self.intercept.shape[1] > 1:  # only their differences matter
            self.intercept -= self.intercept.mean(axis=1, keepdims=True)
        self._marker = design.marker[path.columns]
        self._active = (path.coef != 0).any(axis=1)
        firsts = np.unique(self._marker, return_index=True)[1]
        self.sizes: Ints = np.logical_or.reduceat(self._active, firsts, axis=1).sum(axis=1)[
            self._step
        ]

    def probabilities(self, rows: Ints) -> Floats:
        design = self._training.design
        x = design.encoding(self.path.columns).apply(design.markers.values, rows)
        return probabilities_of(linear_scores(x, self.coef, self.intercept))[self._step]

    def panel(self, setting: int) -> Panel:
        design, step = self._training.design, self._step[setting]
        active = self._active[step]
        columns = design.columns_of(self._marker[active])
        encoding = design.encoding(columns)
        coef = np.zeros((self.coef.shape[1], len(columns)))
        coef[:, np.searchsorted(columns, self.path.columns[active])] = self.coef[step][:, active]
        threshold = None
        if len(coef) == 1:
            x = encoding.apply(design.markers.values, design.rows)
            risks = probabilities_of(linear_scores(x, coef, self.intercept[step]))[:, 1]
            threshold = best_threshold(self._training.y == 1, risks)
        return Panel(
            encoding, Logistic(intercept=self.intercept[step], coef=coef, threshold=threshold)
        )

    def describe(self, setting: int, losses: Floats | None) -> Description:
        lambdas, step = self.path.lambdas, self._step[setting]
        facts = {"lambda": float(lambdas[step])}
        if losses is None:
            return Description(facts=facts)
        # Settings past the cap are all the last panel, which stands at the best of their losses.
        lowest = np.minimum.reduceat(losses, np.arange(len(lambdas)))

        def plot(y: Floats, axis: Axis) -> Plot:
            chosen = Series(label="Chosen", style="points", x=lambdas[[step]], y=y[[step]])
            penalty = Axis(label="Penalty \N{GREEK SMALL LETTER LAMDA}", scale="log")
            return Plot(x=penalty, y=axis, series=[Series(label="", x=lambdas, y=y), chosen])

        chart = Chart(
            name="path",
            title="Choice of the penalty",
            caption="A smaller penalty lets more markers in. The one chosen has the least deviance "
            "(twice the log-loss) in the inner folds. The path ends where the panel would pass "
            "its size limit.",
            plots=[
                plot(2 * lowest, Axis(label="Deviance in the inner folds")),
                plot(
                    self.sizes[: len(lambdas)].astype(float), Axis(label="Markers", scale="count")
                ),
            ],
        )
        return Description([chart], facts=facts)


def _from_options(l1_ratio: float, options: MethodOptions, cohort: Cohort) -> Penalized:
    names, cap = cohort.markers.names, options.cap(len(cohort.outcome.classes))
    weights = np.ones(len(names))
    for name, weight in options.penalty_weights.items():
        if name not in names:
            raise InputError(f"--penalty-weights: '{name}' is no marker. {suggestion(name, names)}")
        weights[names.index(name)] = weight
    if (n_free := np.count_nonzero(weights == 0)) > cap:
        raise InputError(
            f"--penalty-weights puts {n_free} markers into every panel, but --max-size is {cap}. "
            "Raise --max-size."
        )
    return Penalized(l1_ratio, weights, cap)


def lasso(options: MethodOptions, cohort: Cohort) -> Penalized:
    return _from_options(1.0, options, cohort)


def elastic_net(options: MethodOptions, cohort: Cohort) -> Penalized:
    return _from_options(options.l1_ratio, options, cohort)
