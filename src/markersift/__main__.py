"""``python -m markersift``."""

from markersift.cli import run_as_program

run_as_program()
