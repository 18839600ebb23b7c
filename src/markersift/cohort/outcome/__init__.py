"""Reading the outcome from a table, with one module for each kind of outcome."""
