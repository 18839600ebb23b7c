"""The figures of one default study, for ``prediction.py``.

It uses only names that release 0.1.0 has too. As a program, it takes a file and the options as
JSON, and prints the figures as JSON.
"""

import json
import sys
import time

import markersift

FRONT_SIZES = (2, 4, 6, 8, 10)


def study_figures(path, options):
    """Return the held-out AUCs, the panel sizes, the folds and the time of a study."""
    start = time.process_time()
    study = markersift.discover(path, "y", **options)
    results = study.results
    figures = {
        "seconds": time.process_time() - start,
        "auc": results.performance.auc.estimate,
        "size": results.selection.mean_size,
        "saved_size": len(results.panel.markers),
        "folds": study.heldout["fold"].tolist(),
    }
    for size in FRONT_SIZES:
        within = [point for point in results.front if point.limit <= size]
        figures[f"front_{size}"] = within[-1].auc.estimate if within else 0.5
    return figures


if __name__ == "__main__":
    print(json.dumps(study_figures(sys.argv[1], json.loads(sys.argv[2]))))
