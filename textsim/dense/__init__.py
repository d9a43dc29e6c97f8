"""Dense vectors for texts and words. Every model has `encode(texts)` and `to_arrays()`."""

from textsim.dense.registry import from_arrays

__all__ = ["from_arrays"]
