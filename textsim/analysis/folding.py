"""Fold case and width, or only compose decomposed Hangul, and map offsets back to the original text."""

import functools
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from textsim.analysis.characters import COMBINES, EXPANDS, TABLE_END, character_tables, fold_characters
from textsim.analysis.codepoints import decode, encode_lines
from textsim.runtime.compiler import Array, kernel


@kernel
def _fold_in_place(codes: Array, table: Array) -> bool:
    """Fold what folds one to one, and say whether anything else is left."""
    left = False
    for position in range(len(codes)):
        if codes[position] < TABLE_END:
            folded = table[codes[position]]
            if folded < COMBINES:
                codes[position] = folded
            else:
                left = True
    return left


class Folding:
    """A table folds nearly every character. The rare text that changes length is first rewritten cluster by cluster."""

    def __init__(self, table: Array, fold_cluster: Callable[[str], str]) -> None:
        self._table = table
        self._fold_cluster = functools.lru_cache(maxsize=1 << 14)(fold_cluster)

    @functools.cached_property
    def _clusters(self) -> re.Pattern[str]:
        combining, expanding = (
            re.escape("".join(map(chr, np.flatnonzero(self._table == mark)))) for mark in (COMBINES, EXPANDS)
        )
        # The bound keeps normalisation linear under a pile of combining marks.
        return re.compile(rf"\S?[{combining}]{{1,30}}" + (f"|[{expanding}]" if expanding else ""))

    def encode(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """The folded texts, laid out as by `encode_lines`."""
        codes, bounds = encode_lines(texts)
        if _fold_in_place(codes, self._table):
            irregular = np.flatnonzero((self._table >= COMBINES).take(codes, mode="clip"))
            texts = list(texts)
            for row in set((np.searchsorted(bounds, irregular, side="right") - 1).tolist()):
                texts[row] = self._clusters.sub(lambda cluster: self._fold_cluster(cluster[0]), texts[row])
            codes, bounds = encode_lines(texts)
            _fold_in_place(codes, self._table)
        return codes, bounds

    def __call__(self, text: str) -> str:
        return decode(self.encode([text])[0][:-1])

    def original_spans(self, text: str, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Where spans of the folded text lie in `text`."""
        # Each character of the folded text comes from text[firsts[i]:lasts[i]].
        firsts: list[int] = []
        lasts: list[int] = []
        done = 0
        for cluster in self._clusters.finditer(text):
            size = len(self._fold_cluster(cluster[0]))
            firsts += [*range(done, cluster.start()), *[cluster.start()] * size]
            lasts += [*range(done + 1, cluster.start() + 1), *[cluster.end()] * size]
            done = cluster.end()
        if done == 0:
            return starts, ends
        rest = np.arange(done, len(text))
        return np.concatenate([firsts, rest])[starts], np.concatenate([lasts, rest + 1])[ends - 1]


@functools.cache
def folding(case_and_width: bool) -> Folding:
    if case_and_width:
        return Folding(character_tables()["folded"], fold_characters)
    return Folding(character_tables()["composed"], functools.partial(unicodedata.normalize, "NFC"))
