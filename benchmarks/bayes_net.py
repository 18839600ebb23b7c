"""One start of the Bayesian net against scikit-learn's MLP: one thread, 422 x 24, 5 units."""

from common import best_time, finish, header, require, row  # isort: skip

import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from markersift import BayesianNetClassifier

TRUTHS = {
    "linear": lambda x: 0.5 * x[:, :8].sum(axis=1),
    "interaction": lambda x: 3 * x[:, 0] * x[:, 1],
}


def compare(truth, seed):
    rng, figures = np.random.default_rng(seed), []
    x = rng.normal(size=(4422, 24))
    y = rng.logistic(size=len(x)) < truth(x)
    for net in (
        BayesianNetClassifier(5, n_starts=1, random_state=seed),
        MLPClassifier(5, solver="lbfgs", random_state=seed),
    ):
        seconds, _ = best_time(partial(net.fit, x[:422], y[:422]))
        figures += [seconds, roc_auc_score(y[422:], net.predict_proba(x[422:])[:, 1])]
    return figures


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)  # the MLP stops at its 200 steps
    header("Truth", "Seconds", "MLP", "Ratio", "Test AUC", "MLP's")
    for name, truth in TRUTHS.items():
        ours, auc, peer, peer_auc = np.mean([compare(truth, seed) for seed in range(10)], axis=0)
        row(
            name,
            f"{ours:.3f}",
            f"{peer:.3f}",
            f"{peer / ours:.1f}x",
            f"{auc:.2f}",
            f"{peer_auc:.2f}",
        )
        require(ours <= peer, f"the MLP's speed on the {name} truth")
    finish()
