"""From a user's table to a typed, audited cohort. Nothing above this layer fits on a table."""
