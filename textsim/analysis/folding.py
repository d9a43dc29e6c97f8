"""Fold case and width, or only compose decomposed Hangul, and map offsets back to the original text."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from textsim.analysis.characters import COMBINES, EXPANDS, TABLE_END, character_tables, fold_characters
from textsim.analysis.codepoints import decode, encode, encode_lines
from textsim.analysis.okt.tags import SPACE
from textsim.runtime.compiler import Array, kernel

# Matched against a byte for each character: c if it combines with the one before, e if it expands, x otherwise.
# A regex class of the characters themselves is ten times slower.
# The bound keeps normalisation linear under a pile of combining marks.
_CLUSTER = re.compile(rb"[xec]?c{1,30}|e")


@kernel
def _fold_in_place(codes: Array, table: Array) -> Array:
    """Fold the characters that map one to one. Returns the positions of the others."""
    left, count = np.empty(len(codes), np.int32), 0
    for position in range(len(codes)):
        if codes[position] < TABLE_END:
            folded = table[codes[position]]
            if folded < COMBINES:
                codes[position] = folded
            else:
                left[count] = position
                count += 1
    return left[:count]


class Folding:
    """Normalises texts. Call it with a text.

    A table maps nearly every character to one other. The rare clusters that change length are rewritten first.
    """

    def __init__(self, table: Array, fold_cluster: Callable[[str], str]) -> None:
        self._table = table
        self._fold_cluster = functools.lru_cache(maxsize=1 << 14)(fold_cluster)

    @functools.cached_property
    def _roles(self) -> Array:
        cases = [self._table == COMBINES, self._table == EXPANDS, character_tables()["plain_kinds"] == SPACE]
        return np.select(cases, list(b"ce "), ord("x")).astype(np.uint8)

    def _clusters(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The span and the folded form of each part of a text that the table cannot fold."""
        roles = self._roles.take(encode(text), mode="clip").tobytes()
        for cluster in _CLUSTER.finditer(roles) if b"c" in roles or b"e" in roles else ():
            start, end = cluster.span()
            yield start, end, self._fold_cluster(text[start:end])

    def encode(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """The folded texts, laid out as by `encode_lines`."""
        codes, bounds = encode_lines(texts)
        irregular = _fold_in_place(codes, self._table)
        if len(irregular):
            texts = list(texts)
            for row in set((np.searchsorted(bounds, irregular, side="right") - 1).tolist()):
                texts[row] = self._fold_clusters(texts[row])
            codes, bounds = encode_lines(texts)
            _fold_in_place(codes, self._table)
        return codes, bounds

    def encode_one(self, text: str) -> Array:
        """The codes of `encode([text])`, with less overhead."""
        codes = encode(text + "\n")
        return self.encode([text])[0] if len(_fold_in_place(codes, self._table)) else codes

    def __call__(self, text: str) -> str:
        return decode(self.encode_one(text))[:-1]

    def _fold_clusters(self, text: str) -> str:
        parts, done = list[str](), 0
        for start, end, folded in self._clusters(text):
            parts += text[done:start], folded
            done = end
        return "".join([*parts, text[done:]])

    def original_spans(self, text: str, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Map spans of the folded text back to spans of `text`."""
        found = itertools.chain.from_iterable((start, end, len(folded)) for start, end, folded in self._clusters(text))
        first = next(found, None)
        if first is None:
            return starts, ends
        clusters = np.fromiter(itertools.chain((0, 0, 0, first), found), np.int64)
        # An empty cluster comes first, so that every position has a cluster at or before it.
        firsts, lasts, sizes = clusters.reshape(-1, 3).T
        shifts = np.cumsum(lasts - firsts - sizes)  # how far the original is ahead after each cluster
        folded_lasts = lasts - shifts

        def source(positions: Array) -> tuple[Array, Array]:
            """The span of `text` that each folded character comes from."""
            cluster = np.searchsorted(folded_lasts - sizes, positions, side="right") - 1
            inside, shifted = positions < folded_lasts[cluster], positions + shifts[cluster]
            return np.where(inside, firsts[cluster], shifted), np.where(inside, lasts[cluster], shifted + 1)

        original_starts = source(starts)[0]
        return original_starts, np.where(ends > starts, source(ends - 1)[1], original_starts)


@functools.cache
def folding(case_and_width: bool) -> Folding:
    """The folding of case and width or, without `case_and_width`, the one that only composes Hangul."""
    if case_and_width:
        return Folding(character_tables()["folded"], fold_characters)
    return Folding(character_tables()["composed"], functools.partial(unicodedata.normalize, "NFC"))
