"""Where texts match one query. Several texts take one pass, and only words that could hold a term are parsed."""

import functools
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.bigrams import NO_BIGRAMS, Bigrams, find_bigrams, spell_bigram
from textsim.analysis.codepoints import LINE_BREAK, decode
from textsim.analysis.hangul import FINAL_COUNT, FIRST_SYLLABLE, VOWELS, is_syllable
from textsim.analysis.okt.rereading import is_syllable_code
from textsim.analysis.pipeline import Analysis
from textsim.analysis.variants import END, START
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, helper, inline, kernel

Spans = list[tuple[int, int]]

_MARKED, _ENDS_A_TERM = 1, 2
_SPACE = ord(" ")
_SLOTS = 4096  # of a table that rules most characters or pairs out
# How far the first syllable of a verb's form can be from its stem's: 지다 gives 졌다, and 모르다 gives 몰라.
_SYLLABLES_ALIKE = {2: len(VOWELS) * FINAL_COUNT, 3: FINAL_COUNT}


def _opening(term: str) -> tuple[int, int, int]:
    """How a term can start in a text: a range for the first character, and the second if that is certain, or 0."""
    first = ord(term[0])
    if term.endswith("다") and is_syllable(term[0]):
        alike = _SYLLABLES_ALIKE.get(len(term), 1)
        first -= (first - FIRST_SYLLABLE) % alike
        return first, first + alike, 0
    return first, first + 1, ord(term[1]) if len(term) > 1 and not term[0].isdigit() else 0  # 1,000 is the term 1000


@inline
def _slot(first: int, second: int) -> np.uint64:
    return np.uint64((first * 61 + second) & _SLOTS - 1)


@kernel
def _words_with_openings(codes: Array, openings: Array, with_rare: bool) -> tuple[Array, Array]:
    """The words in which a term may start, each with the blank after it; and where each character was.

    `with_rare` adds those with a character that is neither ASCII nor a syllable, since Hanja may read as any term.
    """
    singles, pairs = np.zeros(_SLOTS, np.bool_), np.zeros(_SLOTS, np.bool_)
    for row in range(len(openings)):
        for first in range(openings[row, 0], openings[row, 1]):
            (pairs if openings[row, 2] else singles)[_slot(first, openings[row, 2])] = True
    kept, places = np.empty(len(codes), np.uint32), np.empty(len(codes), np.int32)
    size, word_start, previous, is_wanted = 0, 0, 0, False
    for place in range(len(codes)):
        code = int(codes[place])
        kept[np.uint64(size)], places[np.uint64(size)] = code, place
        is_wanted |= singles[_slot(code, 0)] | pairs[_slot(previous, code)]
        is_wanted |= with_rare & (code > 127) & (not is_syllable_code(code))
        size, previous = size + 1, code
        if code == _SPACE or code == LINE_BREAK:  # noqa: SIM109 (numba compiles `in` slowly)
            size = word_start = size if is_wanted else word_start
            is_wanted = False
    return kept[:size], places[:size]


@inline
def _cover(marks: Array, start: int, end: int) -> None:
    for position in range(start, end):
        marks[position] |= _MARKED


@helper
def _mark_pairs(
    marks: Array, bigrams: Bigrams, text: int, pairs: Array, may_be_asked: Array, in_terms: Array, is_last_resort: bool
) -> None:
    for bigram in range(bigrams.bounds[text], bigrams.bounds[text + 1]):
        number = bigrams.numbers[np.uint64(bigram)]
        if may_be_asked[_slot(0, number)]:
            start, end, pair = (
                bigrams.starts[bigram],
                bigrams.ends[bigram],
                first_not_below(pairs, 0, len(pairs), number),
            )
            # One syllable may extend a match, as Okt takes the 서 of 계획서 for a particle.
            extends = end - start == 2 and marks[start + 1] & _ENDS_A_TERM != 0
            if pair < len(pairs) and pairs[pair] == number and (in_terms[pair] or extends or is_last_resort):
                _cover(marks, start, end)


@kernel
def _matching_spans(
    bounds: Array, starts: Array, ends: Array, bigrams: Bigrams, pairs: Array, in_terms: Array
) -> Array:
    """Starts and ends in turn, from those of the terms and from the sorted `pairs`, with which `in_terms` goes."""
    marks, may_be_asked = np.zeros(bounds[-1] + 1, np.uint8), np.zeros(_SLOTS, np.bool_)
    for token in range(len(starts)):
        _cover(marks, starts[token], ends[token])
        marks[ends[token]] |= _ENDS_A_TERM
    for pair in pairs:
        may_be_asked[_slot(0, pair)] = True
    for text in range(len(bigrams.bounds) - 1):
        # Pairs from particles and endings are marked only where nothing else explains the hit.
        for is_last_resort in range(2):
            found = 0
            for mark in marks[bounds[text] : bounds[text + 1] * is_last_resort]:
                found |= mark
            if not found:
                _mark_pairs(marks, bigrams, text, pairs, may_be_asked, in_terms, is_last_resort == 1)
    edges, count, is_open = np.empty(len(marks) + 1, np.int32), 0, 0
    for position in range(len(marks)):
        if marks[position] & _MARKED != is_open:
            edges[count] = position
            count, is_open = count + 1, 1 - is_open
    return edges[:count]


