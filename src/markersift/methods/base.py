"""The one shape that every method has, and all that validation and the report know of it."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats, Ints
from markersift.core.exhibits import Cell, Exhibit
from markersift.core.findings import Finding
from markersift.execution.base import Executor
from markersift.execution.seeds import child_seed
from markersift.execution.threads import SERIAL
from markersift.methods.constraints import Constraints
from markersift.model.panel import Panel
from markersift.model.predictors import Logistic
from markersift.preprocessing.design import Design
from markersift.preprocessing.resample import Resampler, resample


@dataclass(frozen=True)
class Training:
    """The rows that one fit may learn from."""

    design: Design
    y: Ints
    classes: tuple[str, ...]
    groups: Ints | None
    seed: np.random.SeedSequence
    executor: Executor = SERIAL
    original: "Training | None" = None  # if these rows are a resample, of what
    partner: Ints | None = None  # after SMOTE, each row's second parent; a real row's is itself
    demands: Constraints = field(default_factory=Constraints)

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        rows: Ints,
        seed: np.random.SeedSequence,
        executor: Executor = SERIAL,
        demands: Constraints | None = None,
    ) -> "Training":
        groups = None if cohort.groups is None else cohort.groups[rows]
        y, classes = cohort.outcome.codes[rows], cohort.outcome.classes
        return cls(
            Design(cohort.markers, rows),
            y,
            classes,
            groups,
            seed,
            executor,
            demands=demands or Constraints(),
        )

    def thinned(self, most: int) -> "Training":
        """About ``most`` rows at random. Each class keeps its share, but at least 100 rows."""
        if len(self.y) <= most:
            return self
        rng, sizes = np.random.default_rng(child_seed(self.seed, 2)), np.bincount(self.y)
        wanted = np.maximum(sizes * most // len(self.y), 100)
        some = np.sort(
            np.concatenate(
                [rng.permutation(np.flatnonzero(self.y == k))[:n] for k, n in enumerate(wanted)]
            )
        )
        design = Design(self.design.markers, self.design.rows[some])
        groups = None if self.groups is None else self.groups[some]
        return replace(self, design=design, y=self.y[some], groups=groups)

    def resampled(self, how: Resampler) -> "Training":
        """The classes evened out. Rows that stem from one patient become one group."""
        if how == "none":
            return self
        rng = np.random.default_rng(child_seed(self.seed, 0))
        design, parent, partner = resample(how, self.design, self.y, rng)
        groups = parent if self.groups is None else self.groups[parent]
        seed = child_seed(self.seed, 1)
        return Training(
            design,
            self.y[parent],
            self.classes,
            groups,
            seed,
            self.executor,
            self,
            partner,
            self.demands,
        )


@dataclass(frozen=True)
class Traits:
    """How the procedure must treat a method."""

    # "itself": the proposal's ``choice``. "rule": as auto recommends.
    choose_by: Literal["log-loss", "auc", "itself", "rule"] = "log-loss"
    raw_scores: bool = False  # its probabilities only rank, until the inner folds calibrate them
    stores_rows: bool = False  # its model holds patients' values
    reference: bool = False  # it is there to be compared with, and seeks no small panel
    resample: Resampler = "none"  # unless the user says otherwise
    yardstick: bool = False  # a reference beside methods that do seek a panel: it is never saved


class Tuning(NamedTuple):
    """How each setting did in the inner folds."""

    losses: Floats
    aucs: Floats | None  # for a method that is chosen by them


@dataclass(frozen=True)
class Description:
    """What a method has to show about its fit to all rows."""

    exhibits: list[Exhibit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    facts: dict[str, float | int] = field(default_factory=dict)
    points: dict[int, dict[str, Cell]] = field(default_factory=dict)  # by setting, for the front


class Proposal(Protocol):
    """A panel for each of a method's settings, simplest first.

    The number of settings, and what each means, is the same for all training rows.
    """

    @property
    def sizes(self) -> Ints:
        """How many markers each setting's panel needs."""

    def markers(self, setting: int) -> Ints:
        """Those of its panel, which may take longer to make."""

    def probabilities(self, rows: Ints) -> Floats:
        """(settings, rows, classes), for any rows of the cohort."""

    def panel(self, setting: int) -> Panel: ...

    def describe(self, setting: int, tuning: Tuning) -> Description: ...


class PanelList:
    """A proposal whose panels are all made beforehand."""

    def __init__(self, training: Training, panels: list[Panel]) -> None:
        self._training, self._panels = training, panels
        self.sizes: Ints = np.array([len(panel.markers) for panel in panels])

    @property
    def choice(self) -> int:
        """The setting of a method that has a rule of its own."""
        return len(self._panels) - 1

    def markers(self, setting: int) -> Ints:
        return self._panels[setting].markers

    def probabilities(self, rows: Ints) -> Floats:
        values, distinct = self._training.design.markers.values, {id(p): p for p in self._panels}
        risks = {key: panel.predict(values, rows).probabilities for key, panel in distinct.items()}
        return np.array([risks[id(panel)] for panel in self._panels])

    def panel(self, setting: int) -> Panel:
        return self._panels[setting]

    def describe(self, setting: int, tuning: Tuning) -> Description:
        return Description()


def empty_panel(training: Training) -> Panel:
    """Gives everyone the prevalence."""
    scores, two = np.log(np.bincount(training.y) / len(training.y)), len(training.classes) == 2
    intercept = np.diff(scores) if two else scores
    predictor = Logistic(
        intercept=intercept, coef=np.zeros((len(intercept), 0)), threshold=0.5 if two else None
    )
    return Panel(training.design.encoding(np.zeros(0, np.int64)), predictor)


class Method(Protocol):
    @property
    def traits(self) -> Traits: ...

    def propose(self, training: Training) -> Proposal: ...
