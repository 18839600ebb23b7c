"""The files that laboratories and registries deliver, with one module for each."""
