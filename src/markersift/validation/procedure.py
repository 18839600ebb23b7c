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
from markersift.methods.auto import MOST_ROWS
from markersift.methods.base import Method, Proposal, Training, Traits
from markersift.methods.common.refit import Refits
from markersift.methods.constraints import Constraints
from markersift.methods.registry import COVARIATES
from markersift.model.panel import Panel
from markersift.preprocessing.arrays.steps import ArraySteps, Prepared
from markersift.preprocessing.resample import Resampler
from markersift.stats.splits import stratified_folds
from markersift.validation.recommend import InnerFolds
from markersift.validation.selection import ModelSelection
from markersift.validation.tuning import Tuned

INNER_FOLDS = 5
REFIT = "-logistic"
_DEFAULTS = ("sparse-ridge", "forward")


@dataclass(frozen=True)
class Fitted:
    prepared: Prepared  # whose markers the panels refer to
    training: Training
    contest: ModelSelection

    @property
    def methods(self) -> Mapping[str, Tuned]:
        return self.contest.methods

    @property
    def winner(self) -> str:
        return self.contest.choice.method

    @property
    def panel(self) -> Panel:
        return self.contest.panel(self.contest.choice)


@dataclass(frozen=True)
class Procedure:
    methods: Mapping[str, Method]
    resample: Resampler | None = None
    arrays: ArraySteps | None = None
    inner_folds: int = INNER_FOLDS
    demands: Constraints = field(default_factory=Constraints)
    recommends: bool = False  # by the rule of auto, and not by the least log-loss
    thinned: tuple[str, ...] = ()  # methods that learn from some of the rows

    @cached_property
    def _alone(self) -> bool:
        return len(self.methods.keys() - {COVARIATES}) <= 1

    @cached_property
    def entries(self) -> dict[str, Traits]:
        """The methods. In company, one that stores rows is followed by its logistic stand-in."""
        entries = {}
        for name, method in self.methods.items():
            traits = replace(method.traits, resample=self.resample or method.traits.resample)
            entries[name] = replace(traits, yardstick=traits.reference and self._seeks_a_panel)
            if traits.stores_rows and not self._alone:
                entries[name + REFIT] = replace(
                    entries[name], choose_by="log-loss", raw_scores=False, stores_rows=False
                )
        return entries

    @cached_property
    def _seeks_a_panel(self) -> bool:
        return not all(method.traits.reference for method in self.methods.values())

    @cached_property
    def selectable(self) -> list[str]:
        """Those whose model may be saved. A reference competes only among references."""
        names = [
            name
            for name, traits in self.entries.items()
            if not traits.yardstick
            and name != COVARIATES
            and (self._alone or not traits.stores_rows)
        ]
        # If the markers add nothing, the covariates alone are the smallest panel.
        return names + [COVARIATES] * (
            COVARIATES in self.methods and (self.recommends or not names)
        )

    def prepare(self, cohort: Cohort, rows: Ints) -> Prepared:
        """A marker that no panel within the budget can hold is made constant, so none takes it."""
        prepared = (
            self.arrays.fit(cohort, rows) if self.arrays else Prepared.unchanged(cohort, rows)
        )
        if np.all(affordable := self.demands.affordable(self.demands.kept)):
            return prepared
        markers = prepared.cohort.markers
        markers = replace(
            markers, values=np.where(np.array(affordable)[:, None], markers.values, 0.0)
        )
        return replace(prepared, cohort=replace(prepared.cohort, markers=markers))

    def fit(
        self, cohort: Cohort, rows: Ints, seed: np.random.SeedSequence, executor: Executor = SERIAL
    ) -> Fitted:
        """Choose each method's setting, and then the panel, in inner folds of ``rows``."""
        prepared = self.prepare(cohort, rows)
        training = Training.of(
            prepared.cohort, prepared.rows, child_seed(seed, 0), executor, self.demands
        )
        proposals = self._propose(training)
        y, groups = (
            cohort.outcome.codes[rows],
            None if cohort.groups is None else cohort.groups[rows],
        )
        rng = np.random.default_rng(child_seed(seed, 1))
        fold = stratified_folds(y, groups, self.inner_folds, rng)

        splits = [
            (rows[fold != k], rows[fold == k], child_seed(seed, 1, k))
            for k in range(fold.max() + 1)
        ]
        parts = list(executor.map(Procedure._inner_fold, (self, cohort), splits, name="inner"))
        in_order, inner, tuned = (
            np.argsort(np.argsort(fold, kind="stable")),
            InnerFolds(y, fold, groups),
            {},
        )
        for name, traits in self.entries.items():
            risks = np.concatenate([part.pop(name) for part in parts], axis=1)[:, in_order]
            tuned[name] = Tuned(proposals[name], traits, training, inner, risks)
        defaults = [name for name in _DEFAULTS if self.recommends and name in tuned]
        return Fitted(prepared, training, ModelSelection(tuned, self.selectable, defaults, inner))

    def _inner_fold(
        self, cohort: Cohort, split: tuple[Ints, Ints, np.random.SeedSequence]
    ) -> NamedArrays:
        train, test, seed = split
        own = self.prepare(cohort, train)
        made = self._propose(Training.of(own.cohort, own.rows, seed, SERIAL, self.demands))
        return {name: one.probabilities(test) for name, one in made.items()}

    def _propose(self, training: Training) -> dict[str, Proposal]:
        samples = {
            how: training.resampled(how) for how in {t.resample for t in self.entries.values()}
        }
        proposals: dict[str, Proposal] = {}
        for name, method in self.methods.items():
            rows = samples[self.entries[name].resample]
            own = rows
            if name in self.thinned and len(training.y) > MOST_ROWS:
                own = training.thinned(MOST_ROWS).resampled(self.entries[name].resample)
            proposals[name] = proposal = method.propose(own)
            if name + REFIT in self.entries:
                sets = [proposal.markers(k) for k in range(len(proposal.sizes))]
                proposals[name + REFIT] = Refits(rows, sets)
        return proposals
