"""Huang et al.'s 100 splits of the breast cancer cohort: ``python replications/hess.py FILE``.

FILE has an ID, the response (pCR or RD) and then the probes.
"""

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind
from shared import ARGUMENTS, COMPARATORS, print_table, repeat, sized, with_error
from sklearn.metrics import roc_auc_score

from markersift import GraphLogisticCV, PenalizedLogisticCV

N_SPLITS = sized(100, tiny=2)
N_SCREENED = sized(113, tiny=8)  # probes, by a t-test in each training set
N_TEST_CASES = 5
N_TEST_CONTROLS = 16


def run(seed, x, y):
    """Return each method's Brier score, AUC, number of probes and number of edges in one split."""
    rng = np.random.default_rng(seed)
    test_cases = rng.choice(np.flatnonzero(y == 1), N_TEST_CASES, replace=False)
    test_controls = rng.choice(np.flatnonzero(y == 0), N_TEST_CONTROLS, replace=False)
    test = np.concatenate([test_cases, test_controls])
    train = np.delete(np.arange(len(y)), test)
    p_values = ttest_ind(x[train][y[train] == 1], x[train][y[train] == 0]).pvalue
    screened = np.argsort(p_values)[:N_SCREENED]
    options = {"n_jobs": 1, "random_state": seed}
    estimators = {"graph": GraphLogisticCV(n_screened=N_SCREENED, **options)}
    for name in COMPARATORS[:4]:
        estimators[name] = PenalizedLogisticCV(name, **options)
    figures = {}
    for name, estimator in estimators.items():
        estimator.fit(x[train][:, screened], y[train])
        risks = estimator.predict_proba(x[test][:, screened])[:, 1]
        figures[name] = [
            np.mean((risks - y[test]) ** 2),
            roc_auc_score(y[test], risks),
            estimator.get_support().sum(),
            len(estimator.edges_) if name == "graph" else 0,
        ]
    return figures


def main():
    """Print a row for each method, with its Brier score against that of the graph."""
    table = pd.read_csv(ARGUMENTS[0])
    x = table.iloc[:, 2:].to_numpy()
    y = (table.iloc[:, 1] == "pCR").to_numpy(int)
    results = repeat(run, N_SPLITS, x, y)
    graph_briers, _, _, n_edges = results["graph"].T
    rows = []
    for name, runs in results.items():
        briers, aucs, sizes, _ = runs.T
        excess = "" if name == "graph" else with_error(briers - graph_briers)
        rows.append([name, with_error(briers), excess, f"{aucs.mean():.3f}", f"{sizes.mean():.0f}"])
    columns = ["Method", "Brier", "Less the graph's", "AUC", "Probes"]
    print_table(f"{N_SPLITS} splits", columns, rows)
    print(f"\nThe estimated graphs have {n_edges.mean():.0f} edges on average.")


if __name__ == "__main__":
    main()
