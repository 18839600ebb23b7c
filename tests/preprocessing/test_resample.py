"""Resampling to balance the classes."""

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors
from support import built_methods, cohort_of, frame, shifted, training_of

from markersift.execution.threads import Threads
from markersift.methods.base import Training
from markersift.validation.nested import Plan, cross_validate
from markersift.validation.procedure import Procedure
from markersift.validation.splitters import RepeatedStratified

SEED = np.random.SeedSequence(0)


@pytest.mark.parametrize(
    ("how", "counts"),
    [("over", [45, 45]), ("under", [15, 15]), ("smote", [45, 45]), ("both", None)],
)
def test_resamplers_even_the_classes_and_keep_copies_in_one_group(how, counts):
    x, y = shifted(1)[0], (np.arange(60) % 4 == 0) * 1
    sample = training_of(x, y).resampled(how)
    values = sample.design.markers.values[:, sample.design.rows].T
    assert np.array_equal(sample.y, y[sample.groups])
    if how == "both":
        assert len(sample.y) == 60
        assert 20 < sample.y.sum() < 40
        assert len(set(sample.groups[sample.y == 0])) < sum(sample.y == 0)
    else:
        assert np.bincount(sample.y).tolist() == counts
    if how != "smote":
        assert np.array_equal(values, x[sample.groups])


@pytest.mark.parametrize("n_cases", [3, 15])
def test_smote_lies_between_near_neighbours_and_keeps_categories(n_cases):
    x, y = shifted(2)[0], (np.arange(60) < 15) * 1
    cohort = cohort_of(frame(x, y, grade=list("abc") * 20))
    sample = Training.of(cohort, np.arange(15 - n_cases, 60), SEED).resampled("smote")
    values, new = sample.design.markers.values[:, sample.design.rows].T, slice(45 + n_cases, None)
    first, second = values[sample.groups[new]], values[sample.partner[new]]
    share = ((values[new] - first) / np.where(second == first, np.nan, second - first))[:, :8]
    assert np.all((share > 0) & (share < 1) & (abs(share - share[:, :1]) < 1e-9))
    assert np.array_equal(values[new, 8], first[:, 8])
    cases = sample.original.design.x[:, :n_cases].T
    nearest = NearestNeighbors(n_neighbors=min(5, n_cases - 1)).fit(cases).kneighbors()[1]
    assert (nearest[sample.groups[new]] == sample.partner[new, None]).any(axis=1).all()


@pytest.mark.parametrize("resample", ["none", "over", "under", "both", "smote"])
def test_on_imbalanced_noise_risks_stay_at_the_prevalence(resample):
    """benchmarks/resampling.py runs more cohorts, and every method."""
    names, aucs, risks = ("graph", "ridge", "mcp", "lasso-rfe", "knn"), [], []
    for seed in range(8):
        y = (np.arange(80) < 20) * 1
        cohort = cohort_of(frame(shifted(seed, 80, p=60)[0], y))
        methods = built_methods(cohort, names, graph_screen=20)
        procedure = Procedure(methods=methods, resample=resample, inner=RepeatedStratified(3))
        plan = Plan(procedure=procedure, splitter=RepeatedStratified(3), executor=Threads(2))
        nested = cross_validate(plan, cohort, plan.folds(cohort, SEED), SEED).methods
        aucs.append([nested[name].ranking.concordance(cohort.outcome) for name in names])
        risks.append([nested[name].response[..., 1].mean() for name in names])
    assert 0.45 < np.mean(aucs) < 0.55
    assert np.mean(risks, axis=0) == pytest.approx(0.25, abs=0.05)
