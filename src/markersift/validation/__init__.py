"""Estimating how the whole procedure does on patients that it has not seen."""
