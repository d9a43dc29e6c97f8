"""What can be cut out of the documents: the sentences and lines that stand whole in a source."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from textsim.analysis.canonical import LINE_BREAKS, hash_spans
from textsim.dedup.find import first_places
from textsim.reuse.find import Scan
from textsim.reuse.letters import SPACE
from textsim.reuse.spans import match_lengths
from textsim.runtime.compiler import Array

_BREAK = re.compile(f"[{LINE_BREAKS}]")


class Sentence(NamedTuple):
    """A sentence or a line, from its first letter to its last. `source_id` is None unless it is to be cut."""

    start: int
    end: int
    source_id: str | None


class Cut(NamedTuple):
    """Whole sentences or lines with their layout, as a slice of a text, and the document that has them first."""

    start: int
    end: int
    source_id: str


def _sources_of(found: Scan, starts: Array, ends: Array) -> Array:
    """For each sentence, the position at which it occurs in a source, or -1."""
    spans, corpus, sizes = found.spans, found.corpus, ends - starts
    # A sentence may be pieced together from several sources' spans, and yet stand whole in another document.
    equals = starts[first_places(hash_spans(corpus.codes, found.letters.sentence_bounds))]
    limits = corpus.split or corpus.bounds[found.letters.documents_at(starts)]
    repeats = np.flatnonzero((sizes >= corpus.length) & (equals < limits) & (limits <= starts))
    repeats = repeats[match_lengths(corpus, starts[repeats], equals[repeats], sizes[repeats]) == sizes[repeats]]
    sources = np.full(len(starts), -1)
    sources[repeats] = equals[repeats]
    latest = np.searchsorted(spans.starts, starts, "right") - 1
    inside = np.flatnonzero((latest >= 0) & (spans.ends[latest] >= ends))
    sources[inside] = starts[inside] + (spans.source_starts - spans.starts)[latest[inside]]
    return sources


def reused_sentences(found: Scan) -> Iterator[tuple[str, list[Sentence]]]:
    """The id and all the sentences of each document that loses any. The scan must have been made with sentences."""
    if not len(found.spans.starts):
        return
    letters, ends = found.letters, found.letters.sentence_bounds[1:]
    starts = letters.sentence_bounds[:-1] + (letters.codes[letters.sentence_bounds[:-1]] == SPACE)
    documents, sources = letters.documents_at(starts), _sources_of(found, starts, ends)
    losing = np.unique(documents[sources >= 0])
    wanted = np.isin(documents, losing)
    documents = documents[wanted]
    columns = np.column_stack(
        [*letters.places.spans(documents, starts[wanted], ends[wanted]), letters.documents_at(sources[wanted])]
    )
    for number, own in zip(losing.tolist(), np.split(columns, np.searchsorted(documents, losing))[1:], strict=True):
        rows = own.tolist()
        yield found.ids[number], [Sentence(start, end, found.ids[by] if by >= 0 else None) for start, end, by in rows]


def find_cuts(text: str, sentences: Sequence[Sentence]) -> list[Cut]:
    """A sentence takes its bullet and its closing marks with it. Two kept lines never become one."""

    def boundary(number: int) -> int:
        """Where the layout that belongs to a sentence begins."""
        if number in (0, len(sentences)):
            return len(text) if number else 0
        start, end = sentences[number - 1].end, sentences[number].start
        return max((each.end() for each in _BREAK.finditer(text, start, end)), default=end)

    cuts = []
    for is_cut, run in groupby(range(len(sentences)), lambda number: sentences[number].source_id is not None):
        if not is_cut:
            continue
        numbers = list(run)
        start, end = boundary(numbers[0]), boundary(numbers[-1] + 1)
        following = _BREAK.search(text, sentences[numbers[-1]].end, end)
        ends_line = following is not None and start > 0 and text[start - 1] not in LINE_BREAKS
        if start > 0 and (ends_line or end == len(text)):
            kept_end = sentences[numbers[0] - 1].end
            start = kept_end + len(text[kept_end:start].rstrip())
            end = following.start() if following else end
        for source, same in groupby(numbers, lambda number: sentences[number].source_id):
            last = max(same)
            cuts.append(Cut(start, end if last == numbers[-1] else boundary(last + 1), str(source)))
            start = cuts[-1].end
    return cuts


def without(text: str, cuts: Sequence[Cut]) -> str:
    """The text that is left."""
    starts, ends = [0, *(each.end for each in cuts)], [*(each.start for each in cuts), len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))
