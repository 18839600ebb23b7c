"""The elastic net orders the markers, and ridge regression refits each size."""
