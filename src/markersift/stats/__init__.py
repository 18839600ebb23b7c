"""Statistical functions that take arrays and return numbers, and know nothing of tables."""
