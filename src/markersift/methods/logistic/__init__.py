"""A univariate logistic screen, and then one logistic regression on what passes it."""
