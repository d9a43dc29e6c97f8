"""Strings as arrays of code points, the form in which kernels see them."""

import codecs
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
LINE_BREAK = ord("\n")


def encode(text: str) -> Array:
    """A string's code points, as uint32."""
    # numpy copies once, and a codec twice. `str.__str__` ignores the `__str__` of a subclass, such as an Enum.
    return np.array([str.__str__(text)]).view(np.uint32) if text else np.zeros(0, np.uint32)


def decode(codes: Array) -> str:
    """The inverse of `encode`."""
    # The codec's own function: looking it up by name would take longer than converting a sentence.
    return codecs.utf_32_le_decode(codes.data, "surrogatepass", True)[0]


def encode_lines(texts: Sequence[str]) -> tuple[Array, Array]:
    """All texts in one array, each closed by a line break, and the bounds between them."""
    if len(texts) == 1:
        return encode(texts[0] + "\n"), np.array((0, len(texts[0]) + 1))
    bounds = np.array([0, *accumulate([len(text) + 1 for text in texts])], np.int64)
    return encode("\n".join([*texts, ""])), bounds


def decode_lines(codes: Array) -> list[str]:
    """The inverse of `encode_lines`, for strings that hold no line break."""
    lines = decode(codes).split("\n")
    lines.pop()
    return lines
