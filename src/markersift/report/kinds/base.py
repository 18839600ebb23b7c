"""What the report asks of a kind of outcome."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from markersift.core.exhibits import Chart, Row, Table
from markersift.report.parts import Part, Section, Tile
from markersift.report.references import Citations
from markersift.results.common import Evaluation
from markersift.results.external import Updating, ValidationResults
from markersift.results.study import Results


class Group(NamedTuple):
    """The patients of one outcome group, such as a class, who are counted and described apart."""

    label: str  # as in the data
    name: str  # as in the report
    n_rows: int


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The names that fill the sentences and headings which every kind of outcome shares."""

    statistic: str  # the concordance: "AUC"
    statistic_with_article: str  # "an AUC"
    headline_statistic: str  # in full: "mean AUC over pairs of classes"
    target: str  # what the model predicts, in quotes
    group_noun: str  # "class"
    groups: list[Group]
    squared_error: str  # "Brier score"
    glossary_template: str  # a file in render/templates/


@dataclass(frozen=True, kw_only=True)
class Sentences:
    """Whole sentences that differ by the kind of outcome. One that does not apply is None."""

    tiles_note: str  # below the tiles
    headline_figures: list[str]  # the terminal's counterpart of the tiles
    calibration: str | None
    decision_rule: str | None  # how a prediction becomes a class or a risk group
    outcome_statement: str  # these three are for the manuscript
    output_statement: str
    performance_statement: str  # without a full stop
    # The paragraph of a paper's results on what is not the concordance or the calibration.
    # Without one, the headline figures serve.
    results_statement: str | None = None
    miscalibration: str | None = None  # a clause for the headline: "its risks are too high"


class ReportKind(Protocol):
    """The words, tables and charts of one kind of outcome."""

    def terms(self, results: Evaluation) -> Terms:
        """Return the names of the outcome, its groups and the headline statistic."""

    def sentences(self, results: Evaluation) -> Sentences:
        """Return the sentences that are particular to this kind."""

    def measures_statement(self, results: Evaluation, cite: Citations) -> str:
        """Return the sentence of the methods paragraph on how performance was assessed."""

    def tiles(self, results: Evaluation) -> list[Tile]:
        """Return the headline figures of the first screen."""

    def study_performance(self, results: Results, extra_measures: list[Row]) -> list[Part]:
        """Return the curves and tables of a study's held-out performance.

        ``extra_measures`` end the table of measures: a name, an ``Interval`` and an explanation.
        """

    def validation_performance(
        self, results: ValidationResults, extra_measures: list[Row]
    ) -> list[Part]:
        """Return the same as ``study_performance``, for an external validation."""

    def effect_parts(self, results: Results) -> list[Part]:
        """Return the charts and tables of the effect of each marker in the panel."""

    def model_parts(self, results: Results) -> list[Part]:
        """Return what lets a reader apply the model, such as its equation."""

    def method_exhibits(self, results: Results) -> tuple[list[Chart], list[Table]]:
        """Return the charts and tables that compare methods by more than their concordance."""

    def recalibration_section(self, results: ValidationResults, updating: Updating) -> Section:
        """Return the section on a model that was recalibrated on the new cohort."""
