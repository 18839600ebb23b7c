"""What a preprocessing step is, before and after it is fitted.

A ``Step`` learns from training rows and gives a ``FittedStep``. That record is all that transforms
values: the folds apply it to held-out rows, it is saved in the model, and ``predict`` applies it
to new patients.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from markersift.cohort.types import Cohort, Markers
from markersift.core.arrays import Bools, Ints
from markersift.core.errors import counted
from markersift.core.exhibits import Exhibit
from markersift.core.findings import Finding
from markersift.core.schema import Record
from markersift.options.study import ExpressionOptions
from markersift.options.table import TableOptions
from markersift.tables.choices import StatedScale
from markersift.tables.table import Table

FEWEST_PROBES = 100
# For each row of new patients, the remarks that ``predict`` writes beside it.
Notes = list[list[str]]


def clipped_note(name: str) -> str:
    """Return the note on a new patient's value that has no logarithm."""
    return f"'{name}' is too low for its logarithm, and was clipped"


class FittedStep(Record):
    """What a step has learned. It transforms each row without regard to any other."""

    # It needs every column of a sample, and not only the panel's.
    whole_sample: ClassVar[bool] = False
    # The report's calculator can apply it, by a twin in ``steps.js``.
    in_calculator: ClassVar[bool] = False
    # It changes values, and does not just choose or rename columns.
    changes_values: ClassVar[bool] = True

    kind: str  # the name of its step
    columns: list[str]  # the markers that it reads

    @abstractmethod
    def apply(self, markers: Markers) -> Markers:
        """Return the transformed markers. Those that it does not concern pass through."""

    def apply_to_new(self, markers: Markers, notes: Notes) -> Markers:
        """Apply the step to new patients, whose values it may first check, remark on or refuse."""
        return self.apply(markers)

    def inputs(self, outputs: Sequence[str]) -> list[str]:
        """Return the markers that must enter the step, for these to come out of it."""
        return list(dict.fromkeys([*outputs, *self.columns]))

    def restricted_to(self, outputs: Sequence[str]) -> Self | None:
        """Return as little of the record as gives these markers, for a model to save."""
        return self

    def abridged(self) -> Self:
        """Return the record without its long lists, for a report that will not apply it."""
        return self.model_copy(update={"columns": []})

    def logarithms(self) -> dict[str, float]:
        """Return the offset of each marker that leaves this step as ln(x + offset)."""
        return {}

    def term(self, text: str) -> str:
        """Return how an equation writes a marker after this step, given ``text`` before it."""
        return f"{self.kind}({text})"


@dataclass
class Setup:
    """A study while its steps are set up, before any fold is drawn.

    A step may leave rows out of the cohort here, or join them into groups. It must not learn
    anything that a model will use, and must not look at the outcome.
    """

    table: Table
    columns: TableOptions
    options: ExpressionOptions
    cohort: Cohort
    probes: list[str]  # the numeric markers that are measurements, and not clinical covariates
    counts: bool  # whether those are raw RNA-seq counts
    steps: list["Step"] = field(default_factory=list)  # those that are set up so far
    exhibits: list[Exhibit] = field(default_factory=list)
    scale: StatedScale | None = None  # of the probes, if their format states it

    def note(self, code: str, message: str, rows: Bools | Ints | None = None) -> None:
        """Add a finding, which names the rows that it is about."""
        ids = () if rows is None else tuple(np.array(self.cohort.ids, object)[rows])
        self.cohort = self.cohort.with_findings(Finding(code=code, message=message, ids=ids))

    def require_whole_arrays(self) -> None:
        """Refuse a table that has too few probes for its samples to be compared as arrays."""
        if len(self.probes) < FEWEST_PROBES:
            raise self.table.error(
                f"has {counted(len(self.probes), 'expression value')} for each sample, and "
                f"comparing or normalising whole arrays needs {FEWEST_PROBES}. Use --preprocess "
                "log, or neither."
            )


@dataclass(frozen=True)
class Step(ABC):
    """One step of preprocessing, which is fitted again to every training set."""

    name: ClassVar[str]
    # The sentence for the methods text. ``{cite}`` is where its ``citation`` is referred to.
    description: ClassVar[str] = ""
    citation: ClassVar[str | None] = None
    record: ClassVar[type[FittedStep] | None] = None
    # ``--preprocess NAME`` turns it on. A step with an option of its own says False.
    by_name: ClassVar[bool] = True
    # A step that learns nothing from other rows says False, and is applied once for all folds.
    learns: ClassVar[bool] = True
    # It is a part of the model's equation, and not of the measurement. Such steps run last, and
    # a report describes the markers as they were before them.
    in_equation: ClassVar[bool] = False
    # Among several tables, each gets a step of its own, on its own measurements.
    by_table: ClassVar[bool] = False

    probes: list[str]  # the markers that it works on

    @classmethod
    def set_up(cls, setup: Setup) -> Self | None:
        """Return the step if the study is to run it."""
        return cls(setup.probes) if cls.name in setup.options.requested else None

    def training_rows(self, cohort: Cohort, rows: Ints) -> Ints:
        """Return those of the training rows that this step and all that follows may learn from."""
        return rows

    def fit(self, markers: Markers, rows: Ints) -> FittedStep | None:
        """Return what is learned from these rows alone, or None if it transforms nothing."""
        return None

    def run(self, cohort: Cohort, rows: Ints) -> tuple[FittedStep | None, Markers]:
        """Return what is learned from these rows, and the markers of all rows after it."""
        record = self.fit(cohort.markers, rows)
        return record, cohort.markers if record is None else record.apply(cohort.markers)

    def findings(self, cohort: Cohort, rows: Ints) -> list[Finding]:
        """Return what users should know of the fit to the whole cohort, which kept these rows."""
        return []
