"""Validating a study's final model once, on the rows that ``--holdout`` has set aside."""

from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort.holdout import Split
from markersift.cohort.repeats import without_repeats
from markersift.core.errors import InputError
from markersift.core.findings import Finding
from markersift.methods.common.refit import baseline_panel
from markersift.model.build import saved_model
from markersift.model.new_cohort import new_cohort
from markersift.model.saved import Development, Model
from markersift.options.table import CohortOptions, ExternalOptions, TableOptions
from markersift.outcomes.base import CHANCE
from markersift.results.study import Results
from markersift.study.external import Validated, validate_table
from markersift.study.setup import Stage, StudySetup
from markersift.tables.labels import match_label
from markersift.tables.missing import Missing, labels_of
from markersift.tables.notation import Notation, declared_sides
from markersift.tables.numbers import read_numbers, require_numbers
from markersift.tables.table import Table


@dataclass(frozen=True)
class Holdout:
    """The held-out rows, and the options by which ``validate`` reads them as the study's were."""

    table: Table
    options: ExternalOptions
    within: tuple[str, ...]  # the study's confounders, which a model can still recognise

    def validate(self, model: Model, results: Results) -> tuple[Results, Validated | None]:
        """Return the study's results with the model's validation, and that validation.

        What only the final panel can reveal costs the validation, and never the finished study.
        """
        try:
            validated = validate_table(
                model, self.table, results.data.file, self.options, self.within
            )
        except InputError:  # whose message may quote cells, which no shared file may hold
            message = (
                "The model could not be validated on the held-out rows: there, the panel's "
                "markers are mostly missing, or seem to be in other units or codes."
            )
            findings = [*results.findings, Finding(code="holdout-failed", message=message)]
            return results.model_copy(update={"findings": findings}), None
        return results.model_copy(update={"holdout": validated.results}), validated


def checked_holdout(study: StudySetup, split: Split) -> Holdout:
    """Return the held-out cohort, or refuse it if no panel could be validated on it."""
    if study.cohort.outcome.kind == "continuous":
        options = split.options.model_copy(update={"outcome_kind": "continuous"})
        split = replace(split, options=options)
    table = split.held_out()
    if "repeats" in study.settings.expression.requested:
        table = without_repeats(table, split.options)
    holdout = Holdout(table, _external_options(table, split.options), study.cohort.confounders)
    _require_numbers(table, study, holdout.options)
    any_units = holdout.options.model_copy(update={"same_units": True})
    new_cohort(_model_without_search(study), table, any_units, holdout.within)
    return holdout


def _external_options(table: Table, options: TableOptions) -> ExternalOptions:
    """Return the study's options for reading a cohort, without labels that these rows lack.

    The model knows which labels are competing events.
    """
    assert options.outcome is not None
    labels = labels_of(table, table.find(options.outcome, "--outcome"), ()).levels
    merge = {
        name: [one for one in members if one == "*" or match_label(one, labels) is not None]
        for name, members in options.merge.items()
    }
    given = {name: getattr(options, name) for name in CohortOptions.model_fields}
    given["merge"] = {name: members for name, members in merge.items() if members}
    if options.site and len(labels_of(table, table.find(options.site, "--site"), ()).levels) < 2:
        given["site"] = None  # one whole site is held out
    return ExternalOptions.checked(given | {"competing": None})


def _require_numbers(table: Table, study: StudySetup, options: ExternalOptions) -> None:
    """Refuse a word in any numeric marker, since it is not yet known which the panel will have."""
    markers = study.cohort.markers
    missing = Missing(table, options.missing)
    has_words = np.asarray(table.cells.words.any(axis=1))
    for j, name in enumerate(markers.names):
        column = table.look_up(name)
        if column is None or j in markers.levels or not has_words[column]:
            continue
        learned = markers.notations.get(name, Notation(scale="number"))
        sides = learned.sides | declared_sides(options)
        notation = Notation(scale=learned.scale, sides=sides, below=0, above=0)
        numbers = read_numbers(table, column, missing.of(column), notation)
        remedy = "Correct it, or declare it with --missing, --below or --above."
        require_numbers(table, column, numbers, remedy)


def _model_without_search(study: StudySetup) -> Model:
    """Return the model of the covariates alone, which reads an outcome as the final one will."""
    prepared = study.procedure.prepare(study.cohort, study.cohort.rows)
    training = study.procedure.training_set(prepared, study.seed(Stage.FINAL_FIT))
    at_chance = Development(
        n_samples=training.n_rows, concordance=(CHANCE, 0, 1), apparent_concordance=CHANCE
    )
    model = saved_model(
        prepared,
        baseline_panel(training),
        method="covariates",
        verdict="not_shown",
        development=at_chance,
        reading=study.settings.table,
        prevalence=None,
    )
    return model.knowing(None)
