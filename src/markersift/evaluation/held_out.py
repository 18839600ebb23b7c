"""Predictions for rows that the model had not seen."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints
from markersift.outcomes.base import Outcome, Prediction
from markersift.outcomes.classes import Classes
from markersift.stats.fold_auc import fold_aucs, fold_percentiles
from markersift.stats.within_blocks import crossed


@dataclass(frozen=True, eq=False)
class Ranking:
    """Values that rank the rows within each fold, which is all that a concordance needs."""

    folds: Ints  # (repeats, rows)
    values: Floats  # (repeats, rows, columns), with the columns of a response

    @classmethod
    def in_one_fold(cls, values: Floats) -> "Ranking":
        """Return the ranking in which every row of a repeat is compared with every other."""
        return cls(np.zeros(values.shape[:2], np.int64), values)

    @cached_property
    def percentiles(self) -> Floats:
        """Each row's percentile within its fold, so that folds can be pooled."""
        return fold_percentiles(*self._stacked()).reshape(self.values.shape)

    def _stacked(self) -> tuple[Floats, Ints]:
        """Return the values and the folds of one repeat after another. No two share a fold."""
        folds = self.folds + (self.folds.max() + 1) * np.arange(len(self.folds))[:, None]
        return self.values.reshape(folds.size, -1), folds.ravel()

    def first(self, n_repeats: int) -> "Ranking":
        """Return the ranking in the first repeats."""
        if n_repeats == len(self.folds):
            return self
        shorter = Ranking(self.folds[:n_repeats], self.values[:n_repeats])
        return self._shorter.setdefault(n_repeats, shorter)

    @cached_property
    def _shorter(self) -> dict[int, "Ranking"]:
        """The results of ``first``, so that each is measured only once."""
        return {}

    def among(self, rows: Bools) -> "Ranking":
        """Return the ranking of some rows. A fold may lack a class of them, so folds are pooled."""
        return Ranking.in_one_fold(self.percentiles[:, rows])

    def concordance(self, outcome: Outcome) -> float:
        """Return the mean over folds. Pooling them would mix differently calibrated models."""
        if outcome.blocks is not None:  # a fold may have no pair, so the folds are weighted
            repeats = zip(self.values[:, None], self.folds, strict=True)
            return float(np.mean([outcome.concordance_influence(*one)[0] for one in repeats]))
        if isinstance(outcome, Classes):  # whose folds can all be scored at once
            values, folds = self._stacked()
            return float(fold_aucs(np.tile(outcome.codes, len(self.folds)), folds, values).mean())
        each = [
            outcome.take(fold == k).concordance(values[fold == k])
            for fold, values in zip(self.folds, self.values, strict=True)
            for k in range(fold.max() + 1)
        ]
        return float(np.mean(each))


@dataclass(frozen=True)
class HeldOut:
    """What one procedure predicted for each row, in each repeat, without having seen that row."""

    folds: Ints  # (repeats, rows)
    response: Floats  # (repeats, rows, columns)
    labels: Ints  # (repeats, rows)
    panels: list[Ints] = field(default_factory=list)  # the markers of each fold

    @classmethod
    def empty(cls, folds: Ints, n_columns: int) -> "HeldOut":
        """Return a record for the folds to fill."""
        return cls(folds, np.zeros((*folds.shape, n_columns)), np.zeros(folds.shape, np.int16))

    def followed_by(self, later: "HeldOut") -> "HeldOut":
        """Return the predictions of these repeats and of further ones."""
        return HeldOut(
            folds=np.concatenate([self.folds, later.folds]),
            response=np.concatenate([self.response, later.response]),
            labels=np.concatenate([self.labels, later.labels]),
            panels=self.panels + later.panels,
        )

    @cached_property
    def ranking(self) -> Ranking:
        """The order of the predictions within their folds."""
        return Ranking(self.folds, self.response)

    def cells(self, outcome: Outcome) -> Ints:
        """Return the folds (repeats, rows), divided further by the outcome's sites and batches."""
        return np.array([crossed(fold, outcome.blocks) for fold in self.folds])

    def stacked(self) -> Prediction:
        """Return the predictions of all repeats, one repeat after another."""
        return Prediction(self.response.reshape(self.folds.size, -1), self.labels.ravel())
