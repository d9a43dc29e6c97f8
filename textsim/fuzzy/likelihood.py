"""How unlikely it is that someone who typed one word meant another.

In tenths of a nat, `unlikelihood = cost of the cheapest slips - 10 ln(1 + frequency)`. So a slip that costs 23 less
than another is worth a word ten times as frequent.
"""

import functools
import math
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from textsim.fuzzy.keyboard import neighbouring_keys
from textsim.fuzzy.spelling import COMPOUNDS, MOST_JAMO, MOST_KEYS, Lines, entry_of, spell_into, spelling
from textsim.runtime.compiler import Array, helper, inline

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
