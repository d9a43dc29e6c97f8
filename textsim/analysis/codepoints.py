"""Strings as arrays of code points, the form in which kernels see them."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
LINE_BREAK = ord("\n")


def encode(text: str) -> Array:
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def decode(codes: Array) -> str:
    return str(codes.data, "utf-32-le", "surrogatepass")


def encode_lines(texts: Sequence[str]) -> tuple[Array, Array]:
    """All texts in one array, each closed by a line break, and the bounds between them."""
    bounds = np.array([0, *accumulate([len(text) + 1 for text in texts])], np.int64)
    return encode("\n".join([*texts, ""])), bounds


def decode_lines(codes: Array) -> list[str]:
    """The inverse of `encode_lines`, for strings that hold no line break."""
    lines = decode(codes).split("\n")
    lines.pop()
    return lines