class Highlighter:
    def __init__(
        self,
        analyzer: Analyzer,
        terms: Sequence[str],
        pairs: Iterable[int],
        light: Collection[str] = (),
        variants: Collection[str] = (),
    ) -> None:
        """`terms` are in the order of the query, and `pairs` are the numbers of its bigrams that the index has.

        Those of the terms that are `light` are marked only in a text where nothing else is. Those among `variants`
        are also marked where the text has them as variants.
        """
        heavy, numbers = [term for term in terms if term not in light], sorted(set(pairs))
        self._last_resort = (
            functools.partial(Highlighter, analyzer, terms, numbers, (), variants) if heavy and light else None
        )
        terms = heavy or terms
        self._analyzer, self._terms = analyzer, set(terms)
        self._variants, content = self._terms.intersection(variants), "".join(terms)
        self._pairs = np.array(numbers, np.int32)
        self._in_terms = np.array([spell_bigram(pair) in content for pair in numbers], bool)
        self._openings = None
        # Under these settings, a word's terms do not depend on what stands around it. Nor do its variants in Hangul.
        if analyzer.gives_content_morphs and all(map(is_syllable, "".join(self._variants))):
            self._openings = np.array([_opening(term) for term in self._terms if term], np.int64).reshape(-1, 3)

    def __call__(self, texts: Sequence[str]) -> list[Spans]:
        """For each text, the slices that match, in order and without overlap."""
        spans = self._mark(texts)
        bare = [place for place, found in enumerate(spans) if not found]
        if bare and self._last_resort:
            for place, found in zip(bare, self._last_resort()([texts[place] for place in bare]), strict=True):
                spans[place] = found
        return spans

    def _mark(self, texts: Sequence[str]) -> list[Spans]:
        folding = self._analyzer.folding
        codes, bounds = folding.encode(texts)
        starts, ends, bigrams = self._find_narrowly(codes, bounds) or self._find_everywhere(texts)
        edges = _matching_spans(bounds, starts, ends, bigrams, self._pairs, self._in_terms)
        starts, ends = folding.original_spans("\n".join(texts), edges[::2], edges[1::2])
        is_apart = starts[1:] > ends[:-1]
        if not is_apart.all():  # two spans of the folded text meet in one character of the original
            starts, ends = starts[np.append(True, is_apart)], ends[np.append(is_apart, True)]
        offsets = np.array(list(accumulate((len(text) + 1 for text in texts), initial=0)))
        shifts = offsets[offsets.searchsorted(starts, "right") - 1]
        spans = list(zip((starts - shifts).tolist(), (ends - shifts).tolist(), strict=True))
        return [spans[first:last] for first, last in pairwise(starts.searchsorted(offsets).tolist())]

    def _find_narrowly(self, codes: Array, bounds: Array) -> tuple[Array, Array, Bigrams] | None:
        """None if the analyzer needs whole texts."""
        if self._openings is None or self._analyzer.drops_words:
            return None
        words, places = _words_with_openings(codes, self._openings, bool(self._variants))
        analysis = self._analyzer.analyze([decode(words)])
        if analysis.size() != len(words):  # a pile of accents has folded further
            return None
        starts, ends = self._asked_spans(analysis)
        return places[starts], places[ends], find_bigrams(codes, bounds, True) if len(self._pairs) else NO_BIGRAMS

    def _find_everywhere(self, texts: Sequence[str]) -> tuple[Array, Array, Bigrams]:
        analysis = self._analyzer.analyze(texts)
        return *self._asked_spans(analysis), analysis.bigrams(with_spans=True) if len(self._pairs) else NO_BIGRAMS

    def _asked_spans(self, analysis: Analysis) -> tuple[Array, Array]:
        vocabulary, numbers, _ = analysis.terms
        is_asked = np.fromiter(map(self._terms.__contains__, vocabulary), bool, len(vocabulary))[numbers]
        starts, ends = analysis.spans()
        starts, ends = starts[is_asked], ends[is_asked]
        if self._variants:
            variants = analysis.variants()
            rows = variants.rows[np.fromiter(map(self._variants.__contains__, variants.spellings()), bool)]
            starts, ends = np.concatenate([starts, rows[:, START]]), np.concatenate([ends, rows[:, END]])
        return starts.astype(np.int32, copy=False), ends.astype(np.int32, copy=False)
