"""Huang et al.'s 100 splits of the breast cancer cohort: ``python replications/hess.py FILE``.

FILE has an ID, the response (pCR or RD) and then the probes.
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind
from shared import COMPARATORS, print_table, repeat, with_error
from sklearn.metrics import roc_auc_score

from markersift import GraphLogisticCV, PenalizedLogisticCV


def run(seed, x, y):
    rng = np.random.default_rng(seed)
    test = np.concatenate(
        [rng.choice(np.flatnonzero(y == k), n, False) for k, n in ((1, 5), (0, 16))]
    )
    train = np.delete(np.arange(len(y)), test)
    top = np.argsort(ttest_ind(x[train][y[train] == 1], x[train][y[train] == 0]).pvalue)[:113]
    options = {"n_jobs": 1, "random_state": seed}
    estimators = {"graph": GraphLogisticCV(n_screened=113, **options)}
    estimators |= {name: PenalizedLogisticCV(name, **options) for name in COMPARATORS[:4]}
    figures = {}
    for name, estimator in estimators.items():
        risks = estimator.fit(x[train][:, top], y[train]).predict_proba(x[test][:, top])[:, 1]
        figures[name] = [
            np.mean((risks - y[test]) ** 2),
            roc_auc_score(y[test], risks),
            estimator.get_support().sum(),
            len(getattr(estimator, "edges_", ())),
        ]
    return figures


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    results = repeat(
        run, 100, table.iloc[:, 2:].to_numpy(), (table.iloc[:, 1] == "pCR").to_numpy(int)
    )
    rows = [
        [
            name,
            with_error(runs[:, 0]),
            with_error(runs[:, 0] - results["graph"][:, 0]) if name != "graph" else "",
            f"{runs[:, 1].mean():.3f}",
            f"{runs[:, 2].mean():.0f}",
        ]
        for name, runs in results.items()
    ]
    print_table("100 splits", ["Method", "Brier", "Less the graph's", "AUC", "Probes"], rows)
    print(f"\nThe estimated graphs have {results['graph'][:, 3].mean():.0f} edges on average.")
