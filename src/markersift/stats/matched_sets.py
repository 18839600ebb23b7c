"""Matched sets: the concordance within them, and conditional logistic regression.

``sets`` holds any code for each row, and ``is_case`` says which rows are cases.
"""

from collections import Counter
from functools import cached_property

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.core.likelihood import RiskSets
from markersift.stats.within_blocks import crossed


class MatchedSets:
    """Every pair of a case and a control of the same set.

    The concordance is the share of these pairs in which the case has the higher score, with half
    for a tie. That is what R's ``concordance`` gives for a ``clogit`` fit.
    """

    def __init__(self, sets: Ints, is_case: Bools) -> None:
        self.codes = crossed(sets, None)
        self._is_case = is_case
        self._n_rows = np.bincount(self.codes)
        self._n_cases = np.bincount(self.codes[is_case], minlength=len(self._n_rows))
        self._n_controls = self._n_rows - self._n_cases
        self._n_pairs = self._n_cases * self._n_controls

    def __len__(self) -> int:
        return int(np.count_nonzero(self._n_pairs))

    @cached_property
    def risk_sets(self) -> RiskSets:
        """The sets as the kernels take them. Each one's controls come before its cases."""
        order = np.lexsort((self._is_case, self.codes))
        starts = np.append(0, np.cumsum(self._n_rows))
        return RiskSets(order, starts, np.ones(len(starts) - 1), np.zeros(len(order)), True)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The row of the case, and that of the control, of each pair."""
        cases = np.flatnonzero(self._is_case)
        own = self.codes[cases]
        n_partners = self._n_controls[own]
        rank = np.arange(n_partners.sum()) - np.repeat(n_partners.cumsum() - n_partners, n_partners)
        places = np.repeat(self.risk_sets.starts[own], n_partners) + rank
        return np.repeat(cases, n_partners), self.risk_sets.order[places]

    @property
    def case_shares(self) -> Floats:
        """The share of cases in each row's set, which is its chance of being one by luck alone."""
        return (self._n_cases / self._n_rows)[self.codes]

    def shapes(self) -> dict[str, int]:
        """Return how many sets have each ratio of cases to controls, such as ``1:2``."""
        counts = Counter(zip(self._n_cases.tolist(), self._n_controls.tolist(), strict=True))
        return {f"{m}:{n}": count for (m, n), count in sorted(counts.items()) if m and n}

    def compared_rows(self) -> Bools:
        """Return which rows are in a set that has a case and a control."""
        return self._n_pairs[self.codes] > 0

    def _credits(self, response: Floats) -> Floats:
        """Return 1, one half or 0 for each pair, given scores (..., rows, 1)."""
        cases, controls = self.pairs
        return (1 + np.sign(response[..., cases, 0] - response[..., controls, 0])) / 2

    def concordance(self, response: Floats, subsets: Bools | None = None) -> Floats:
        """Return the concordance of scores (rows, 1), or one for each of ``subsets``."""
        cases, controls = self.pairs
        present = np.ones(len(cases), bool)
        if subsets is not None:
            present = subsets[:, cases] & subsets[:, controls]
        return 0.5 + present @ (self._credits(response) - 0.5) / present.sum(axis=-1).clip(1)

    def with_influence(self, response: Floats, fold: Ints) -> tuple[Floats, Floats]:
        """Return each model's concordance, and its influence function (models, rows).

        The folds do not matter, since none divides a set. The pairs of a set are not independent,
        so its rows' influences must be summed before they are squared.
        """
        cases = self.pairs[0]
        if not len(cases):
            return np.full(len(response), 0.5), np.zeros(response.shape[:2])
        credits = self._credits(response)
        found = credits.mean(axis=1)
        excess = (credits - found[:, None]) / len(cases)
        return found, np.array([np.bincount(cases, own, len(self.codes)) for own in excess])

    def inflation(self, fold: Ints) -> float:
        """Return 1, since ``usual_error`` counts only the pairs that there are."""
        return 1.0

    def usual_error(self, value: float, n_independent: float) -> float:
        """Return the standard error of a true concordance, among so many independent sets.

        At 0.5 it is that of the stratified Wilcoxon test. From there it falls as a proportion's
        does, which is exact for sets of two.
        """
        if not len(self):
            return 0.5
        variance = self._n_pairs @ (self._n_rows + 1) / 12 / self._n_pairs.sum() ** 2
        dependence = max(len(self) / n_independent, 1.0)
        return float(np.sqrt(variance * 4 * value * (1 - value) * dependence))
