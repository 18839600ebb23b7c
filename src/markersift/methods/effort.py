"""Roughly how long a method takes, from counts alone. It only has to tell hours from weeks."""

from markersift.methods.base import Method
from markersift.methods.exhaustive.method import Exhaustive
from markersift.methods.exhaustive.search import count_subsets
from markersift.methods.lasso_rfe.method import LassoRfe
from markersift.methods.pareto_knn.method import ParetoKnn

# Seconds on one core.
_CELL, _SUBSET_ROW, _PAIR_OF_ROWS, _LASSO_CELL = 2e-8, 1.2e-8, 3e-9, 2e-7


def effort(method: Method, n_rows: int, n_markers: int, n_classes: int) -> tuple[float, str]:
    """The seconds of one fit, and the options that shorten it."""
    least = 0.005 + _CELL * n_rows * n_markers
    if isinstance(method, Exhaustive):
        subsets = min(method.budget, count_subsets(n_markers, method.sizes))
        return least + _SUBSET_ROW * subsets * n_rows * (
            n_classes - 1
        ), "--subsets or --subset-size"
    if isinstance(method, ParetoKnn):
        tried = (method.population or 100) * method.generations
        if method.genome == "all" or (method.genome == "mask" and not method.prototypes):
            tried = min(tried, 1 if method.genome == "all" else 2**n_markers)
        return least + _PAIR_OF_ROWS * tried * n_rows**2, "--population or --generations"
    if isinstance(method, LassoRfe):
        paths = method.n_runs * (50 if method.protocol == "paper" else 1)
        markers = min(n_markers, 60 if method.hasty else max(60, n_markers // 10))
        svms = 10 * _PAIR_OF_ROWS * method.max_size * n_rows**2
        return least + _LASSO_CELL * paths * n_rows * markers + svms, "--rfe-runs"
    return least, ""
