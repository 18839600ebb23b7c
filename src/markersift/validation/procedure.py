"""The procedure that is validated: from training rows to one panel, with every choice made inside.

Each outer fold runs it, and so does the final fit to all rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from markersift.cohort.types import Cohort
from markersift.core.arrays import Ints, NamedArrays
from markersift.execution.base import Executor
from markersift.execution.seeds import child_seed
from markersift.execution.threads import SERIAL
from markersift.methods.base import Proposal, Training
from markersift.methods.common.refit import Recipe, Refits
from markersift.methods.constraints import Constraints
from markersift.methods.registry import REFIT
from markersift.methods.spec import Method, Traits
from markersift.model.panel import Panel
from markersift.model.predictors.points import PointScore
from markersift.options.study import Resampler
from markersift.outcomes.base import Prediction
from markersift.preprocessing.centring import centred_scores, with_centred_rows
from markersift.preprocessing.pipeline import Pipeline, Prepared
from markersift.validation.points import PointScorer
from markersift.validation.selection import ModelSelection
from markersift.validation.selection_rule import InnerFolds
from markersift.validation.splitters import RepeatedStratified, Splitter
from markersift.validation.tuning import Tuned

INNER_FOLDS = RepeatedStratified(5)


@dataclass(frozen=True)
class Fitted:
    """The procedure as it was run on one training set."""

    prepared: Prepared  # whose markers the saved panel reads
    training: Training
    selection: ModelSelection
    scorer: PointScorer | None = None  # if the panels that may be saved are point scores

    @property
    def methods(self) -> Mapping[str, Tuned]:
        """Each method, tuned."""
        return self.selection.methods

    @property
    def winner(self) -> str:
        """The method whose panel was chosen."""
        return self.selection.choice.method

    @property
    def panel(self) -> Panel:
        """The panel that was chosen."""
        return self.selection.panel(self.selection.choice)

    @property
    def unrounded_panel(self) -> Panel:
        """The panel that was chosen, before any rounding to points."""
        return self.methods[self.winner].unrounded_panel(self.selection.choice.setting)

    def predict(self, panel: Panel, rows: Ints) -> Prediction:
        """Return a panel's prediction for some rows. Only a point score reads them as measured."""
        markers = self.training.design.markers
        if isinstance(panel.predictor, PointScore):
            markers = self.prepared.measured
        return panel.predict(markers.values, rows)

    def apparent_concordance(self, panel: Panel) -> float:
        """Return a panel's concordance on all rows of the cohort."""
        cohort = self.prepared.cohort
        return float(cohort.outcome.concordance(self.predict(panel, cohort.rows).response))


