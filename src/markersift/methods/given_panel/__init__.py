"""The markers that the user names, fitted without a search."""
