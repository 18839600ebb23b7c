"""The rules for a panel's size, and for replacing the default method."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from support import built_methods, cohort_from, shifted

from markersift import delong_interval, delong_test
from markersift.outcomes.classes import Classes
from markersift.validation.procedure import Procedure
from markersift.validation.selection_rule import (
    Candidate,
    InnerFolds,
    challenge,
    responses_of,
    size_penalties,
    weighted_concordances,
)


def response(log_odds):
    return np.column_stack([expit(-log_odds), expit(log_odds)])


def candidate(log_odds, size=4):
    return Candidate(response(log_odds), size, float(size))


def one_fold(y):
    return InnerFolds(Classes("y", ("0", "1"), y), np.zeros(len(y), int), None, np.arange(len(y)))


def test_a_lucky_rival_does_not_win_but_a_clear_one_does():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    candidates = [candidate(y + rng.normal(size=100)) for _ in range(31)]
    lucky = challenge(one_fold(y), responses_of(candidates), default=0)
    assert lucky.score.argmax() == 0
    assert lucky.concordance.argmax() > 0
    clear = candidate(3 * y + rng.normal(size=100))
    assert (
        challenge(one_fold(y), responses_of([candidates[0], clear]), default=0).score.argmax() == 1
    )


def test_a_challengers_score_is_its_gain_less_two_of_delongs_standard_errors():
    x, y = shifted(0, 80)
    default = x[:, 0]
    rival = x[:, 0] + x[:, 7]
    gain = roc_auc_score(y, rival) - roc_auc_score(y, default)
    # The rule leaves out DeLong's factor n / (n - 1), and each class has 40 rows.
    variance = (gain / delong_test(y, rival, default).z) ** 2 * 39 / 40
    error = np.sqrt(variance + (0.1 / 40) ** 2)
    scores = challenge(one_fold(y), responses_of([candidate(default), candidate(rival)]), default=0)
    assert scores.standard_error == pytest.approx([0, error])
    assert scores.score == pytest.approx([0, gain - 2 * error])


def test_with_prices_a_marker_is_counted_at_the_mean_price():
    outcome = one_fold(np.arange(4) % 2).outcome
    cheap = Candidate(None, 6, 10.0)
    reference = Candidate(None, 4, 20.0)
    assert size_penalties(outcome, [cheap, reference], reference) == pytest.approx([-2 * 0.0025, 0])


@pytest.mark.parametrize(("n_rows", "least", "most"), [(40, 0.5, 0.5), (4000, 0.9, 0.99)])
def test_the_inner_folds_weigh_half_or_more_as_they_get_precise(n_rows, least, most):
    x, y = shifted(0, n_rows)
    (weighted,) = weighted_concordances(one_fold(y), [candidate(x[:, 0])], response(y * 1.0)[None])
    weight = (1 - weighted) / (1 - delong_interval(y, x[:, 0])[0])
    assert least - 1e-9 <= weight <= most + 1e-9


@pytest.fixture(scope="module")
def selection():
    cohort = cohort_from(*shifted(0, 300, 60, shift=1.5))
    methods = built_methods(cohort, ["forward", "lasso", "exhaustive"], subsets=200)
    procedure = Procedure(methods=methods, use_selection_rule=True, challengers={"lasso"})
    return procedure.fit(cohort, cohort.rows, np.random.SeedSequence(0)).selection


def test_the_rule_stops_at_the_markers_that_tell(selection):
    assert selection.panel(selection.choice).markers.tolist() == [0, 59]
    assert {choice.method for choice in selection.candidates} == {"forward", "lasso"}


def test_the_saved_model_keeps_to_the_folds_method_and_near_their_size(selection):
    def saved(winners, sizes):
        choice = selection.like(winners, sizes).choice
        return choice.method, len(selection.panel(choice).markers)

    assert saved(["forward"] * 3, [3, 4, 5]) == ("forward", 2)
    method, size = saved(["forward"] * 3, [8, 9, 9])
    assert (method, 7 <= size <= 10) == ("forward", True)
    assert saved(["lasso", "forward", "lasso"], [2, 2, 2])[0] == "lasso"
