"""The procedure that is validated: from training rows to one panel, with every choice made inside.

Each outer fold runs it, and so does the final fit to all rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from markersift.arrays import Floats, Ints
from markersift.cohort.types import Cohort
from markersift.methods.base import (
    Method,
    PanelList,
    Proposal,
    Training,
    Traits,
)
from markersift.methods.penalized import logistic_refit
from markersift.model.panel import Panel
from markersift.parallel import child_seed, spread
from markersift.preprocessing.arrays.steps import ArraySteps, Prepared
from markersift.preprocessing.resample import Resampler
from markersift.stats.splits import stratified_folds
from markersift.validation.tuning import Tuned, best_of

INNER_FOLDS = 5
REFIT = "-logistic"


@dataclass(frozen=True)
class Fitted:
    prepared: Prepared  # whose markers the panels refer to
    methods: dict[str, Tuned]
    winner: str

    @property
    def panel(self) -> Panel:
        return self.methods[self.winner].panel


@dataclass(frozen=True)
class Procedure:
    methods: Mapping[str, Method]
    resample: Resampler | None = None
    arrays: ArraySteps | None = None
    inner_folds: int = INNER_FOLDS

    @cached_property
    def entries(self) -> dict[str, Traits]:
        """The methods. In company, one that stores rows is followed by its logistic stand-in."""
        entries = {}
        for name, method in self.methods.items():
            traits = replace(method.traits, resample=self.resample or method.traits.resample)
            entries[name] = traits
            if traits.stores_rows and len(self.methods) > 1:
                entries[name + REFIT] = replace(
                    traits, choose_by="log-loss", raw_scores=False, stores_rows=False
                )
        return entries

    @cached_property
    def contestants(self) -> list[str]:
        """Those whose model may be saved. A reference competes only among references."""
        savable = [
            n for n, t in self.entries.items() if not t.stores_rows or len(self.methods) == 1
        ]
        return [name for name in savable if not self.entries[name].reference] or savable

    def prepare(self, cohort: Cohort, rows: Ints) -> Prepared:
        return self.arrays.fit(cohort, rows) if self.arrays else Prepared.unchanged(cohort, rows)

    def fit(
        self, cohort: Cohort, rows: Ints, seed: np.random.SeedSequence, jobs: int | None = 1
    ) -> Fitted:
        """Choose each method's setting, and then the method, in inner folds of ``rows``."""
        prepared = self.prepare(cohort, rows)
        training = Training.of(prepared.cohort, prepared.rows, child_seed(seed, 0), jobs)
        proposals = self._propose(training)
        y, groups = (
            cohort.outcome.codes[rows],
            None if cohort.groups is None else cohort.groups[rows],
        )
        fold = stratified_folds(
            y, groups, self.inner_folds, np.random.default_rng(child_seed(seed, 1))
        )

        def held_out(k: int) -> dict[str, Floats]:
            inner = self.prepare(cohort, rows[fold != k])
            made = self._propose(Training.of(inner.cohort, inner.rows, child_seed(seed, 1, k)))
            return {
                name: proposal.probabilities(rows[fold == k]) for name, proposal in made.items()
            }

        parts = list(spread(held_out, range(fold.max() + 1), jobs))
        in_order, tuned = np.argsort(np.argsort(fold, kind="stable")), {}
        for name, traits in self.entries.items():
            risks = np.concatenate([part.pop(name) for part in parts], axis=1)[:, in_order]
            tuned[name] = Tuned(proposals[name], traits, training, y, fold, risks)
        rivals = [tuned[name] for name in self.contestants]
        winner = best_of(
            np.array([rival.tuning.losses[rival.setting] for rival in rivals]),
            np.array([len(rival.panel.markers) for rival in rivals]),
        )
        return Fitted(prepared, tuned, self.contestants[winner])

    def _propose(self, training: Training) -> dict[str, Proposal]:
        samples = {
            how: training.resampled(how) for how in {t.resample for t in self.entries.values()}
        }
        proposals: dict[str, Proposal] = {}
        for name, method in self.methods.items():
            rows = samples[self.entries[name].resample]
            proposals[name] = proposal = method.propose(rows)
            if name + REFIT in self.entries:
                sets = (proposal.panel(k).markers for k in range(len(proposal.sizes)))
                proposals[name + REFIT] = PanelList(
                    rows, [logistic_refit(rows, one) for one in sets]
                )
        return proposals
