"""The methods' part of the results: how each did alone, the fronts, and why one panel won."""

from collections.abc import Callable, Mapping
from itertools import combinations

import numpy as np

from markersift.evaluation.held_out import HeldOut
from markersift.evaluation.intervals import Intervals
from markersift.evaluation.measures import measures_of
from markersift.methods.base import Description
from markersift.model.panel import Panel
from markersift.options.study import AUTO
from markersift.results.estimates import ConcordanceEstimate, Difference
from markersift.results.study import AddedValue, Contender, FrontPoint, MethodResult
from markersift.validation.nested import Nested
from markersift.validation.procedure import Fitted
from markersift.validation.selection import Choice


class MethodComparison:
    """Joins each method's fit to all rows with its held-out predictions on the same folds."""

    def __init__(
        self,
        fitted: Fitted,
        descriptions: Mapping[str, Description],
        nested: Nested,
        intervals: Intervals,
    ) -> None:
        self._fitted = fitted
        self._descriptions = descriptions
        self._nested = nested
        self._intervals = intervals
        self._markers = fitted.prepared.cohort.markers
        self._constraints = fitted.training.constraints
        self._measures = measures_of(fitted.prepared.cohort, intervals)

    def concordance(self, held_out: HeldOut, panel: Panel) -> ConcordanceEstimate:
        """Return the held-out concordance, beside the apparent one of the panel on all rows."""
        estimate = self._intervals.concordance(held_out.ranking)
        return ConcordanceEstimate.of(estimate, self._fitted.apparent_concordance(panel))

    def front(self) -> list[FrontPoint]:
        """Return the Pareto front across all methods."""
        return self._front(None, self._fitted.selection.within)

    def _front(self, name: str | None, within: Callable[[float], Choice]) -> list[FrontPoint]:
        points: list[FrontPoint] = []
        for limit, held_out in self._nested.fronts.get(name, {}).items():
            choice = within(limit)
            panel = self._fitted.selection.panel(choice)
            markers = self._markers.names_of(panel.markers)
            cost = self._constraints.cost(panel.markers)
            repeated = cost is None and any(markers == point.markers for point in points)
            # A point score drops markers, so a higher limit need not give a size that is new.
            if cost is None and points and self._fitted.scorer is not None:
                repeated = len(markers) <= len(points[-1].markers)
            if markers and not repeated:
                point = FrontPoint(
                    limit=limit,
                    method=choice.method,
                    markers=markers,
                    cost=cost,
                    concordance=self._intervals.concordance(held_out.ranking),
                    details=self._descriptions[choice.method].points.get(choice.setting, {}),
                )
                points.append(point)
        return points

    def method(self, name: str) -> MethodResult:
        """Return how one method did on its own."""
        tuned = self._fitted.methods[name]
        held_out = self._nested.methods[name]
        winners = self._nested.winners
        return MethodResult(
            concordance=self.concordance(held_out, tuned.panel),
            markers=self._markers.names_of(tuned.panel.markers),
            cost=self._constraints.cost(tuned.panel.markers),
            repeats=len(held_out.folds),
            reference=tuned.traits.reference,
            chosen=winners.count(name) / len(winners),
            front=self._front(name, lambda limit: Choice(name, tuned.setting_within(limit))),
            facts=self._descriptions[name].facts,
            exhibits=self._descriptions[name].exhibits,
            **self._measures.method_curves(held_out),
        )

    def differences(self, *, against_whole: bool) -> list[Difference]:
        """Return the paired difference of each two methods, or of auto and each method."""
        held_out = {**self._nested.methods, AUTO: self._nested.whole}
        pairs = list(combinations(self._nested.methods, 2))
        if against_whole:
            pairs = [(AUTO, name) for name in self._nested.methods]
        differences = []
        for first, second in pairs:
            n_repeats = min(len(held_out[first].folds), len(held_out[second].folds))
            rankings = (held_out[name].ranking.first(n_repeats) for name in (first, second))
            paired = self._intervals.difference(*rankings)
            differences.append(Difference(first=first, second=second, **dict(paired)))
        return differences

    def contenders(self) -> list[Contender]:
        """Return the default panel, the other sizes of its method, and each other method's best."""
        selection = self._fitted.selection
        scores = selection.scores
        if scores is None or selection.default is None:
            return []
        contenders: list[Contender] = []
        for k in np.argsort(-scores.score, kind="stable").tolist():
            choice = selection.candidates[k]
            listed = any(contender.method == choice.method for contender in contenders)
            if listed and choice.method != selection.default.method:
                continue
            markers = selection.panel(choice).markers
            contender = Contender(
                method=choice.method,
                size=len(markers),
                cost=self._constraints.cost(markers),
                inner_concordance=scores.concordance[k],
                standard_error=scores.standard_error[k],
                score=scores.score[k],
                default=choice == selection.default,
                chosen=choice == selection.choice,
            )
            contenders.append(contender)
        return contenders

    def added_value(self) -> AddedValue | None:
        """Return the gain of the whole procedure over the covariates alone, if there are any."""
        names = self._markers.names_of(self._constraints.covariates)
        for name, tuned in self._fitted.methods.items():
            if tuned.traits.covariates_only:
                alone = self._nested.methods[name]
                return self._measures.added_value(names, self._nested.whole, alone)
        return None
