"""A back-propagation network, and the Bayesian-regularised network in two forms."""

from markersift.methods.networks.method import Network, bayes_net, bp_net

__all__ = ["Network", "bayes_net", "bp_net"]
