"""The link for classes: its probabilities, its thresholds, and what recalibration leaves alone."""

from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax
from sklearn.metrics import recall_score, roc_curve
from support import built_methods, cohort_from, shifted

from markersift.methods.base import Training
from markersift.model.predictors.points import Item, PointScore
from markersift.model.predictors.registry import SavedPredictor
from markersift.outcomes.base import Requirement
from markersift.outcomes.class_link import ClassLink
from markersift.outcomes.classes import Classes

seeds = st.integers(0, 10**6)
VOTE = "pairwise-vote"
POINTS = "points"
# A method that gives each kind of predictor, with its options.
METHOD_OF_KIND = {
    "logistic": ("sparse-ridge", {}),
    VOTE: ("exhaustive", {"n_best": 3}),
    "svm": ("svm", {}),
    "knn": ("knn", {}),
    "trees": ("adaboost", {}),
    "networks": ("bayes-net", {}),
    POINTS: ("forward", {}),
}


def random_link(rng, n_classes=2, threshold=None):
    slope = np.exp(rng.uniform(-1.5, 1))
    return ClassLink(slope=slope, shift=rng.normal(size=n_classes), threshold=threshold)


def sample(rng, n_rows, shift=1.0):
    """Return an outcome of two classes, and scores (rows, 1) that have ties."""
    y = np.arange(n_rows) % 2
    scores = (shift * y + rng.normal(size=n_rows)).round(1)[:, None]
    return Classes("y", ("a", "b"), y), scores


@cache
def fitted(kind, n_classes):
    """Return a panel of this kind, fitted to 60 rows, and its cohort, which has 140 more."""
    cohort = cohort_from(*shifted(0, 200, 4, n_classes))
    name, options = METHOD_OF_KIND[kind]
    method = built_methods(cohort, [name], **options)[name]
    proposal = method.propose(Training.of(cohort, cohort.rows[:60], np.random.SeedSequence(0)))
    panel = proposal.panel(int(proposal.sizes.argmax()))
    if kind == POINTS:
        item = Item(scale="number", cuts=[-0.5, 0.5], points=[0, 1, 2])
        score = PointScore(items=[item] * len(panel.markers))
        link = ClassLink(slope=0.5, shift=np.array([0.0, -2.25]), threshold=0.5)
        panel = replace(panel, predictor=score, link=link)
    assert panel.predictor.kind == kind
    return panel, cohort


def test_two_classes_have_the_logistic_link_and_a_threshold():
    scores = np.array([[-2.0], [0.0], [0.25], [3.0]])
    prediction = ClassLink(slope=2, shift=np.array([1, 0.5]), threshold=0.5).predict(scores)
    risks = expit(2 * scores[:, 0] - 0.5)
    assert prediction.response == pytest.approx(np.column_stack([1 - risks, risks]))
    assert prediction.labels.tolist() == [0, 0, 0, 1]  # the third is on the threshold


def test_more_classes_have_the_softmax_and_the_likeliest_class():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(30, 3))
    link = random_link(rng, 3)
    expected = softmax(link.slope * scores + link.shift, axis=1)
    assert link.predict(scores).response == pytest.approx(expected)
    assert np.array_equal(link.predict(scores).labels, expected.argmax(axis=1))


@given(seeds, st.sampled_from([(2, 1), (3, 3)]))
def test_a_link_followed_by_another_applies_one_after_the_other(seed, shape):
    n_classes, n_scores = shape
    rng = np.random.default_rng(seed)
    first = random_link(rng, n_classes)
    second = random_link(rng, n_classes)
    scores = rng.normal(size=(20, n_scores))
    expected = second.response(first.calibrate(scores))
    assert first.followed_by(second).response(scores) == pytest.approx(expected)


@given(seeds, st.sampled_from([0, 0.02, 0.3, 0.5, 0.9, 1]))
def test_a_further_calibration_keeps_every_row_on_its_side_of_the_threshold(seed, threshold):
    rng = np.random.default_rng(seed)
    link = random_link(rng, threshold=threshold)
    scores = rng.normal(scale=2, size=(200, 1))
    if 0 < threshold < 1:
        scores[:2, 0] = (logit(threshold) - link.offset) / link.slope + [-1e-8, 1e-8]
    moved = link.followed_by(random_link(rng))
    assert np.array_equal(moved.predict(scores).labels, link.predict(scores).labels)


def test_every_kind_of_predictor_is_tested_here():
    predictors = get_args(get_args(SavedPredictor)[0])
    assert {one.model_fields["kind"].default for one in predictors} == set(METHOD_OF_KIND)


