"""Kinds of outcome. A method gives scores, and the outcome says what scores mean."""
