"""The words within an edit distance: our index gives the candidates, and rapidfuzz their distances."""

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
    entry_of,
    neighbouring_keys,
    spell,
    spell_into,
    spelling,
)
from textsim.fuzzy.matches import Match, choose_best, make_matches, read_out
from textsim.fuzzy.signatures import SignatureIndex, find_candidates
from textsim.fuzzy.word_list import WordList
from textsim.runtime.compiler import Array, helper, inline, kernel

_UNRELATED, _NEIGHBOURING, _SIMILAR, _SAME_SOUND = 60, 45, 38, 28
_STRAY, _OMITTED, _FAINT, _SWAPPED = 52, 44, 36, 38
_WRONG_START = 8  # people seldom get a word's first letter wrong
_NOTHING = 0  # the symbol that stands opposite a stray or an omitted letter
_COMPARED = 16  # characters from the first difference on, which keeps the cost of a long word constant
ROOM = MOST_JAMO * _COMPARED + MOST_KEYS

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
METRICS = {"levenshtein": "Levenshtein", "damerau": "DamerauLevenshtein", "hamming": "Hamming"}
_FEW_EDITS = 4


@functools.cache
def slip_costs() -> Array:
    """The cost of typing the row's symbol for the column's."""
    symbols = spelling("jamo")
    costs = np.full((256, 256), _UNRELATED, np.uint8)
    costs[:, _NOTHING], costs[_NOTHING, :] = _STRAY, _OMITTED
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
def _cheapest_slips(typed: Array, meant: Array, table: Array, costs: Array, grid: Array) -> int:
    """An edit distance with a cost for each slip."""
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
def unlikelihood(
    queries: Lines,
    query: int,
    words: Lines,
    row: int,
    frequency: int,
    slips: tuple[Array, Array],
    room: tuple[Array, Array],
) -> float:
    """`slips` is the jamo spelling and `slip_costs()`. `room` is twice ROOM letters, and a square grid of ROOM."""
    typed, meant = queries[0][queries[1][query] : queries[1][query + 1]], words[0][words[1][row] : words[1][row + 1]]
    letters, grid = room
    (table, costs), (head, tail) = slips, _common_ends(typed, meant)
    middle = spell_into(letters, 0, typed, head, min(len(typed) - tail, head + _COMPARED), table)
    end = spell_into(letters, middle, meant, head, min(len(meant) - tail, head + _COMPARED), table)
    cost = _cheapest_slips(letters[:middle], letters[middle:end], table, costs, grid)
    cost += _WRONG_START * (_symbol(table, typed[0]) != _symbol(table, meant[0]))
    return cost - 10 * math.log(1 + frequency)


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
