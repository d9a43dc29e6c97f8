"""Find the words within an edit distance, and rank them.

`signatures` gives the candidates, and rapidfuzz their distances. Equally near words are ranked by their frequency and
by how likely the typo is.
"""

import functools
import math
from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np

from textsim.analysis.codepoints import decode_lines, encode_lines
from textsim.fuzzy.jamo import (
    COMPOUNDS,
    MOST_JAMO,
    MOST_KEYS,
    ZERO,
    Lines,
    Spelling,
    entry_of,
    neighbouring_keys,
    spell,
    spell_into,
    spelling,
)
from textsim.fuzzy.matches import Match, choose_best, gather_matches, make_matches
from textsim.fuzzy.signatures import SignatureIndex, find_candidates
from textsim.fuzzy.word_list import WordList
from textsim.runtime.compiler import Array, helper, inline, kernel

# The cost of each kind of typo. A likelier one costs less.
_UNRELATED, _NEIGHBOURING, _SIMILAR, _SAME_SOUND = 60, 45, 38, 28
_INSERTED, _OMITTED, _FAINT, _SWAPPED = 52, 44, 36, 38
_WRONG_START = 8  # people seldom get a word's first letter wrong
_NOTHING = 0  # the symbol that stands opposite an inserted or an omitted letter
_COMPARED = 16  # characters from the first difference on, which keeps the cost of a long word constant
_MAX_LETTERS = MOST_JAMO * _COMPARED + MOST_KEYS

# Vowels that have merged in speech, and consonants that differ only in tenseness.
_SAME_SOUNDS = ("ㅐㅔ", "ㅒㅖ", "ㅔㅖ", "ㅙㅚㅞ", "ㅢㅣ", "ㄱㄲ", "ㄷㄸ", "ㅂㅃ", "ㅅㅆ", "ㅈㅉ", "ck", "iy")
_SIMILAR_SOUNDS = (
    *("ㄱㄲㅋ", "ㄷㄸㅌ", "ㅂㅃㅍ", "ㅈㅉㅊ"),  # aspiration
    "ㄷㅅㅆㅈㅊㅌㅎ",  # all ㄷ at the end of a syllable
    *("ㄴㄹ", "ㄴㅁㅇ"),  # assimilation
    *("ㅏㅑ", "ㅓㅕ", "ㅗㅛ", "ㅜㅠ", "ㅐㅒ", "ㅐㅔㅙㅚㅞ"),  # a glide
    *("ㅗㅜ", "ㅓㅗ", "ㅕㅛ", "ㅜㅡ", "ㅡㅣ", "ㅏㅓ"),  # vowels made close together
    *("aeiou", "csz", "mn"),
)
_FAINT_LETTERS = "ㅇㅅㅎeh"  # often written and not heard
_RAPIDFUZZ_NAMES = {"levenshtein": "Levenshtein", "damerau": "DamerauLevenshtein", "hamming": "Hamming"}
_FEW_EDITS = 4


@functools.cache
def typo_costs() -> Array:
    """A table of the cost of typing the row's symbol in place of the column's."""
    symbols = spelling("jamo")
    costs = np.full((256, 256), _UNRELATED, np.uint8)
    costs[:, _NOTHING], costs[_NOTHING, :] = _INSERTED, _OMITTED
    faint = symbols[list(map(ord, _FAINT_LETTERS))] & 0xFF
    costs[faint, _NOTHING] = costs[_NOTHING, faint] = _FAINT

    def set_cost(groups: Iterable[Iterable[str]], cost: int) -> None:
        pairs = [(ord(one), ord(other)) for group in groups for one, other in combinations(group, 2)]
        ones, others = (symbols[np.array(pairs)] & 0xFF).T
        costs[ones, others] = costs[others, ones] = cost

    set_cost(neighbouring_keys(), _NEIGHBOURING)
    set_cost([(compound, key) for compound, keys in COMPOUNDS.items() for key in keys], _SIMILAR)
    set_cost(_SIMILAR_SOUNDS, _SIMILAR)
    set_cost(_SAME_SOUNDS, _SAME_SOUND)
    return costs


@inline
def _symbol(table: Array, letter: int) -> int:
    return entry_of(table, letter) & 0xFF


@helper
def _weighted_distance(typed: Array, meant: Array, table: Array, costs: Array, grid: Array) -> int:
    """The edit distance in which each edit has the cost of its typo."""
    grid[0, 0] = 0
    for column in range(len(meant)):
        grid[0, column + 1] = grid[0, column] + costs[_NOTHING, _symbol(table, meant[column])]
    for row in range(len(typed)):
        symbol = _symbol(table, typed[row])
        best = grid[row + 1, 0] = grid[row, 0] + costs[symbol, _NOTHING]
        for column in range(len(meant)):
            other = _symbol(table, meant[column])
            replaced = grid[row, column] + costs[symbol, other] * (typed[row] != meant[column])
            best = min(best + costs[_NOTHING, other], min(replaced, grid[row, column + 1] + costs[symbol, _NOTHING]))
            if row and column and (typed[row] == meant[column - 1]) & (typed[row - 1] == meant[column]):
                best = min(best, grid[row - 1, column - 1] + _SWAPPED)
            grid[row + 1, column + 1] = best
    return int(grid[len(typed), len(meant)])


