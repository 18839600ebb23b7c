"""Steps for expression arrays. Their matrices are (probes, arrays), with NaN where missing."""
