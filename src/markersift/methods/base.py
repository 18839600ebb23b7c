"""What a method is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats, Ints
from markersift.core.exhibits import Cell, Chart, Exhibit
from markersift.core.findings import Finding
from markersift.execution.base import Executor
from markersift.execution.seeds import child_seed
from markersift.execution.threads import SERIAL
from markersift.methods.constraints import Constraints
from markersift.model.panel import Panel
from markersift.model.predictors.base import Predictor
from markersift.options.study import Resampler
from markersift.outcomes.base import Outcome
from markersift.outcomes.classes import as_classes
from markersift.preprocessing.centring import centre_design
from markersift.preprocessing.design import Design
from markersift.preprocessing.encoding import Encoding
from markersift.preprocessing.resample import resample

_FEWEST_OF_A_STRATUM = 100  # rows in a subsample


@dataclass(frozen=True, kw_only=True)
class Training:
    """The rows that one fit may learn from."""

    design: Design
    outcome: Outcome
    groups: Ints | None = None
    seed: np.random.SeedSequence
    executor: Executor = SERIAL
    constraints: Constraints = field(default_factory=Constraints)
    original: "Training | None" = None  # if these rows are a resample, of what
    partner: Ints | None = None  # after SMOTE, each row's second parent; a real row's is itself

    def _with_centred_design(self) -> "Training":
        centre_design(self.design, self.outcome)
        return self

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        rows: Ints,
        seed: np.random.SeedSequence,
        executor: Executor = SERIAL,
        constraints: Constraints | None = None,
    ) -> "Training":
        """Return the training set of some rows of a cohort."""
        return cls(
            design=Design(cohort.markers, rows),
            outcome=cohort.outcome.take(rows),
            groups=cohort.groups_of(rows),
            seed=seed,
            executor=executor,
            constraints=constraints or Constraints(),
        )._with_centred_design()

    @cached_property
    def cache(self) -> dict[str, Any]:
        """Where a method keeps what the next one would find again on these same rows."""
        return {}

    @property
    def n_rows(self) -> int:
        """The number of training rows."""
        return len(self.outcome)

    @property
    def n_patients(self) -> int:
        """The number of independent patients among the training rows."""
        return self.n_rows if self.groups is None else len(np.unique(self.groups))

    @property
    def n_markers(self) -> int:
        """The number of candidate markers."""
        return len(self.design.markers.names)

    @property
    def y(self) -> Ints:
        """The class codes, for a method that is for classes only."""
        return as_classes(self.outcome).codes

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes, for a method that is for classes only."""
        return as_classes(self.outcome).classes

    def thresholded(self, encoding: Encoding, predictor: Predictor) -> Panel:
        """Return the panel of a fit, with the threshold that best separates these rows."""
        x = encoding.apply(self.design.markers.values, self.design.rows)
        link = self.outcome.identity_link()
        fitted = link.response(predictor.scores(x))
        return Panel(encoding, predictor, link.with_best_threshold(self.outcome, fitted))

    def take(self, rows: Ints) -> "Training":
        """Return the training set of some of these rows, imputed and standardised anew."""
        return replace(
            self,
            design=Design(self.design.markers, self.design.rows[rows]),
            outcome=self.outcome.take(rows),
            groups=None if self.groups is None else self.groups[rows],
        )._with_centred_design()

    def subsample(self, n_rows: int) -> "Training":
        """Return about so many rows at random. Each stratum keeps its share, but at least 100."""
        rng = np.random.default_rng(child_seed(self.seed, 2))
        strata = self.outcome.strata
        sizes = np.maximum(np.bincount(strata) * n_rows // self.n_rows, _FEWEST_OF_A_STRATUM)
        drawn = [rng.permutation(np.flatnonzero(strata == k))[:n] for k, n in enumerate(sizes)]
        return self.take(np.sort(np.concatenate(drawn)))

    def resampled(self, how: Resampler) -> "Training":
        """Return the rows with balanced strata. Rows that stem from one patient are one group."""
        if how == "none":
            return self
        rng = np.random.default_rng(child_seed(self.seed, 0))
        design, parent, partner = resample(how, self.design, self.outcome.strata, rng)
        return replace(
            self,
            design=design,
            outcome=self.outcome.take(parent),
            groups=parent if self.groups is None else self.groups[parent],
            seed=child_seed(self.seed, 1),
            original=self,
            partner=partner,
        )._with_centred_design()


class Tuning(NamedTuple):
    """How each setting did in the inner folds."""

    losses: Floats
    concordances: Floats | None  # for a method that is chosen by them


@dataclass(frozen=True)
class Description:
    """What a method has to show about its fit to all rows."""

    exhibits: list[Exhibit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    facts: dict[str, float | int] = field(default_factory=dict)
    points: dict[int, dict[str, Cell]] = field(default_factory=dict)  # by setting, for the front
    # These take further fits, so they are made only on request.
    slow_charts: Callable[[], list[Chart]] = field(default=list, repr=False)

    def shown(self, *, charts: bool) -> "Description":
        """Return the description whose ``exhibits`` have all its charts, or none of them."""
        if charts:
            exhibits = [*self.exhibits, *self.slow_charts()]
        else:
            exhibits = [one for one in self.exhibits if not isinstance(one, Chart)]
        return replace(self, exhibits=exhibits, slow_charts=list)


class Proposal(Protocol):
    """A panel for each of a method's settings, simplest first.

    The number of settings, and what each means, is the same for all training rows.
    """

    @property
    def sizes(self) -> Ints:
        """How many markers each setting's panel needs."""

    @property
    def choice(self) -> int | None:
        """The setting that the method's own rule picks, or None if the inner folds are to pick."""

    def markers(self, setting: int) -> Ints:
        """Return the markers of a setting's panel, which may itself take longer to make."""

    def scores(self, rows: Ints) -> Floats:
        """Return every setting's scores (settings, rows, n_scores), for any rows of the cohort."""

    def panel(self, setting: int) -> Panel:
        """Return a setting's panel."""

    def describe(self, setting: int, tuning: Tuning) -> Description:
        """Return the method's tables, charts and findings, given the setting that was chosen."""