@inline
def _common_ends(typed: Array, meant: Array) -> tuple[int, int]:
    shorter = min(len(typed), len(meant))
    head = tail = 0
    while head < shorter and typed[head] == meant[head]:
        head += 1
    while head + tail < shorter and typed[len(typed) - 1 - tail] == meant[len(meant) - 1 - tail]:
        tail += 1
    return head, tail


@helper
def _correction_cost(
    queries: Lines,
    query: int,
    words: Lines,
    row: int,
    frequency: int,
    typos: tuple[Array, Array],
    scratch: tuple[Array, Array],
) -> float:
    """How unlikely it is that a query was meant as this word: the cost of its typos, less a bonus for frequency.

    `typos` is the jamo spelling and `typo_costs()`. `scratch` is 2 x _MAX_LETTERS letters, and a square cost grid.
    """
    typed, meant = queries[0][queries[1][query] : queries[1][query + 1]], words[0][words[1][row] : words[1][row + 1]]
    letters, grid = scratch
    (table, costs), (head, tail) = typos, _common_ends(typed, meant)
    middle = spell_into(letters, 0, typed, head, min(len(typed) - tail, head + _COMPARED), table)
    end = spell_into(letters, middle, meant, head, min(len(meant) - tail, head + _COMPARED), table)
    cost = _weighted_distance(letters[:middle], letters[middle:end], table, costs, grid)
    cost += _WRONG_START * (_symbol(table, typed[0]) != _symbol(table, meant[0]))
    return cost - 10 * math.log(1 + frequency)


@functools.cache
def _distance_function(metric: str) -> Callable[..., Array]:
    from rapidfuzz import distance, process  # imported late: a search with no candidate never needs it

    return functools.partial(
        process.cpdist, scorer=getattr(distance, _RAPIDFUZZ_NAMES[metric]).distance, dtype=np.int64
    )


@helper
def _farthest_needed(distances: Array, max_distance: int, limit: int) -> int:
    """A distance within which the first `limit` words lie."""
    for farthest in range(min(max_distance, _FEW_EDITS)):
        within = 0
        for distance in distances:
            within += distance <= farthest
        if within >= limit:
            return farthest
    return max_distance


@kernel
def _rank(
    words: WordList,
    queries: Lines,
    first_query: int,
    candidates: tuple[Array, Array, Array],
    typos: tuple[Array, Array],
    max_distance: int,
    limit: int,
) -> tuple[Array, Array]:
    """Select and copy out each query's best candidates. `ends` is rewritten to where each query's matches end."""
    (folded, written, frequencies), (rows, distances, ends) = words, candidates
    scores, places = np.empty(len(rows), np.float64), np.empty(len(rows), np.int64)
    scratch = np.empty(2 * _MAX_LETTERS, np.uint32), np.empty((_MAX_LETTERS, _MAX_LETTERS), np.int64)
    first = total = ZERO
    for query in range(len(ends)):
        end = first
        farthest = _farthest_needed(distances[first : ends[query]], max_distance, limit)
        for place in range(first, ends[query]):
            if distances[place] <= farthest:
                row = rows[end] = rows[place]
                distances[end] = distances[place]
                scores[end] = _correction_cost(
                    queries, first_query + query, folded, row, frequencies[row], typos, scratch
                )
                end += 1
        total += choose_best(places[total:], (rows, distances, scores), first, end, written, limit)
        first, ends[query] = ends[query], total
    return gather_matches(places[:total], rows, distances, written, frequencies)


def find_neighbours(
    words: WordList,
    index: SignatureIndex,
    folded: list[str],
    metric: str,
    unit: Spelling,
    max_distance: int,
    limit: int,
) -> list[list[Match]]:
    """The best `limit` words near each query. Each kernel call takes many queries, so that the GIL is held less."""
    queries = encode_lines(folded)
    results: list[list[Match]] = []
    while len(results) < len(folded):
        done = len(results)
        rows, ends, spelt = find_candidates(index, words[0], queries, done, max_distance)
        matches: list[Match] = []
        if len(rows):
            typed: list[str] = []
            for query, end in enumerate(ends.tolist(), done):
                typed += [spell(folded[query], unit)] * (end - len(typed))
            distances = _distance_function(metric)(typed, decode_lines(spelt), score_cutoff=max_distance)
            typos = spelling("jamo"), typo_costs()
            matches = make_matches(*_rank(words, queries, done, (rows, distances, ends), typos, max_distance, limit))
        start = 0
        for end in ends.tolist():
            results.append(matches[start:end])
            start = end
    return results
