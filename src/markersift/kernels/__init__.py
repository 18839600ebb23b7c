"""Inner loops compiled by Numba.

Kernels take arrays and scalars, run serially, release the GIL, and do not validate their input.
A matrix of markers is (columns, rows), so that each column is contiguous in memory.
"""
