"""Where a text matches one query."""

from collections.abc import Iterable, Sequence

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.bigrams import NO_BIGRAMS, spell_bigram
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, inline, kernel

_MARKED, _ENDS_A_TERM = 1, 2


@inline
def _cover(marks: Array, start: int, end: int) -> None:
    for position in range(start, end):
        marks[position] |= _MARKED


@kernel
def _matching_spans(
    size: int, tokens: tuple[Array, ...], is_asked: Array, bigrams: tuple[Array, ...], pairs: Array, in_terms: Array
) -> Array:
    """Starts and ends. Tokens and bigrams are numbers, starts and ends. `in_terms` goes with the sorted `pairs`."""
    marks, found = np.zeros(size + 2, np.uint8), False
    for token in range(len(tokens[0])):
        if is_asked[tokens[0][token]]:
            _cover(marks, tokens[1][token], tokens[2][token])
            marks[tokens[2][token]] |= _ENDS_A_TERM
            found = True
    # Pairs from particles and endings are marked only where nothing else explains the hit.
    for is_last_resort in range(2):
        if is_last_resort and found:
            break
        for bigram in range(len(bigrams[0])):
            number, start, end = bigrams[0][bigram], bigrams[1][bigram], bigrams[2][bigram]
            pair = first_not_below(pairs, 0, len(pairs), number)
            # But one syllable may extend a match, as Okt takes the 서 of 계획서 for a particle.
            extends = end - start == 2 and marks[start + 1] & _ENDS_A_TERM != 0
            if pair < len(pairs) and pairs[pair] == number and (in_terms[pair] or extends or is_last_resort):
                _cover(marks, start, end)
                found = True
    edges, count = np.empty(size + 2, np.int32), 0
    for position in range(size + 1):
        edges[count] = position
        count += marks[position] & _MARKED != count & 1
    return edges[:count]


class Highlighter:
    def __init__(self, analyzer: Analyzer, terms: Sequence[str], pairs: Iterable[int]) -> None:
        """`terms` are in the order of the query, and `pairs` are the numbers of its bigrams that the index has."""
        self._analyzer, self._terms, self._pairs = analyzer, set(terms), np.array(sorted(set(pairs)), np.int32)
        content = "".join(terms)
        inside = {content[start : start + 2] for start in range(len(content))}
        self._in_terms = np.array([spell_bigram(pair) in inside for pair in self._pairs.tolist()], bool)

    def __call__(self, text: str) -> list[tuple[int, int]]:
        analysis = self._analyzer.analyze([text])
        vocabulary, numbers, _ = analysis.terms
        is_asked = np.fromiter(map(self._terms.__contains__, vocabulary), bool, len(vocabulary))
        bigrams = analysis.bigrams(with_spans=True) if len(self._pairs) else NO_BIGRAMS
        tokens, pairs = (numbers, *analysis.spans()), (bigrams.numbers, bigrams.starts, bigrams.ends)
        edges = _matching_spans(analysis.size(), tokens, is_asked, pairs, self._pairs, self._in_terms)
        starts, ends = self._analyzer.folding.original_spans(text, edges[::2], edges[1::2])
        spans: list[tuple[int, int]] = []
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            spans.append((spans.pop()[0] if spans and start <= spans[-1][1] else start, end))  # in one character
        return spans
