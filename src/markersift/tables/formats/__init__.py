"""One module for each file format, listed in ``registry``. Each reads a file into a ``Table``."""
