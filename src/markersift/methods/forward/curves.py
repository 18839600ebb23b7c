"""Finding the splines, products and coded categories that a linear equation misses.

Each is judged by its score test against the regression without it, at a level that allows for
the number of its kind that were tried.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs
from scipy.special import chdtri

from markersift.core.arrays import Floats, Ints
from markersift.methods.base import Training
from markersift.methods.common.refit import fit_ridge
from markersift.methods.common.shapes import Categories, Product, Shape, Spline
from markersift.methods.forward.order import NonlinearPart
from markersift.stats.codes import nearest_code
from markersift.stats.rounding import round_each_to_scale
from markersift.stats.splines import linear_tails

ALPHA = 0.02  # for all shapes of one kind together
MOST_SHAPES = 3
_MOST_ROWS = 5000  # that the tests use
_LEAST_EFFECT = 0.01  # the chi-square for each row, below which a shape is not worth its terms
_FEWEST_FOR_SPLINE = 13  # distinct values
_MOST_CODES = 20
_FEWEST_OF_A_CODE = 5  # patients
_LEAST_CODED = 0.9  # the share of a marker's values that are codes of so many patients
_PATIENTS_FOR_FOUR_KNOTS = 200
_N_TESTED = 3  # of each kind, after a screen
_PRECISION = 1.0  # which only keeps the fits finite


class _Candidate(NamedTuple):
    shape: Shape
    columns: Floats  # (degrees of freedom, rows)
    n_tried: int  # of its kind


class _Model:
    """A regression of the outcome, against which further columns are tested."""

    def __init__(self, training: Training, x: Floats) -> None:
        outcome = training.outcome
        coef, intercept = fit_ridge(x.T, outcome, _PRECISION, np.ones(len(x)))
        self.residuals, self.weights = outcome.residuals_and_weights(x.T @ coef.T + intercept)
        self._x = np.concatenate([np.ones((1, x.shape[1])), x])
        # The equations of several classes have one redundant among them.
        self._share = outcome.n_contrasts / outcome.n_scores

    def screen(self, columns: Floats) -> Floats:
        """Return a rough chi-square for each of some standardised blocks (..., columns, rows)."""
        variances = (columns * columns) @ self.weights.T + _PRECISION
        return ((columns @ self.residuals.T) ** 2 / variances).sum(axis=(-2, -1))

    def score_test(self, columns: Floats, parents: Floats) -> float:
        """Return the chi-square for adding some columns, once their parents are added too."""
        x = np.concatenate([self._x, parents, columns])
        n_before = len(x) - len(columns)
        chi_square = 0.0
        for residuals, weights in zip(self.residuals, self.weights, strict=True):
            information = (x * weights) @ x.T
            information.flat[:: len(x) + 1] += _PRECISION
            whitened = dtrtrs(dpotrf(information, lower=True)[0], x @ residuals, lower=True)[0]
            chi_square += whitened[n_before:] @ whitened[n_before:]
        return chi_square * self._share


def find_shapes(training: Training, linear: Ints, eligible: Ints) -> list[Shape]:
    """Return the shapes of ``eligible`` markers that improve on the equation of ``linear`` ones.

    Matched sets get none: their design holds differences within a set, and not the markers' levels.
    """
    if training.outcome.kind == "matched":
        return []
    if training.n_rows > _MOST_ROWS:
        training = training.subsample(_MOST_ROWS)
    design = training.design
    z = design.x[:, : training.n_rows].astype(np.float64)
    columns = design.columns_of(eligible)
    columns = columns[design.sd[columns] > 0]
    numeric = columns[np.isnan(design.level[columns])]
    ordered = np.sort(z[numeric], axis=1)
    n_distinct = 1 + (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)
    smooth = n_distinct >= _FEWEST_FOR_SPLINE
    splines = _Splines(training, z, numeric[smooth], ordered[smooth])
    categories = list(
        _categories(training, numeric[(n_distinct > 2) & (n_distinct < 2 * _MOST_CODES)])
    )

    n_contrasts = training.outcome.n_contrasts
    rows_per_patient = training.n_rows / training.n_patients
    shapes: list[Shape] = []
    in_model = np.zeros(len(z), bool)
    in_model[design.columns_of(np.append(training.constraints.covariates, linear))] = True
    added = np.zeros((0, training.n_rows))
    while len(shapes) < MOST_SHAPES:
        model = _Model(training, np.vstack([z[in_model], added]))
        best = None
        best_excess = 0.0
        for candidate in chain(
            splines.likeliest(model),
            sorted(categories, key=lambda one: -model.screen(one.columns))[:_N_TESTED],
            _likeliest_products(training, z, columns, model),
        ):
            if any(_conflict(candidate.shape, shape) for shape in shapes):
                continue
            own = design.columns_of(np.array(candidate.shape.markers))
            chi_square = model.score_test(candidate.columns, z[own[~in_model[own]]])
            critical = chdtri(len(candidate.columns) * n_contrasts, ALPHA / candidate.n_tried)
            excess = chi_square - max(critical * rows_per_patient, _LEAST_EFFECT * training.n_rows)
            if excess > best_excess:
                best = candidate
                best_excess = excess
        if best is None:
            break
        shapes.append(best.shape)
        in_model[design.columns_of(np.array(best.shape.markers))] = True
        added = np.vstack([added, best.columns])
    return shapes


def _conflict(first: Shape, second: Shape) -> bool:
    """Return whether two shapes cannot be in one equation. Categories have no number to use."""
    coded = isinstance(first, Categories) or isinstance(second, Categories)
    return first == second or (coded and not set(first.markers).isdisjoint(second.markers))


def _orthonormal(columns: Floats, parent: Floats) -> Floats:
    """Return blocks (..., columns, rows) standardised, and uncorrelated within and with a parent.

    ``parent`` (..., rows) is standardised. A column that the earlier ones span becomes zero.
    """
    n_rows = columns.shape[-1]
    basis = [parent]
    for k in range(columns.shape[-2]):
        column = columns[..., k, :]
        column = column - column.sum(axis=-1, keepdims=True) / n_rows
        for earlier in basis:
            column -= earlier * (np.vecdot(column, earlier)[..., None] / n_rows)
        sd = np.sqrt(np.vecdot(column, column)[..., None] / n_rows)
        basis.append(column / np.where(sd > 1e-5, sd, np.inf))
    return np.stack(basis[1:], axis=-2)


class _Splines:
    """A spline for each continuous marker, with its knots at Harrell's centiles."""

    def __init__(self, training: Training, z: Floats, columns: Ints, ordered: Floats) -> None:
        design = training.design
        many = training.n_patients >= _PATIENTS_FOR_FOUR_KNOTS
        levels = np.array([0.05, 0.35, 0.65, 0.95] if many else [0.1, 0.5, 0.9])
        mean = design.mean[columns]
        sd = design.sd[columns]
        centiles = ordered[:, np.rint(levels * (training.n_rows - 1)).astype(int)].T
        knots = round_each_to_scale(mean + sd * centiles, sd)  # (knots, markers)
        distinct = (np.diff(knots, axis=0) > 0).all(axis=0)
        self._knots = knots[:, distinct]
        self._markers = design.marker[columns[distinct]]
        own = z[columns[distinct]]
        standardised_knots = ((knots - mean) / sd)[:, distinct]
        excess = np.maximum(own - standardised_knots[..., None], 0)
        cubes = excess * excess * excess
        restricted = np.einsum("kdm,kmr->mdr", linear_tails(standardised_knots), cubes)
        self._columns = _orthonormal(restricted, own)

    def likeliest(self, model: _Model) -> Iterator[_Candidate]:
        """Yield the splines that look best against a model."""
        for k in np.argsort(-model.screen(self._columns))[:_N_TESTED]:
            spline = Spline(int(self._markers[k]), tuple(self._knots[:, k].tolist()))
            yield _Candidate(spline, self._columns[k], len(self._markers))


