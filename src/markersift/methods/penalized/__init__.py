"""Penalised regression paths: the lasso and its relatives."""
