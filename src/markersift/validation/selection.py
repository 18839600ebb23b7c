"""Choosing one panel among those of several tuned methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from markersift.model.panel import Panel
from markersift.validation.selection_rule import InnerFolds, SelectionScores, selection_scores
from markersift.validation.tuning import NO_SETTING, Tuned, least_loss


class Choice(NamedTuple):
    """One setting of one method."""

    method: str
    setting: int


@dataclass(frozen=True)
class ModelSelection:
    """The choice within one training set: by the selection rule, or else by the least loss."""

    methods: Mapping[str, Tuned]
    selectable: Sequence[str]  # the methods whose model may be saved
    default_family: Sequence[str]  # the methods that may give the default; without any, no rule
    inner: InnerFolds

    def panel(self, choice: Choice) -> Panel:
        """Return the calibrated panel of a choice."""
        return self.methods[choice.method].calibrated_panel(choice.setting)

    @cached_property
    def candidates(self) -> list[Choice]:
        """Under the rule, each method's best panel of each size. Otherwise, its own choice."""
        if self.default_family:
            return [
                Choice(name, int(setting))
                for name in self.selectable
                for setting in self.methods[name].best_of_each_cost
            ]
        own = (Choice(name, self.methods[name].setting) for name in self.selectable)
        return [choice for choice in own if choice.setting != NO_SETTING]

    @cached_property
    def default(self) -> Choice | None:
        """The largest panel of the first method of the default family that the budget leaves whole.

        If the budget cuts them all short, it is the largest affordable panel of the last.
        """
        for name in self.default_family:
            tuned = self.methods[name]
            largest = tuned.setting_within(np.inf)
            if largest == NO_SETTING:
                continue
            if tuned.costs[largest] == tuned.costs.max() or name == self.default_family[-1]:
                return Choice(name, largest)
        return None

    @cached_property
    def scores(self) -> SelectionScores | None:
        """Each candidate's score under the rule, or None where there is no default."""
        if self.default is None:
            return None
        return self._score(self.candidates, self.default, penalise_size=True)

    @cached_property
    def choice(self) -> Choice:
        """The candidate that wins."""
        if self.scores is not None:
            return self.candidates[self.scores.winner]
        return self._least_loss(self.candidates)

    def limits(self) -> list[float]:
        """Return the limits that give the points of the front across all methods."""
        return sorted({limit for name in self.selectable for limit in self.methods[name].limits()})

    def within(self, limit: float) -> Choice:
        """Return the best choice within a limit on the size or the cost."""
        own = (Choice(name, self.methods[name].setting_within(limit)) for name in self.selectable)
        choices = [choice for choice in own if choice.setting != NO_SETTING]
        family = [choice for choice in choices if choice.method in self.default_family]
        if not family:
            return self._least_loss(choices)
        default = max(family, key=self._cost)
        return choices[self._score(choices, default, penalise_size=False).winner]

    def _cost(self, choice: Choice) -> float:
        return self.methods[choice.method].costs[choice.setting]

    def _score(
        self, choices: list[Choice], default: Choice, *, penalise_size: bool
    ) -> SelectionScores:
        candidates = [
            self.methods[name].candidate(setting, same_family=name in self.default_family)
            for name, setting in choices
        ]
        return selection_scores(
            self.inner, candidates, choices.index(default), penalise_size=penalise_size
        )

    def _least_loss(self, choices: list[Choice]) -> Choice:
        choices = [one for one in choices if self.methods[one.method].sizes[one.setting]]
        if not choices:
            return Choice(self.selectable[0], NO_SETTING)
        losses = np.array([self.methods[name].tuning.losses[setting] for name, setting in choices])
        return choices[least_loss(losses, np.array(list(map(self._cost, choices))))]
