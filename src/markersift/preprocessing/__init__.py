"""What is learned from training rows before any method sees them."""
