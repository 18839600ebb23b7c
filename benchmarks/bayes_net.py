"""One start of the Bayesian net against scikit-learn's MLP: one thread, 422 x 24, 5 units."""

from common import best_time, finish, header, row, target  # isort: skip

import warnings
from functools import partial

import numpy as np
from run_size import sized
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from markersift import BayesianNetClassifier

N_TRAIN = sized(422, tiny=60)
N_TEST = 4000
N_MARKERS = sized(24, tiny=8)
N_SEEDS = sized(10, tiny=1)
TRUE_LOG_ODDS = {
    "linear": lambda x: 0.5 * x[:, :8].sum(axis=1),
    "interaction": lambda x: 3 * x[:, 0] * x[:, 1],
}


def compare(log_odds, seed):
    """Return our seconds and test AUC on one simulated cohort, and then the MLP's."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(N_TRAIN + N_TEST, N_MARKERS))
    y = rng.logistic(size=len(x)) < log_odds(x)
    figures = []
    for net in (
        BayesianNetClassifier(5, n_starts=1, random_state=seed),
        MLPClassifier(5, solver="lbfgs", random_state=seed),
    ):
        seconds, _ = best_time(partial(net.fit, x[:N_TRAIN], y[:N_TRAIN]))
        risks = net.predict_proba(x[N_TRAIN:])[:, 1]
        figures += [seconds, roc_auc_score(y[N_TRAIN:], risks)]
    return figures


def main():
    """Print a row for each true model, and judge the speed."""
    warnings.simplefilter("ignore", ConvergenceWarning)  # the MLP stops at its 200 steps
    header("Truth", "Seconds", "MLP", "Ratio", "Test AUC", "MLP's")
    for name, log_odds in TRUE_LOG_ODDS.items():
        runs = [compare(log_odds, seed) for seed in range(N_SEEDS)]
        seconds, auc, peer_seconds, peer_auc = np.mean(runs, axis=0)
        row(
            name,
            f"{seconds:.3f}",
            f"{peer_seconds:.3f}",
            f"{peer_seconds / seconds:.1f}x",
            f"{auc:.2f}",
            f"{peer_auc:.2f}",
        )
        target(seconds <= peer_seconds, f"the MLP's speed on the {name} truth")
    finish()


if __name__ == "__main__":
    main()
