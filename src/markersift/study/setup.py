"""A study before anything is fitted: its cohort, its procedure and its seeds."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from markersift.cohort.parts import table_of_each
from markersift.cohort.types import Cohort
from markersift.execution.base import Executor
from markersift.execution.seeds import child_seed
from markersift.methods.auto import may_run, roster
from markersift.methods.spec import StudyContext
from markersift.model.build import saved_model
from markersift.model.panel import Panel
from markersift.model.saved import Development, Model, Verdict
from markersift.options.study import AUTO
from markersift.results.estimates import Estimate
from markersift.study.constraints import constraints_of, with_parts
from markersift.study.points import require_a_card_to_be_possible
from markersift.study.reading import StudyInput, read_cohort
from markersift.study.settings import Settings
from markersift.tables.read import Source
from markersift.validation.by_site import InnerSites, LeaveOneSiteOut
from markersift.validation.procedure import Fitted, Procedure
from markersift.validation.splitters import RepeatedStratified, Splitter


class Stage(IntEnum):
    """The parts of a study that draw random numbers. Each has a seed of its own."""

    FINAL_FIT = 0
    SPLITS = 1
    FOLDS = 2
    BOOTSTRAP = 3
    PERMUTATIONS = 4


@dataclass(frozen=True, kw_only=True)
class StudySetup:
    """All that decides a study's result."""

    settings: Settings
    input: StudyInput
    procedure: Procedure
    splitter: Splitter
    n_markers: int  # after the preprocessing steps
    n_columns: int  # of their design matrix
    left_out: dict[str, str]  # the methods that auto does not run, and why

    @property
    def cohort(self) -> Cohort:
        """The cohort, before the steps that each fold fits."""
        return self.input.preprocessed.cohort

    @property
    def n_cross_validations(self) -> int:
        """The study's own, one for each permutation, and one without each of several tables."""
        n_tables = len(self.procedure.constraints.candidates_by_table())
        return 1 + self.settings.validation.permutations + n_tables

    def seed(self, stage: Stage, *key: int) -> np.random.SeedSequence:
        """Return the seed of one stage."""
        root = np.random.SeedSequence(self.settings.validation.seed)
        return child_seed(root, int(stage), *key)

    def fit_to_all(self, executor: Executor) -> Fitted:
        """Run the procedure on all rows."""
        seed = self.seed(Stage.FINAL_FIT)
        return self.procedure.fit(self.cohort, self.cohort.rows, seed, executor)

    def model(
        self, fitted: Fitted, panel: Panel, *, method: str, verdict: Verdict, estimate: Estimate
    ) -> Model:
        """Return the model to save for a panel, with the held-out estimate that it goes by."""
        development = Development(
            n_samples=len(self.cohort.outcome),
            concordance=(estimate.estimate, estimate.low, estimate.high),
            apparent_concordance=fitted.apparent_concordance(panel),
        )
        return saved_model(
            fitted.prepared,
            panel,
            method=method,
            verdict=verdict,
            development=development,
            reading=self.settings.table,
            prevalence=self.settings.panel.prevalence,
        )


def set_up(source: Source, samples: Source | None, settings: Settings) -> StudySetup:
    """Read the cohort, check the settings against it, and build the methods."""
    named = settings.methods
    # What no cohort can mend is refused before a large file is read.
    settings = settings.for_methods(may_run(named), {})
    read = read_cohort(source, samples, settings)
    pipeline = read.preprocessed.pipeline
    # Options refer to markers by the names that they have after the steps.
    prepared = pipeline.fit(read.preprocessed.cohort, read.preprocessed.cohort.rows)
    constraints = constraints_of(settings, prepared, read.columns)
    if parts := read.preprocessed.parts:
        tables = table_of_each(prepared.cohort.markers.names, parts)
        constraints = replace(constraints, tables=tables)
    context = StudyContext(
        cohort=prepared.cohort,
        constraints=with_parts(constraints, pipeline, prepared.cohort),
        table=settings.table,
        panel=settings.panel,
        search=settings.search,
    )
    chosen = roster(named, settings.by_method, context)
    procedure = Procedure(
        methods=chosen.methods,
        pipeline=pipeline,
        resample=settings.search.resample,
        constraints=context.constraints,
        use_selection_rule=AUTO in named,
        challengers=chosen.asked_for,
        points=settings.panel.points,
    )
    if procedure.points:
        require_a_card_to_be_possible(settings, procedure, prepared)
    splitter: Splitter = RepeatedStratified(settings.validation.folds, settings.validation.repeats)
    if (sites := prepared.cohort.sites) is not None:
        splitter = LeaveOneSiteOut(len(sites.names))
        procedure = replace(procedure, inner=InnerSites(procedure.inner.n_folds))
    return StudySetup(
        settings=settings.for_methods(chosen.methods, chosen.left_out),
        input=read,
        procedure=procedure,
        splitter=splitter,
        n_markers=context.n_markers,
        n_columns=context.n_columns,
        left_out=chosen.left_out,
    )
