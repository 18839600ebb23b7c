"""Stability selection against decoy markers (Hédou et al. 2024)."""
