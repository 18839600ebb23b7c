"""``results.json``: everything the report shows, and nothing about any one patient."""

from dataclasses import dataclass
from typing import Any, Literal

from markersift.cohort.types import Cohort
from markersift.exhibits import Cell, Exhibit
from markersift.findings import Finding
from markersift.model.saved import Model, Verdict
from markersift.schema import Record
from markersift.study.belief import Decoys, Replacements
from markersift.validation.comparison import CutOff, Difference
from markersift.validation.nested import HeldOut
from markersift.validation.operating import OperatingPoint
from markersift.validation.performance import AucEstimate, Estimate, Performance, Roc

MOST_ODDS_RATIOS = 40  # of one equation: the largest


class Data(Record):
    file: str | None
    sha256: str
    outcome: str
    n_samples: int
    n_patients: int  # fewer than n_samples where rows are grouped
    n_markers: int
    classes: dict[str, int]
    positive: str | None


class OddsRatio(Record):
    """The odds of ``positive`` against ``negative``, for a rise of ``step`` in one column."""

    marker: str
    level: str | None  # of a categorical marker, against its reference
    reference: str | None
    positive: str
    negative: str
    coefficient: float  # log odds for each unit
    step: float  # the standard deviation, or 1 for a level
    odds_ratio: float  # in the model
    refit: Estimate | None  # by Firth's method, with its profile interval


class PanelSummary(Record):
    method: str
    markers: list[str]
    cost: float | None
    threshold: float | None
    odds_ratios: list[OddsRatio]


class FrontPoint(Record):
    limit: float  # the outer folds' panels had at most this size or, with prices, this cost
    method: str
    markers: list[str]  # found on all rows
    cost: float | None
    auc: Estimate
    details: dict[str, Cell]


class MethodResult(Record):
    auc: AucEstimate
    markers: list[str]
    cost: float | None
    reference: bool
    chosen: float  # the share of outer folds in which this method won
    roc: Roc
    cut_offs: list[CutOff]
    front: list[FrontPoint]
    facts: dict[str, int | float]
    exhibits: list[Exhibit]


class Contender(Record):
    """A panel before auto's rule, in the inner folds of all rows. Its AUC is no estimate."""

    method: str
    size: int
    cost: float | None
    inner_auc: float
    standard_error: float  # of its difference from the default
    score: float
    default: bool
    chosen: bool


class AddedValue(Record):
    """The whole procedure against the covariates alone. A gain above 0 speaks for the markers."""

    covariates: list[str]
    auc_gain: Estimate
    brier_gain: Estimate


class Selection(Record):
    """Over the outer folds."""

    n_folds: int
    frequency: dict[str, float]  # of each marker that was ever selected, falling
    mean_size: float
    stability: float | None


class Results(Record):
    format: Literal[1]
    verdict: Verdict
    data: Data
    panel: PanelSummary
    performance: Performance
    operating_point: OperatingPoint | None
    added_value: AddedValue | None
    front: list[FrontPoint]  # across all methods
    contenders: list[Contender]
    methods: dict[str, MethodResult]
    left_out: dict[str, str]  # the methods that auto did not run, and why
    differences: list[Difference]
    selection: Selection
    decoys: Decoys
    replacements: dict[str, Replacements]
    preprocessing: list[Exhibit]
    findings: list[Finding]
    settings: dict[str, Any]
    versions: dict[str, str]


@dataclass(frozen=True)
class Finished:
    """A study as it ends: what is saved, and what only its owner may see."""

    results: Results
    model: Model
    cohort: Cohort
    held_out: HeldOut
