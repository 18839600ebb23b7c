"""Measures of held-out predictions for each kind of outcome, their intervals, and the verdict."""
