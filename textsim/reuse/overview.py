"""What a summary says of a scan: which documents reuse the most, and which passages are reused most often."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from textsim.reuse.find import Scan
from textsim.reuse.letters import SPACE
from textsim.reuse.spans import match_lengths
from textsim.reuse.windows import unpack
from textsim.runtime.compiler import Array

_PASSAGES_LISTED, _PASSAGES_TRIED = 10, 200  # those that are tried are counted exactly
_LETTERS_COMPARED = 2000  # of two passages, to see whether they are variants of one


class Reuser(NamedTuple):
    """A document with reused passages. `sources` gives the letters that each source stands for, the most first."""

    id: str
    letters: int
    reused: int
    sources: list[tuple[str, int]]

    @property
    def share(self) -> float:
        return self.reused / self.letters


class Repeated(NamedTuple):
    """A passage by its first occurrence, and how many documents reuse it."""

    source_id: str
    start: int
    end: int
    documents: int

    def excerpt(self, text: str) -> str:
        """The passage from its source's text, with … where it starts or ends inside a word."""
        before, after = text[: self.start][-1:], text[self.end : self.end + 1]
        return "…" * before.isalnum() + text[self.start : self.end] + "…" * after.isalnum()


class Overview(NamedTuple):
    """The totals leave out the documents of `against`."""

    min_length: int
    documents: int
    letters: int
    reused: int
    reusers: list[Reuser]  # the highest share first
    repeated: list[Repeated]  # the most often reused first

    @property
    def share(self) -> float:
        return self.reused / max(self.letters, 1)


def overview(found: Scan) -> Overview:
    """Rank the documents and the passages of a scan."""
    reusers, letters = _rank_documents(found), len(found.letters.codes) - found.corpus.split
    totals = len(found.ids) - found.sources, letters, sum(each.reused for each in reusers)
    return Overview(found.min_length, *totals, reusers, _most_repeated(found))


def _rank_documents(found: Scan) -> list[Reuser]:
    spans, sizes = found.spans, np.diff(found.letters.bounds).tolist()
    columns = *map(found.letters.documents_at, (spans.starts, spans.source_starts)), spans.new_letters()
    sources = defaultdict[int, Counter[str]](Counter)
    for document, source, letters in zip(*(each.tolist() for each in columns), strict=True):
        sources[document][found.ids[source]] += letters
    reusers = [
        Reuser(found.ids[number], sizes[number], own.total(), own.most_common()) for number, own in sources.items()
    ]
    return sorted(reusers, key=lambda each: (-each.share, -each.reused))


def _peaks(starts: Array, ends: Array) -> tuple[Array, Array]:
    """The local maxima of how many ranges cover a place, as ranges. The highest and longest come first."""
    (opening, rises), (closing, falls) = (np.unique(each, return_counts=True) for each in (starts, ends))
    places, events = np.unique(np.concatenate([opening, closing]), return_inverse=True)
    changes = np.bincount(events, np.concatenate([rises, -falls]))
    places, changes = places[changes != 0], changes[changes != 0]
    tops = np.flatnonzero((changes[:-1] > 0) & (changes[1:] < 0))
    tops = tops[np.lexsort((places[tops] - places[tops + 1], -np.cumsum(changes)[tops]))]
    return places[tops], places[tops + 1]


def _most_repeated(found: Scan) -> list[Repeated]:
    """Spans of one passage differ by the letters that happen to match around it, so windows are counted instead."""
    corpus, codes, length = found.corpus, found.corpus.codes, found.corpus.length
    positions, sources = unpack(found.pairs)
    # For each pair, the range of its source's windows that are repeated, up to the next pair.
    source_ends = match_lengths(corpus, positions, sources, np.diff(positions, append=len(codes)) + (length - 1))
    source_ends += sources - (length - 1)
    firsts, stops = (each[:_PASSAGES_TRIED].tolist() for each in _peaks(sources, source_ends))
    counted = []
    for first, stop in zip(firsts, stops, strict=True):
        covering, size = (sources <= first) & (first < source_ends), stop - first + length - 1
        repeats = positions[covering] - sources[covering] + first
        is_whole = match_lengths(corpus, repeats, np.full_like(repeats, first), np.full_like(repeats, size)) == size
        start, end = first + int(codes[first] == SPACE), first + size - int(codes[first + size - 1] == SPACE)
        counted.append((len(np.unique(found.letters.documents_at(repeats[is_whole]))), start, end))

    chosen = _distinct(sorted(counted, key=lambda each: -each[0]), codes, (length + 1) // 2)
    counts, starts, ends = np.array(chosen, np.int64).reshape(-1, 3).T.copy()
    numbers = found.letters.documents_at(starts)
    offsets = (each.tolist() for each in found.letters.places.spans(numbers, starts, ends))
    return list(map(Repeated, [found.ids[number] for number in numbers.tolist()], *offsets, counts.tolist()))


def _distinct(counted: list[tuple[int, int, int]], codes: Array, half: int) -> list[tuple[int, int, int]]:
    """The first few passages, each as its documents, start and end, that share no `half` letters with one before."""
    chosen, seen = [], set[bytes]()
    for documents, start, end in counted:
        places = range(start, min(end - half + 1, start + _LETTERS_COMPARED))
        pieces = {codes[place : place + half].tobytes() for place in places}
        if documents and pieces and seen.isdisjoint(pieces):
            chosen.append((documents, start, end))
            seen |= pieces
        if len(chosen) == _PASSAGES_LISTED:
            break
    return chosen
