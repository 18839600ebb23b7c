"""What held-out predictions show about a model."""
