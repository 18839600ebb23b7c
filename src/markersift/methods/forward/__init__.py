"""Forward selection orders the markers, and ridge regression refits each size."""
