"""Logistic predictors. Folds and saved models run this same code, on (rows, columns)."""

from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeInt
from scipy.special import expit, logit, softmax

from markersift.core.arrays import Floats, Ints
from markersift.core.schema import Matrix, Record, Vector
from markersift.stats.pairwise import coupled_probabilities, vote_winner

Probability = Annotated[float, Field(ge=0, le=1)]


class Prediction(NamedTuple):
    probabilities: Floats  # (rows, classes)
    labels: Ints
    votes: Floats | None = None  # (rows, classes), where a vote gave the labels


class Equation(NamedTuple):
    """The log odds of one class against another, for showing to people."""

    negative: int
    positive: int
    columns: Ints
    coef: Floats


def linear_scores(x: Floats, coef: Floats, intercept: Floats | float) -> Floats:
    """(..., rows, equations), from ``coef`` of shape (..., equations, columns).

    Not a matrix product: BLAS rounds a row by its place in the batch, which would break ties.
    """
    return np.einsum("rc,...ec->...re", x, coef) + np.asarray(intercept)[..., None, :]


def probabilities_of(scores: Floats) -> Floats:
    """Class probabilities from one logit, or from a score for each class."""
    if scores.shape[-1] == 1:
        return expit(np.concatenate([-scores, scores], axis=-1))
    return softmax(scores, axis=-1)


def decide(scores: Floats, threshold: float | None) -> Prediction:
    probabilities = probabilities_of(scores)
    if threshold is None:
        return Prediction(probabilities, probabilities.argmax(axis=1))
    return Prediction(probabilities, (probabilities[:, 1] > threshold).astype(np.int64))


class Logistic(Record):
    """One equation and a threshold for two classes; for more, one equation each."""

    kind: Literal["logistic"] = "logistic"
    intercept: Vector
    coef: Matrix
    threshold: Probability | None

    def fits(self, n_columns: int, n_classes: int) -> bool:
        n_equations = 1 if n_classes == 2 else n_classes
        return (
            self.coef.shape == (n_equations, n_columns)
            and len(self.intercept) == n_equations
            and (self.threshold is None) == (n_classes > 2)
        )

    def predict(self, x: Floats) -> Prediction:
        return decide(linear_scores(x, self.coef, self.intercept), self.threshold)

    def recalibrated(self, slope: float, shift: Floats) -> Self:
        """With its class scores times ``slope`` plus ``shift``. A threshold moves with them."""
        shift = np.diff(shift) if len(self.coef) == 1 else shift
        return self.model_copy(
            update={
                "coef": slope * self.coef,
                "intercept": slope * self.intercept + shift,
                "threshold": self.threshold
                and float(expit(slope * logit(self.threshold) + shift[0])),
            }
        )

    def equations(self) -> list[Equation]:
        contrasts = self.coef if len(self.coef) == 1 else self.coef[1:] - self.coef[0]
        return [
            Equation(0, k, np.flatnonzero(coef), coef[coef != 0])
            for k, coef in enumerate(contrasts, start=1)
        ]


class Voter(Record):
    """One panel's equation, which votes for ``positive`` if its risk is above ``threshold``."""

    negative: NonNegativeInt
    positive: NonNegativeInt
    columns: list[NonNegativeInt]
    intercept: float
    coef: Vector
    threshold: Probability

    def risks(self, x: Floats) -> Floats:
        chosen = np.ascontiguousarray(x[:, self.columns])
        return expit(linear_scores(chosen, self.coef[None], np.array([self.intercept]))[:, 0])


class PairwiseVote(Record):
    """Panels for every pair of classes, the best of each pair first."""

    kind: Literal["pairwise-vote"] = "pairwise-vote"
    voters: list[Voter]

    def fits(self, n_columns: int, n_classes: int) -> bool:
        pairs = {(i, j) for j in range(n_classes) for i in range(j)}
        return {(voter.negative, voter.positive) for voter in self.voters} == pairs and all(
            len(voter.columns) == len(voter.coef) and max(voter.columns, default=-1) < n_columns
            for voter in self.voters
        )

    def predict(self, x: Floats) -> Prediction:
        n_classes = 1 + max(voter.positive for voter in self.voters)
        risks, votes = np.zeros((2, len(x), n_classes, n_classes))
        panels = np.zeros((n_classes, n_classes))
        for voter in self.voters:
            i, j, risk = voter.negative, voter.positive, voter.risks(x)
            panels[i, j] = panels[j, i] = panels[i, j] + 1
            risks[:, j, i] += risk
            risks[:, i, j] += 1 - risk
            votes[:, j, i] += risk > voter.threshold
            votes[:, i, j] += risk <= voter.threshold
        panels = np.maximum(panels, 1)
        votes *= panels.max() / panels  # a pair that has fewer panels keeps its full weight
        probabilities = coupled_probabilities(risks / panels)
        return Prediction(probabilities, vote_winner(votes, probabilities), votes.sum(axis=2))

    def recalibrated(self, slope: float, shift: Floats) -> Self:
        voters = []
        for voter in self.voters:
            gap = shift[voter.positive] - shift[voter.negative]
            update = {
                "coef": slope * voter.coef,
                "intercept": float(slope * voter.intercept + gap),
                "threshold": float(expit(slope * logit(voter.threshold) + gap)),
            }
            voters.append(voter.model_copy(update=update))
        return self.model_copy(update={"voters": voters})

    def equations(self) -> list[Equation]:
        """That of each pair's best panel."""
        best: dict[tuple[int, int], Equation] = {}
        for voter in self.voters:
            pair = (voter.negative, voter.positive)
            best.setdefault(pair, Equation(*pair, np.array(voter.columns, np.int64), voter.coef))
        return list(best.values())
