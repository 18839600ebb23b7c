"""scikit-learn's learners, fitted to some markers and turned into predictors that can be saved.

scikit-learn is imported on use: it takes longer to load than many studies take to run.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.methods.base import Training
from markersift.methods.common.panels import empty_panel
from markersift.model.panel import Panel
from markersift.model.predictors.base import Predictor
from markersift.model.predictors.neighbours import Metric, Neighbours
from markersift.model.predictors.svm import SupportVectors
from markersift.model.predictors.trees import Trees
from markersift.stats.columns import mean_and_sd

Fit = Callable[[Floats, Ints, int], Predictor]  # of x (rows, columns), y and a seed


def fit_panel(fit: Fit, training: Training, markers: Ints) -> Panel:
    design = training.design
    columns = design.columns_of(markers)
    if not design.sd[columns].any():
        return empty_panel(training)
    encoding, seed = design.encoding(columns), int(training.seed.generate_state(1)[0])
    return Panel(
        encoding,
        fit(encoding.apply(design.markers.values, design.rows), training.y, seed),
        training.outcome.identity_link(),
    )


def _standardised(x: Floats) -> tuple[dict[str, Any], Floats]:
    mean, sd = mean_and_sd(x)
    scale = 1 / sd
    return {"mean": mean, "scale": scale}, (x - mean) * scale


def svm(x: Floats, y: Ints, seed: int) -> SupportVectors:
    """Radial kernel, C = 1 and gamma = 1 / columns. Past two classes, each against the rest."""
    from sklearn import config_context
    from sklearn.svm import SVC

    (scaling, z), gamma, n_classes = _standardised(x), 1 / x.shape[1], y.max() + 1
    coef, intercept = np.zeros((n_classes, len(y))), np.zeros(n_classes)
    for k in range(1 if n_classes == 2 else 0, n_classes):
        with config_context(assume_finite=True, skip_parameter_validation=True):
            machine = SVC(C=1.0, gamma=gamma, random_state=seed).fit(z, y == k)
        coef[k, machine.support_], intercept[k] = machine.dual_coef_[0], machine.intercept_[0]
    support = coef.any(axis=0)
    return SupportVectors(
        **scaling,
        rows=z[support],
        gamma=gamma,
        coef=coef[:, support],
        intercept=intercept,
    )


def knn(x: Floats, y: Ints, seed: int) -> Neighbours:
    scaling, z = _standardised(x)
    view = Metric(weights=np.ones(x.shape[1]), rows=np.arange(len(y)))
    return Neighbours(**scaling, rows=z, k=min(5, len(y)), labels=y, views=[view])


def random_forest(x: Floats, y: Ints, seed: int) -> Trees:
    from sklearn.ensemble import RandomForestClassifier

    scaling, z = _standardised(x)
    trees = [one.tree_ for one in RandomForestClassifier(100, random_state=seed).fit(z, y)]
    return _trees(trees, [tree.value[:, 0] / len(trees) for tree in trees], **scaling)


def adaboost(x: Floats, y: Ints, seed: int) -> Trees:
    """Fifty stumps, each voting with its weight."""
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    scaling, z = _standardised(x)
    first = DecisionTreeClassifier(max_depth=1, random_state=seed).fit(z, y)
    if first.score(z, y) <= 1 / (y.max() + 1) + 1e-9:  # boosting refuses to start from chance
        return _trees([first.tree_], [first.tree_.value[:, 0]], **scaling)
    boosted = AdaBoostClassifier(n_estimators=50, random_state=seed).fit(z, y)
    trees, weights = [one.tree_ for one in boosted], boosted.estimator_weights_
    votes = [np.eye(y.max() + 1)[tree.value[:, 0].argmax(axis=1)] for tree in trees]
    values = [vote * weight / weights.sum() for vote, weight in zip(votes, weights, strict=False)]
    return _trees(trees, values, **scaling)


def _trees(trees: Sequence[Any], values: list[Floats], mean: Floats, scale: Floats) -> Trees:
    """They are grown on standardised columns, since scikit-learn cannot split tiny units."""
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    offset, own = np.repeat(roots, sizes), np.arange(sum(sizes))

    def joined(name: str) -> Any:
        return np.concatenate([getattr(tree, name) for tree in trees])

    leaf = joined("children_left") < 0
    column = np.where(leaf, 0, joined("feature"))
    cut = joined("threshold") / np.where(leaf, 1.0, scale[column]) + mean[column]
    return Trees(
        roots=roots,
        column=column,
        cut=np.where(leaf, 0.0, cut),
        left=np.where(leaf, own, joined("children_left") + offset),
        right=np.where(leaf, own, joined("children_right") + offset),
        value=np.vstack(values) * leaf[:, None],
    )
