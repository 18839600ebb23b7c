"""Each option, declared once with its help. Nothing here imports NumPy."""
