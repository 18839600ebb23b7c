"""A back-propagation network, and the Bayesian-regularised network in two forms."""
