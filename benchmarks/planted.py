"""Whether auto finds 4 planted markers among 1,000, and a pure interaction; and pure noise."""

from common import finish, header, row, target  # isort: skip

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from run_size import N_JOBS, sized, study_options

import markersift

PLANTED = {"m0", "m1", "m2", "m3"}
# Rows and markers.
PLANTED_SHAPE = sized((200, 1000), tiny=(40, 60))
INTERACTION_SHAPE = sized((400, 6), tiny=(60, 6))
NOISE_SHAPE = sized((100, 2000), tiny=(40, 10))


def results_of(x, y, **options):
    """Return the results of auto on a matrix (rows, markers)."""
    table = pd.DataFrame(x).add_prefix("m").assign(y=y)
    return markersift.discover(table, "y", **study_options(jobs=1, **options)).results


def planted(seed):
    """Return how well the panel and the decoys' rule recover the planted markers."""
    x = np.random.default_rng([1, seed]).normal(size=PLANTED_SHAPE)
    y = np.arange(len(x)) % 2
    x[:, :4] += y[:, None]
    # The folds only give the estimate, which is not used here.
    results = results_of(x, y, repeats=1, folds=2)
    panel = set(results.panel.markers)
    selected = set(results.decoys.selected)
    return {
        "found": panel >= PLANTED and len(panel) <= 6,
        "size": len(panel),
        "all_selected": selected >= PLANTED,
        "false_share": len(selected - PLANTED) / max(len(selected), 1),
        "estimated_share": results.decoys.false_discovery_proportion or 0,
    }


def interaction(seed):
    """Return the held-out AUC, and whether the panel is the two markers that interact."""
    rng = np.random.default_rng([2, seed])
    x = rng.normal(size=INTERACTION_SHAPE)
    y = rng.logistic(size=len(x)) < 3 * x[:, 0] * x[:, 1]
    results = results_of(x, y, repeats=1)
    return {"auc": results.performance.auc.estimate, "exact": results.panel.markers == ["m0", "m1"]}


def noise(seed):
    """Return the held-out and the apparent AUC on noise, and whether a signal was claimed."""
    x = np.random.default_rng([3, seed]).normal(size=NOISE_SHAPE)
    results = results_of(x, np.arange(len(x)) % 2, repeats=2)
    auc = results.performance.auc
    return {"auc": auc.estimate, "apparent": auc.apparent, "signal": results.verdict == "signal"}


def repeat(run, n_cohorts):
    """Return a table with the figures of one seed in each row."""
    seeds = range(sized(n_cohorts, tiny=1))
    return pd.DataFrame(Parallel(N_JOBS)(delayed(run)(seed) for seed in seeds), dtype=float)


def title(runs, shape):
    """Return the number and the shape of the cohorts, as text."""
    n_rows, n_markers = shape
    return f"{len(runs)} of {n_rows} x {n_markers:,}"


def main():
    """Print and judge a row for each kind of cohort."""
    header("Cohorts", "Result")

    runs = repeat(planted, 100)
    mean = runs.mean()
    row(
        f"{title(runs, PLANTED_SHAPE)}, with 4 markers shifted by 1 SD",
        f"The panel has all 4 and at most 2 others in {mean['found']:.0%}, and {mean['size']:.1f} "
        f"markers on average. The decoys' rule selects all 4 in {mean['all_selected']:.0%}. Of its "
        f"picks, {mean['false_share']:.0%} are false, against an estimate of "
        f"{mean['estimated_share']:.0%}",
    )
    target(mean["found"] >= 0.8, "the planted markers")

    runs = repeat(interaction, 10)
    aucs = runs["auc"]
    row(
        f"{title(runs, INTERACTION_SHAPE)}, with log odds 3 x1 x2",
        f"Held-out AUC {aucs.mean():.3f} ({aucs.min():.2f} to {aucs.max():.2f}). The panel is "
        f"exactly the two markers in {runs['exact'].sum():.0f}",
    )
    target(aucs.mean() >= 0.75, "the interaction")

    runs = repeat(noise, 20)
    mean = runs.mean()
    n_signals = runs["signal"].sum()
    row(
        f"{title(runs, NOISE_SHAPE)}, pure noise",
        f"Held-out AUC {mean['auc']:.3f}, apparent {mean['apparent']:.3f}. Called signal: "
        f"{n_signals:.0f}",
    )
    target(0.45 <= mean["auc"] <= 0.55 and n_signals <= 2, "no signal on noise")
    finish()


if __name__ == "__main__":
    main()
