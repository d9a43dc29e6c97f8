"""The one path from code points to Okt's morphs. Each distinct chunk of a batch is parsed once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textsim.analysis.characters import character_tables
from textsim.analysis.codepoints import decode
from textsim.analysis.okt.chunker import OKT_CHUNKS, PLAIN_CHUNKS, WORD_CHUNKS, Chunks, split_chunks
from textsim.analysis.okt.lexicon import load_lexicon
from textsim.analysis.okt.morphs import MorphRules, Morphs, parse_chunks
from textsim.analysis.okt.user_words import build_user_words, claim_user_words
from textsim.analysis.okt.web import claim_web_spans
from textsim.analysis.spans import gather_groups, number_spans
from textsim.runtime.compiler import Array

_KINDS = {OKT_CHUNKS: "okt_kinds", WORD_CHUNKS: "word_kinds", PLAIN_CHUNKS: "plain_kinds"}


class Parse(NamedTuple):
    chunks: Chunks
    numbers: Array  # for each chunk, which distinct chunk it is
    firsts: Array  # for each distinct chunk, its first occurrence
    morphs: Morphs  # of the distinct chunks

    def spread(self, values: Array) -> tuple[Array, Array]:
        """From a value for each of `morphs` to a value for each token of the texts, with bounds by text."""
        return gather_groups(values, self.morphs.bounds, self.numbers, self.chunks.bounds)

    def spans(self) -> tuple[Array, Array]:
        """Where each token starts and ends."""
        chunk_starts = np.repeat(self.chunks.starts, np.diff(self.morphs.bounds)[self.numbers])
        return chunk_starts + self.spread(self.morphs.starts)[0], chunk_starts + self.spread(self.morphs.ends)[0]


class Parser:
    def __init__(self, style: int, user_words: Iterable[str] = ()) -> None:
        words = list(user_words)
        self._style = style
        self._kinds = character_tables()[_KINDS[style]]
        self._lexicon = load_lexicon()
        self._user_words = build_user_words(words) if words else None

    def parse(self, codes: Array, bounds: Array, rules: MorphRules) -> Parse:
        claims = np.zeros(len(codes), np.uint8)
        if self._style == OKT_CHUNKS:
            claim_web_spans(decode(codes), claims)
        if self._user_words is not None:
            claim_user_words(self._user_words, self._lexicon, codes, self._kinds, claims)
        chunks = split_chunks(codes, bounds, self._kinds, claims, self._style)
        numbers, firsts = number_spans(codes, chunks.starts, chunks.ends, chunks.kinds)
        return Parse(chunks, numbers, firsts, parse_chunks(self._lexicon, codes, chunks, firsts, rules))
