"""Logistic panels for each pair of classes, which vote."""

from typing import Literal, Self

import numpy as np
from pydantic import NonNegativeInt
from scipy.special import expit, logit

from markersift.core.arrays import Floats
from markersift.core.schema import Record, Vector
from markersift.model.predictors.base import Equation, Predictor, linear_scores
from markersift.outcomes.base import Link, Prediction
from markersift.outcomes.class_link import ClassLink, Probability, as_scores
from markersift.stats.pairwise import coupled_probabilities, vote_winner


class Voter(Record):
    """One panel's equation, which votes for ``positive`` if its risk is above ``threshold``."""

    negative: NonNegativeInt
    positive: NonNegativeInt
    columns: list[NonNegativeInt]
    intercept: float
    coef: Vector
    threshold: Probability

    def risks(self, x: Floats) -> Floats:
        """Return each row's probability of ``positive`` against ``negative``."""
        chosen = np.ascontiguousarray(x[:, self.columns])
        return expit(linear_scores(chosen, self.coef[None], np.array([self.intercept]))[:, 0])

    def calibrated(self, link: ClassLink) -> Self:
        """Return the voter with calibrated log odds. It votes as it did."""
        offset = link.shift[self.positive] - link.shift[self.negative]
        update = {
            "coef": link.slope * self.coef,
            "intercept": float(link.slope * self.intercept + offset),
            "threshold": float(expit(link.slope * logit(self.threshold) + offset)),
        }
        return self.model_copy(update=update)


class PairwiseVote(Predictor):
    """Panels for every pair of classes, the best of each pair first.

    The vote gives the label, and pairwise coupling gives the probabilities.
    """

    stores_rows = False
    gives_labels = True

    kind: Literal["pairwise-vote"] = "pairwise-vote"
    voters: list[Voter]

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return 1 + max(voter.positive for voter in self.voters)

    def has_shape(self, n_columns: int, n_scores: int) -> bool:
        """Return whether every pair of classes has a voter, and each reads known columns."""
        pairs = {(i, j) for j in range(max(n_scores, 2)) for i in range(j)}
        return {(voter.negative, voter.positive) for voter in self.voters} == pairs and all(
            len(voter.columns) == len(voter.coef) and max(voter.columns, default=-1) < n_columns
            for voter in self.voters
        )

    def _poll(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the coupled probabilities, and the votes (rows, for class, against class)."""
        n_classes = self.n_classes
        risks = np.zeros((len(x), n_classes, n_classes))
        votes = np.zeros_like(risks)
        n_voters = np.zeros((n_classes, n_classes))
        for voter in self.voters:
            i = voter.negative
            j = voter.positive
            risk = voter.risks(x)
            n_voters[i, j] += 1
            n_voters[j, i] += 1
            risks[:, j, i] += risk
            risks[:, i, j] += 1 - risk
            votes[:, j, i] += risk > voter.threshold
            votes[:, i, j] += risk <= voter.threshold
        n_voters = np.maximum(n_voters, 1)
        votes *= n_voters.max() / n_voters  # a pair that has fewer panels keeps its full weight
        return coupled_probabilities(risks / n_voters), votes

    def scores(self, x: Floats) -> Floats:
        """Return the logarithms of the coupled probabilities."""
        probabilities, _ = self._poll(x)
        return as_scores(np.log(np.maximum(probabilities, 1e-300)))

    def predict(self, x: Floats, link: Link) -> Prediction:
        """Return the coupled probabilities and the vote. The voters hold the calibration."""
        probabilities, votes = self._poll(x)
        return Prediction(probabilities, vote_winner(votes, probabilities), votes.sum(axis=2))

    def absorb(self, link: Link) -> tuple[Self, Link]:
        """Return the vote of calibrated voters, and the link that is left."""
        assert isinstance(link, ClassLink)
        voters = [voter.calibrated(link) for voter in self.voters]
        return self.model_copy(update={"voters": voters}), link.without_calibration()

    def equations(self) -> list[Equation]:
        """Return the equation of each pair's best panel."""
        best: dict[tuple[int, int], Equation] = {}
        for voter in self.voters:
            pair = (voter.negative, voter.positive)
            best.setdefault(pair, Equation(*pair, np.array(voter.columns, np.int64), voter.coef))
        return list(best.values())
