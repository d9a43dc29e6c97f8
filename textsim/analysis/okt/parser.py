"""Parse code points into Okt's morphs. Each distinct chunk of a batch is parsed once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textsim.analysis.characters import character_tables
from textsim.analysis.codepoints import decode, decode_lines
from textsim.analysis.okt.chunker import OKT_CHUNKS, PLAIN_CHUNKS, WORD_CHUNKS, Chunks, split_chunks
from textsim.analysis.okt.lexicon import Lexicon, lexicon_arrays, load_lexicon
from textsim.analysis.okt.morphs import MorphRules, Morphs, parse_chunks
from textsim.analysis.okt.trie import Trie
from textsim.analysis.okt.user_words import build_user_words, claim_user_words
from textsim.analysis.okt.web import claim_web_spans
from textsim.analysis.spans import gather_groups, number_spans, spell_spans
from textsim.runtime.compiler import Array, kernel

_KINDS = {OKT_CHUNKS: "okt_kinds", WORD_CHUNKS: "word_kinds", PLAIN_CHUNKS: "plain_kinds"}

TERM, TAG, START, END = range(4)  # the rows of one text's tokens


class Parse(NamedTuple):
    chunks: Chunks
    numbers: Array  # for each chunk, which distinct chunk it is
    firsts: Array  # for each distinct chunk, its first occurrence
    morphs: Morphs  # of the distinct chunks

    def spread(self, values: Array) -> tuple[Array, Array]:
        """Expand a value for each of `morphs` into a value for each token of the texts. Also returns bounds by text."""
        return gather_groups(values, self.morphs.bounds, self.numbers, self.chunks.bounds)

    def tokens(self, terms: Array) -> Array:
        """A column for each token of the texts. `terms` has a number for each of `morphs`."""
        return _tokens(self.chunks.starts, self.numbers, self.morphs, terms)


@kernel
def _tokens(chunk_starts: Array, numbers: Array, morphs: Morphs, terms: Array) -> Array:
    count = 0
    for number in numbers:
        count += morphs.bounds[number + 1] - morphs.bounds[number]
    tokens, token = np.empty((END + 1, count), np.int32), np.uint64(0)
    for chunk in range(len(numbers)):
        number = np.uint64(numbers[chunk])
        for morph in range(np.uint64(morphs.bounds[number]), np.uint64(morphs.bounds[number + np.uint64(1)])):
            tokens[TERM, token], tokens[TAG, token] = terms[morph], morphs.tags[morph]
            tokens[START, token] = chunk_starts[chunk] + morphs.starts[morph]
            tokens[END, token] = chunk_starts[chunk] + morphs.ends[morph]
            token += np.uint64(1)
    return tokens


@kernel
def _parse_one(
    arrays: tuple[Array, ...], codes: Array, kinds: Array, claims: Array, style: int, rules: tuple[int, bool, bool]
) -> tuple[Array, Array]:
    """Do all steps of `Parser.parse` in one kernel, with plain tuples. On a sentence, calls cost more than parsing."""
    bounds = np.empty(2, np.int64)
    bounds[0], bounds[1] = 0, len(codes)
    chunks = split_chunks(codes, bounds, kinds, claims, style)
    numbers, firsts = number_spans(codes, chunks.starts, chunks.ends, chunks.kinds)
    morphs = parse_chunks(Lexicon(Trie(*arrays[:2]), *arrays[2:]), codes, chunks, firsts, MorphRules(*rules))
    starts, ends = morphs.spelling_starts, morphs.spelling_ends
    terms, distinct = number_spans(morphs.spelling, starts, ends, np.zeros(len(ends), np.uint8))
    return spell_spans(morphs.spelling, starts, ends, distinct), _tokens(chunks.starts, numbers, morphs, terms)


def spell_tokens(vocabulary: list[str], tokens: Array) -> list[str]:
    """Turn the result of `Parser.parse_one` into a term for each token."""
    return vocabulary if len(vocabulary) == tokens.shape[1] else [vocabulary[term] for term in tokens[TERM].tolist()]


class Parser:
    """Cuts texts into chunks in one `style` (see `split_chunks`), and chunks into morphs."""

    def __init__(self, style: int, user_words: Iterable[str] = ()) -> None:
        words = list(user_words)
        self._style = style
        self._kinds = character_tables()[_KINDS[style]]
        self._lexicon = load_lexicon()
        self._arrays = lexicon_arrays()
        self._user_words = build_user_words(words) if words else None

    def parse(self, codes: Array, bounds: Array, rules: MorphRules) -> Parse:
        """Parse a batch that is laid out as by `encode_lines`."""
        chunks = split_chunks(codes, bounds, self._kinds, self._claims(codes), self._style)
        numbers, firsts = number_spans(codes, chunks.starts, chunks.ends, chunks.kinds)
        return Parse(chunks, numbers, firsts, parse_chunks(self._lexicon, codes, chunks, firsts, rules))

    def parse_one(self, codes: Array, rules: tuple[int, bool, bool]) -> tuple[list[str], Array]:
        """One text's distinct terms, and a column for each of its tokens. `rules` are as in MorphRules."""
        lines, tokens = _parse_one(self._arrays, codes, self._kinds, self._claims(codes), self._style, rules)
        return decode_lines(lines), tokens

    def _claims(self, codes: Array) -> Array:
        """Reserve the spans that must stay whole: user words and, in Okt's style, URLs and the like."""
        claims = np.zeros(len(codes), np.uint8)
        if self._user_words is not None:
            claim_user_words(self._user_words, self._lexicon, codes, self._kinds, claims)
        if self._style == OKT_CHUNKS:
            claim_web_spans(decode(codes), claims)
        return claims
