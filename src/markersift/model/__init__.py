"""The portable panel model: its predictors, its file, and applying it to a table."""
