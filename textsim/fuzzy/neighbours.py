"""The words within an edit distance: our index gives the candidates, and rapidfuzz their distances."""

import functools
from collections.abc import Callable

import numpy as np

from textsim.analysis.codepoints import decode_lines, encode_lines
from textsim.fuzzy.candidates import SignatureIndex, find_candidates
from textsim.fuzzy.likelihood import ROOM, slip_costs, unlikelihood
from textsim.fuzzy.matches import Match, choose_best, make_matches, read_out
from textsim.fuzzy.spelling import ZERO, Lines, spell, spelling
from textsim.fuzzy.words import WordList
from textsim.runtime.compiler import Array, helper, kernel

METRICS = {"levenshtein": "Levenshtein", "damerau": "DamerauLevenshtein", "hamming": "Hamming"}
_FEW_EDITS = 4


@functools.cache
def _measurer(metric: str) -> Callable[..., Array]:
    from rapidfuzz import distance, process  # a one-shot search that meets no candidate is spared this

    return functools.partial(process.cpdist, scorer=getattr(distance, METRICS[metric]).distance, dtype=np.int64)


@helper
def _farthest_needed(distances: Array, reach: int, limit: int) -> int:
    """A distance within which the first `limit` words lie."""
    for farthest in range(min(reach, _FEW_EDITS)):
        within = 0
        for distance in distances:
            within += distance <= farthest
        if within >= limit:
            return farthest
    return reach


@kernel
def _rank(
    words: WordList,
    queries: Lines,
    first_query: int,
    candidates: tuple[Array, Array, Array],
    slips: tuple[Array, Array],
    reach: int,
    limit: int,
) -> tuple[Array, Array]:
    """Read out each query's best candidates. `ends` is rewritten to where each query's matches end."""
    (folded, written, frequencies), (rows, distances, ends) = words, candidates
    scores, places = np.empty(len(rows), np.float64), np.empty(len(rows), np.int64)
    room = np.empty(2 * ROOM, np.uint32), np.empty((ROOM, ROOM), np.int64)
    first = total = ZERO
    for query in range(len(ends)):
        end = first
        farthest = _farthest_needed(distances[first : ends[query]], reach, limit)
        for place in range(first, ends[query]):
            if distances[place] <= farthest:
                row = rows[end] = rows[place]
                distances[end] = distances[place]
                scores[end] = unlikelihood(queries, first_query + query, folded, row, frequencies[row], slips, room)
                end += 1
        total += choose_best(places[total:], (rows, distances, scores), first, end, written, limit)
        first, ends[query] = ends[query], total
    return read_out(places[:total], rows, distances, written, frequencies)


def find_neighbours(
    words: WordList, index: SignatureIndex, folded: list[str], metric: str, unit: str, reach: int, limit: int
) -> list[list[Match]]:
    """The first `limit` words within `reach` of each query. Each step takes many queries, to hold the GIL less."""
    queries = encode_lines(folded)
    results: list[list[Match]] = []
    while (done := len(results)) < len(folded):
        rows, ends, spelt = find_candidates(index, words[0], queries, done, reach)
        matches: list[Match] = []
        if len(rows):
            typed: list[str] = []
            for query, end in enumerate(ends.tolist(), done):
                typed += [spell(folded[query], unit)] * (end - len(typed))
            distances = _measurer(metric)(typed, decode_lines(spelt), score_cutoff=reach)
            slips = spelling("jamo"), slip_costs()
            matches = make_matches(*_rank(words, queries, done, (rows, distances, ends), slips, reach, limit))
        start = 0
        for end in ends.tolist():
            results.append(matches[start:end])
            start = end
    return results
