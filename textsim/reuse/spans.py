"""From repeated windows to spans: each as long as it matches its source, and none inside another."""

from typing import NamedTuple

import numpy as np

from textsim.reuse.letters import SPACE
from textsim.reuse.windows import Corpus, document_at, source_of, window_of
from textsim.runtime.compiler import Array, helper, kernel


class Spans(NamedTuple):
    """Ranges of letters in order of position, with the ranges that they repeat. Neighbours may overlap."""

    starts: Array
    ends: Array
    source_starts: Array
    source_ends: Array

    def new_letters(self) -> Array:
        """For each span, how many of its letters the spans before it do not cover."""
        counts: Array = self.ends - np.maximum(self.starts, np.concatenate([[0], self.ends[:-1]]))
        return counts


def find_spans(corpus: Corpus, pairs: Array) -> Spans:
    """Cover the repeated windows. A span holds the window that opened it, so its source is its first occurrence too."""
    starts, ends, sources = _extend_forwards(corpus, pairs)
    _extend_backwards(corpus, starts, ends, sources)
    distances = starts - sources
    starts, ends = starts + (corpus.codes[starts] == SPACE), ends - (corpus.codes[ends - 1] == SPACE)
    kept = np.flatnonzero(starts < ends)
    return Spans(starts[kept], ends[kept], (starts - distances)[kept], (ends - distances)[kept])


@helper
def _match_length(corpus: Corpus, position: int, source: int, most: int) -> int:
    """How many letters are equal from two positions on, within their documents."""
    codes, bounds, length = corpus.codes, corpus.bounds, 0
    room = min(bounds[document_at(bounds, position) + 1] - position, bounds[document_at(bounds, source) + 1] - source)
    while length < min(most, room) and codes[np.uint64(position + length)] == codes[np.uint64(source + length)]:
        length += 1
    return length


@kernel
def match_lengths(corpus: Corpus, positions: Array, sources: Array, most: Array) -> Array:
    """`_match_length` for each pair of positions."""
    lengths = np.empty(len(positions), np.int64)
    for number in range(len(positions)):
        lengths[number] = _match_length(corpus, positions[number], sources[number], most[number])
    return lengths


@kernel
def _extend_forwards(corpus: Corpus, pairs: Array) -> tuple[Array, Array, Array]:
    """Open a span at the first repeated window that none holds yet, and follow its source while the two agree."""
    starts = np.empty(len(pairs), np.int64)
    ends, sources = np.empty_like(starts), np.empty_like(starts)
    count = uncovered = 0
    for number, pair in enumerate(pairs):
        if number + 1 < len(pairs) and window_of(pairs[number + 1]) <= uncovered:
            continue
        listed, source = window_of(pair), source_of(pair)
        start, end = max(listed, uncovered), listed + _match_length(corpus, listed, source, len(corpus.codes))
        if end - start >= corpus.length:
            starts[count], ends[count], sources[count] = start, end, source + start - listed
            count, uncovered = count + 1, end - corpus.length + 1
    return starts[:count], ends[:count], sources[:count]


@kernel
def _extend_backwards(corpus: Corpus, starts: Array, ends: Array, sources: Array) -> None:
    """In place, the last span first. One that a later span has grown over is emptied, so no letter is passed twice."""
    codes, bounds, earliest = corpus.codes, corpus.bounds, len(corpus.codes)
    for number in range(len(starts) - 1, -1, -1):
        start, source = starts[number], sources[number]
        if start >= earliest:
            ends[number] = start
            continue
        first = max(bounds[document_at(bounds, start)], bounds[document_at(bounds, source)] + start - source)
        while start > first and codes[start - 1] == codes[source - 1]:
            start, source = start - 1, source - 1
        starts[number], sources[number], earliest = start, source, start


class Joined(NamedTuple):
    """Spans, some of which are several that small edits separate."""

    spans: Spans
    letters: Array  # those that match
    edits: Array


def join_spans(spans: Spans, bounds: Array, max_gap: int) -> Joined:
    """Join neighbours that follow each other in one source too, at most `max_gap` letters apart on each side."""
    gaps, source_gaps = spans.starts[1:] - spans.ends[:-1], spans.source_starts[1:] - spans.source_ends[:-1]
    continues = (np.maximum(gaps, source_gaps) <= max_gap) & (abs(gaps - source_gaps) <= max_gap) & (max_gap > 0)
    continues &= (np.diff(spans.source_starts) > 0) & (np.diff(spans.source_ends) > 0)
    for starts in (spans.starts, spans.source_starts):
        continues &= np.diff(np.searchsorted(bounds, starts, "right")) == 0
    count = len(spans.starts)
    opens = np.concatenate([[True], ~continues])[:count]
    firsts = np.flatnonzero(opens)
    lasts = np.append(firsts, count)[1:] - 1
    letters = np.add.reduceat(np.where(opens, spans.ends - spans.starts, spans.new_letters()), firsts)
    joined = Spans(spans.starts[firsts], spans.ends[lasts], spans.source_starts[firsts], spans.source_ends[lasts])
    return Joined(joined, letters, lasts - firsts)
