"""The results of a study."""

from typing import Literal

from markersift.core.exhibits import Cell, Exhibit
from markersift.core.findings import Finding
from markersift.core.schema import ConcordanceRecord, Record, Vector
from markersift.options.study import Resampler
from markersift.results.classes import CutOff, Roc
from markersift.results.common import Evaluation
from markersift.results.estimates import ConcordanceEstimate, Difference, Estimate
from markersift.results.external import ValidationResults

# What it takes for a marker to be listed as a substitute.
LEAST_CORRELATION = 0.5
LARGEST_LOSS = 0.01  # of concordance


class ProcedureSummary(Record):
    """What was run. The methods text is written from this."""

    steps: list[str]  # the preprocessing steps, in order
    marker_patterns: list[str]  # that the candidate markers were limited to, if any
    requested_methods: list[str]  # those that the user named, auto among them
    resampling: dict[str, Resampler]  # of each method whose training rows were balanced
    max_size: int | None  # if the user set one
    budget: float | None
    inner_folds: int
    size_penalty: float  # the concordance that the selection rule credits for each marker saved
    size_rule: Literal["standard-error", "weighted-mean"]  # the first is that of format 1
    gap_filling: Literal["median", "regression"]  # likewise
    concordance_interval: Literal["bootstrap", "score"]  # likewise
    sized_by_rule: bool  # whether that rule chose the size of the saved panel
    may_curve: bool  # whether the default search tried splines, products and coded categories
    side_files: dict[str, str] | None  # the SHA-256 of each, by its option; format 1 has none
    repeats: int
    permutations: int
    bootstrap_draws: int
    seed: int
    holdout: tuple[str, ...] = ()  # the conditions by which rows were held out


class FrontPoint(ConcordanceRecord):
    """One point of the Pareto front of concordance against panel size or cost."""

    limit: float  # the outer folds' panels had at most this size or, with prices, this cost
    method: str
    markers: list[str]  # found on all rows
    cost: float | None
    concordance: Estimate
    details: dict[str, Cell]


class MethodResult(ConcordanceRecord):
    """How one method did on its own, on the study's folds."""

    concordance: ConcordanceEstimate
    markers: list[str]
    cost: float | None
    repeats: int  # the first so many of the study's, in which it ran
    reference: bool
    chosen: float  # the share of outer folds in which this method won
    roc: Roc | None  # for classes
    cut_offs: list[CutOff]
    front: list[FrontPoint]
    facts: dict[str, int | float]
    exhibits: list[Exhibit]


class Contender(ConcordanceRecord):
    """A candidate panel in the inner folds of all rows. Its concordance is no estimate."""

    method: str
    size: int
    cost: float | None
    inner_concordance: float
    standard_error: float  # of its difference from the default
    score: float
    default: bool
    chosen: bool


class AddedValue(ConcordanceRecord):
    """The whole procedure against the covariates alone. A gain above 0 speaks for the markers."""

    covariates: list[str]
    n_samples: int  # the rows that are compared: those in which every covariate was measured
    concordance_alone: Estimate
    concordance_with_markers: Estimate
    concordance_gain: Estimate
    brier_gain: Estimate  # the fall in the squared error: of the risks, or of a continuous value
    # Of the covariates alone in all rows, at the thresholds 0.01 to 0.99, if they give one risk.
    net_benefit_alone: tuple[float | None, ...] = ()


class Rounding(ConcordanceRecord):
    """The point score against the panel that it was rounded from, on the same folds."""

    concordance_unrounded: Estimate
    concordance_loss: Estimate  # above 0 if the point score does worse
    without_points: list[str]  # the markers of the final unrounded panel that are not on the card


class Selection(Record):
    """How often the outer folds selected each marker, and how alike their panels were."""

    n_folds: int
    frequency: dict[str, float]  # of each marker that was ever selected, falling
    mean_size: float
    stability: float | None


class Decoys(Record):
    """The markers' selection frequencies against those of shuffled copies."""

    runs: int
    threshold: float
    false_discovery_proportion: float | None  # estimated; None if no marker passes
    selected: list[str]
    above_all: list[str]  # the markers that score above every decoy
    scores: dict[str, float]  # of the best markers and of the panel's, falling
    best_decoy: float
    curve: Vector  # the estimate at each threshold 0, 0.01, ... 0.99


class Substitute(ConcordanceRecord):
    """A correlated marker that could take a panel marker's place."""

    marker: str
    correlation: float
    concordance_change: float
    cost: float | None  # of the panel with it


class Replacements(ConcordanceRecord):
    """What losing or replacing one marker does to the saved model, on the training rows."""

    concordance_change_without: float
    substitutes: list[Substitute]


class Refusals(ConcordanceRecord):
    """The study's rows that the saved model would not score. The headline includes them."""

    n_samples: int
    share: float
    concordance_without: Estimate | None  # held out, among the others; None if they are too few


class TableResult(ConcordanceRecord):
    """One of several tables. A gain above 0 speaks for it."""

    name: str
    n_markers: int
    n_lacking: int  # the study's rows that have none of its markers
    markers: list[str]  # those in the panel
    # Of the search without it. Both are None unless it and another table have markers to select.
    concordance_without: Estimate | None
    concordance_gain: Estimate | None


class Results(Evaluation):
    """A study's ``results.json``."""

    kind: Literal["study"] = "study"
    procedure: ProcedureSummary
    refusals: Refusals | None = None
    added_value: AddedValue | None
    rounding: Rounding | None = None  # with --points
    front: list[FrontPoint]  # across all methods
    contenders: list[Contender]
    methods: dict[str, MethodResult]
    left_out: dict[str, str]  # the methods that auto did not run, and why
    differences: list[Difference]
    selection: Selection
    decoys: Decoys
    replacements: dict[str, Replacements]
    preprocessing: list[Exhibit]
    tables: tuple[TableResult, ...] = ()  # with --table
    holdout: ValidationResults | None = None  # of the saved model, on the rows of --holdout

    def all_findings(self) -> list[Finding]:
        """Return the study's findings, and then those of its held-out cohort."""
        of_holdout = [
            finding.model_copy(update={"message": f"Held-out cohort: {finding.message}"})
            for finding in (self.holdout.findings if self.holdout else [])
        ]
        return [*self.findings, *of_holdout]
