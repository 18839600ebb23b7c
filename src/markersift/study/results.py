"""``results.json``: everything the report shows, and nothing about any one patient."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal

import numpy as np

from markersift._version import __version__
from markersift.cohort.types import Cohort
from markersift.core.exhibits import Cell, Exhibit
from markersift.core.findings import Finding
from markersift.core.schema import Record
from markersift.model.saved import Model, Verdict
from markersift.study.belief import Decoys, Replacements
from markersift.study.description import MarkerSummary
from markersift.validation.comparison import CutOff, Difference
from markersift.validation.intervals import Estimate
from markersift.validation.nested import HeldOut
from markersift.validation.operating import OperatingPoint
from markersift.validation.performance import AucEstimate, Performance, Roc
from markersift.validation.subgroups import Subgroup

MOST_ODDS_RATIOS = 40  # of one equation: the largest
_MOST_SHOWN, _LARGEST_SHOWN = 60, 1_000_000  # markers and characters, of a model in the report


class Data(Record):
    file: str | None
    sha256: str
    outcome: str
    left_out: dict[str, int]  # rows, by reason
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
    step: float  # the standard deviation, or 1 for a level or a marker such as 0/1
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


class Evaluation(Record):
    """What a study and an external validation both have."""

    format: Literal[1]
    verdict: Verdict
    data: Data
    baseline: list[MarkerSummary]
    panel: PanelSummary
    model: Model | None  # for the equation and the calculator, unless it is large or holds rows
    performance: Performance
    operating_point: OperatingPoint | None
    subgroups: list[Subgroup]
    findings: list[Finding]
    settings: dict[str, Any]
    versions: dict[str, str]


class Results(Evaluation):
    kind: Literal["study"] = "study"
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


def shown_model(model: Model) -> Model | None:
    """Of whole arrays it keeps only that they are needed."""
    if hasattr(model.predictor, "rows") or len(model.markers) > _MOST_SHOWN:
        return None
    if model.arrays is not None and model.arrays.whole:
        reference = None if model.arrays.reference is None else np.zeros(0)
        arrays = model.arrays.model_copy(update={"probes": [], "reference": reference})
        model = model.model_copy(update={"arrays": arrays})
    return model if len(model.model_dump_json()) <= _LARGEST_SHOWN else None


def versions() -> dict[str, str]:
    packages = ("numpy", "scipy", "numba", "pandas", "scikit-learn")
    found = {package: version(package) for package in packages}
    return {"markersift": __version__, "python": platform.python_version(), **found}


@dataclass(frozen=True)
class Finished:
    """A study as it ends: what is saved, and what only its owner may see."""

    results: Results
    model: Model
    cohort: Cohort
    held_out: HeldOut
