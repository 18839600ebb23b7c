"""Compiled inner loops: arrays and scalars in, serial, free of the GIL, trusting their input."""
