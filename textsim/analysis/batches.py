"""Divide texts into batches: large, so that few chunks are parsed twice, yet bounded in memory."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from textsim.analysis.pipeline import TextOrTokens
from textsim.errors import InputError
from textsim.runtime.threads import thread_count
from textsim.validation import LONGEST_TEXT, check_collection, check_text

BATCH_CHARACTERS = 6_000_000
_MIN_CHARACTERS_PER_THREAD = 1500

Item = TypeVar("Item")


def batches_of(items: Iterable[Item], size_of: Callable[[Item], int], full: int) -> Iterator[list[Item]]:
    """Gather items until their sizes add up to `full`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= full:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def text_batches(texts: Iterable[TextOrTokens]) -> Iterator[list[TextOrTokens]]:
    """Check that the input is all texts or all token lists, and cut it into an equal share for each core."""
    check_collection(texts, "The input")
    if isinstance(texts, Mapping) or len(getattr(texts, "shape", [0])) != 1:
        raise InputError("The input is a table or a mapping, where a list of texts belongs. Pass its text column.")
    rows = texts.tolist() if hasattr(texts, "tolist") else list(texts)
    kinds = set(map(type, rows))
    if not (kinds <= {str} or kinds <= {list, tuple}) or max(map(len, rows), default=0) > LONGEST_TEXT:
        rows = _checked_one_by_one(rows)
    offsets = np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)) + 1)
    total = int(offsets[-1]) if rows else 0
    threads = max(1, min(thread_count(), total // _MIN_CHARACTERS_PER_THREAD))
    count = threads * max(1, math.ceil(total / (threads * BATCH_CHARACTERS)))
    cuts = np.searchsorted(offsets, np.arange(1, count) * total // count).tolist()
    for start, end in pairwise(sorted({0, *cuts, len(rows)})):
        yield rows[start:end]


def _checked_one_by_one(rows: list[Any]) -> list[TextOrTokens]:
    """The slow check, which names the bad row. It also accepts subclasses and arrays of tokens."""
    if not isinstance(rows[0], list | tuple | np.ndarray):
        return [check_text(text, f"Row {row}") for row, text in enumerate(rows)]
    for row, tokens in enumerate(rows):
        check_collection(tokens, f"Row {row}, among token lists,")
    return [list(tokens) for tokens in rows]
