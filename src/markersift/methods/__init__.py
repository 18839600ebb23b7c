"""Ways to find panels. Each has the shape given in ``base`` and a line in ``registry``."""
