"""Exhaustive pairwise logistic panels (Motrenko and Strijov 2012)."""
