"""The words within an edit distance: our index gives the candidates, and rapidfuzz their distances."""

from typing import Any

import numpy as np
from rapidfuzz.distance import DamerauLevenshtein, Hamming, Levenshtein
from rapidfuzz.process import cpdist

from textsim.analysis.codepoints import decode, decode_lines
from textsim.fuzzy.candidates import SignatureIndex, find_candidates
from textsim.fuzzy.likelihood import slip_costs, unlikelihoods
from textsim.fuzzy.matches import Found, Match, best_matches
from textsim.fuzzy.spelling import Lines, spell_rows, spelling
from textsim.fuzzy.words import WordList
from textsim.runtime.compiler import Array

METRICS: dict[str, Any] = {
    "levenshtein": Levenshtein.distance,
    "damerau": DamerauLevenshtein.distance,
    "hamming": Hamming.distance,
}


def _spelt(lines: Lines, rows: Array, table: Array) -> list[str]:
    spelt = decode_lines(spell_rows(lines, rows, table))
    if len(spelt) == len(rows):
        return spelt
    return [decode(spell_rows(lines, row, table))[:-1] for row in rows[:, None]]  # a query may hold a line break


def find_neighbours(
    words: WordList, index: SignatureIndex, queries: Lines, metric: str, reach: int, limit: int
) -> list[list[Match]]:
    """The first `limit` words within `reach` of each query. Each step takes all queries, to hold the GIL less."""
    numbers = np.arange(len(queries.bounds) - 1, dtype=np.int32)
    spelt_queries = np.array(_spelt(queries, numbers, index.table), object)
    results: list[list[Match]] = []
    while (done := len(results)) < len(numbers):
        rows, bounds = find_candidates(index, words.folded, queries, done, reach)
        askers = numbers[done : done + len(bounds) - 1].repeat(bounds[1:] - bounds[:-1])
        pairs = spelt_queries[askers].tolist(), _spelt(words.folded, rows, index.table)
        distances = cpdist(*pairs, scorer=METRICS[metric], score_cutoff=reach, dtype=np.int64)
        near = (distances <= reach).nonzero()[0]
        rows, askers, distances, bounds = rows[near], askers[near], distances[near], near.searchsorted(bounds)
        scores = unlikelihoods(words.folded, words.frequencies, rows, queries, askers, spelling("jamo"), slip_costs())
        results += best_matches(words, Found(rows, distances, scores), bounds, distances, limit)
    return results