@dataclass(frozen=True, kw_only=True)
class Procedure:
    """Preprocessing, every method's search, and the choice among their panels."""

    methods: Mapping[str, Method]
    pipeline: Pipeline = field(default_factory=Pipeline)
    resample: Resampler | None = None  # in place of each method's own
    inner: Splitter = INNER_FOLDS  # of which the first repeat is used
    constraints: Constraints = field(default_factory=Constraints)
    use_selection_rule: bool = False  # and not the least loss
    # Under that rule, the methods that may replace the default. The others are only compared.
    challengers: frozenset[str] = frozenset()
    points: bool = False  # whether each panel that could be saved is rounded to a point score
    omitted: frozenset[str] = frozenset()  # methods that do not run, and could change no choice

    @cached_property
    def _one_method(self) -> bool:
        return sum(not method.traits.covariates_only for method in self.methods.values()) <= 1

    @cached_property
    def _running(self) -> dict[str, Method]:
        return {name: method for name, method in self.methods.items() if name not in self.omitted}

    @cached_property
    def entries(self) -> dict[str, Traits]:
        """All that is validated, by name, unless it is ``omitted``.

        Beside other methods, one that stores rows is followed by a linear refit of its markers.
        """
        entries = {}
        for name, method in self._running.items():
            traits = replace(method.traits, resample=self.resample or method.traits.resample)
            entries[name] = traits
            if traits.stores_rows and not self._one_method:
                entries[name + REFIT] = Traits(reference=traits.reference, resample=traits.resample)
        return entries

    @property
    def resampling(self) -> dict[str, Resampler]:
        """How the training rows are balanced, for each method that has them so."""
        every = {name: self.entries[name].resample for name in self._running}
        return {name: how for name, how in every.items() if how != "none"}

    @cached_property
    def comparison_only(self) -> set[str]:
        """The references, unless there is nothing else. No budget binds them, and none is saved."""
        references = {name for name, traits in self.entries.items() if traits.reference}
        return references if len(references) < len(self.entries) else set()

    @cached_property
    def selectable(self) -> list[str]:
        """The entries whose model may be saved."""
        names = [
            name
            for name, traits in self.entries.items()
            if name not in self.comparison_only
            and not traits.covariates_only
            and (self._one_method or not traits.stores_rows)
        ]
        if self.use_selection_rule:
            return [
                name
                for name in names
                if self.entries[name].default or name.removesuffix(REFIT) in self.challengers
            ]
        return names or [name for name, traits in self.entries.items() if traits.covariates_only]

    @cached_property
    def _bystanders(self) -> frozenset[str]:
        """The methods that cannot change which panel is chosen."""
        return frozenset(self.methods) - {name.removesuffix(REFIT) for name in self.selectable}

    @cached_property
    def unasked(self) -> frozenset[str]:
        """The methods that ``auto`` adds only to compare them, and that take time to run."""
        return frozenset(
            name
            for name in self._bystanders - self.challengers
            if self.use_selection_rule
            and not self.methods[name].traits.covariates_only
            and not self.methods[name].traits.in_every_repeat
        )

    def without(self, methods: frozenset[str]) -> "Procedure":
        """Return the procedure without some methods that cannot change its choice."""
        return replace(self, omitted=methods)

    def choice_only(self) -> "Procedure":
        """Return the procedure that chooses the same panel, and compares nothing with it."""
        return self.without(self._bystanders)

    def prepare(self, cohort: Cohort, rows: Ints) -> Prepared:
        """Fit the preprocessing to these rows, and blank the markers that the budget rules out."""
        prepared = self.pipeline.fit(cohort, rows)
        markers = self.constraints.within_budget(with_centred_rows(prepared.cohort, prepared.rows))
        return replace(prepared, cohort=replace(prepared.cohort, markers=markers))

    def training_set(
        self, prepared: Prepared, seed: np.random.SeedSequence, executor: Executor = SERIAL
    ) -> Training:
        """Return what the methods may learn from."""
        return Training.of(prepared.cohort, prepared.rows, seed, executor, self.constraints)

    def fit(
        self, cohort: Cohort, rows: Ints, seed: np.random.SeedSequence, executor: Executor = SERIAL
    ) -> Fitted:
        """Choose each method's setting, and then the panel, in inner folds of ``rows``."""
        prepared = self.prepare(cohort, rows)
        training = self.training_set(prepared, child_seed(seed, 0), executor)
        proposals = self._propose(training)

        fold = self.inner.split(cohort, rows, np.random.default_rng(child_seed(seed, 1)))[0]
        inner = InnerFolds(cohort.outcome.take(rows), fold, cohort.groups_of(rows), rows)
        splits = [
            (rows[fold != k], rows[fold == k], child_seed(seed, 1, k))
            for k in range(fold.max() + 1)
        ]
        parts = list(executor.map(Procedure._inner_fold, (self, cohort), splits, name="inner"))
        in_row_order = np.argsort(np.argsort(fold, kind="stable"))

        scorer = PointScorer(prepared, training) if self.points else None
        tuned = {}
        for name, traits in self.entries.items():
            scores = np.concatenate([part.pop(name) for part in parts], axis=1)
            scores = centred_scores(scores.take(in_row_order, axis=1), inner.outcome.blocks)
            exempt = name in self.comparison_only
            tuned[name] = Tuned(
                proposals[name],
                traits,
                training,
                inner,
                scores,
                ignore_budget=exempt,
                scorer=None if exempt else scorer,
            )
        defaults = []
        if self.use_selection_rule:
            defaults = [name for name, traits in self.entries.items() if traits.default]
        selection = ModelSelection(tuned, self.selectable, defaults, inner)
        return Fitted(scorer.as_measured if scorer else prepared, training, selection, scorer)

    def _inner_fold(
        self, cohort: Cohort, split: tuple[Ints, Ints, np.random.SeedSequence]
    ) -> NamedArrays:
        """Return each entry's scores (settings, rows, n_scores) for the held-out rows."""
        train, test, seed = split
        proposals = self._propose(self.training_set(self.prepare(cohort, train), seed))
        return {name: proposal.scores(test) for name, proposal in proposals.items()}

    def _propose(self, training: Training) -> dict[str, Proposal]:
        resamplers = {traits.resample for traits in self.entries.values()}
        resampled = {how: training.resampled(how) for how in resamplers}
        proposals: dict[str, Proposal] = {}
        for name, method in self._running.items():
            traits = self.entries[name]
            own = resampled[traits.resample]
            if traits.max_rows is not None and training.n_rows > traits.max_rows:
                own = training.subsample(traits.max_rows).resampled(traits.resample)
            proposal = method.propose(own)
            proposals[name] = proposal
            if name + REFIT in self.entries:
                recipes = [Recipe(proposal.markers(k)) for k in range(len(proposal.sizes))]
                proposals[name + REFIT] = Refits(resampled[traits.resample], recipes)
        return proposals
