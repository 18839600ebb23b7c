"""The compiled search against a plain float64 enumeration that shares no code with it."""

from functools import cmp_to_key
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from support import cohort_of, frame, shifted

from markersift import ExhaustivePanelClassifier
from markersift.methods.base import Training
from markersift.methods.exhaustive import search
from markersift.methods.exhaustive.search import PairSearch, SearchPlan


def plain_fit(x, y):
    """Return the AUC, Q and penalised deviance of a ridge logistic fit, in plain NumPy."""
    design = np.column_stack([np.ones(len(y)), (x - x.mean(0)) / x.std(0)])
    ridge = np.append(0, np.full(x.shape[1], 1e-4))

    def deviance(coef):
        return 2 * np.logaddexp(0, (1 - 2 * y) * (design @ coef)).sum() + ridge @ coef**2

    coef = np.zeros(design.shape[1])
    for _ in range(100):
        risks = expit(design @ coef)
        step = np.linalg.solve(
            design.T * (risks * (1 - risks)) @ design + np.diag(ridge),
            design.T @ (y - risks) - ridge * coef,
        )
        while deviance(coef + step) > deviance(coef) * (1 + 1e-12):
            step /= 2
        coef += step
        if abs(step).max() < 1e-9:
            break
    scores = (design * coef).sum(axis=1)
    gaps = scores[y == 1, None] - scores[y == 0]
    auc = np.mean((gaps > 1e-12) + 0.5 * (abs(gaps) <= 1e-12))
    ordered = np.sort(scores)
    thresholds = (ordered[1:] + ordered[:-1])[np.diff(ordered) > 1e-12] / 2
    tpr, fpr = ((scores[y == k] > thresholds[:, None]).mean(axis=1) for k in (1, 0))
    largest_youden = tpr - fpr > (tpr - fpr).max(initial=-1) - 1e-12
    return auc, ((1 - tpr) ** 2 + fpr**2)[largest_youden].min(initial=1.0), deviance(coef)


def enumerate_all(blocks, y, sizes, criterion="auc"):
    """Return each subset of the blocks of columns, as (subset, AUC, Q, deviance), best first."""
    usable = [j for j, block in enumerate(blocks) if block.std(0).all()]
    rows = [
        (subset, *plain_fit(np.hstack([blocks[j] for j in subset]), y))
        for size in sizes
        for subset in combinations(usable, size)
    ]

    def compare(a, b):
        loss = b[1] - a[1] if criterion == "auc" else a[2] - b[2]
        for gap in (loss, len(a[0]) - len(b[0]), (a[3] - b[3]) / max(1, a[3])):
            if abs(gap) > 1e-12:
                return gap
        return 0

    return sorted(rows, key=cmp_to_key(compare))


def assert_same(subsets, expected):
    """Check that the search's best subsets and their figures are those of the enumeration."""
    assert [subset.markers for subset in subsets] == [row[0] for row in expected]
    assert np.array([subset[1:] for subset in subsets]) == pytest.approx(
        np.array([row[1:] for row in expected]), rel=1e-8, abs=1e-10
    )


SHAPES = {
    "normal": lambda x, y: x,
    "skewed": lambda x, y: np.exp(2 * x),
    "binary": lambda x, y: (x > 0.6) * 1.0,
    "scores": lambda x, y: np.rint(x),
    "separated": lambda x, y: x + 2.2 * y[:, None],
    "copies": lambda x, y: x[:, np.arange(x.shape[1]) // 2],
    "collinear": lambda x, y: x[:, :1] + 0.01 * x,
    "outlier": lambda x, y: x + 1e4 * np.eye(*x.shape),
}


@pytest.mark.parametrize("criterion", ["auc", "q"])
@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6), n=st.integers(10, 150), min_size=st.sampled_from([1, 4]))
def test_best_panels_equal_the_enumeration(shape, criterion, seed, n, min_size):
    x, y = shifted(seed, n, p=9)
    x = SHAPES[shape](x, y)
    fitted = ExhaustivePanelClassifier(4, 5, min_size=min_size, criterion=criterion).fit(x, y)
    expected = enumerate_all(x.T[:, :, None], y, range(min_size, 5), criterion)
    assert_same(fitted.panels_[0, 1], expected[:5])


@pytest.mark.parametrize(("n", "p", "size"), [(80, 9, 7), (6000, 6, 2)])
def test_larger_sizes_and_cohorts(n, p, size):
    x, y = shifted(1, n, p, shift=0.3)
    expected = enumerate_all(x.T[:, :, None], y, range(1, size + 1))
    assert_same(ExhaustivePanelClassifier(size, 3).fit(x, y).panels_[0, 1], expected[:3])


def test_threads_and_task_size_do_not_change_the_result(monkeypatch):
    x, y = shifted(2, 24, p=11, shift=2)
    x = np.hstack([x, x])  # every panel ties with its copies, in other tasks
    whole = ExhaustivePanelClassifier(4, 12, 1, min_size=4).fit(x, y).panels_
    monkeypatch.setattr(search, "_WORK_PER_CALL", 1)
    assert ExhaustivePanelClassifier(4, 12, 2, min_size=4).fit(x, y).panels_ == whole


def test_a_categorical_marker_counts_once_and_every_auc_is_counted():
    x, y = shifted(3, 90, p=5)
    site = np.digitize(x[:, 0], [-0.5, 0.3, 1])
    grade = np.digitize(x[:, 4], [0, 1])
    table = frame(x[:, 1:4], y, site=site, grade=grade)
    cohort = cohort_of(table, categorical=["site", "grade"])
    training = Training.of(cohort, np.arange(90), np.random.SeedSequence(0))
    histogram = np.zeros(10_001, np.int64)
    pair = PairSearch(training, y, (0, 1), np.arange(5))
    plan = SearchPlan(sizes=range(1, 4), n_best=6, criterion="auc", n_screened=5)
    found = pair.run(plan, histogram)

    def indicators(codes):
        return np.delete(np.eye(codes.max() + 1)[codes], np.bincount(codes).argmax(), axis=1)

    blocks = [*x.T[1:4, :, None], indicators(site), indicators(grade)]
    for size, subsets in enumerate(found, start=1):
        expected = enumerate_all(blocks, y, range(1, size + 1))
        assert_same(subsets, expected[:6])
    counted = np.repeat(np.linspace(0, 1, 10_001), histogram)[::-1]
    assert counted == pytest.approx([row[1] for row in expected], abs=1e-3)
