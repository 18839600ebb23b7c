import tracemalloc

import numpy as np
import pytest
from scipy.stats import chi2, chi2_contingency, pearsonr
from support import cohort_of, frame, shifted

from markersift import ExhaustivePanelClassifier
from markersift.methods.common.screen import Screen
from markersift.methods.exhaustive.counting import markers_within
from markersift.preprocessing.design import Design


def test_two_classes_keep_one_panel_whose_equation_is_in_input_units():
    x, y = shifted(0, 100, shift=1.5)
    x = x * np.geomspace(0.01, 1000, 8) + 5
    fitted = ExhaustivePanelClassifier(size=2).fit(x, y)
    assert fitted.get_support(indices=True).tolist() == [0, 7]
    risks = fitted.predict_proba(x)[:, 1]
    assert np.log(risks / (1 - risks)) == pytest.approx(x @ fitted.coef_[0] + fitted.intercept_)
    assert risks.mean() == pytest.approx(y.mean())
    voted = fitted.set_params(decision="vote").predict(x)
    assert np.array_equal(voted, risks > fitted.thresholds_[0])


def test_the_papers_protocol_counts_4k_markers_for_each_pair():
    x, y = shifted(1, 98, p=20, n_classes=4)
    fitted = ExhaustivePanelClassifier(min_size=4).fit(x, y)
    assert fitted.marker_counts_.sum(axis=1).tolist() == [20] * 6
    assert np.array_equal(fitted.get_support(), fitted.marker_counts_.any(axis=0))


def test_each_pair_is_searched_on_its_own_rows():
    x, y = shifted(2, 90, n_classes=3)
    alone = ExhaustivePanelClassifier(3, 5).fit(x[y != 1], y[y != 1])
    assert ExhaustivePanelClassifier(3).fit(x, y).panels_[0, 2] == alone.panels_[0, 2]


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("cap", [1, 2, 5, 7])
def test_the_cap_holds_for_all_panels_together(n_classes, cap):
    x, y = shifted(3, 120, p=30, n_classes=n_classes, shift=2)
    fitted = ExhaustivePanelClassifier(3, 8, max_size=cap).fit(x, y)
    assert fitted.get_support().sum() == cap
    if cap >= 5:
        assert fitted.get_support()[: n_classes - 1].all()


def test_a_wide_table_is_screened_to_the_budget():
    x, y = shifted(4, 80, p=500, shift=2)
    fitted = ExhaustivePanelClassifier(budget=6195).fit(x, y)
    assert fitted.n_searched_ == 20
    assert fitted.get_support()[[0, -1]].all()
    assert markers_within(6194, range(1, 5)) == 19
    assert markers_within(4845, range(4, 5)) == 20


def test_the_screen_is_the_score_test():
    x, y = shifted(5, 150, p=3, n_classes=3)
    grade = np.digitize(x[:, 0], [-0.5, 0.3, 1])
    cohort = cohort_of(frame(x, y, grade=grade), categorical=["grade"])
    strength = Screen(Design(cohort.markers, np.arange(150)), y).strength(1, 2)
    rows = y > 0
    expected = [100 * pearsonr(column, y[rows])[0] ** 2 for column in x[rows].T]
    counts = [np.bincount(grade[y == k]) for k in (1, 2)]
    assert strength == pytest.approx(
        [*expected, chi2.isf(chi2_contingency(counts)[1], 1)], rel=1e-4
    )


def test_memory_does_not_grow_with_the_number_of_subsets():
    x, y = shifted(6, 40, p=60)
    peaks = []
    for size in (2, 2, 4):  # the first run may compile; then 1,830 and 523,685 subsets
        tracemalloc.start()
        ExhaustivePanelClassifier(size, n_jobs=1).fit(x, y)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 100_000


def test_constant_markers_leave_the_prevalence():
    fitted = ExhaustivePanelClassifier().fit(np.ones((10, 3)), np.arange(10) < 3)
    assert fitted.predict_proba(np.zeros((1, 3)))[0] == pytest.approx([0.7, 0.3])
    assert not fitted.get_support().any()
