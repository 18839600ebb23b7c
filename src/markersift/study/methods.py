"""The methods' part of the results: how each did alone, the fronts, and why one panel won."""

from collections.abc import Callable, Mapping

import numpy as np

from markersift.methods.base import Description
from markersift.methods.registry import COVARIATES
from markersift.model.panel import Panel
from markersift.stats.calibration import squared_errors
from markersift.study.final import apparent_auc
from markersift.study.results import AddedValue, Contender, FrontPoint, MethodResult
from markersift.validation.comparison import cut_offs
from markersift.validation.intervals import Bootstrap
from markersift.validation.nested import HeldOut, Nested
from markersift.validation.performance import AucEstimate, mean_roc, shown_classes
from markersift.validation.procedure import Fitted
from markersift.validation.selection import Choice


class Summaries:
    def __init__(
        self,
        fitted: Fitted,
        described: Mapping[str, Description],
        nested: Nested,
        bootstrap: Bootstrap,
    ) -> None:
        self._fitted, self._described = fitted, described
        self._nested, self._bootstrap, self._cohort = nested, bootstrap, fitted.prepared.cohort

    def _names(self, panel: Panel) -> list[str]:
        return [self._cohort.markers.names[j] for j in panel.markers]

    def cost(self, panel: Panel) -> float | None:
        prices = self._fitted.training.demands.prices
        return None if prices is None else prices.cost(panel.markers)

    def auc(self, held_out: HeldOut, panel: Panel) -> AucEstimate:
        return AucEstimate(
            **dict(self._bootstrap.auc(held_out)), apparent=apparent_auc(self._cohort, panel)
        )

    def _front(self, name: str | None, within: Callable[[float], Choice]) -> list[FrontPoint]:
        points: list[FrontPoint] = []
        for limit, held_out in self._nested.fronts.get(name, {}).items():
            choice = within(limit)
            panel = self._fitted.contest.panel(choice)
            new = all(self._names(panel) != point.markers for point in points)
            if len(panel.markers) and (new or self.cost(panel) is not None):
                point = FrontPoint(
                    limit=limit,
                    method=choice.method,
                    markers=self._names(panel),
                    cost=self.cost(panel),
                    auc=self._bootstrap.auc(held_out),
                    details=self._described[choice.method].points.get(choice.setting, {}),
                )
                points.append(point)
        return points

    def front(self) -> list[FrontPoint]:
        return self._front(None, self._fitted.contest.within)

    def method(self, name: str, *, reference: bool) -> MethodResult:
        tuned, description, nested = self._fitted.methods[name], self._described[name], self._nested
        y, held_out = self._cohort.outcome.codes, nested.methods[name]
        return MethodResult(
            auc=self.auc(held_out, tuned.panel),
            markers=self._names(tuned.panel),
            cost=self.cost(tuned.panel),
            reference=reference,
            chosen=nested.winners.count(name) / len(nested.winners),
            roc=mean_roc(y, held_out, shown_classes(y)),
            cut_offs=list(cut_offs(y, held_out)),
            front=self._front(name, lambda limit: Choice(name, tuned.setting_within(limit))),
            facts=description.facts,
            exhibits=description.exhibits,
        )

    def contenders(self) -> list[Contender]:
        """The default panel, the other sizes of its method, and the best of each other method."""
        contest = self._fitted.contest
        if (standing := contest.standing) is None or contest.default is None:
            return []
        found, seen = [], set()
        for k in np.argsort(-standing.score, kind="stable").tolist():
            name = (choice := contest.candidates[k]).method
            if name == contest.default.method or name not in seen:
                seen.add(name)
                panel = contest.panel(choice)
                contender = Contender(
                    method=name,
                    size=len(panel.markers),
                    cost=self.cost(panel),
                    inner_auc=standing.auc[k],
                    standard_error=standing.error[k],
                    score=standing.score[k],
                    default=choice == contest.default,
                    chosen=choice == contest.choice,
                )
                found.append(contender)
        return found

    def added_value(self) -> AddedValue | None:
        if COVARIATES not in self._nested.methods or not len(self._fitted.training.demands.kept):
            return None
        y, both = self._cohort.outcome.codes, (self._nested.whole, self._nested.methods[COVARIATES])
        errors = [squared_errors(y, one.probabilities) for one in both]
        return AddedValue(
            covariates=[self._cohort.markers.names[j] for j in self._fitted.training.demands.kept],
            auc_gain=self._bootstrap.auc_difference(*both),
            brier_gain=self._bootstrap.mean(errors[1] - errors[0]),
        )
