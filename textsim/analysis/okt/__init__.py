"""Open Korean Text's model, run by our own kernels."""
