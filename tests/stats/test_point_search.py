"""Round cuts, and the search for conditions and whole points."""

from decimal import Decimal
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from markersift.stats.integer_points import MOST_CUTS, ROUNDING_LOSS, Conditions, integer_points
from markersift.stats.round_cuts import candidate_cuts, roundest, tidy


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (3.2, 11.7, 10),
        (41.3, 47.9, 45),
        (131, 139, 135),
        (0.0071, 0.0089, 0.008),
        (-0.4, 0.9, 0),
        (-27, -22, -25),
        (5, 5.9, 5.5),  # the lower end is left out
        (0.25, 0.3, 0.3),
        (148_000, 171_000, 150_000),
    ],
)
def test_the_roundest_number_of_a_range(low, high, expected):
    assert roundest(low, high, (low + high) / 2) == expected


@given(st.integers(0, 10_000), st.integers(-9, 9), st.integers(20, 300))
def test_cuts_are_short_decimals_that_leave_five_patients_on_either_side(seed, exponent, n):
    values = np.random.default_rng(seed).lognormal(size=n) * 10.0**exponent
    cuts = candidate_cuts(np.append(values, np.nan))
    n_below = (values[:, None] < cuts).sum(axis=0)
    assert len(cuts) >= 5
    assert (np.diff(n_below) > 0).all()
    assert 5 <= n_below.min() <= n_below.max() <= n - 5
    digits = [len(Decimal(repr(cut)).normalize().as_tuple().digits) for cut in cuts.tolist()]
    assert np.median(digits) <= (2 if n > 100 else 3)


def test_no_cut_lies_between_half_a_detection_limit_and_that_limit():
    values = np.append(np.full(60, 0.35), np.linspace(0.71, 0.99, 40))
    assert candidate_cuts(values)[0] == 0.7


def test_a_rare_value_gets_a_cut_and_a_constant_none():
    assert candidate_cuts(np.repeat([0.0, 1.0], [994, 6])).tolist() == [1]
    assert not len(candidate_cuts(np.repeat([0.0, 1.0], [996, 4])))
    assert not len(candidate_cuts(np.ones(50)))


def test_tidying_removes_only_the_error_of_arithmetic():
    values = np.array([0.1 + 0.2, np.exp(np.log(5) - np.log(2)), 0, -1234.56789, 3e-30])
    assert tidy(values).tolist() == pytest.approx(
        [0.3, 2.5, 0, -1234.56789, 3e-30], rel=1e-15, abs=0
    )
    assert tidy(values)[0] == 0.3


def conditions_of(holds, target, marker, direction=0.0):
    n_conditions, n = holds.shape
    return Conditions.of(
        1.0 * holds,
        target / target.std(),
        np.full(n, 1 / n),
        marker=marker,
        is_cut=np.ones(n_conditions),
        direction=np.full(n_conditions, direction),
    )


def deciles(seed):
    x = np.random.default_rng(seed).random((3, 2000))
    return x, (x[:, None] >= np.arange(1, 10)[:, None] / 10).reshape(27, -1), np.arange(27) // 9


def test_a_planted_card_is_found_exactly():
    _, holds, marker = deciles(0)
    planted = np.zeros(27, int)
    planted[[2, 6, 13]] = [2, 3, -4]
    found = integer_points(conditions_of(holds, 0.37 * planted @ holds, marker))
    shares = np.corrcoef(found @ holds, planted @ holds)[0, 1] ** 2
    assert np.sign(found).tolist() == np.sign(planted).tolist()
    assert shares >= 1 - ROUNDING_LOSS


def test_a_marker_keeps_its_direction_and_has_few_cuts():
    x, holds, marker = deciles(1)
    target = x[0] - 0.5 * (x[0] > 0.8)
    assert integer_points(conditions_of(holds, target, marker)).min() < 0
    found = integer_points(conditions_of(holds, target, marker, direction=1.0))
    assert found.min() == 0
    assert 1 <= np.count_nonzero(found[:9]) <= MOST_CUTS


@pytest.mark.parametrize("seed", range(5))
def test_the_points_explain_nearly_as_much_as_the_best_of_all_whole_numbers(seed):
    rng = np.random.default_rng(seed)
    holds = rng.normal(size=(3, 400)) + rng.normal(size=400) > 0
    target = rng.uniform(0.5, 2, 3) @ holds
    every = np.array(list(product(range(11), repeat=3))[1:])
    best = max(np.corrcoef(points @ holds, target)[0, 1] ** 2 for points in every)
    found = integer_points(conditions_of(holds, target, np.arange(3)))
    assert np.corrcoef(found @ holds, target)[0, 1] ** 2 >= best - ROUNDING_LOSS
