"""Whether auto finds 4 planted markers among 1,000, and a pure interaction; and pure noise."""

from common import finish, header, require, row  # isort: skip

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import markersift

PLANTED = {"m0", "m1", "m2", "m3"}


def study(x, y, **options):
    table = pd.DataFrame(x).add_prefix("m").assign(y=y)
    return markersift.discover(table, "y", jobs=1, **options).results


def planted(seed):
    """The folds only give the estimate, which is not used here."""
    x, y = np.random.default_rng([1, seed]).normal(size=(200, 1000)), np.arange(200) % 2
    x[:, :4] += y[:, None]
    results = study(x, y, repeats=1, folds=2)
    panel, believed = set(results.panel.markers), set(results.decoys.selected)
    false = len(believed - PLANTED) / max(len(believed), 1)
    found = panel >= PLANTED and len(panel) <= 6
    return (
        found,
        len(panel),
        believed >= PLANTED,
        false,
        results.decoys.false_discovery_proportion or 0,
    )


def interaction(seed):
    rng = np.random.default_rng([2, seed])
    x = rng.normal(size=(400, 6))
    results = study(x, rng.logistic(size=400) < 3 * x[:, 0] * x[:, 1], repeats=1)
    return results.performance.auc.estimate, results.panel.markers == ["m0", "m1"]


def noise(seed):
    x = np.random.default_rng([3, seed]).normal(size=(100, 2000))
    results = study(x, np.arange(100) % 2, repeats=2)
    auc = results.performance.auc
    return auc.estimate, auc.apparent, results.verdict == "signal"


def many(run, count):
    return np.array(Parallel(-1)(delayed(run)(seed) for seed in range(count)), float).T


if __name__ == "__main__":
    header("Cohorts", "Result")
    found, size, believed, false, estimate = many(planted, 100).mean(axis=1)
    row(
        "100 of 200 x 1,000, with 4 markers shifted by 1 SD",
        f"The panel has all 4 and at most 2 others in {found:.0%}, and {size:.1f} markers on "
        f"average. The decoys' rule selects all 4 in {believed:.0%}. Of its picks, {false:.0%} are "
        f"false, against an estimate of {estimate:.0%}",
    )
    require(found >= 0.8, "the planted markers")
    aucs, exact = many(interaction, 10)
    row(
        "10 of 400 x 6, with log odds 3 x1 x2",
        f"Held-out AUC {aucs.mean():.3f} ({aucs.min():.2f} to {aucs.max():.2f}). The panel is "
        f"exactly the two markers in {exact.sum():.0f}",
    )
    require(aucs.mean() >= 0.75, "the interaction")
    aucs, apparent, signals = many(noise, 20)
    row(
        "20 of 100 x 2,000, pure noise",
        f"Held-out AUC {aucs.mean():.3f}, apparent {apparent.mean():.3f}. Called signal: "
        f"{signals.sum():.0f}",
    )
    require(0.45 <= aucs.mean() <= 0.55 and signals.sum() <= 2, "no signal on noise")
    finish()
