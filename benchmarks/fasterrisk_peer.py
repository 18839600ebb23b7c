"""Fit FasterRisk, with its default search, to the training sets that points.py wrote to a file.

``python fasterrisk_peer.py FILE`` runs in FasterRisk's own environment. It overwrites FILE with
each fit's CPU seconds and its scores for the held-out rows.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer


def conditions(x, train):
    """Return "at most this decile" for each marker, and each condition's marker.

    A gap is filled with the training median, as on markersift's card.
    """
    x = np.where(np.isnan(x), np.nanmedian(x[train], axis=0), x)
    columns = []
    markers = []
    for j, values in enumerate(x.T):
        cuts = np.unique(values[train])
        if len(cuts) > 10:
            cuts = np.unique(np.quantile(values[train], np.arange(1, 10) / 10, method="lower"))
        cuts = cuts[cuts < values[train].max()]
        columns += [values <= cut for cut in cuts]
        markers += [j] * len(cuts)
    return np.array(columns, float).T, np.unique(markers, return_inverse=True)[1]


def fit(x, y, train, n_conditions, n_markers):
    """Return the figures of one fit. ``n_markers`` is None if only the conditions are limited."""
    start = time.process_time()
    holds, markers = conditions(x, train)
    limit = {"group_sparsity": n_markers, "featureIndex_to_groupIndex": markers}
    search = RiskScoreOptimizer(
        holds[train], 2.0 * y[train] - 1, n_conditions, **(limit if n_markers else {})
    )
    search.optimize()
    points = search.get_models(0)[2]
    return {
        "seconds": time.process_time() - start,
        "scores": (holds[~train] @ points).tolist(),
        "conditions": int(np.count_nonzero(points)),
        "markers": len(set(markers[points != 0])),
    }


file = Path(sys.argv[1])
problem = json.loads(file.read_text())
x = np.array(problem["x"])
y = np.array(problem["y"])
fold = np.array(problem["fold"])
fits = [fit(x, y, fold != k, *limits) for k, limits in enumerate(problem["limits"])]
file.write_text(json.dumps(fits))
