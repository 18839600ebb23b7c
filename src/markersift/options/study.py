"""The options of a study, by topic. A method declares its own beside its code."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from markersift.options.base import Option, Options
from markersift.options.values import Conditions, FileName, LabelList, Proportion

AUTO = "auto"
Resampler = Literal["none", "over", "under", "both", "smote"]
EXPRESSION_STEPS = ("repeats", "quality", "log", "quantile", "duplicates")


class PanelOptions(Options):
    """What is required of every panel."""

    topic = "The panel"
    max_size: Annotated[
        PositiveInt | None,
        Option(
            "The most markers that must be measured. Reference methods have no default limit.",
            "K",
            "10 for each class after the first, and at least 5 beyond --keep",
        ),
    ] = None
    costs: Annotated[FileName | None, Option("The price of each marker or assay.", "FILE")] = None
    budget: Annotated[NonNegativeFloat | None, Option("The most that a panel may cost.", "C")] = (
        None
    )
    sensitivity: Annotated[
        Proportion | None,
        Option("Set the threshold for this sensitivity, and not by Youden's index.", "F"),
    ] = None
    specificity: Annotated[
        Proportion | None, Option("Set the threshold for this specificity.", "F")
    ] = None
    prevalence: Annotated[
        Proportion | None,
        Option("The population's prevalence, for predictive values and risks.", "F"),
    ] = None
    points: Annotated[
        bool, Option("Save and validate a score of whole points, to be added up on paper.")
    ] = False


class SearchOptions(Options):
    """Which methods run, and what holds for all of them."""

    topic = "The search"
    method: Annotated[LabelList, Option("The methods to run. Repeatable.", "NAME")] = (AUTO,)
    stability_runs: Annotated[
        int,
        Field(ge=10, le=10_000),
        Option("The half-samples in which markers compete with decoys.", "N"),
    ] = 100
    resample: Annotated[
        Resampler | None,
        Option("Balance the classes of each training set, for every method.", "NAME", "none"),
    ] = None


class ExpressionOptions(Options):
    """Which preprocessing steps run."""

    topic = "Expression data"
    counts: Annotated[
        bool | None, Option("Whether the values are raw RNA-seq counts.", default="recognised")
    ] = None
    expression: Annotated[bool, Option(f"Run the steps {', '.join(EXPRESSION_STEPS)}.")] = False
    preprocess: Annotated[
        LabelList, Option("Run the steps of these names, such as log and quantile.", "A,B")
    ] = ()
    annotation: Annotated[
        FileName | None, Option("Collapse probes to the genes that this file gives.", "FILE")
    ] = None
    probe_level: Annotated[
        FileName | None,
        Option("Leave out arrays that fail NUSE on these probe-level intensities.", "FILE"),
    ] = None
    transform: Annotated[
        Literal["auto", "none"],
        Option(
            "Whether to log skewed markers and winsorise extreme values, within each fold.",
            "NAME",
            topic=SearchOptions.topic,
        ),
    ] = "auto"
    ratios: Annotated[
        bool,
        Option(
            "Build the panel from ratios within a sample, which a dilution does not change.",
            topic=SearchOptions.topic,
        ),
    ] = False
    logged: Annotated[
        bool | None,
        Option(
            "With --ratios, whether the values are logarithms already.",
            default="recognised",
            topic=SearchOptions.topic,
        ),
    ] = None

    @property
    def requested(self) -> set[str]:
        """The names of the steps that the user asked for."""
        if self.expression:
            return {*EXPRESSION_STEPS, *self.preprocess}
        return set(self.preprocess)


class ValidationOptions(Options):
    """How the whole procedure is cross-validated."""

    topic = "The validation"
    holdout: Annotated[
        Conditions,
        Option(
            "Keep these rows out of the study, and validate its final model on them once. They "
            "are chosen as by --where.",
            "COLUMN=VALUE",
            parse=list,
        ),
    ] = ()
    folds: Annotated[int, Field(ge=2), Option("The number of outer folds.", "N")] = 5
    repeats: Annotated[
        int, Field(ge=1, le=1000), Option("How often the outer folds are drawn.", "N")
    ] = 10
    comparison_repeats: Annotated[
        int,
        Field(ge=1, le=1000),
        Option(
            "In how many of those auto runs the methods that it only compares. One that looks "
            "better than its own runs in all.",
            "N",
        ),
    ] = 1
    permutations: Annotated[
        int,
        Field(ge=0, le=100_000),
        Option("Reruns on shuffled outcomes, for a p-value. 199 is usual.", "N"),
    ] = 0
    seed: Annotated[
        NonNegativeInt, Option("The same seed, table and versions give the same result.", "N")
    ] = 0


class ReportOptions(Options):
    """How the report names things. They change no result."""

    topic = "The report"
    labels: Annotated[
        FileName | None,
        Option("A table of display names and units for columns, classes and categories.", "FILE"),
    ] = None