def _categories(training: Training, columns: Ints) -> Iterator[_Candidate]:
    """Yield the categories of those columns whose values are mostly a few whole numbers.

    A rare or mistyped value is no category of its own, and counts as the nearest code.
    """
    design = training.design
    changed = design.markers.changed
    fewest_rows = _FEWEST_OF_A_CODE * training.n_rows / training.n_patients
    for column in columns.tolist():
        marker = int(design.marker[column])
        values = design.markers.values[marker, design.rows]
        distinct, every_count = np.unique(values[~np.isnan(values)], return_counts=True)
        is_code = (every_count >= fewest_rows) & (distinct % 1 == 0)
        codes = distinct[is_code]
        counts = every_count[is_code]
        if not 3 <= len(codes) <= _MOST_CODES or counts.sum() < _LEAST_CODED * every_count.sum():
            continue
        if changed is not None and changed[marker]:
            continue
        # With the linear term, indicators of all but two codes give each its own effect.
        indicators = (nearest_code(values, codes) == codes[2:, None]).astype(np.float64)
        parent = design.x[column, : training.n_rows].astype(np.float64)
        commonest = counts.argmax()
        shape = Categories(marker, (codes[commonest], *np.delete(codes, commonest)))
        yield _Candidate(shape, _orthonormal(indicators, parent), len(columns))


def _likeliest_products(
    training: Training, z: Floats, columns: Ints, model: _Model
) -> Iterator[_Candidate]:
    """Yield the products of two markers' columns that look best against a model."""
    design = training.design
    own = z[columns]
    squares = own * own
    rough = np.zeros((len(columns), len(columns)))
    for residuals, weights in zip(model.residuals, model.weights, strict=True):
        rough += ((own * residuals) @ own.T) ** 2 / ((squares * weights) @ squares.T + _PRECISION)
    markers = design.marker[columns]
    pairs = np.argwhere(markers[:, None] < markers)
    first, second = both = columns[pairs[np.argsort(-rough[tuple(pairs.T)])[:_N_TESTED]].T]
    centres = round_each_to_scale(design.mean[both], design.sd[both])
    origins = np.where(np.isnan(design.level[both]), centres, 0.0)
    offsets = both - design.starts[design.marker[both]]
    products = _orthonormal((z[first] * z[second])[:, None], z[first])
    for k, product in enumerate(products):
        shape = Product(
            markers=tuple(design.marker[both[:, k]].tolist()),
            offsets=tuple(offsets[:, k].tolist()),
            origins=tuple(origins[:, k].tolist()),
        )
        yield _Candidate(shape, product, len(pairs))


def nonlinear_part(training: Training, shape: Shape) -> NonlinearPart:
    """Return what a shape adds to its markers' linear columns, for forward selection."""
    design = training.design
    columns = design.columns_of(np.array(shape.markers))
    encoding = design.encoding(columns)
    x = encoding.apply(design.markers.values, design.rows)
    if isinstance(shape, Categories):
        further = nearest_code(x, shape.codes) == np.array(shape.codes[2:])
    else:
        terms, combinations = shape.basis(encoding)
        further = np.column_stack([term.values(x) for term in terms]) @ combinations
    further = further / np.maximum(further.std(axis=0), 1e-300)
    z = design.x[columns, : training.n_rows].astype(np.float64)
    return NonlinearPart(
        shape.markers, _orthonormal(np.vstack([z[1:], further.T]), z[0])[len(z) - 1 :]
    )
