"""Harrell's concordance, for times to an event and for continuous values alike."""

from functools import cached_property

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.stats.ranks import SortedFolds


class Pairs:
    """The comparable pairs of some rows: a case, and any row of a later ``stage``.

    A pair is concordant if the case has the higher score. ``as_case`` is 0 for a row that is no
    case, and otherwise the weight of its pairs: 1 for Harrell's C, and 1 / G(T-)^2 for Uno's.
    The kernels are imported late, because applying a saved model needs no compiler.
    """

    def __init__(self, stage: Ints, as_case: Floats) -> None:
        self._order = np.argsort(stage, kind="stable")
        self._stage = stage[self._order].astype(np.int64)
        self._as_case = as_case[self._order].astype(np.float64)

    def concordance(self, scores: Floats, subsets: Bools | None = None) -> Floats:
        """Return the concordance of scores (rows,), or one for each of ``subsets`` of the rows."""
        from markersift.kernels.concordance import subset_concordances

        masks = np.ones((1, len(scores))) if subsets is None else subsets[:, self._order]
        weights = np.ascontiguousarray(masks, np.float64)
        ranks = np.sort(scores).searchsorted(scores[self._order])
        found = subset_concordances(self._stage, ranks, self._as_case, weights)
        return found[0] if subsets is None else found

    def with_influence(self, scores: Floats, fold: Ints) -> tuple[Floats, Floats]:
        """Return each model's concordance within folds, and its influence function.

        ``scores`` and the influences are (models, rows). The sum of the squared influences is the
        infinitesimal jackknife's variance, which R's ``survival::concordance`` gives.
        """
        from markersift.kernels.concordance import pair_counts

        # Each fold gets later stages and higher ranks than the one before. No pair from two folds
        # is then concordant, so that one pass counts within all folds.
        by_fold = np.argsort(fold[self._order], kind="stable")
        rows = self._order[by_fold]
        fold = fold[rows]
        starts_stage = np.diff(fold, prepend=-1).astype(bool)
        starts_stage[1:] |= np.diff(self._stage[by_fold]) != 0
        stage = starts_stage.cumsum()
        as_case = self._as_case[by_fold]
        comparable = _comparable_in_fold(stage, as_case, fold)

        influence = np.zeros(scores.shape)
        total = comparable.sum()
        if not total:
            return np.full(len(scores), 0.5), influence
        as_control = np.ones(len(rows))
        concordant = np.empty(scores.shape)
        ranked = SortedFolds(scores.take(rows, axis=1), fold)
        for model, ranks in enumerate(ranked.unsorted(ranked.places())):
            concordant[model] = pair_counts(stage, ranks, as_case, as_control)[0]
        found = np.clip(concordant.sum(axis=1) / total, 0, 1)
        influence[:, rows] = 2 * (concordant - found[:, None] * comparable) / total
        return found, influence

    @cached_property
    def _n_later(self) -> Ints:
        return len(self._stage) - np.searchsorted(self._stage, self._stage, "right")

    @property
    def n_pairs(self) -> float:
        """The number of comparable pairs, or the sum of their weights."""
        return float(self._as_case @ self._n_later)

    @cached_property
    def error_at_chance(self) -> float:
        """The standard error of the concordance of random scores, given these pairs."""
        cases_so_far = np.append(0, np.cumsum(self._as_case))
        n_earlier = cases_so_far[np.searchsorted(self._stage, self._stage)]
        n_pairs = self.n_pairs
        balance = self._as_case * self._n_later - n_earlier
        return float(np.sqrt((balance @ balance + n_pairs) / 12) / n_pairs) if n_pairs else 0.5

    def usual_error(self, value: float, n_patients: float) -> float:
        """Return the standard error of a true concordance of ``value``, among so many patients.

        It is exact at 0.5. From there it falls as that of Kendall's tau does for normal variables.
        """
        correlation = np.sin(np.pi * (value - 0.5))
        shrinkage = max(1 - (6 / np.pi * np.arcsin(correlation / 2)) ** 2, 0.0)
        # The variance of single pairs is slight, but all that is left near 0 and 1.
        shrinkage += 9 / (2 * n_patients + 5) * (4 * value * (1 - value) - shrinkage)
        return self.error_at_chance * float(np.sqrt(shrinkage * len(self._stage) / n_patients))


def _comparable_in_fold(stage: Ints, as_case: Floats, fold: Ints) -> Floats:
    """Return the weight of each row's pairs in its fold. ``stage`` and ``fold`` both rise."""
    cases_so_far = np.append(0, np.cumsum(as_case))
    as_control = cases_so_far[stage.searchsorted(stage)] - cases_so_far[fold.searchsorted(fold)]
    n_later = fold.searchsorted(fold, "right") - stage.searchsorted(stage, "right")
    return as_control + as_case * n_later
