"""Hamming and Levenshtein distances between strings, or between lists of tokens or numbers."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Hamming, Levenshtein

from textsim.errors import InputError
from textsim.runtime.compiler import Array

SCORERS: dict[str, Any] = {"hamming": Hamming.distance, "levenshtein": Levenshtein.distance}


def composed(point: Any) -> Any:
    """A syllable is one character, even where a file spells it in jamo."""
    return unicodedata.normalize("NFC", point) if isinstance(point, str) else point


def edit_distances(name: str, x: Sequence[Any], y: Sequence[Any]) -> Callable[[int, Array], None]:
    points = [*map(composed, x), *map(composed, y)]
    if not all(isinstance(point, str) for point in points):
        points = _numbered(points)
    rows, others = points[: len(x)], points[len(x) :]

    def fill(first: int, out: Array) -> None:
        out[:] = process.cdist(rows[first : first + len(out)], others, scorer=SCORERS[name])

    return fill


def _numbered(points: Sequence[Any]) -> list[list[int]]:
    """rapidfuzz compares items by their hashes, which can collide."""
    numbers: dict[Any, int] = {}
    try:
        numbered = [[numbers.setdefault(item, len(numbers)) for item in point] for point in points]
    except TypeError as error:
        raise InputError(f"Each point must be a string, or a flat list of tokens or numbers ({error}).") from error
    if any(item is None or (isinstance(item, float | np.floating) and not np.isfinite(item)) for item in numbers):
        raise InputError("A point holds NaN, infinity or None. Remove or replace those values.")
    return numbered
