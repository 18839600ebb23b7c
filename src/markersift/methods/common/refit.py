"""Ridge fits to sets of markers that something else has chosen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.kernels.cox import cox_ridge_fit
from markersift.kernels.logistic import ridge_fit
from markersift.kernels.solvers import PathSolver
from markersift.methods.base import Description, Training, Tuning
from markersift.methods.common.panels import empty_panel
from markersift.methods.common.shapes import Basis, Categories, Shape
from markersift.model.panel import Panel
from markersift.model.predictors.base import linear_scores
from markersift.model.predictors.linear import Linear
from markersift.model.predictors.terms import Term, with_terms
from markersift.outcomes.base import Outcome
from markersift.preprocessing.centring import centred_scores
from markersift.preprocessing.design import padded
from markersift.preprocessing.encoding import Encoding
from markersift.preprocessing.gaps import with_regression_fill
from markersift.stats.columns import mean_and_sd

# The precision of the normal prior on each log odds ratio for one standard deviation. It weighs
# as much as 60 patients: it steadies a small cohort, and fades in a large one.
PRECISION = 15.0
# A covariate's share of that precision, which only keeps it finite under separation.
COVARIATE_FACTOR = 1e-4


class Recipe(NamedTuple):
    """What one equation holds beside the covariates."""

    markers: Ints
    # For each marker, a factor on its prior variance: one with a smaller value is shrunk more.
    variances: Floats | None = None
    shapes: Sequence[Shape] = ()  # of which those apply whose markers are all in the equation
    precision: float = PRECISION


class _Columns(NamedTuple):
    """The columns and terms of an equation on the training rows."""

    standardised: Floats  # (rows, columns)
    mean: Floats
    sd: Floats


class _Fit(NamedTuple):
    encoding: Encoding
    coef: Floats  # (equations, columns and then terms)
    intercept: Floats
    terms: list[Term]
    plain: Bools | None  # its place among the columns of all recipes, if it takes them as they are

    @property
    def predictor(self) -> Linear:
        """The equation as a record."""
        return Linear(intercept=self.intercept, coef=self.coef, terms=self.terms)


class Refits:
    """A proposal with a ridge fit for each recipe. The covariates are in each, unpenalised."""

    choice: int | None = None

    def __init__(self, training: Training, recipes: Sequence[Recipe]) -> None:
        self._training = training
        design = training.design
        covariates = training.constraints.covariates
        columns = design.columns_of(np.concatenate([covariates, *(one.markers for one in recipes)]))
        self._varying = columns[design.sd[columns] > 0]
        # Without gaps, only a panel needs the medians, and an inner fold makes none.
        self._encoding = design.encoding(self._varying, for_new_patients=design.markers.has_gaps)
        usable = set(self._encoding.marker.tolist())

        self._keys = []
        last_recipe = {}  # settings with the same terms share one fit
        for recipe in recipes:
            markers = usable.intersection([*covariates.tolist(), *recipe.markers.tolist()])
            shapes = tuple(shape for shape in recipe.shapes if markers.issuperset(shape.markers))
            key = (tuple(sorted(markers)), shapes, recipe.precision)
            self._keys.append(key)
            last_recipe[key] = recipe
        shared = self._columns(self._encoding, [])
        self._fits = {
            key: self._fit(key[0], key[1], recipe, shared) for key, recipe in last_recipe.items()
        }
        self.sizes: Ints = np.array([len(key[0]) for key in self._keys])

    def _columns(self, encoding: Encoding, terms: list[Term]) -> _Columns:
        design = self._training.design
        outcome = self._training.outcome
        x = with_terms(encoding.apply(design.markers.values, design.rows), terms)
        if outcome.kind == "matched":  # so that the penalty is on the scale within the sets
            x = centred_scores(x[None], outcome.blocks)[0]
        x = np.asfortranarray(x)  # so that each column is quick to take
        mean, sd = mean_and_sd(x)
        return _Columns((x - mean) / sd, mean, sd)

    def _fit(
        self, markers: Sequence[int], shapes: Sequence[Shape], recipe: Recipe, shared: _Columns
    ) -> _Fit:
        design = self._training.design
        own = np.array([marker in markers for marker in self._encoding.marker.tolist()], bool)
        encoding = self._encoding.take(own)
        for shape in shapes:
            if isinstance(shape, Categories):
                encoding = encoding.with_categories(shape.marker, np.array(shape.codes))
        encoding = with_regression_fill(encoding, design.markers, design.rows)
        bases = [shape.basis(encoding) for shape in shapes if not isinstance(shape, Categories)]
        terms = [term for basis in bases for term in basis.terms]
        is_plain = not shapes and encoding.slopes is None
        if is_plain:
            standardised, mean, sd = (part[..., own] for part in shared)
        else:
            standardised, mean, sd = self._columns(encoding, terms)

        outcome = self._training.outcome
        factor_of = dict.fromkeys(self._training.constraints.covariates.tolist(), COVARIATE_FACTOR)
        if recipe.variances is not None:
            factor_of |= zip(recipe.markers.tolist(), (1 / recipe.variances).tolist(), strict=True)
        factors = np.array([factor_of.get(marker, 1.0) for marker in encoding.marker.tolist()])
        if bases:
            mixing = _orthonormal_terms(standardised, sd, bases)
            factors = np.append(factors, np.ones(mixing.shape[1] - len(factors)))
            coef, intercept = fit_ridge(standardised @ mixing, outcome, recipe.precision, factors)
            coef = coef @ mixing.T
        else:
            coef, intercept = fit_ridge(standardised, outcome, recipe.precision, factors)
        coef = coef / sd
        intercept = intercept - coef @ mean
        if len(intercept) > 1:  # only their differences matter
            intercept -= intercept.mean()
        return _Fit(encoding, coef, intercept, terms, own if is_plain else None)

    def markers(self, setting: int) -> Ints:
        """Return the markers of a setting's panel."""
        return np.array(self._keys[setting][0], np.int64)

    def scores(self, rows: Ints) -> Floats:
        """Return every setting's linear predictor (settings, rows, equations)."""
        values = self._training.design.markers.values
        shared = self._encoding.apply(values, rows)
        scores = {}
        for key, fit in self._fits.items():
            if fit.plain is None:
                x = with_terms(fit.encoding.apply(values, rows), fit.terms)
            else:
                x = shared.compress(fit.plain, axis=1)
            scores[key] = linear_scores(x, fit.coef, fit.intercept)
        return np.array([scores[key] for key in self._keys])

    def panel(self, setting: int) -> Panel:
        """Return a setting's panel, with the threshold that best separates the training rows."""
        fit = self._fits[self._keys[setting]]
        encoding = fit.encoding
        medians = self._medians[np.searchsorted(self._encoding.marker, encoding.marker)]
        fill = np.where(np.isnan(encoding.level), medians, encoding.fill)
        return self._training.thresholded(replace(encoding, fill=fill), fit.predictor)

    @cached_property
    def _medians(self) -> Floats:
        return self._training.design.encoding(self._varying).fill

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return nothing to show."""
        return Description()


def _orthonormal_terms(standardised: Floats, sd: Floats, bases: Sequence[Basis]) -> Floats:
    """Return the matrix that turns the standardised columns and terms into those to fit.

    The plain columns stay. Each basis becomes uncorrelated columns of variance 1, which are also
    uncorrelated with the columns that it is made from, so that one penalty suits them all.
    """
    identity = np.eye(len(sd))
    first = len(sd) - sum(len(basis.terms) for basis in bases)
    blocks = [identity[:, :first]]
    for terms, combinations in bases:
        own = slice(first, first + len(terms))
        first += len(terms)
        block = identity[:, own] * np.nan_to_num(sd[own], posinf=0) @ combinations
        parents = sorted(terms[0].columns)
        block[parents] -= np.linalg.lstsq(standardised[:, parents], standardised @ block)[0]
        residuals = standardised @ block
        variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
        kept = variances > 1e-12 * variances.max()
        blocks.append(block @ axes[:, kept] / np.sqrt(variances[kept]))
    return np.hstack(blocks)


def fit_ridge(
    x: Floats, outcome: Outcome, precision: float, factors: Floats
) -> tuple[Floats, Floats]:
    """Return the coefficients (equations, columns) and intercepts for standardised columns.

    They minimise -log likelihood + precision / 2 * sum(factors * coef**2). ``x`` is (rows,
    columns). The precision is that for log odds, and is scaled by the outcome's information.
    """
    n_rows, n_columns = x.shape
    likelihood = outcome.likelihood()
    family, y, risk_sets = likelihood
    precision *= outcome.information
    # The Newton fits have one penalty for all columns, so their factors become their scales.
    scale = np.sqrt(factors)
    if family == "gaussian":
        gram = x.T @ x + np.diag(precision * factors)
        return np.linalg.solve(gram, x.T @ (y[0] - y.mean()))[None], y.mean(axis=1)
    if risk_sets is not None:
        coef = cox_ridge_fit(np.ascontiguousarray((x / scale).T), y[0], risk_sets, precision)
        return coef[None] / scale, np.zeros(1)
    if len(y) == 1:
        with_intercept = np.ones((n_columns + 1, n_rows))
        with_intercept[1:] = (x / scale).T
        solution = ridge_fit(with_intercept, y[0], precision)[0]
        return solution[None, 1:] / scale, solution[:1]

    coef = np.zeros((len(y), n_columns))
    if not n_columns:
        return coef, np.log(y.mean(axis=1))
    path = PathSolver(padded(x.T), likelihood, np.ones(n_rows), factors, tol=1e-6).path(
        lambdas=np.array([precision / n_rows]),
        l1_ratio=0.0,
        marker=np.arange(n_columns),
        max_size=n_columns,
    )
    coef[:, path.columns] = path.coef[0]
    return coef, path.intercept[0]


def max_added_markers(training: Training, max_size: int) -> int:
    """Return how many markers a panel of at most ``max_size`` can have beside the covariates."""
    return min(max_size, training.n_markers) - len(training.constraints.covariates)


def baseline_panel(training: Training, shapes: Sequence[Shape] = ()) -> Panel:
    """Return the model without markers: that of the covariates, or else of the prevalence."""
    if not len(training.constraints.covariates):
        return empty_panel(training)
    return Refits(training, [Recipe(np.zeros(0, np.int64), shapes=shapes)]).panel(0)
