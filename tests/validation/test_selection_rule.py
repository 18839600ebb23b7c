"""The rule that keeps the default panel unless another gains for sure."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from support import shifted

from markersift import delong_test
from markersift.outcomes.classes import Classes
from markersift.validation.selection_rule import Candidate, InnerFolds, selection_scores


def candidate(log_odds, size, same_family=False):
    response = np.column_stack([expit(-log_odds), expit(log_odds)])
    return Candidate(response, size, float(size), same_family)


def test_a_lucky_rival_does_not_win_but_a_clear_one_and_a_smaller_equal_do():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    inner = InnerFolds(Classes("y", ("0", "1"), y), np.arange(100) // 20, None)
    default = y + rng.normal(size=100)
    rivals = [y + rng.normal(size=100) for _ in range(30)]

    def against(*others, size=10):
        candidates = [candidate(default, 10, same_family=True)]
        candidates += [candidate(other, size) for other in others]
        return selection_scores(inner, candidates, default=0)

    lucky = against(*rivals)
    assert lucky.winner == 0
    assert lucky.concordance.argmax() > 0
    assert against(3 * y + rng.normal(size=100)).winner == 1
    assert against(default + rng.normal(size=100) / 50, size=3).winner == 1


@pytest.mark.parametrize(("same_family", "multiplier"), [(True, 1), (False, 2)])
def test_a_score_is_the_gain_less_delongs_standard_errors_and_the_size_penalty(
    same_family, multiplier
):
    x, y = shifted(0, 80)
    default = x[:, 0]
    rival = x[:, 0] + x[:, 7]
    inner = InnerFolds(Classes("y", ("0", "1"), y), np.zeros(80, int), None)
    candidates = [candidate(default, 4, same_family=True), candidate(rival, 6, same_family)]
    gain = roc_auc_score(y, rival) - roc_auc_score(y, default)
    # The rule leaves out DeLong's factor n / (n - 1), and each class has 40 rows.
    variance = (gain / delong_test(y, rival, default).z) ** 2 * 39 / 40
    error = np.sqrt(variance + (0.1 / 40) ** 2)
    scores = selection_scores(inner, candidates, default=0)
    assert scores.standard_error == pytest.approx([0, error])
    assert scores.score == pytest.approx([0, gain - multiplier * error - 2 * 0.003])
