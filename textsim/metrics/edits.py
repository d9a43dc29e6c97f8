"""Hamming and Levenshtein distances between strings, or between lists of tokens or numbers."""

import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Hamming, Levenshtein

from textsim.errors import InputError
from textsim.runtime.compiler import Array

Point = TypeVar("Point")

SCORERS: dict[str, Callable[..., int]] = {"hamming": Hamming.distance, "levenshtein": Levenshtein.distance}


def composed(point: Point) -> Point | str:
    """Compose a string (NFC), so that each syllable is one character. Anything else is returned as it is."""
    return unicodedata.normalize("NFC", point) if isinstance(point, str) else point


def edit_distances(
    name: str, x: Sequence[Sequence[Hashable]], y: Sequence[Sequence[Hashable]]
) -> Callable[[int, Array], None]:
    """Prepare the distances from each of x to each of y, as a `dispatch.Fill`."""
    points: Sequence[Sequence[Hashable]] = [*map(composed, x), *map(composed, y)]
    if not all(isinstance(point, str) for point in points):
        points = _numbered(points)
    rows, others = points[: len(x)], points[len(x) :]

    def fill(first: int, out: Array) -> None:
        out[:] = process.cdist(rows[first : first + len(out)], others, scorer=SCORERS[name])

    return fill


def _numbered(points: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """Replace each item by a number. rapidfuzz would compare items by their hashes, which can collide."""
    numbers: dict[Hashable, int] = {}
    try:
        numbered = [[numbers.setdefault(item, len(numbers)) for item in point] for point in points]
    except TypeError as error:
        raise InputError(f"Each point must be a string, or a flat list of tokens or numbers ({error}).") from error
    if any(item is None or (isinstance(item, float | np.floating) and not np.isfinite(item)) for item in numbers):
        raise InputError("A point holds NaN, infinity or None. Remove or replace those values.")
    return numbered
