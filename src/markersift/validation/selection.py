"""Choosing one panel among those of several tuned methods."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from markersift.model.panel import Panel
from markersift.validation.selection_rule import (
    Candidate,
    Challenge,
    InnerFolds,
    challenge,
    ranked,
    responses_of,
    size_penalties,
)
from markersift.validation.tuning import NO_SETTING, Tuned, least_loss

TYPICAL_DIFFERENCE = 2  # markers, between the saved panel and the outer folds' mean


class Choice(NamedTuple):
    """One setting of one method."""

    method: str
    setting: int


class Typical(NamedTuple):
    """What the outer folds mostly chose, which the saved model must be like."""

    method: str
    mean_size: float


@dataclass(frozen=True)
class ModelSelection:
    """The choice within one training set: by the selection rules, or else by the least loss."""

    methods: Mapping[str, Tuned]
    selectable: Sequence[str]  # the methods whose model may be saved
    defaults: Sequence[str]  # the methods that may give the default; without any, no rule
    inner: InnerFolds
    typical: Typical | None = None

    def panel(self, choice: Choice) -> Panel:
        """Return the calibrated panel of a choice."""
        return self.methods[choice.method].calibrated_panel(choice.setting)

    @cached_property
    def candidates(self) -> list[Choice]:
        """Under the rules, each method's best panel of each size. Otherwise, its own choice."""
        if self.defaults:
            return [
                Choice(name, int(setting))
                for name in self.selectable
                for setting in self.methods[name].best_of_each_cost
            ]
        own = (Choice(name, self.methods[name].setting) for name in self.selectable)
        return [choice for choice in own if choice.setting != NO_SETTING]

    @cached_property
    def default(self) -> Choice | None:
        """The own choice of the first default method that has a panel within the budget."""
        own = (Choice(name, self.methods[name].setting) for name in self.defaults)
        return next((choice for choice in own if choice.setting != NO_SETTING), None)

    @cached_property
    def scores(self) -> Challenge | None:
        """Each candidate's score against the default, or None where there is no default.

        The other sizes of the default's method have their scores under the rule for the size.
        """
        if self.default is None:
            return None
        candidates = self._as_candidates(self.candidates)
        default = self.candidates.index(self.default)
        found = challenge(self.inner, responses_of(candidates), default)
        scores = found.score - size_penalties(self.inner.outcome, candidates, candidates[default])
        own = [choice.method == self.default.method for choice in self.candidates]
        scores[own] = self.methods[self.default.method].size_scores
        return found._replace(score=scores)

    @cached_property
    def choice(self) -> Choice:
        """The candidate that wins: of the typical ones, if the outer folds have been run."""
        if self.default is None:
            return self._least_loss(self.candidates)
        if len(self.selectable) == 1:  # then nothing challenges it
            scores = self.methods[self.default.method].size_scores
        else:
            assert self.scores is not None
            scores = self.scores.score
        order = ranked(self._as_candidates(self.candidates), scores)
        return min((self.candidates[k] for k in order), key=self._distance_from_typical)

    def _distance_from_typical(self, choice: Choice) -> tuple[bool, float]:
        if self.typical is None:
            return False, 0.0
        difference = abs(self.methods[choice.method].sizes[choice.setting] - self.typical.mean_size)
        return choice.method != self.typical.method, max(difference, TYPICAL_DIFFERENCE)

    def like(self, winners: Sequence[str], sizes: Sequence[int]) -> "ModelSelection":
        """Return the selection that keeps to the outer folds' usual method, and near their size."""
        ((method, _),) = Counter(winners).most_common(1)
        return replace(self, typical=Typical(method, float(np.mean(sizes))))

    def limits(self) -> list[float]:
        """Return the limits that give the points of the front across all methods."""
        return sorted({limit for name in self.selectable for limit in self.methods[name].limits()})

    def within(self, limit: float) -> Choice:
        """Return the best choice within a limit on the size or the cost."""
        own = (Choice(name, self.methods[name].setting_within(limit)) for name in self.selectable)
        choices = [choice for choice in own if choice.setting != NO_SETTING]
        default = next((k for k, one in enumerate(choices) if one.method in self.defaults), None)
        if default is None or len(choices) == 1:
            return self._least_loss(choices)
        candidates = self._as_candidates(choices)
        return choices[
            ranked(candidates, challenge(self.inner, responses_of(candidates), default).score)[0]
        ]

    def _cost(self, choice: Choice) -> float:
        return self.methods[choice.method].costs[choice.setting]

    def _as_candidates(self, choices: list[Choice]) -> list[Candidate]:
        return [self.methods[name].candidate(setting) for name, setting in choices]

    def _least_loss(self, choices: list[Choice]) -> Choice:
        choices = [one for one in choices if self.methods[one.method].sizes[one.setting]]
        if not choices:
            return Choice(self.selectable[0], NO_SETTING)
        losses = np.array([self.methods[name].tuning.losses[setting] for name, setting in choices])
        return choices[least_loss(losses, np.array(list(map(self._cost, choices))))]
