"""What a method declares of itself. Nothing here imports NumPy, so ``--help`` stays instant."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from markersift.methods.effort import Effort, Workload
from markersift.options.base import Options
from markersift.options.study import PanelOptions, Resampler, SearchOptions
from markersift.options.table import TableOptions

if TYPE_CHECKING:
    from markersift.cohort.types import Cohort
    from markersift.methods.base import Proposal, Training
    from markersift.methods.constraints import Constraints
    from markersift.outcomes.base import OutcomeKind

OwnOptions = TypeVar("OwnOptions", bound=Options)
MAX_ROWS_INSIDE_AUTO = 2000  # that a slow method learns from
NARROW = 50  # the most markers of a narrow table
FOR_WIDE_TABLES = f"It is for tables of more than {NARROW} markers."
# What each kind of outcome's regression is called.
REGRESSIONS: dict["OutcomeKind", str] = {
    "classes": "logistic",
    "survival": "Cox",
    "continuous": "linear",
    "matched": "conditional logistic",
}
EVERY_KIND = tuple(REGRESSIONS)


@dataclass(frozen=True, kw_only=True)
class Traits:
    """How the procedure must treat a method.

    Attributes
    ----------
    choose_by : what picks its setting in the inner folds, unless its proposal has a ``choice``.
        ``"rule"`` is the rule for a panel's size, by which ``auto`` recommends.
    raw_scores : its scores only rank, until the inner folds calibrate them.
    stores_rows : its predictors hold patients' values, so beside other methods it competes through
        a linear refit of its markers.
    reference : it is there to be compared with, and seeks no small panel.
    default : ``auto`` takes its default panel from the first such method that has one.
    covariates_only : it is the model of the covariates alone.
    in_every_repeat : it costs so little that it runs in every repeat, also if only to be compared.
    resample : how it balances the classes, unless the user says otherwise.
    max_rows : of more training rows than this, it learns from a random subsample.
    """

    choose_by: Literal["loss", "concordance", "rule"] = "loss"
    raw_scores: bool = False
    stores_rows: bool = False
    reference: bool = False
    default: bool = False
    covariates_only: bool = False
    in_every_repeat: bool = False
    resample: Resampler = "none"
    max_rows: int | None = None


class Method(ABC):
    """A way to find panels, with all its options settled."""

    @property
    def traits(self) -> Traits:
        """How the procedure must treat it."""
        return Traits()

    @abstractmethod
    def propose(self, training: "Training") -> "Proposal":
        """Return a panel for each of its settings, learned from these rows alone."""

    def effort(self, work: Workload) -> Effort:
        """Return the time of one fit. By default that is a screen and a regression of each size."""
        seconds = 5e-4 + 1e-9 * work.n_cells + work.regressions()
        return Effort(seconds, describing=work.panel_intervals())


@dataclass(frozen=True, kw_only=True)
class StudyContext:
    """What a method may know when it is built. Only names and counts may decide anything.

    The cohort has every row, so whatever is taken from its values would leak into the folds.
    """

    cohort: "Cohort"
    constraints: "Constraints"
    table: TableOptions
    panel: PanelOptions
    search: SearchOptions
    inside_auto: bool = False  # it was not named, and should run on a smaller budget

    @property
    def n_markers(self) -> int:
        """The number of candidate markers."""
        return len(self.cohort.markers.names)

    @property
    def n_columns(self) -> int:
        """The number of their columns: a category has one for each level but the first."""
        return self.n_markers + sum(len(own) - 2 for own in self.cohort.markers.levels.values())

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.cohort.outcome)

    @property
    def max_size(self) -> int:
        """The most markers in a panel, covariates included."""
        return self.constraints.max_size

    @property
    def max_rows(self) -> int | None:
        """The most rows that a slow method should learn from."""
        return MAX_ROWS_INSIDE_AUTO if self.inside_auto else None


@dataclass(frozen=True, kw_only=True)
class MethodSpec(Generic[OwnOptions]):
    """All that the rest of markersift knows of a method.

    Attributes
    ----------
    name : what ``--method`` calls it.
    phrase : what a paper's methods text calls it, for classes. See ``phrase_for``.
    build : makes the method from its options. It imports the method's code, which needs NumPy.
    options : the record of its own options. Several methods may share one.
    citation : the reference that follows the phrase.
    further_citations : any others that do.
    kinds : the kinds of outcome that it can model.
    on_ratios : whether it runs only with ``--ratios`` or only without. None stands for either.
    why_not_in_auto : the reason for which ``auto`` never runs it; or a function that gives the
        reason for one study, or None if the method suits that.
    asked_for : whether its options show that the user wants it. Inside ``auto``, its model
        may then be saved, as that of a method that was named.
    """

    name: str
    phrase: str
    build: Callable[[OwnOptions, StudyContext], Method]
    options: type[OwnOptions] = Options  # type: ignore[assignment]
    citation: str | None = None
    further_citations: tuple[str, ...] = ()
    kinds: tuple["OutcomeKind", ...] = ("classes",)
    on_ratios: bool | None = False
    why_not_in_auto: str | Callable[[OwnOptions, StudyContext], str | None] = (
        "It runs only when it is named."
    )
    asked_for: Callable[[OwnOptions], bool] = lambda options: False

    def phrase_for(self, kind: "OutcomeKind") -> str:
        """Return the phrase, with this kind of outcome's regression in place of the logistic."""
        return self.phrase.replace(REGRESSIONS["classes"], REGRESSIONS[kind])


AnySpec = MethodSpec[Any]


def always(options: Options, context: StudyContext) -> None:
    """Give no reason to leave a method out of ``auto``."""
