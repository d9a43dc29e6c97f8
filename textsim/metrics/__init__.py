"""Distance and similarity measures for vectors, sets and texts."""
