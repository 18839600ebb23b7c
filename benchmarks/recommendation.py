"""The rule of auto against simpler ones, on the kinds of simulation that its constants came from.

Each cohort is fitted once, and each rule's panel is scored on 1,500 fresh rows.
``python benchmarks/recommendation.py [CLASSES]``
"""

from common import header, row  # isort: skip

import sys
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from markersift.methods.options import MethodOptions

from markersift.cohort.types import Cohort, Markers
from markersift.methods.auto import roster
from markersift.outcomes.classes import Classes
from markersift.stats.roc import class_auc
from markersift.validation.procedure import Procedure

FRESH = 1500
KINDS = ("few strong", "fading", "fading, skewed", "modules", "weak modules", "many weak")


def simulate(kind, y, p, rng):
    """Markers in correlated blocks. Each class after the first shifts its own."""
    size = max(5, p // 25) if "modules" in kind else 10
    block, factors = np.arange(p) // size, rng.normal(size=(len(y), p // size + 1))
    shifts, loading = np.zeros((y.max() + 1, p)), np.full(p, 0.55)
    for k in range(1, y.max() + 1):
        if "modules" in kind:
            some = rng.choice(p // size, 3, replace=False)
            factors[np.ix_(y == k, some)] += np.array([1.5, 1, 0.6]) * (
                0.6 if "weak" in kind else 1.1
            )
            loading = rng.uniform(0.3, 0.85, p)
        elif kind == "many weak":
            shifts[k] = rng.normal(0, 0.3, p) * (rng.random(p) < 0.5)
        else:
            count = rng.integers(1, 6) if kind == "few strong" else min(p // 2, 60)
            fading = rng.uniform(0.7, 1.6) / np.sqrt(np.arange(1, count + 1))
            effects = rng.uniform(0.6, 1.5, count) if kind == "few strong" else fading
            shifts[k, rng.choice(p, count, replace=False)] = effects
    noise = np.sqrt(1 - loading**2) * rng.normal(size=(len(y), p))
    x = loading * factors[:, block] + noise + shifts[y]
    return np.exp(0.6 * x) if "skewed" in kind else x


def run(kind, n, p, number, n_classes):
    seed = np.random.SeedSequence([KINDS.index(kind), n, p, number])
    y = np.arange(n + FRESH) % (n_classes + 1) % n_classes  # the first class is twice as common
    markers = Markers.from_matrix(simulate(kind, y, p, np.random.default_rng(seed)))
    cohort = Cohort(markers, Classes("y", tuple(map(str, range(n_classes))), y), ids=("",) * len(y))
    methods = roster(["auto"], MethodOptions(), cohort.take(np.arange(n))).methods
    fitted = Procedure(methods, recommends=True).fit(cohort, np.arange(n), seed)
    contest = fitted.contest
    panels = {
        "auto": fitted.panel,
        "The best inner AUC": contest.panel(contest.candidates[contest.standing.auc.argmax()]),
        "sparse-ridge alone": fitted.methods["sparse-ridge"].panel,
        "sparse-ridge, largest": contest.panel(contest.default),
        "lasso alone": fitted.methods["lasso"].panel,
        "exhaustive alone": fitted.methods["exhaustive"].panel,
    }
    fresh = np.arange(n, len(y))
    return {
        name: (
            class_auc(y[fresh], one.predict(markers.values, fresh).probabilities),
            len(one.markers),
        )
        for name, one in panels.items()
    }


if __name__ == "__main__":
    n_classes = int(sys.argv[1]) if sys.argv[1:] else 2
    cells = list(product(KINDS, (60, 100, 200), (20, 100, 1000), range(4 if n_classes == 2 else 1)))
    runs = Parallel(-1)(delayed(run)(*cell, n_classes) for cell in cells)
    header("Rule", *KINDS, f"Mean of {len(cells)}", "Markers")
    for name in runs[0]:
        aucs, sizes = np.transpose([one[name] for one in runs])
        means = (*aucs.reshape(len(KINDS), -1).mean(axis=1), aucs.mean())
        row(name, *(f"{mean:.3f}" for mean in means), f"{sizes.mean():.1f}")
