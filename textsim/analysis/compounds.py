"""Whole nouns and compounds: Okt's nouns, joined again where they were written as one word."""

import re

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.codepoints import decode_lines
from textsim.analysis.okt import tags as okt
from textsim.analysis.pipeline import Analysis
from textsim.analysis.stop_words import KOREAN_STOP_WORDS
from textsim.analysis.terms import Terms
from textsim.analysis.tokenizers import distinct_spans
from textsim.runtime.compiler import Array

_HEADS = (okt.NOUN, okt.ALPHA, okt.FOREIGN)
_PARTS = (*_HEADS, okt.MODIFIER, okt.DETERMINER, okt.SUFFIX, okt.NUMBER)
_CLOSING = ("들", "적", "님", "씩", "쯤", "등", "및", "중")  # as the last morph, these are no part of the noun
_QUANTITY = re.compile(r"제?\d[\d.,]*(?![\d.,a-z])")  # 3분기 and 제2조, but not 5g
_SHORTEST, _LONGEST = 2, 20  # a longer one is a sentence without its spaces


class Compounds:
    """Finds the nouns of texts. Of an index's `analyzer`, it takes the user words and the stop words."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = Analyzer(stem=False, user_words=analyzer.user_words)
        self._stop_words = {*KOREAN_STOP_WORDS, *map(self._analyzer.folding, analyzer.stop_words)}

    def __call__(self, texts: list[str]) -> list[Terms]:
        """The nouns of the texts, in batches."""
        return self._analyzer.map(self._find, texts)

    def _find(self, analysis: Analysis) -> Terms:
        (starts, ends), tags, morphs = analysis.spans(), analysis.tag_numbers(), analysis.terms
        is_closing = np.array([morph in _CLOSING for morph in morphs.vocabulary], bool)[morphs.numbers]
        is_part = np.isin(tags, _PARTS)
        is_part &= ~(is_closing & _runs(is_part, starts, ends)[1])
        firsts, lasts = map(np.flatnonzero, _runs(is_part, starts, ends))
        heads = np.append(0, np.cumsum(np.isin(tags, _HEADS)))
        has_head = heads[lasts + 1] > heads[firsts]
        firsts, lasts = firsts[has_head], lasts[has_head]
        numbers, lines = distinct_spans(analysis.codes(), starts[firsts], ends[lasts])
        words = Terms(decode_lines(lines), numbers, np.searchsorted(firsts, morphs.bounds))
        return words.select(np.array(list(map(self._is_telling, words.vocabulary)), bool)[numbers])

    def _is_telling(self, word: str) -> bool:
        return _SHORTEST <= len(word) <= _LONGEST and word not in self._stop_words and not _QUANTITY.match(word)


def _runs(is_part: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Mark the first and the last morph of each run of parts that touch."""
    touches = is_part[:-1] & is_part[1:] & (ends[:-1] == starts[1:])
    is_first, is_last = is_part.copy(), is_part.copy()
    is_first[1:] &= ~touches
    is_last[:-1] &= ~touches
    return is_first, is_last
