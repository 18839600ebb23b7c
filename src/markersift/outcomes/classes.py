"""An outcome of two or more classes. Its concordance is the AUC."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from typing import ClassVar, Self

import numpy as np

from markersift.core.arrays import Bools, Floats, Ints, NamedArrays
from markersift.core.errors import InputError, quoted
from markersift.core.likelihood import Likelihood
from markersift.options.study import PanelOptions
from markersift.outcomes.base import Link, Outcome, OutcomeKind, Prediction, Requirement
from markersift.outcomes.class_link import ClassLink, as_scores, probabilities_of
from markersift.stats.calibration import log_loss, recalibration_shifts, recalibration_slopes
from markersift.stats.fold_auc import auc_and_influence
from markersift.stats.intervals import auc_standard_error
from markersift.stats.roc import class_auc
from markersift.stats.splits import shuffled_labels
from markersift.stats.within_blocks import Contrast, Within, WithinBlocks, of_rows


@dataclass(frozen=True)
class Classes:
    """Each row's class, coded from 0. Of two classes, the second is the positive one."""

    kind: ClassVar[OutcomeKind] = "classes"
    stratum_term: ClassVar[str] = "class"
    information: ClassVar[float] = 1.0

    name: str
    classes: tuple[str, ...]
    codes: Ints
    # The class of each label as the table spelled it, or None if its rows were left out.
    labels: Mapping[str, str | None] = field(default_factory=dict)
    blocks: Ints | None = None  # the sites or batches within which rows are compared

    @property
    def positive(self) -> str | None:
        """The positive class, or None with three or more classes."""
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def n_scores(self) -> int:
        """One log odds for two classes, and otherwise a score for each."""
        return 1 if len(self.classes) == 2 else len(self.classes)

    @property
    def n_contrasts(self) -> int:
        """The number of classes after the first."""
        return len(self.classes) - 1

    @property
    def strata(self) -> Ints:
        """The class codes."""
        return self.codes

    @property
    def strata_names(self) -> tuple[str, ...]:
        """The classes."""
        return self.classes

    @property
    def shares(self) -> Floats:
        """The share of the rows in each class."""
        return np.bincount(self.codes) / len(self.codes)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def within(self) -> Within | None:
        """The comparisons within ``blocks``, if there are any."""
        if self.blocks is None:
            return None
        n_classes = len(self.classes)
        contrasts = []
        for case, other in [(1, 0)] if n_classes == 2 else permutations(range(n_classes), 2):
            rows = np.flatnonzero((self.codes == case) | (self.codes == other))
            is_case = self.codes[rows] == case
            contrasts.append(Contrast(case, rows, np.where(is_case, 0, 1), 1.0 * is_case))
        return WithinBlocks(contrasts, self.blocks)

    def take(self, rows: Ints | Bools) -> Self:
        """Return the outcome of some rows."""
        return replace(self, codes=self.codes[rows], blocks=of_rows(self.blocks, rows))

    def shuffled(self, groups: Ints | None, rng: np.random.Generator) -> Self:
        """Return the classes shuffled between patients, and within those who have several."""
        return replace(self, codes=shuffled_labels(self.codes, groups, rng))

    def glm_response(self) -> Floats:
        """Return the indicator of the positive class or else of each of several classes."""
        return self._indicators

    @cached_property
    def _indicators(self) -> Floats:
        return np.ascontiguousarray(np.eye(len(self.classes))[-self.n_scores :, self.codes])

    def likelihood(self) -> Likelihood:
        """Return the logistic model's."""
        return Likelihood("binomial", self.glm_response())

    def residuals(self) -> Floats:
        """Return the indicators less their means."""
        indicators = self.glm_response()
        return indicators - indicators.mean(axis=1, keepdims=True)

    def residuals_and_weights(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return the indicators less their probabilities p, and p(1 - p)."""
        probabilities = probabilities_of(scores).T[-self.n_scores :]
        return self.glm_response() - probabilities, probabilities * (1 - probabilities)

    def null_scores(self) -> Floats:
        """Return the scores that give every row the classes' shares."""
        return as_scores(np.log(self.shares))

    def identity_link(self) -> Link:
        """Return the link that takes scores as log odds."""
        return ClassLink.identity(len(self.classes))

    def calibration_slopes(self, scores: Floats) -> Floats:
        """Return the slope of each model's Platt scaling."""
        return recalibration_slopes(self.codes, probabilities_of(scores))

    def fit_links(self, scores: Floats, slopes: Floats) -> Sequence[Link]:
        """Return each model's Platt scaling.

        The fitted shift also undoes resampling. The textbook one, the difference of the logit
        prevalences, holds only for a calibrated model.
        """
        shifts = recalibration_shifts(self.codes, probabilities_of(scores), slopes)
        pairs = zip(slopes.tolist(), shifts, strict=True)
        return [ClassLink(slope=slope, shift=shift) for slope, shift in pairs]

    def loss(self, response: Floats) -> Floats:
        """Return each model's mean log-loss."""
        return log_loss(self.codes, response).mean(axis=-1)

    def concordance(self, response: Floats, weights: Bools | None = None) -> Floats:
        """Return the AUC or its mean over the pairs of classes (Hand and Till 2001)."""
        if self.within is not None:
            return self.within.concordance(response, weights)
        return class_auc(self.codes, response, weights)

    def concordance_influence(self, response: Floats, fold: Ints) -> tuple[Floats, Floats]:
        """Return each model's AUC within folds, and DeLong's influence function."""
        if self.within is not None:
            return self.within.with_influence(response, fold)
        return auc_and_influence(self.codes, fold, response)

    def concordance_error(self, value: float, patients: Floats) -> float:
        """Return the standard error of Hanley and McNeil."""
        sizes = patients
        if len(sizes) > 2:  # two classes of this size give the variance of the mean over pairs
            sizes = np.full(2, len(sizes) ** 2 / (2 * (1 / sizes).sum()))
        return auc_standard_error(value, *sizes.tolist())

    def requirement(self, options: PanelOptions) -> Requirement | None:
        """Return the required sensitivity or specificity, which need two classes."""
        for name in ("sensitivity", "specificity", "prevalence"):
            if self.positive is None and getattr(options, name) is not None:
                raise InputError(
                    f"--{name} needs two classes, not {quoted(self.classes)}. Choose them "
                    "with --classes or --merge."
                )
        if options.sensitivity and options.specificity:
            raise InputError(
                "One threshold cannot promise both --sensitivity and --specificity. Give one."
            )
        if options.sensitivity:
            return Requirement("sensitivity", options.sensitivity)
        if options.specificity:
            return Requirement("specificity", options.specificity)
        return None

    def observed(self) -> NamedArrays:
        """Return the name of each row's class."""
        return {self.name: np.array(self.classes, object)[self.codes]}

    def prediction_columns(self, prediction: Prediction) -> NamedArrays:
        """Return ``p_<class>`` for each class, and ``predicted``."""
        return class_columns(self.classes, prediction)


def class_columns(classes: Sequence[str], prediction: Prediction) -> NamedArrays:
    """Return each class's probability as ``p_<class>``, and the class that is ``predicted``."""
    columns = {f"p_{label}": prediction.response[:, k] for k, label in enumerate(classes)}
    return {**columns, "predicted": np.array(classes, object)[prediction.labels]}


def as_classes(outcome: Outcome) -> Classes:
    """Return the outcome as classes, for code that is declared to be for that kind alone."""
    assert isinstance(outcome, Classes)
    return outcome
