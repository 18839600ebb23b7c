"""A genetic search for the trade-off between kNN error and panel size (Novoselova et al. 2008)."""
