"""Which markers to believe: how they fare against decoys, and what could stand in for them."""

from collections.abc import Iterator

import numpy as np

from markersift.core.schema import Record, Vector
from markersift.methods.base import Training
from markersift.methods.stability import decoy_scores
from markersift.model.panel import Panel
from markersift.stats.roc import class_auc

LEAST_CORRELATION = 0.5
LARGEST_LOSS = 0.01  # of AUC
_TRIED, _LISTED, _MOST_MARKERS = 20, 3, 40


class Decoys(Record):
    runs: int
    threshold: float
    false_discovery_proportion: float | None  # estimated; None if no marker passes
    selected: list[str]
    above_all: list[str]  # the markers that score above every decoy
    scores: dict[str, float]  # of the best markers and of the panel's, falling
    best_decoy: float
    curve: Vector  # the estimate at each threshold 0, 0.01, ... 0.99


class Substitute(Record):
    marker: str
    correlation: float
    auc_change: float
    cost: float | None  # of the panel with it


class Replacements(Record):
    """On the training rows, through the saved model."""

    auc_change_without: float
    substitutes: list[Substitute]


def against_decoys(training: Training, panel: Panel, runs: int) -> Decoys:
    scores, names = decoy_scores(training, runs), training.design.markers.names
    order = np.argsort(-scores.real, kind="stable")
    best = order[: max(20, len(scores.selected))]
    shown = np.union1d(best[scores.real[best] > 0], panel.markers[:_MOST_MARKERS])
    shown = training.demands.without_kept(order[np.isin(order, shown)])
    return Decoys(
        runs=runs,
        threshold=scores.cut.threshold,
        false_discovery_proportion=scores.cut.estimate if len(scores.selected) else None,
        selected=[names[j] for j in scores.selected],
        above_all=[names[j] for j in order if scores.real[j] > scores.decoys.max()],
        scores={names[j]: scores.real[j] for j in shown},
        best_decoy=scores.decoys.max(),
        curve=scores.cut.curve,
    )


def replacements(training: Training, panel: Panel) -> Iterator[tuple[str, Replacements]]:
    """A substitute takes a marker's place in the model, on that marker's mean and spread."""
    design, demands, n = training.design, training.demands, len(training.y)
    if len(panel.markers) > _MOST_MARKERS:
        return
    x = panel.encoding.apply(design.markers.values, design.rows)

    def auc_with(own: np.ndarray, values: np.ndarray) -> float:
        changed = np.where(own, values, x)
        return float(class_auc(training.y, panel.predictor.predict(changed).probabilities))

    usual = auc_with(np.zeros(x.shape[1], bool), x)
    outside = np.isnan(design.level) & ~np.isin(design.marker, panel.markers)
    for j in demands.without_kept(panel.markers):
        own, column, found = panel.encoding.marker == j, design.starts[j], []
        correlations = (
            outside * (j not in design.markers.levels) * (design.x @ design.x[column] / n)
        )
        for other in np.argsort(-abs(correlations), kind="stable")[:_TRIED]:
            if abs(r := float(correlations[other])) < LEAST_CORRELATION:
                break
            values = design.mean[column] + np.sign(r) * design.sd[column] * design.x[other, :n]
            change = auc_with(own, values[:, None]) - usual
            swapped = np.append(panel.markers[panel.markers != j], design.marker[other])
            cost = None if demands.prices is None else demands.prices.cost(swapped)
            if change >= -LARGEST_LOSS and (cost or 0) <= demands.budget:
                name = design.markers.names[design.marker[other]]
                found.append(Substitute(marker=name, correlation=r, auc_change=change, cost=cost))
        found.sort(key=lambda one: -one.auc_change)
        without = auc_with(own, x.mean(axis=0)) - usual
        yield (
            design.markers.names[j],
            Replacements(auc_change_without=without, substitutes=found[:_LISTED]),
        )
