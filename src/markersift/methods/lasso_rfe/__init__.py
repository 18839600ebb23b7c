"""Lasso-based recursive feature elimination with an SVM (Liu, Wang and Wang)."""

from markersift.methods.lasso_rfe.method import LassoRfe, from_options

__all__ = ["LassoRfe", "from_options"]
