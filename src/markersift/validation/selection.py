"""Choosing one panel among those of several tuned methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from markersift.model.panel import Panel
from markersift.validation.recommend import InnerFolds, Standing, standings
from markersift.validation.tuning import NONE, Tuned, best_of


class Choice(NamedTuple):
    method: str
    setting: int


@dataclass(frozen=True)
class ModelSelection:
    """With ``defaults``, by the rule of ``recommend``; without, by the least log-loss."""

    methods: Mapping[str, Tuned]
    selectable: Sequence[str]
    defaults: Sequence[str]  # the first whose largest panel is within the budget gives the default
    inner: InnerFolds

    def panel(self, choice: Choice) -> Panel:
        return self.methods[choice.method].finished(choice.setting)

    @cached_property
    def candidates(self) -> list[Choice]:
        if not self.defaults:
            own = (Choice(name, self.methods[name].setting) for name in self.selectable)
            return [choice for choice in own if choice.setting != NONE]
        return [Choice(name, int(k)) for name in self.selectable for k in self.methods[name].rungs]

    @cached_property
    def default(self) -> Choice | None:
        for name in self.defaults:
            tuned = self.methods[name]
            whole = len(tuned.rungs) and tuned.burdens[tuned.rungs[-1]] == tuned.burdens.max()
            if whole or (name == self.defaults[-1] and len(tuned.rungs)):
                return Choice(name, int(tuned.rungs[-1]))
        return None

    @cached_property
    def standing(self) -> Standing | None:
        return self.default and self._ranked(self.candidates, self.default, thrift=True)

    @cached_property
    def choice(self) -> Choice:
        if self.standing is not None:
            return self.candidates[self.standing.winner]
        return self._least_loss(self.candidates)

    def limits(self) -> list[float]:
        """Of the front across all methods."""
        every = [limit for name in self.selectable for limit in self.methods[name].limits()]
        return sorted(set(every))

    def within(self, limit: float) -> Choice:
        """The best use of this size or cost."""
        own = (Choice(name, self.methods[name].setting_within(limit)) for name in self.selectable)
        choices = [choice for choice in own if choice.setting != NONE]
        simple = [choice for choice in choices if choice.method in self.defaults]
        if not simple:
            return self._least_loss(choices)
        default = max(simple, key=lambda one: self.methods[one.method].burdens[one.setting])
        return choices[self._ranked(choices, default, thrift=False).winner]

    def _ranked(self, choices: list[Choice], default: Choice, *, thrift: bool) -> Standing:
        risks, sizes, burdens = (
            np.array([getattr(self.methods[name], figure)[k] for name, k in choices])
            for figure in ("risks", "sizes", "burdens")
        )
        kin = np.array([name in self.defaults for name, _ in choices])
        return standings(
            self.inner, risks, sizes, burdens, kin, choices.index(default), thrift=thrift
        )

    def _least_loss(self, choices: list[Choice]) -> Choice:
        choices = [one for one in choices if self.methods[one.method].sizes[one.setting]]
        if not choices:
            return Choice(self.selectable[0], NONE)
        losses = np.array([self.methods[name].tuning.losses[k] for name, k in choices])
        return choices[best_of(losses, np.array([self.methods[m].burdens[k] for m, k in choices]))]
