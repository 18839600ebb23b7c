"""The rule of auto against simpler ones, on the kinds of simulation that its constants came from.

Each cohort is fitted once, and each rule's panel is scored on 1,500 fresh rows.
``python benchmarks/recommendation.py [CLASSES]``
"""

from common import header, row  # isort: skip

from itertools import product

import numpy as np
from joblib import Parallel, delayed
from run_size import ARGUMENTS, N_JOBS, sized
from training_sets import cohort_of, default_methods

from markersift.preprocessing.pipeline import Pipeline
from markersift.preprocessing.steps.transform import Transform
from markersift.stats.roc import class_auc
from markersift.validation.procedure import Procedure

N_FRESH = 1500
KINDS = ("few strong", "fading", "fading, skewed", "modules", "weak modules", "many weak")
ROW_COUNTS = sized((60, 100, 200), tiny=(40,))
MARKER_COUNTS = sized((20, 100, 1000), tiny=(15,))


def sparse_effects(kind, n_markers, rng):
    """Return the shifts, in standard deviations, of a few strong markers or of many fading ones."""
    count = rng.integers(1, 6) if kind == "few strong" else min(n_markers // 2, 60)
    # Every kind draws this, and the published tables depend on the order of the draws.
    largest = rng.uniform(0.7, 1.6)
    if kind == "few strong":
        return rng.uniform(0.6, 1.5, count)
    return largest / np.sqrt(np.arange(1, count + 1))


def simulate(kind, y, n_markers, rng):
    """Return markers (rows, markers) in correlated blocks. Each class but the first shifts some."""
    block_size = max(5, n_markers // 25) if "modules" in kind else 10
    block = np.arange(n_markers) // block_size
    n_blocks = n_markers // block_size
    factors = rng.normal(size=(len(y), n_blocks + 1))
    shifts = np.zeros((y.max() + 1, n_markers))
    loading = np.full(n_markers, 0.55)
    for k in range(1, y.max() + 1):
        if "modules" in kind:
            modules = rng.choice(n_blocks, 3, replace=False)
            strength = 0.6 if "weak" in kind else 1.1
            factors[np.ix_(y == k, modules)] += np.array([1.5, 1, 0.6]) * strength
            loading = rng.uniform(0.3, 0.85, n_markers)
        elif kind == "many weak":
            shifts[k] = rng.normal(0, 0.3, n_markers) * (rng.random(n_markers) < 0.5)
        else:
            effects = sparse_effects(kind, n_markers, rng)
            shifts[k, rng.choice(n_markers, len(effects), replace=False)] = effects
    noise = np.sqrt(1 - loading**2) * rng.normal(size=(len(y), n_markers))
    x = loading * factors[:, block] + noise + shifts[y]
    return np.exp(0.6 * x) if "skewed" in kind else x


def run(kind, n_rows, n_markers, number, n_classes):
    """Return, by rule, its panel's AUC on fresh rows and its number of markers."""
    seed = np.random.SeedSequence([KINDS.index(kind), n_rows, n_markers, number])
    # The first class is twice as common as each other.
    y = np.arange(n_rows + N_FRESH) % (n_classes + 1) % n_classes
    cohort = cohort_of(simulate(kind, y, n_markers, np.random.default_rng(seed)), y)
    train, fresh = np.split(cohort.rows, [n_rows])
    names = ["forward", "sparse-ridge", "lasso", "exhaustive"]
    procedure = Procedure(
        methods=default_methods(names, cohort.take(train)),
        pipeline=Pipeline((Transform([]),)),
        use_selection_rule=True,
    )
    fitted = procedure.fit(cohort, train, seed)
    selection = fitted.selection
    best_inner = selection.candidates[selection.scores.concordance.argmax()]
    panels = {
        "auto": fitted.panel,
        "The size with the best inner AUC": selection.panel(best_inner),
        "The largest size": fitted.methods["forward"].panel_within(np.inf),
        **{name: fitted.methods[name].panel for name in names[1:]},
    }
    figures = {}
    for rule, panel in panels.items():
        probabilities = panel.predict(fitted.prepared.cohort.markers.values, fresh).response
        figures[rule] = (class_auc(y[fresh], probabilities), len(panel.markers))
    return figures


def main():
    """Print a row for each rule, with its mean AUC on each kind of cohort."""
    n_classes = int(ARGUMENTS[0]) if ARGUMENTS else 2
    n_repeats = sized(4 if n_classes == 2 else 1, tiny=1)
    cohorts = list(product(KINDS, ROW_COUNTS, MARKER_COUNTS, range(n_repeats)))
    runs = Parallel(N_JOBS)(delayed(run)(*cohort, n_classes) for cohort in cohorts)
    header("Rule", *KINDS, f"Mean of {len(cohorts)}", "Markers")
    for rule in runs[0]:
        aucs, sizes = np.transpose([figures[rule] for figures in runs])
        by_kind = aucs.reshape(len(KINDS), -1).mean(axis=1)
        row(rule, *(f"{auc:.3f}" for auc in by_kind), f"{aucs.mean():.3f}", f"{sizes.mean():.1f}")


if __name__ == "__main__":
    main()
