"""The fuzzy join's default, which the command line shows without loading numba."""

THRESHOLD = 0.8
