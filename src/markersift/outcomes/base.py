"""What every kind of outcome provides, so that the fold loop need not know which kind it has.

Two words recur. *Scores* are what a predictor gives, such as log odds, with ``n_scores`` columns.
The *response* is what a link makes of them, such as each class's probability. The latter is the
word of R's ``predict(type = "response")``.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, Self

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints, NamedArrays
from markersift.core.errors import InputError
from markersift.core.likelihood import Likelihood
from markersift.core.schema import Record, Vector
from markersift.options.study import PanelOptions
from markersift.stats.within_blocks import Within

OutcomeKind = Literal["classes", "survival", "continuous", "matched"]
LEAST_SLOPE = 0.01  # of a calibration, which never turns a score round
CHANCE = 0.5  # the concordance of scores that say nothing


class Prediction(NamedTuple):
    """What a model says about some rows."""

    response: Floats  # (rows, columns)
    labels: Ints  # (rows,), the category that each row is assigned to
    votes: Floats | None = None  # (rows, classes), where a vote gave the labels


@dataclass(frozen=True)
class Requirement:
    """The sensitivity or the specificity that a model's threshold must give."""

    measure: Literal["sensitivity", "specificity"]
    value: float


class Link(Record):
    """Turns scores into predictions. It is saved with the model.

    Every link first calibrates the scores, as ``slope * scores + offset``.
    """

    slope: float
    shift: Vector

    @property
    @abstractmethod
    def offset(self) -> Floats:
        """What ``shift`` adds to each column of the scores."""

    def calibrate(self, scores: Floats) -> Floats:
        """Return the calibrated scores."""
        return self.slope * scores + self.offset

    @abstractmethod
    def response(self, scores: Floats) -> Floats:
        """Return the response (..., rows, columns) for scores (..., rows, n_scores)."""

    @abstractmethod
    def predict(self, scores: Floats) -> Prediction:
        """Return the response and the labels for scores (rows, n_scores)."""

    @abstractmethod
    def followed_by(self, calibration: "Link") -> Self:
        """Return this link with a further calibration. Every row keeps its side of a threshold."""

    @abstractmethod
    def without_calibration(self) -> Self:
        """Return the link for scores that are already calibrated."""

    @abstractmethod
    def with_best_threshold(self, outcome: "Outcome", response: Floats) -> Self:
        """Return this link with all that it takes from a fit's own rows, such as a threshold."""

    def meeting(
        self, requirement: Requirement, samples: Sequence[tuple["Outcome", Floats]]
    ) -> Self:
        """Return this link with a threshold that meets the requirement in each of the samples.

        Only the link of an outcome that takes a requirement has such a threshold.
        """
        return self


class Outcome(Protocol):
    """The observed outcome of some rows. It is immutable."""

    @property
    def kind(self) -> OutcomeKind:
        """The key under which each layer finds its module for this kind."""

    @property
    def name(self) -> str:
        """The name of the outcome's column."""

    @property
    def n_scores(self) -> int:
        """The number of scores that a predictor gives for each row."""

    @property
    def n_contrasts(self) -> int:
        """The degrees of freedom that one numeric marker takes."""

    @property
    def strata(self) -> Ints:
        """Each row's stratum, coded from 0. Folds and resamples keep the strata's shares."""

    @property
    def strata_names(self) -> tuple[str, ...]:
        """The name of each stratum."""

    @property
    def stratum_term(self) -> str:
        """What a message calls a stratum."""

    @property
    def blocks(self) -> Ints | None:
        """Each row's site, batch or matched set. A concordance compares only within one."""

    @property
    def within(self) -> Within | None:
        """The comparisons within ``blocks``, if there are any."""

    def __len__(self) -> int: ...

    def take(self, rows: Ints | Bools) -> Self:
        """Return the outcome of some rows."""

    def shuffled(self, groups: Ints | None, rng: np.random.Generator) -> Self:
        """Return the outcome shuffled among patients, for a permutation test."""

    def likelihood(self) -> Likelihood:
        """Return the family and the response that the compiled solvers fit."""

    @property
    def information(self) -> float:
        """What one row says about a score, as a multiple of what it does for two equal classes.

        A ridge penalty times this weighs as much as the same number of patients for any kind.
        """

    def residuals(self) -> Floats:
        """Return the residuals (n_scores, rows) of the model without markers."""

    def residuals_and_weights(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return the log-likelihood's slope and curvature in scores (rows, n_scores).

        Both are (n_scores, rows). A score test needs no more.
        """

    def null_scores(self) -> Floats:
        """Return the scores (n_scores,) of the model without markers."""

    def identity_link(self) -> Link:
        """Return the link that takes scores as they are."""

    def calibration_slopes(self, scores: Floats) -> Floats:
        """Return the positive slope that calibrates each of scores (models, rows, n_scores)."""

    def fit_links(self, scores: Floats, slopes: Floats) -> Sequence[Link]:
        """Return the link that calibrates each of held-out scores, given its slope."""

    def loss(self, response: Floats) -> Floats:
        """Return the mean loss of each model, for a response (models, rows, columns)."""

    def concordance(self, response: Floats, weights: Bools | None = None) -> Floats:
        """Return the concordance of a response (rows, columns), or one for each row of weights."""

    def concordance_influence(self, response: Floats, fold: Ints) -> tuple[Floats, Floats]:
        """Return each model's concordance within folds, and its influence function (models, rows).

        The sum of the squared influences estimates the variance, also of a difference.
        """

    def concordance_error(self, value: float, patients: Floats) -> float:
        """Return the usual standard error of a true concordance, from each stratum's patients."""

    def requirement(self, options: PanelOptions) -> Requirement | None:
        """Return what the user requires of the threshold, or refuse what cannot be had."""

    def observed(self) -> NamedArrays:
        """Return each row's outcome as users read it, by the names of its columns."""

    def prediction_columns(self, prediction: Prediction) -> NamedArrays:
        """Return a prediction as the columns of ``heldout.csv``."""


def calibrating_links(outcome: Outcome, scores: Floats, stretch: float = 1.0) -> Sequence[Link]:
    """Return the link that calibrates each of held-out scores (models, rows, n_scores).

    Each slope is multiplied by ``stretch``, before the shift is fitted.
    """
    return outcome.fit_links(scores, stretch * outcome.calibration_slopes(scores))


def no_requirement(options: PanelOptions, what: str) -> None:
    """Refuse the options of a threshold between two classes, for an outcome that is ``what``."""
    for name in ("sensitivity", "specificity", "prevalence"):
        if getattr(options, name) is not None:
            raise InputError(
                f"--{name} needs two classes, and this outcome is {what}. Leave it out."
            )


def strata_sizes(outcome: Outcome) -> dict[str, int]:
    """Return the number of rows in each stratum, by its name."""
    sizes = np.bincount(outcome.strata, minlength=len(outcome.strata_names))
    return dict(zip(outcome.strata_names, sizes.tolist(), strict=True))
