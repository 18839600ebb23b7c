"""Lasso-based recursive feature elimination with an SVM (Liu, Wang and Wang)."""
