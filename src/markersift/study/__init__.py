"""A cohort and settings to a result."""
