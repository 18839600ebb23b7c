"""The options that say how to read a table, and what its columns mean."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from markersift.core.errors import InputError
from markersift.options.base import Option, Options, flag
from markersift.options.study import (
    ExpressionOptions,
    PanelOptions,
    ReportOptions,
    ValidationOptions,
)
from markersift.options.values import (
    Conditions,
    FileName,
    Label,
    LabelList,
    MissingCodes,
    Proportion,
    Tables,
    parse_merges,
)

Replicates = Literal["first", "last", "mean"]


class FileOptions(Options):
    """How to get the cells out of a file."""

    topic = "The file"
    sheet: Annotated[
        Label | None,
        Option("A workbook's sheet, by name or number.", "NAME", "the one with the columns needed"),
    ] = None
    samples: Annotated[
        FileName | None, Option("A sample sheet, series matrix or CLS file.", "FILE")
    ] = None
    samples_sheet: Annotated[
        Label | None, Option("The sample sheet's sheet in its workbook.", "NAME")
    ] = None
    tables: Annotated[
        Tables,
        Option(
            "A further table of the same patients, joined by ID. Repeatable.", "FILE", parse=list
        ),
    ] = ()
    encoding: Annotated[
        str | None, Option("The file's encoding, such as cp1252.", "NAME", "recognised")
    ] = None
    decimal: Annotated[
        str | None, Option("The decimal mark, '.' or ','.", "MARK", "recognised")
    ] = None
    quantity: Annotated[
        LabelList,
        Option("Which of an export's quantities to use, such as iBAQ.", "NAME", "the standard one"),
    ] = ()
    visit: Annotated[
        LabelList,
        Option(
            "The visit of a long table, or the events of REDCap, to use. With all, each is a row.",
            "NAME",
        ),
    ] = ()
    replicates: Annotated[
        Replicates | None,
        Option("What to take of several values for a sample and analyte.", "RULE"),
    ] = None
    long: Annotated[
        LabelList,
        Option("A long table's columns of the sample, analyte and value.", "S,A,V", "recognised"),
    ] = ()
    plain: Annotated[bool, Option("Read the files as they stand, and not as exports.")] = False

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if self.long and (len(set(self.long)) != 3 or len(self.long) != 3):
            raise InputError("--long takes three columns: the sample, the analyte and the value.")
        if self.long and self.plain:
            raise InputError("--long turns a table, and --plain leaves it as it is. Give one.")
        return self


class ReadOptions(FileOptions):
    """How to read the cells of any table of patients."""

    topic = "The table"
    id: Annotated[
        Label | None, Option("The column that names the rows.", "COLUMN", "recognised")
    ] = None
    missing: Annotated[
        MissingCodes,
        Option(
            "Further codes for a missing value: -99 anywhere, or chol=0 in one column. Words apply "
            "to the outcome too.",
            "CODE,A=CODE",
        ),
    ] = ()
    below: Annotated[
        LabelList, Option("Further words for a value below an assay's range, such as ND.", "A,B")
    ] = ()
    above: Annotated[LabelList, Option("Further words for a value above it.", "A,B")] = ()


class PredictOptions(ReadOptions):
    """How to apply a saved model."""

    topic = "The model"
    prevalence: Annotated[
        Proportion | None,
        Option("The prevalence in these patients' population.", "F", "that given to the study"),
    ] = None
    same_units: Annotated[
        bool, Option("The values are in the study's units, however far they are from its own.")
    ] = False


class CohortOptions(ReadOptions):
    """How to read a table of patients whose outcomes are known."""

    topic = "The table"
    outcome: Annotated[Label | None, Option("The column to predict.", "COLUMN")] = None
    time: Annotated[
        Label | None,
        Option(
            "The follow-up time. The outcome then says whether it ended in the event.", "COLUMN"
        ),
    ] = None
    competing: Annotated[
        LabelList, Option("With --time, the outcome's labels for competing events.", "LABEL")
    ] = ()
    classes: Annotated[LabelList, Option("Use only these classes.", "A,B", "all")] = ()
    merge: Annotated[
        dict[Label, LabelList],
        Option(
            "Make one class of several labels, where * is all the others. Repeatable.",
            "NEW=A,B",
            parse=parse_merges,
        ),
    ] = Field(default_factory=dict)
    where: Annotated[
        Conditions,
        Option(
            "Use only these rows: site=A, site=A,B, site!=C or age>=50. Repeatable.",
            "COLUMN=VALUE",
            parse=list,
        ),
    ] = ()
    complete_cases: Annotated[
        bool, Option("Leave out the rows that lack a marker, and fill no gap.")
    ] = False
    group: Annotated[
        Label | None,
        Option("Rows with one value are one patient's, and stay in one fold.", "COLUMN"),
    ] = None
    independent: Annotated[
        bool, Option("Rows are of different patients, whatever their names and values suggest.")
    ] = False
    site: Annotated[
        Label | None,
        Option(
            "Compare patients only within a site, and give each site's figures. A study leaves "
            "out each site in turn, in place of --folds and --repeats.",
            "COLUMN",
            topic=ValidationOptions.topic,
        ),
    ] = None
    matched: Annotated[
        Label | None,
        Option(
            "Rows with one value are a matched set, or one patient's paired samples. Cases are "
            "compared only with the controls of their set.",
            "COLUMN",
            topic=ValidationOptions.topic,
        ),
    ] = None
    subgroup: Annotated[
        LabelList,
        Option(
            "Also give the performance within these columns' values.",
            "A,B",
            topic=ValidationOptions.topic,
        ),
    ] = ()


class TableOptions(CohortOptions):
    """What the columns of a study's table mean."""

    positive: Annotated[
        Label | None,
        Option("The class or the event whose risk is predicted.", "LABEL", "recognised"),
    ] = None
    horizon: Annotated[
        PositiveFloat | None,
        Option("The time by which risks are given, in the unit of --time.", "T", "by a rule"),
    ] = None
    batch: Annotated[
        Label | None,
        Option(
            "Correct the markers for these batches within each fold, and compare patients only "
            "within one.",
            "COLUMN",
        ),
    ] = None
    outcome_kind: Annotated[
        Literal["classes", "continuous"] | None,
        Option("Whether an outcome's numbers are codes or amounts.", "KIND", "recognised"),
    ] = None
    markers: Annotated[
        LabelList,
        Option(
            "The only candidate markers. In a name, * and ? match any text and any letter.",
            "A,B",
            "all",
        ),
    ] = ()
    drop: Annotated[LabelList, Option("Columns that are not markers.", "A,B")] = ()
    allow: Annotated[
        LabelList,
        Option(
            "Columns that are markers, although they look like IDs, batches, follow-up times or "
            "outcomes.",
            "A,B",
        ),
    ] = ()
    categorical: Annotated[
        LabelList, Option("Columns whose numbers are codes for categories.", "A,B")
    ] = ()
    covariates: Annotated[
        LabelList,
        Option(
            "Markers that are not expression values, such as age, and a sample sheet's columns to "
            "use. Unlike those of --keep, a panel need not have them.",
            "A,B",
            topic=ExpressionOptions.topic,
        ),
    ] = ()
    keep: Annotated[
        LabelList, Option("Covariates that every panel has.", "A,B", topic=PanelOptions.topic)
    ] = ()
    panel: Annotated[
        LabelList,
        Option(
            "Fit and validate exactly these markers, without a search.",
            "A,B",
            topic=PanelOptions.topic,
        ),
    ] = ()

    @model_validator(mode="after")
    def _one_choice_of_markers(self) -> Self:
        if self.panel and self.markers:
            raise InputError(
                "--panel names the exact markers, and --markers those to search among. Give one."
            )
        return self

    @model_validator(mode="after")
    def _one_kind_of_outcome(self) -> Self:
        if self.time is None:
            if unused := [name for name in ("horizon", "competing") if getattr(self, name)]:
                raise InputError(f"{flag(unused[0])} needs the follow-up time. Name it in --time.")
        elif self.outcome_kind is not None:
            raise InputError(
                "--time makes the outcome a time to an event. Leave out --outcome-kind."
            )
        of_classes = [name for name in ("positive", "classes", "merge") if getattr(self, name)]
        if self.outcome_kind == "continuous" and of_classes:
            raise InputError(
                f"{flag(of_classes[0])} is not for a continuous outcome. Leave it out, or choose "
                "rows with --where."
            )
        return self

    @model_validator(mode="after")
    def _suits_matched_sets(self) -> Self:
        if self.matched and (self.time or self.outcome_kind == "continuous"):
            raise InputError(
                "--matched compares cases with their controls, so it needs an outcome of two "
                "classes. To keep sets in one fold with another outcome, name them in --group."
            )
        if self.matched and self.batch:
            raise InputError(
                "--matched needs no --batch, since a batch cancels within a set. If sets were "
                "split between batches, name that column in --site instead."
            )
        return self

    @property
    def chosen(self) -> dict[str, str]:
        """The names and patterns that the markers are limited to, each with its option."""
        named = dict.fromkeys(self.markers, "--markers") | dict.fromkeys(self.panel, "--panel")
        return named and named | dict.fromkeys(self.keep, "--keep")


class ExternalOptions(ReportOptions, CohortOptions, PredictOptions):
    """How to validate a saved model on a new cohort."""

    topic = "The model"
    compare: Annotated[
        FileName | None,
        Option("Compare with a column of scores, or with another model.json.", "NAME"),
    ] = None
    recalibrate: Annotated[bool, Option("Also write a recalibrated model.")] = False
