"""A paper's methods and results text, its outline, and its reporting checklist."""
