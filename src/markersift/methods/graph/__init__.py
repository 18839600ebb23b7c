"""Graph-structured logistic regression (Huang, Deng, Du and Wu, after Yu and Liu 2016)."""

from markersift.methods.graph.method import GraphLogistic, from_options

__all__ = ["GraphLogistic", "from_options"]
