"""Dense vectors for texts and words. `encoder.py` says what an index asks of a model."""

from textsim.dense.registry import from_arrays

__all__ = ["from_arrays"]
