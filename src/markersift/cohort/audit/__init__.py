"""The checks that a table must pass, and what the user should know about it."""
