"""The univariate screens that narrow a wide table, in-fold, to what a search can afford."""

from itertools import combinations

import numpy as np
from scipy.special import chdtrc, chdtri

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.findings import Finding
from markersift.kernels.columns import moments
from markersift.preprocessing.design import Design
from markersift.stats.rank_tests import rank_test


class Screen:
    """Ranks markers by the score test of a logistic regression on each alone."""

    def __init__(self, design: Design, y: Ints, rows: Bools | None = None) -> None:
        y = y if rows is None else np.where(rows, y, -1)
        self._design, self._counts = design, np.bincount(y[y >= 0])
        self._moments = [moments(design.x, (y == k) / n) for k, n in enumerate(self._counts)]

    def strength(self, i: int, j: int) -> Floats:
        """Each marker's chi-square, on 1 degree of freedom, for classes i and j.

        -1 for a marker that is constant on their rows.
        """
        design, n = self._design, self._counts[i] + self._counts[j]
        share = self._counts[j] / n
        (mean_i, variance_i), (mean_j, variance_j) = self._moments[i], self._moments[j]
        between = share * (1 - share) * (mean_j - mean_i) ** 2
        variance = between + (1 - share) * variance_i + share * variance_j
        varies = variance > 1e-20
        columns = n * between / np.where(varies, variance, np.inf)
        n_markers = len(design.starts) - 1
        freedom = np.bincount(design.marker, varies, n_markers)
        strength = np.where(freedom > 0, np.bincount(design.marker, columns, n_markers), -1.0)

        for marker in np.flatnonzero(np.diff(design.starts) > 1):
            own = slice(design.starts[marker], design.starts[marker + 1])
            levels = np.array([mean_i[own], mean_j[own]]) * design.sd[own] + design.mean[own]
            levels = np.column_stack([levels, 1 - levels.sum(axis=1)])
            pooled = (1 - share) * levels[0] + share * levels[1]
            seen = pooled > 0.5 / n
            if seen.sum() > 1:
                gaps = (levels[1] - levels[0])[seen]
                pearson = n * share * (1 - share) * (gaps**2 / pooled[seen]).sum()
                tail = chdtrc(seen.sum() - 1, pearson)
                strength[marker] = chdtri(1, tail) if tail > 1e-300 else pearson
        return strength

    def overall(self) -> Floats:
        """Each marker's strength for the pair of classes that it tells apart best."""
        pairs = combinations(range(len(self._counts)), 2)
        return np.max([self.strength(*pair) for pair in pairs], axis=0)

    def covariances(self) -> Floats:
        """Each column's covariance with the outcome: past two classes, its length over them."""
        shares = self._counts / self._counts.sum()
        each = np.array([mean for mean, _ in self._moments]) * shares[:, None]
        return abs(each[1]) if len(each) == 2 else np.linalg.norm(each, axis=0)


def rank_filter(design: Design, y: Ints) -> tuple[Ints, Floats]:
    """The markers that pass a rank test at 0.05, and every marker's p-value.

    A categorical marker gets that of its best level, times the number of its columns.
    """
    widths = np.diff(design.starts)
    p = np.ones(len(widths))
    np.minimum.at(p, design.marker, rank_test(design.x, y) * widths[design.marker])
    return np.flatnonzero(p < 0.05), p


def screened_finding(who: str, covered: int, n_markers: int, narrow: int) -> list[Finding]:
    message = (
        f"{who} covered {covered:,} of {n_markers:,} markers: the strongest on their own, chosen "
        "again in every fold."
    )
    return [Finding(code="screened", message=message)] if covered < n_markers > narrow else []


def strongest(strength: Floats, count: int) -> Ints:
    """The indices of up to ``count`` markers that vary, rising. Ties go to the lower index."""
    bar = np.partition(strength, -count)[-count] if count < len(strength) else 0.0
    able = np.flatnonzero(strength >= max(bar, 0.0))
    return np.sort(able[np.argsort(-strength[able], kind="stable")[:count]])
