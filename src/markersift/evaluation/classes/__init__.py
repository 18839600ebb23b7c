"""The measures of an outcome of classes."""
