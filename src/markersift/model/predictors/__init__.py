"""The predictors, which turn a panel's columns into scores in folds and in saved models."""
