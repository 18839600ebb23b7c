"""Files and DataFrames are read here into named columns of cells, not yet given a meaning."""
