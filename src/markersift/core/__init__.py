"""What every layer shares: errors, array types, records, and writing files safely."""
