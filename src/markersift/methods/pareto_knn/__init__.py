"""A genetic search for the trade-off between kNN error and panel size (Novoselova et al. 2008)."""

from markersift.methods.pareto_knn.method import ParetoKnn, from_options

__all__ = ["ParetoKnn", "from_options"]
