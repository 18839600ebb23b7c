"""What a study and an external validation both record."""

import platform
from importlib.metadata import version
from typing import Any, Literal

from pydantic import Field, model_validator

from markersift._version import __version__
from markersift.core.findings import Finding
from markersift.core.schema import ConcordanceRecord, Record, migrated
from markersift.model.saved import Model, Verdict
from markersift.outcomes.base import OutcomeKind
from markersift.results.classes import OddsRatio, OperatingPoint
from markersift.results.display_names import NO_LABELS, DisplayNames
from markersift.results.estimates import Effect, Estimate, Subgroup
from markersift.results.migrations import MIGRATIONS
from markersift.results.performance import AnyPerformance
from markersift.results.sites import Site, SiteSummary
from markersift.results.survival import ProportionalHazards
from markersift.tables.choices import Export

PERCENTILES = (10, 25, 50, 75, 90)
FEWEST_VALUES = 6  # a summary of fewer would give them away


class Data(Record):
    """The cohort in counts."""

    file: str | None
    sha256: str
    outcome: str
    outcome_kind: OutcomeKind
    left_out: dict[str, int]  # rows, by reason
    n_samples: int
    n_patients: int  # fewer than n_samples where rows are grouped
    n_markers: int
    classes: dict[str, int]  # the rows of each stratum
    positive: str | None
    patients_inferred: bool = False  # rows were grouped by their names or values, not by --group
    n_incomplete: int | None = None  # the rows that lack a marker; not in format 1

    def outcome_options(self) -> dict[str, Any]:
        """Return the options that leave no doubt about how the outcome was read."""
        return {"positive": self.positive, "classes": list(self.classes)}


class Reading(Record):
    """What the user declared about the table's columns. The methods text reports it."""

    missing_codes: tuple[str, ...] = ()  # each is CODE or COLUMN=CODE
    dropped: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()


class MarkerSummary(ConcordanceRecord):
    """One marker's distribution. Each list has an entry for each stratum of the outcome."""

    name: str
    unit: str | None
    missing: list[int]
    percentiles: list[list[float] | None]  # at PERCENTILES, rounded; empty if it has counts
    counts: dict[str, list[int]]  # by level
    concordance: Estimate | None = None  # of its values alone, in the rows that have it


class PanelSummary(Record):
    """The saved model's panel."""

    method: str
    markers: list[str]
    normalisers: list[str] = Field(default_factory=list)  # columns needed only to normalise those
    cost: float | None
    threshold: float | None
    odds_ratios: list[OddsRatio]
    effects: list[Effect] = Field(default_factory=list)  # for the other kinds of outcome
    proportional_hazards: ProportionalHazards | None = None  # for a time to an event


class Evaluation(Record):
    """The part of ``results.json`` that a study and an external validation share."""

    format: Literal[1, 2]  # that its file was written in; the fields are always the newest's
    verdict: Verdict
    data: Data
    conditions: list[str] = Field(default_factory=list)  # that every row had to meet
    exports: list[Export] = Field(default_factory=list)  # how those among its files were read
    reading: Reading = Reading()
    labels: DisplayNames = NO_LABELS  # from --labels
    baseline: list[MarkerSummary]
    panel: PanelSummary
    model: Model | None  # for the equation and the calculator, unless it is large or holds rows
    performance: AnyPerformance
    operating_point: OperatingPoint | None
    subgroups: list[Subgroup]
    compared_within: dict[str, str] = Field(default_factory=dict)  # the site's and batch's columns
    sites: list[Site] = Field(default_factory=list)
    site_summary: SiteSummary | None = None
    findings: list[Finding]
    settings: dict[str, Any]  # as they were given, to be listed and to repeat the study
    versions: dict[str, str]

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, content: Any) -> Any:
        return migrated(content, MIGRATIONS)

    def to_json(self) -> str:
        """Return the text of ``results.json``."""
        return self.to_json_for(self.data.outcome_kind)

    def all_findings(self) -> list[Finding]:
        """Return the findings to show, with those of any evaluation that is a part of this one."""
        return self.findings

    def finding(self, code: str) -> Finding | None:
        """Return the first finding of this code, if there is one."""
        return next((finding for finding in self.findings if finding.code == code), None)


def versions() -> dict[str, str]:
    """Return the versions of markersift, Python and the numerical packages."""
    packages = ("numpy", "scipy", "numba", "pandas", "scikit-learn")
    found = {package: version(package) for package in packages}
    return {"markersift": __version__, "python": platform.python_version(), **found}
