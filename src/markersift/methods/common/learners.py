"""Common learners, fitted to some markers and turned into predictors that can be saved.

scikit-learn is imported on use: it takes longer to load than many studies take to run.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from markersift.core.arrays import Floats, Ints
from markersift.kernels.svm import fit_svm
from markersift.methods.base import Training
from markersift.methods.common.panels import empty_panel
from markersift.model.panel import Panel
from markersift.model.predictors.base import Predictor
from markersift.model.predictors.neighbours import Metric, Neighbours
from markersift.model.predictors.svm import SupportVectors
from markersift.model.predictors.trees import Trees
from markersift.stats.columns import mean_and_sd

Fit = Callable[[Floats, Ints, int], Predictor]  # takes x (rows, columns), class codes and a seed


def fit_panel(fit: Fit, training: Training, markers: Ints) -> Panel:
    """Return the panel of a learner fitted to these markers, or the empty one if none varies."""
    design = training.design
    columns = design.columns_of(markers)
    if not design.sd[columns].any():
        return empty_panel(training)
    encoding = design.encoding(columns)
    x = encoding.apply(design.markers.values, design.rows)
    seed = int(training.seed.generate_state(1)[0])
    return Panel(encoding, fit(x, training.y, seed), training.outcome.identity_link())


def _standardise(x: Floats) -> tuple[Floats, Floats, Floats]:
    """Return z = (x - mean) * scale, the mean, and the scale, which is 1 / SD."""
    mean, sd = mean_and_sd(x)
    scale = 1 / sd
    return (x - mean) * scale, mean, scale


def svm(x: Floats, y: Ints, seed: int) -> SupportVectors:
    """Fit a support vector machine with a radial kernel, C = 1 and gamma = 1 / columns.

    With more than two classes, each class is fitted against the rest.
    """
    z, mean, scale = _standardise(x)
    gamma = 1 / x.shape[1]
    n_classes = y.max() + 1
    coef = np.zeros((n_classes, len(y)))
    intercept = np.zeros(n_classes)
    first_fitted = 1 if n_classes == 2 else 0
    for k in range(first_fitted, n_classes):
        coef[k], intercept[k] = fit_svm(z, np.where(y == k, 1.0, -1.0), gamma)
    support = coef.any(axis=0)
    return SupportVectors(
        mean=mean,
        scale=scale,
        rows=z[support],
        gamma=gamma,
        coef=coef[:, support],
        intercept=intercept,
    )


def knn(x: Floats, y: Ints, seed: int) -> Neighbours:
    """Return the classifier of the five nearest neighbours on the standardised columns."""
    z, mean, scale = _standardise(x)
    metric = Metric(weights=np.ones(x.shape[1]), rows=np.arange(len(y)))
    return Neighbours(mean=mean, scale=scale, rows=z, k=min(5, len(y)), labels=y, views=[metric])


def random_forest(x: Floats, y: Ints, seed: int) -> Trees:
    """Fit a random forest of 100 trees, whose class probabilities are averaged."""
    from sklearn.ensemble import RandomForestClassifier

    z, mean, scale = _standardise(x)
    forest = RandomForestClassifier(n_estimators=100, random_state=seed).fit(z, y)
    trees = [estimator.tree_ for estimator in forest]
    values = [tree.value[:, 0] / len(trees) for tree in trees]
    return _as_predictor(trees, values, mean, scale)


def adaboost(x: Floats, y: Ints, seed: int) -> Trees:
    """Fit AdaBoost with up to 50 stumps, each of which votes with its weight."""
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    z, mean, scale = _standardise(x)
    n_classes = y.max() + 1
    stump = DecisionTreeClassifier(max_depth=1, random_state=seed).fit(z, y)
    if stump.score(z, y) <= 1 / n_classes + 1e-9:  # boosting refuses to start from chance
        return _as_predictor([stump.tree_], [stump.tree_.value[:, 0]], mean, scale)

    boosted = AdaBoostClassifier(n_estimators=50, random_state=seed).fit(z, y)
    trees = [estimator.tree_ for estimator in boosted]
    weights = boosted.estimator_weights_  # there are 50, also if boosting stopped early
    votes = [np.eye(n_classes)[tree.value[:, 0].argmax(axis=1)] for tree in trees]
    values = [vote * weight / weights.sum() for vote, weight in zip(votes, weights, strict=False)]
    return _as_predictor(trees, values, mean, scale)


def _as_predictor(trees: Sequence[Any], values: list[Floats], mean: Floats, scale: Floats) -> Trees:
    """Join scikit-learn's trees into one table of nodes, with cuts in the markers' own units.

    The trees are grown on standardised columns, since scikit-learn cannot split tiny units.
    ``values`` has each tree's scores (nodes, classes). A leaf becomes its own child.
    """
    n_nodes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *n_nodes[:-1]])
    root_of_node = np.repeat(roots, n_nodes)
    nodes = np.arange(sum(n_nodes))

    def joined(attribute: str) -> Any:
        return np.concatenate([getattr(tree, attribute) for tree in trees])

    is_leaf = joined("children_left") < 0
    column = np.where(is_leaf, 0, joined("feature"))
    cut = joined("threshold") / np.where(is_leaf, 1.0, scale[column]) + mean[column]
    return Trees(
        roots=roots,
        column=column,
        cut=np.where(is_leaf, 0.0, cut),
        left=np.where(is_leaf, nodes, joined("children_left") + root_of_node),
        right=np.where(is_leaf, nodes, joined("children_right") + root_of_node),
        value=np.vstack(values) * is_leaf[:, None],
    )
