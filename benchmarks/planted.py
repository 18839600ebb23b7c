"""Whether auto finds planted markers and shapes, withstands wild and skewed values, and noise."""

from common import finish, header, row, target  # isort: skip

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from run_size import N_JOBS, sized, study_options
from sklearn.metrics import roc_auc_score

import markersift

PLANTED = {"m0", "m1", "m2", "m3"}
# Rows and markers.
PLANTED_SHAPE = sized((200, 1000), tiny=(40, 60))
INTERACTION_SHAPE = sized((400, 6), tiny=(60, 6))
NOISE_SHAPE = sized((100, 2000), tiny=(40, 10))
U_ROWS = sized(800, tiny=60)
ROBUST_ROWS = sized(100, tiny=30)
N_FRESH = 4000


def study_of(x, y, **options):
    """Return the study of a matrix (rows, markers), which by default is that of auto."""
    table = pd.DataFrame(x).add_prefix("m").assign(y=y)
    return markersift.discover(table, "y", **study_options(jobs=1, **options))


def results_of(x, y, **options):
    """Return the results of auto on a matrix (rows, markers)."""
    return study_of(x, y, **options).results


def fresh_auc(x, y, n_rows, **options):
    """Return the AUC on the later rows of the model that a study of the first ones saves."""
    model = study_of(x[:n_rows], y[:n_rows], repeats=1, **options).model
    risks = model.predict(pd.DataFrame(x[n_rows:]).add_prefix("m"))["p_True"]
    return roc_auc_score(y[n_rows:], risks)


def u_shape(seed):
    """Return how far the saved equation falls short of the true model, on fresh rows."""
    rng = np.random.default_rng([5, seed])
    x = rng.normal(size=(U_ROWS + N_FRESH, 10))
    truth = 1.5 * (x[:, 0] - rng.uniform(-0.7, 0.7)) ** 2 - 1.8 + 0.5 * x[:, 1]
    y = rng.logistic(size=len(x)) < truth
    return {"loss": roc_auc_score(y[U_ROWS:], truth[U_ROWS:]) - fresh_auc(x, y, U_ROWS)}


def robustness(seed):
    """Return what one wild cell in the best marker costs, and what log-normal markers do.

    The cell is in turn high or low, and in a case or a control.
    """
    rng = np.random.default_rng([6, seed])
    y = np.arange(ROBUST_ROWS + N_FRESH) % 2 == 1
    x = 10 + rng.normal(size=(len(y), 20))
    x[:, :3] += np.outer(y, [1.5, 0.8, 0.8])
    wild = x.copy()
    wild[seed % 2, 0] *= 10 if seed % 4 < 2 else 0.1
    figures = {}
    for method in ("auto", "lasso"):
        clean = fresh_auc(x, y, ROBUST_ROWS, method=method)
        figures[f"wild {method}"] = clean - fresh_auc(wild, y, ROBUST_ROWS, method=method)
        figures[f"skewed {method}"] = clean - fresh_auc(np.exp(x), y, ROBUST_ROWS, method=method)
    return figures


def as_measured(x, seed):
    """Return normal markers as they are or, by the seed, log-normal or with a few wild cells."""
    if seed % 3 == 1:
        return np.exp(x)
    if seed % 3 == 2:
        rng = np.random.default_rng([4, seed])
        return (x + 10) * rng.choice([0.1, 1, 10], x.shape, p=[0.0025, 0.995, 0.0025])
    return x


def planted(seed):
    """Return how well the panel and the decoys' rule recover the planted markers."""
    x = np.random.default_rng([1, seed]).normal(size=PLANTED_SHAPE)
    y = np.arange(len(x)) % 2
    x[:, :4] += y[:, None]
    x = as_measured(x, seed)
    results = results_of(x, y, repeats=1)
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
    results = results_of(as_measured(x, seed), np.arange(len(x)) % 2, repeats=2)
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

    losses = repeat(u_shape, 10)["loss"]
    row(
        f"{len(losses)} of {U_ROWS} x 10, with a U-shaped effect",
        f"The saved equation is {losses.mean():.3f} below the true model "
        f"(at most {losses.max():.3f})",
    )
    target(losses.max() <= 0.03, "the U shape")

    runs = repeat(robustness, 20)
    for kind, change in (("wild", "one wild cell"), ("skewed", "log-normal markers")):
        losses = {method: runs[f"{kind} {method}"] for method in ("auto", "lasso")}
        costs = [
            f"{name} loses {own.mean():.3f} (at most {own.max():.3f})"
            for name, own in losses.items()
        ]
        row(
            f"{len(runs)} of {ROBUST_ROWS} x 20, with {change}",
            f"On fresh rows, {' and '.join(costs)}",
        )
        target(all(own.mean() < 0.02 for own in losses.values()), change)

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
