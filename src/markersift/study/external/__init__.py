"""A frozen model on a new cohort."""
