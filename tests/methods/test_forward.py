"""Forward selection under a ridge penalty, against the criterion computed directly."""

import numpy as np
import pytest
from support import cohort_of, frame, shifted, training_of

from markersift.methods.base import Training
from markersift.methods.forward.method import Forward
from markersift.methods.forward.order import ForwardSelection


def explained(z, residuals, columns, penalties):
    """r'(R + diag(penalties))^-1 r, summed over the equations."""
    own = z[:, columns]
    r = own.T @ residuals / len(z)
    return np.trace(r.T @ np.linalg.solve(own.T @ own / len(z) + np.diag(penalties), r))


@pytest.mark.parametrize("covariates", [[], [5, 6]])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_step_explains_most_under_the_ridge_penalty(n_classes, covariates):
    x, y = shifted(1, 90, 14, n_classes)
    x[:, 3] += x[:, 0]
    x[:, 5] += x[:, 13]
    selection = ForwardSelection(training_of(x, y, covariates=np.array(covariates, np.int64)))
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    residuals = np.eye(n_classes)[y][:, n_classes == 2 :]
    given = np.column_stack([np.ones(90), z[:, covariates]])
    residuals -= given @ np.linalg.lstsq(given, residuals)[0]
    residuals /= residuals.std(axis=0)
    chosen = []
    totals = [0]
    for _ in range(6):
        penalties = [0] * len(covariates) + [selection.penalty] * (len(chosen) + 1)
        left = [j for j in range(14) if j not in chosen + covariates]
        each = {j: explained(z, residuals, [*covariates, *chosen, j], penalties) for j in left}
        chosen.append(max(each, key=each.get))
        totals.append(each[chosen[-1]])
    order = selection.order(6)
    assert order.markers.tolist() == chosen
    assert order.gains == pytest.approx(np.diff(totals), abs=1e-5)


def test_the_weaker_the_signal_the_larger_the_penalty():
    penalties = []
    for shift in (0, 0.7, 2):
        x, y = shifted(0, 200, 500, shift=0)
        x[:, :10] += shift * y[:, None]
        penalties.append(ForwardSelection(training_of(x, y)).penalty)
    assert penalties[0] == 1 > penalties[1] > penalties[2] >= 10 / 200


def test_the_screen_of_a_wide_table_keeps_the_markers_of_every_class():
    x, y = shifted(0, 150, 3000, n_classes=3, shift=0)
    x[:, :1500] += 3 * (y == 1)[:, None]
    x[:, 2000] += 1.5 * (y == 2)
    assert 2000 in ForwardSelection(training_of(x, y)).order(3).markers


def test_a_category_of_many_levels_does_not_win_by_its_columns():
    x, y = shifted(2, 120, 3, shift=0.6)
    levels = np.array(list("abcdefghijklmnop"))[np.random.default_rng(0).integers(16, size=120)]
    cohort = cohort_of(frame(x, y, ward=levels), categorical="ward")
    training = Training.of(cohort, cohort.rows, np.random.SeedSequence(0))
    assert set(ForwardSelection(training).order(2).markers) == {0, 2}


def test_constant_and_duplicate_markers_break_nothing():
    x, y = shifted(0, 40, 4)
    x[:, 1] = 7
    x[:, 2] = x[:, 0]
    proposal = Forward(10).propose(training_of(x, y))
    assert proposal.sizes.max() == 3
    assert np.isfinite(proposal.scores(np.arange(40))).all()
