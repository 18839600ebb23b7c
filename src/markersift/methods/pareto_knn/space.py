"""The standardised rows in which neighbours are sought, and the panels that are made of them."""

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.kernels.neighbours import Sample, errors
from markersift.methods.base import Training
from markersift.methods.pareto_knn.nsga import MAX_WEIGHT
from markersift.methods.pareto_knn.search import Member
from markersift.model.panel import Panel
from markersift.model.predictors.neighbours import Metric, Neighbours

_COVARIANCE_RIDGE = 1e-6  # keeps the covariance of collinear columns invertible


class FeatureSpace:
    """The columns of the searched markers and of the covariates, standardised.

    Rows and classes are put in an order of their values, so that neither the order of the file nor
    the spelling of the labels changes the search.

    Attributes
    ----------
    sample : the rows in that order, as the kernel takes them.
    canonical_y : each of those rows' class, coded in that order.
    column_marker : each column's index in ``searched``, or ``len(searched)`` for a covariate's.
    """

    def __init__(
        self, training: Training, searched: Ints, *, k: int, mahalanobis: bool, balanced: bool
    ) -> None:
        design = training.design
        self._training = training
        self._n_searched = len(searched)
        self._columns = design.columns_of(training.constraints.with_covariates(searched))
        self._mean = design.mean[self._columns]
        self._scale = 1 / np.where(design.sd > 0, design.sd, np.inf)[self._columns]
        markers = design.marker[self._columns]
        self.column_marker = np.searchsorted(searched, markers)
        self.column_marker[np.isin(markers, training.constraints.covariates)] = len(searched)

        x = design.encoding(self._columns).apply(design.markers.values, design.rows)
        canonical_y = _canonical_codes(x, training.y, len(training.classes))
        order = np.lexsort([canonical_y, *x.T])
        self.canonical_y = canonical_y[order]
        z = ((x[order] - self._mean) * self._scale).T.copy()
        y = training.y[order]

        n_rows = training.n_rows
        covariance = np.zeros((0, 0))
        if mahalanobis:
            covariance = z @ z.T / n_rows + _COVARIANCE_RIDGE * np.eye(len(z))
        rows = np.arange(n_rows)
        groups = rows if training.groups is None else training.groups
        partner = rows if training.partner is None else training.partner
        real = (partner == rows)[order]
        counts = np.bincount(y)
        shares = np.full(len(counts), 1 / len(counts)) if balanced else counts / n_rows
        self.sample = Sample(
            z=z,
            y=y,
            groups=groups[order],
            partners=groups[partner][order],
            # Only real rows are scored, but they stand for their whole class.
            costs=real * (shares / np.bincount(y, real))[y],
            covariance=covariance,
            k=min(k, n_rows - 1),
            n_classes=len(counts),
        )

    def error_with_all_markers(self) -> float:
        """Return the leave-one-out error with every column and every row, equally weighted."""
        n_columns, n_rows = self.sample.z.shape
        return float(errors(self.sample, np.ones((1, n_columns)), np.ones((1, n_rows), bool))[0])

    def panel(self, members: list[Member]) -> Panel:
        """Return the panel in which these members vote. It stores only what they use."""
        markers = [self._n_searched, *(j for member in members for j in member.markers)]
        used = np.flatnonzero(np.isin(self.column_marker, markers))
        rows = np.unique(np.concatenate([member.rows for member in members]))
        predictor = Neighbours(
            mean=self._mean[used],
            scale=self._scale[used],
            rows=self.sample.z[used][:, rows].T,
            labels=self.sample.y[rows],
            k=self.sample.k,
            views=[self._metric(member, used, rows) for member in members],
        )
        encoding = self._training.design.encoding(self._columns[used])
        return Panel(encoding, predictor, self._training.outcome.identity_link())

    def _metric(self, member: Member, used: Ints, rows: Ints) -> Metric:
        """Return a member's metric, for a panel that stores these columns and rows."""
        marker_weights = np.append(np.zeros(self._n_searched), MAX_WEIGHT)
        marker_weights[list(member.markers)] = member.weights
        weights = marker_weights[self.column_marker[used]] / MAX_WEIGHT
        whitening = None
        if len(self.sample.covariance):
            weighted = used[weights > 0]
            covariance = self.sample.covariance[np.ix_(weighted, weighted)]
            whitening = np.linalg.inv(np.linalg.cholesky(covariance))
        return Metric(weights=weights, mixing=whitening, rows=np.searchsorted(rows, member.rows))


def _canonical_codes(x: Floats, y: Ints, n_classes: int) -> Ints:
    """Recode the classes by size, and then by their values. Identical classes share a code."""
    signatures = [(np.sum(y == k), np.sort(x[y == k], axis=0).tolist()) for k in range(n_classes)]
    in_order = sorted(signatures)
    ranks = np.array([in_order.index(signature) for signature in signatures])
    return np.unique(ranks[y], return_inverse=True)[1]
