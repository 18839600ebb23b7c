"""The outcome of classes against scikit-learn, statsmodels and SciPy."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics import log_loss, roc_auc_score

from markersift.outcomes.base import calibrating_links
from markersift.outcomes.classes import Classes

two_or_more_classes = pytest.mark.parametrize("n_classes", [2, 3, 4])


def scored(n_classes, n_rows=120):
    """Return unequal classes, and the miscalibrated scores (3, rows, n_scores) of three models."""
    rng = np.random.default_rng(n_classes)
    y = rng.permutation(np.arange(n_rows) % (n_classes + 1) % n_classes)
    outcome = Classes("y", tuple("abcd"[:n_classes]), y)
    noisy = outcome.glm_response().T + rng.normal(size=(3, n_rows, outcome.n_scores))
    return outcome, noisy * np.array([0.3, 1, 2])[:, None, None] + 0.5


def sklearn_auc(y, probabilities):
    if probabilities.shape[1] == 2:
        return roc_auc_score(y, probabilities[:, 1])
    return roc_auc_score(y, probabilities, multi_class="ovo")


@two_or_more_classes
def test_the_loss_is_the_log_loss(n_classes):
    outcome, scores = scored(n_classes)
    responses = outcome.identity_link().response(scores)
    expected = [log_loss(outcome.codes, response) for response in responses]
    assert outcome.loss(responses) == pytest.approx(expected)


def test_a_probability_of_zero_counts_as_1e_5():
    outcome = Classes("y", ("a", "b"), np.array([0, 1]))
    certain = np.array([[[1.0, 0.0], [1.0, 0.0]]])
    assert outcome.loss(certain) == pytest.approx([-np.log(1e-5) / 2])


@two_or_more_classes
def test_the_concordance_is_the_auc_of_all_rows_or_of_each_mask(n_classes):
    outcome, scores = scored(n_classes)
    y = outcome.codes
    response = outcome.identity_link().response(scores[1].round())  # rounded, for ties
    assert outcome.concordance(response) == pytest.approx(sklearn_auc(y, response))
    masks = np.random.default_rng(0).random((4, len(y))) < 0.6
    expected = [sklearn_auc(y[mask], response[mask]) for mask in masks]
    assert outcome.concordance(response, masks) == pytest.approx(expected)


@two_or_more_classes
def test_in_one_fold_the_influence_function_is_the_jackknifes(n_classes):
    """Leaving out one of a class's n rows lowers the AUC by its influence times n / (n - 1)."""
    outcome, scores = scored(n_classes, n_rows=30)
    y = outcome.codes
    response = outcome.identity_link().response(scores[1])
    (auc,), (influence,) = outcome.concordance_influence(response[None], np.zeros_like(y))
    assert auc == pytest.approx(sklearn_auc(y, response))
    without = np.array([sklearn_auc(y[kept], response[kept]) for kept in ~np.eye(30, dtype=bool)])
    n = np.bincount(y)[y]
    assert influence == pytest.approx((auc - without) * (n - 1) / n)


def test_two_classes_are_calibrated_by_platts_slope_and_the_likeliest_intercept():
    outcome, scores = scored(2)
    y = outcome.codes
    n_controls, n_cases = np.bincount(y)
    targets = np.where(y, (n_cases + 1) / (n_cases + 2), 1 / (n_controls + 2))
    binomial = sm.families.Binomial()
    for link, own in zip(calibrating_links(outcome, scores), scores, strict=True):
        slope = sm.GLM(targets, sm.add_constant(own), binomial).fit().params[1]
        intercept = sm.GLM(y, np.ones(len(y)), binomial, offset=slope * own[:, 0]).fit()
        assert link.slope == pytest.approx(slope, abs=1e-6)
        assert link.offset == pytest.approx(intercept.params, abs=1e-6)
        assert link.response(own)[:, 1] == pytest.approx(intercept.fittedvalues, abs=1e-6)


@pytest.mark.parametrize("n_classes", [3, 4])
def test_more_classes_share_one_slope_and_get_their_prevalences(n_classes):
    outcome, scores = scored(n_classes)
    y = outcome.codes
    class_sizes = np.bincount(y)[y, None]
    targets = (np.eye(n_classes)[y] * class_sizes + 1) / (class_sizes + n_classes)

    def loss(parameters, own):
        calibrated = parameters[0] * own + np.append(0, parameters[1:])
        return -(targets * log_softmax(calibrated, axis=1)).sum()

    for link, own in zip(calibrating_links(outcome, scores), scores, strict=True):
        best = minimize(loss, np.ones(n_classes), args=(own,))
        assert link.slope == pytest.approx(best.x[0], abs=1e-4)
        assert link.response(own).mean(axis=0) == pytest.approx(np.bincount(y) / len(y), abs=1e-6)


def test_the_slope_is_finite_under_separation_and_positive_for_reversed_scores():
    outcome = Classes("y", ("a", "b"), np.arange(40) % 2)
    separating = 2.0 * outcome.codes[:, None] - 1
    forward, backward = calibrating_links(outcome, np.array([separating, -separating]))
    assert forward.slope == pytest.approx(np.log(21))  # the log odds of Platt's target, 21 / 22
    assert 0 < backward.slope <= 0.01


@two_or_more_classes
def test_the_model_without_markers_gives_the_prevalences(n_classes):
    outcome, _ = scored(n_classes)
    prevalences = np.bincount(outcome.codes) / len(outcome)
    assert outcome.identity_link().response(outcome.null_scores()) == pytest.approx(prevalences)
    residuals = (np.eye(n_classes)[outcome.codes] - prevalences).T
    assert outcome.residuals() == pytest.approx(residuals[1:] if n_classes == 2 else residuals)