@pytest.mark.parametrize("kind", METHOD_OF_KIND)
def test_a_recalibrated_panel_keeps_every_row_on_its_side_of_the_threshold(kind):
    panel, cohort = fitted(kind, 2)
    values = cohort.markers.values
    panels = [panel]
    if not panel.predictor.gives_labels:
        response = panel.predict(values, cohort.rows).response
        # A required threshold lies just beside one row's risk, so it is the hardest to keep.
        links = [
            panel.link.with_best_threshold(cohort.outcome, response),
            panel.link.meeting(Requirement("sensitivity", 0.8), [(cohort.outcome, response)]),
            panel.link.meeting(Requirement("specificity", 0.8), [(cohort.outcome, response)]),
        ]
        panels += [replace(panel, link=link) for link in links]
    rng = np.random.default_rng(0)
    for one in panels:
        before = one.predict(values, cohort.rows)
        assert set(before.labels) == {0, 1}
        for _ in range(10):
            twice = one.recalibrated(random_link(rng)).recalibrated(random_link(rng))
            after = twice.predict(values, cohort.rows)
            assert np.array_equal(after.labels, before.labels)
            assert not np.allclose(after.response, before.response)


@pytest.mark.parametrize(
    ("kind", "n_classes"),
    [
        (kind, n)
        for kind in METHOD_OF_KIND
        for n in (2, 3)
        if kind != VOTE and (kind, n) != (POINTS, 3)
    ],
)
def test_absorbing_a_link_changes_no_prediction(kind, n_classes):
    panel, cohort = fitted(kind, n_classes)
    x = panel.encoding.apply(cohort.markers.values, cohort.rows)
    threshold = 0.4 if n_classes == 2 else None
    link = random_link(np.random.default_rng(0), n_classes, threshold)
    before = panel.predictor.predict(x, link)
    predictor, left = panel.predictor.absorb(link)
    after = predictor.predict(x, left)
    assert after.response == pytest.approx(before.response, abs=1e-12)
    assert np.array_equal(after.labels, before.labels)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_vote_absorbs_a_link_into_each_voter_and_no_vote_changes(n_classes):
    """A vote is calibrated only through its voters, so its probabilities are meant to change."""
    panel, cohort = fitted(VOTE, n_classes)
    x = panel.encoding.apply(cohort.markers.values, cohort.rows)
    link = random_link(np.random.default_rng(0), n_classes)
    vote, left = panel.predictor.absorb(link)
    assert np.array_equal(vote.predict(x, left).votes, panel.predictor.predict(x, link).votes)
    assert left.slope == 1
    assert not left.shift.any()
    for old, new in zip(panel.predictor.voters, vote.voters, strict=True):
        offset = link.shift[old.positive] - link.shift[old.negative]
        assert new.risks(x) == pytest.approx(expit(link.slope * logit(old.risks(x)) + offset))


@given(seeds)
def test_the_best_threshold_has_the_largest_youden_index(seed):
    outcome, scores = sample(np.random.default_rng(seed), 40)
    link = ClassLink.identity(2)
    labels = link.with_best_threshold(outcome, link.response(scores)).predict(scores).labels
    fpr, tpr, _ = roc_curve(outcome.codes, scores[:, 0])
    youden = labels[outcome.codes == 1].mean() - labels[outcome.codes == 0].mean()
    assert youden == pytest.approx((tpr - fpr).max())


@pytest.mark.parametrize(("measure", "label"), [("sensitivity", 1), ("specificity", 0)])
@pytest.mark.parametrize("required", [0.7, 0.9, 0.99])
def test_a_requirement_is_met_in_each_sample_by_the_safest_threshold(measure, label, required):
    rng = np.random.default_rng(0)
    link = random_link(rng, threshold=0.5)
    requirement = Requirement(measure, required)
    drawn = [sample(rng, 60, shift) for shift in (0.5, 2, 1)]
    samples = [(outcome, link.response(scores)) for outcome, scores in drawn]
    met = link.meeting(requirement, samples)
    for outcome, scores in drawn:
        assert recall_score(outcome.codes, met.predict(scores).labels, pos_label=label) >= required
        assert np.array_equal(met.response(scores), link.response(scores))
    assert met.threshold in [link.meeting(requirement, [one]).threshold for one in samples]


def test_a_required_threshold_by_hand():
    """Of 19 patients, the second most extreme leaves 2 / 20 of new ones beyond it."""
    outcome = Classes("y", ("a", "b"), np.repeat([0, 1], 19))
    risks = np.tile(np.arange(1, 20) / 20, 2)
    samples = [(outcome, np.column_stack([1 - risks, risks]))]
    link = ClassLink.identity(2)
    assert link.meeting(Requirement("sensitivity", 0.9), samples).threshold == pytest.approx(0.1)
    assert link.meeting(Requirement("specificity", 0.9), samples).threshold == pytest.approx(0.9)
