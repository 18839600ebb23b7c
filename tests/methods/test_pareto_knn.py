"""The genetic search for nearest-neighbour panels."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from support import frame, shifted

from markersift import InputError, ParetoKNNClassifier, discover
from markersift.kernels.neighbours import Sample, errors
from markersift.methods.pareto_knn.nsga import Operators, rank_and_crowding
from markersift.methods.pareto_knn.search import Search

seeds = st.integers(0, 10**6)


def standard(x):
    return (x - x.mean(0)) / x.std(0)


def sample_of(z, y, groups=None, k=5, covariance=None):
    groups = np.arange(len(y)) if groups is None else groups
    covariance = np.zeros((0, 0)) if covariance is None else covariance
    return Sample(
        z.T.copy(), y, groups, groups, np.full(len(y), 1 / len(y)), covariance, k, y.max() + 1
    )


def search_of(z, y, seed=0, vary_weights=False):
    """A search over the masks of all columns, with five neighbours."""
    n_markers = z.shape[1]
    operators = Operators(
        n_markers=n_markers,
        max_size=n_markers,
        y=y,
        min_prototypes=6,
        vary_masks=True,
        vary_weights=vary_weights,
        vary_prototypes=False,
        rng=np.random.default_rng(seed),
    )
    return Search(sample_of(z, y), np.arange(n_markers), operators)


def plain_error(z, y, k=5, kept=True):
    """The specification, row by row."""
    distances, credit = cdist(z, z), 0.0
    for i, row in enumerate(distances):
        others = (np.arange(len(y)) != i) & kept
        near = others & (row**2 <= np.sort(row[others])[k - 1] ** 2 + 1e-9)
        votes, sums = (np.bincount(y[near], w, y.max() + 1) for w in (None, row[near]))
        tied = votes == votes.max()
        tied &= sums <= sums[tied].min() + 1e-9
        credit += tied[y[i]] / tied.sum()
    return 1 - credit / len(y)


@given(seeds, st.sampled_from([20, 150]), st.integers(2, 4), st.integers(1, 6))
@settings(max_examples=40)
def test_fitness_with_ties_and_prototypes_follows_the_rule(seed, n, n_classes, k):
    x, y = shifted(seed, n, p=4, n_classes=n_classes)
    z, kept = standard(x.round()), np.arange(n) % 3 > 0
    masks = np.array([[1.0, 0, 0, 0], [1, 1, 0, 1]])
    found = errors(sample_of(z, y, k=k), masks, np.array([kept, kept | True]))
    assert found == pytest.approx(
        [plain_error(z[:, :1], y, k, kept), plain_error(z * masks[1], y, k)]
    )


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis"])
def test_fitness_leaves_out_whole_groups_as_scikit_learn_does(metric):
    (x, y), groups, weights = shifted(1, 140, p=4), np.arange(140) // 4, np.array([2, 0, 0.5, 1])
    z = standard(x + x[:, :1])
    covariance, used = z.T @ z / 140, weights > 0
    options = {"VI": np.linalg.inv(covariance[used][:, used])} if metric == "mahalanobis" else None
    knn = KNeighborsClassifier(metric=metric, metric_params=options, algorithm="brute")
    predicted = cross_val_predict(
        knn, (z * weights)[:, used], y, groups=groups, cv=LeaveOneGroupOut()
    )
    sample = sample_of(z, y, groups, covariance=options and covariance)
    assert errors(sample, weights[None], np.ones((1, 140), bool)) == pytest.approx(
        np.mean(predicted != y)
    )


@pytest.mark.parametrize("distance", ["euclidean", "mahalanobis"])
def test_predictions_agree_with_scikit_learn(distance):
    (x, y), new = shifted(2, 90, p=4, n_classes=3), shifted(3, p=4)[0]
    fitted = ParetoKNNClassifier(genome="weights", distance=distance, generations=3).fit(x, y)
    scale = np.array(fitted.front_[0].weights) / x.std(0)
    options = {"VI": np.linalg.inv(np.corrcoef(x.T))} if distance == "mahalanobis" else None
    knn = KNeighborsClassifier(metric=distance, metric_params=options, algorithm="brute")
    expected = knn.fit(x * scale, y).predict_proba(new * scale)
    assert fitted.predict_proba(new) == pytest.approx(expected, abs=1e-5)
    assert max(fitted.front_[0].weights) == 10


@given(seeds, st.integers(2, 3), st.booleans())
def test_sorting_and_crowding_agree_with_pymoo(seed, n_objectives, tied):
    objectives = np.random.default_rng(seed).random((60, n_objectives)) * 6
    objectives = objectives.round() if tied else objectives
    ranks, room = rank_and_crowding(objectives)
    fronts, expected = NonDominatedSorting().do(objectives, return_rank=True)
    assert np.array_equal(ranks, expected)
    for front in (np.sort(front) for front in fronts if len(front) > 2):
        mean_gaps = calc_crowding_distance(objectives[front])  # pymoo divides by their number
        if np.ptp(objectives[front], axis=0).all():
            assert room[front] == pytest.approx(n_objectives * mean_gaps)


@pytest.mark.parametrize("seed", range(3))
def test_the_front_equals_enumeration(seed):
    x, y = shifted(seed, 50, p=9, n_classes=3)
    z, expected = standard(x.round(1)), []
    for size in range(1, 10):
        best = min(
            (round(plain_error(z[:, one], y), 12), one) for one in combinations(range(9), size)
        )
        if not expected or best[0] < expected[-1][0]:
            expected.append(best)
    fitted = ParetoKNNClassifier().fit(z, y)
    search = search_of(z, y, seed)
    search.evolve(100, 100)  # which the estimator skips for so few masks
    for front in (fitted.front_, search.front()):
        assert [(member.error, member.markers) for member in front] == expected
    bar = expected[-1][0] + np.sqrt(expected[-1][0] * (1 - expected[-1][0]) / 50)
    assert tuple(fitted.get_support(indices=True)) == next(one for e, one in expected if e <= bar)


def test_no_genome_is_scored_twice(monkeypatch):
    scored = []

    def recording_errors(sample, weights, prototypes):
        scored.extend(map(tuple, weights))
        return errors(sample, weights, prototypes)

    monkeypatch.setattr("markersift.methods.pareto_knn.search.errors", recording_errors)
    x, y = shifted(0, 50, p=9, n_classes=3)
    search = search_of(standard(x), y)
    search.evolve(100, 100)  # 10,000 genomes, of 511 possible masks
    assert len(scored) == len(set(scored)) == search.n_evaluated
    assert len(scored) > 100  # the later generations found new ones


def test_the_least_error_never_worsens_and_beats_a_random_population():
    x, y = shifted(4, 80, p=25, n_classes=4)
    search = search_of(standard(x), y, vary_weights=True)
    search.evolve(40, 40)
    least = [generation[:, 0].min() for generation in search.history]
    assert np.all(np.diff(least) <= 0)
    assert least[-1] < least[0] - 0.05


@pytest.mark.parametrize(
    "options", [{}, {"genome": "weights-with-mask"}, {"prototypes": True}, {"ensemble": True}]
)
def test_row_order_and_label_spelling_change_nothing(options):
    x, y = shifted(5, 60, p=16, n_classes=3)
    x[::2] = x[1::2]  # equal rows, often of different classes
    x, order, new = x.round(), np.random.default_rng(0).permutation(60), shifted(6, p=16)[0].round()
    first = ParetoKNNClassifier(generations=10, **options).fit(x, y)
    second = ParetoKNNClassifier(generations=10, **options).fit(x[order], 2 - y[order])
    assert first.front_ == second.front_
    assert first.predict_proba(new) == pytest.approx(second.predict_proba(new)[:, ::-1], abs=1e-12)


@pytest.mark.parametrize("options", [{}, {"ensemble": True}, {"genome": "weights-with-mask"}])
def test_the_cap_holds_with_3000_markers(options):
    x, y = shifted(7, 50, p=3000)
    fitted = ParetoKNNClassifier(4, generations=15, **options).fit(x, y)
    assert 1 <= fitted.get_support().sum() <= 4
    assert max(len(member.markers) for member in fitted.front_) <= 4


def test_prototypes_are_fewer_rows_with_every_class():
    x, y = shifted(8, 90, p=4, n_classes=3, shift=3)
    for member in ParetoKNNClassifier(prototypes=True, generations=40).fit(x, y).front_:
        assert 6 <= member.n_rows < 70
        assert set(y[np.lexsort(x.T)][list(member.rows)]) == {0, 1, 2}


def test_an_ensemble_is_the_mean_of_its_members():
    (x, y), new = shifted(9, 80, p=8), shifted(10)[0]
    fitted = ParetoKNNClassifier(ensemble=True).fit(x, y)
    members = [list(member.markers) for member in fitted.front_[-5:]]
    z, new_z = x / x.std(0), new / x.std(0)
    each = [
        KNeighborsClassifier().fit(z[:, own], y).predict_proba(new_z[:, own]) for own in members
    ]
    assert len(members) > 1
    assert fitted.predict_proba(new) == pytest.approx(np.mean(each, axis=0), abs=1e-5)


def test_balanced_error_counts_each_class_the_same():
    x, y = np.arange(40.0)[:, None] ** 1.1, np.arange(40) % 8 == 0
    assert ParetoKNNClassifier().fit(x, y).front_[0].error == 5 / 40
    assert ParetoKNNClassifier(balanced=True).fit(x, y).front_[0].error == 0.5


def test_a_genome_without_a_mask_refuses_a_cap():
    with pytest.raises(ValueError, match="selects no markers"):
        ParetoKNNClassifier(2, genome="weights").fit(*shifted(0))


def test_synthetic_rows_do_not_vote_for_their_parents():
    table = frame(shifted(0, 100)[0], np.arange(100) < 12)
    options = {"method": "pareto-knn", "genome": "all", "repeats": 1, "resample": "smote"}
    (point,) = discover(table, "status", **options).results.methods["pareto-knn"].front
    assert point.details["Search error"] > 0.35


def test_more_neighbours_than_rows_are_refused():
    with pytest.raises(InputError, match="--neighbours is 60, but each of the 60 rows has only 59"):
        discover(frame(*shifted(0)), "status", method="pareto-knn", neighbours=60)
    with pytest.raises(ValueError, match="k=60"):
        ParetoKNNClassifier(k=60).fit(*shifted(0))
