"""Whole nouns and compounds: Okt's nouns, joined again where they were written as one word."""

import re

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.codepoints import LINE_BREAK, decode_lines, encode
from textsim.analysis.hangul import FIRST_SYLLABLE, SYLLABLE_COUNT
from textsim.analysis.okt import tags as okt
from textsim.analysis.pipeline import Analysis
from textsim.analysis.stop_words import KOREAN_STOP_WORDS
from textsim.analysis.terms import Terms
from textsim.analysis.tokenizers import distinct_spans
from textsim.runtime.compiler import Array

_HEADS = (okt.NOUN, okt.ALPHA, okt.FOREIGN)
_PARTS = (*_HEADS, okt.MODIFIER, okt.DETERMINER, okt.SUFFIX, okt.NUMBER)
_CLOSING = encode("들적님씩쯤등및중")  # as the last morph, these are no part of the noun
_VERBAL = encode("하한할함해되된될됨돼인일임")  # after a noun, these are forms of 하다, 되다 and 이다
_SURE_PARTICLES = encode("은는을를에")
_ABILITY, _EXISTENCE = ("수", "수가", "수도", "수만"), encode("있없")  # together they are grammar: 볼 수가 없다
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
        (starts, ends), (firsts, lasts) = analysis.spans(), _find_runs(analysis)
        heads = np.append(0, np.cumsum(np.isin(analysis.tag_numbers(), _HEADS)))
        has_head = heads[lasts + 1] > heads[firsts]
        firsts, lasts = firsts[has_head], lasts[has_head]
        numbers, lines = distinct_spans(analysis.codes(), starts[firsts], ends[lasts])
        words = Terms(decode_lines(lines), numbers, np.searchsorted(firsts, analysis.terms.bounds))
        return words.select(np.array(list(map(self._is_telling, words.vocabulary)), bool)[numbers])

    def _is_telling(self, word: str) -> bool:
        return _SHORTEST <= len(word) <= _LONGEST and word not in self._stop_words and not _QUANTITY.match(word)


def _find_runs(analysis: Analysis) -> tuple[Array, Array]:
    """The first and the last morph of each run that may be a noun.

    Okt often takes one syllable of an unknown name for a particle or a verb, as in 국립산림/과/학원 and 농작/업. So a
    run takes in a lone syllable, unless that is surely grammar.
    """
    (starts, ends), tags, codes, terms = analysis.spans(), analysis.tag_numbers(), analysis.codes(), analysis.terms
    opening, is_single = codes[starts], ends - starts == 1
    gaps, between = starts[1:] - ends[:-1], codes[ends[:-1]]  # of each two neighbours; particles lie in the gaps
    is_part = np.isin(tags, _PARTS)
    is_part[1:] |= (gaps == 0) & (is_single & _are_syllables(opening) & ~np.isin(opening, _VERBAL))[1:]

    exists_next = np.isin(opening[1:], _EXISTENCE) & (gaps <= 1) & (between != LINE_BREAK)
    is_ability = np.array([morph in _ABILITY for morph in terms.vocabulary], bool)[terms.numbers]
    is_part[:-1] &= ~(is_ability[:-1] & exists_next)

    is_closing = is_single & np.isin(opening, _CLOSING)
    is_closing[:-1] &= (gaps > 0) | ~is_part[1:]
    is_part &= ~is_closing

    is_bridged = (gaps == 1) & _are_syllables(between) & ~np.isin(between, _SURE_PARTICLES)
    joins = np.zeros(len(tags) + 1, bool)  # whether each morph goes on from the one before
    joins[1:-1] = ((gaps == 0) | is_bridged) & is_part[1:] & is_part[:-1]
    return np.flatnonzero(is_part & ~joins[:-1]), np.flatnonzero(is_part & ~joins[1:])


def _are_syllables(codes: Array) -> Array:
    return (codes >= FIRST_SYLLABLE) & (codes < FIRST_SYLLABLE + SYLLABLE_COUNT)
