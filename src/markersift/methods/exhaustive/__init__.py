"""Exhaustive pairwise logistic panels (Motrenko and Strijov 2012)."""

from markersift.methods.exhaustive.method import Exhaustive, from_options

__all__ = ["Exhaustive", "from_options"]
