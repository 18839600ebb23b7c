"""The preprocessing steps, each one module and one line in ``registry``. None needs Numba."""
