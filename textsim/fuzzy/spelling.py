"""Ways to spell a word out: as its characters, its jamo, its keystrokes or its initial consonants.

A spelling is a table with an integer for each character. Its low bytes are the character's symbols, and its top byte
is their number. A jamo has a symbol to itself. Other characters share theirs, so equal symbols prove no match.
"""

import functools
import string
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import LINE_BREAK, decode, encode_lines
from textsim.analysis.hangul import FINALS, FIRST_SYLLABLE, INITIALS, SYLLABLE_COUNT, VOWELS
from textsim.runtime.compiler import Array, inline, kernel

# The jamo that take two keystrokes. A doubled consonant takes one, with Shift.
COMPOUND_VOWELS = {"ㅘ": "ㅗㅏ", "ㅙ": "ㅗㅐ", "ㅚ": "ㅗㅣ", "ㅝ": "ㅜㅓ", "ㅞ": "ㅜㅔ", "ㅟ": "ㅜㅣ", "ㅢ": "ㅡㅣ"}
COMPOUND_FINALS = {
    "ㄳ": "ㄱㅅ", "ㄵ": "ㄴㅈ", "ㄶ": "ㄴㅎ", "ㄺ": "ㄹㄱ", "ㄻ": "ㄹㅁ", "ㄼ": "ㄹㅂ",
    "ㄽ": "ㄹㅅ", "ㄾ": "ㄹㅌ", "ㄿ": "ㄹㅍ", "ㅀ": "ㄹㅎ", "ㅄ": "ㅂㅅ",
}  # fmt: skip
COMPOUNDS = COMPOUND_VOWELS | COMPOUND_FINALS

LAST_ENTRY = 0xFFFF  # stands for all later characters too
MOST_JAMO, MOST_KEYS = 3, 5  # in one syllable
WIDTH_SHIFT = 56
_JAMO_PAGE = 0x3100
_FIRST_JAMO, _LAST_JAMO = ord("ㄱ") - _JAMO_PAGE, ord("ㅣ") - _JAMO_PAGE


class Lines(NamedTuple):
    """Strings as `encode_lines` lays them out."""

    codes: Array
    bounds: Array


def _entries_of(spellings: list[str]) -> Array:
    packed = (int.from_bytes(bytes(ord(jamo) - _JAMO_PAGE for jamo in each), "little") for each in spellings)
    return np.array([symbols | len(each) << WIDTH_SHIFT for symbols, each in zip(packed, spellings, strict=True)])


def _joined(heads: Array, tails: Array) -> Array:
    """Each head followed by each tail."""
    heads, widths = heads[:, None], tails >> WIDTH_SHIFT << WIDTH_SHIFT
    joined: Array = heads + widths + ((tails - widths) << 8 * (heads >> WIDTH_SHIFT))
    return joined.ravel()


@functools.cache
def spelling(name: str) -> Array:
    """The table for "char", "jamo", "keys" or "initials". The last two leave out spaces."""
    table = np.resize(np.arange(1, _FIRST_JAMO - 1) | 1 << WIDTH_SHIFT, LAST_ENTRY + 1)
    table[:128] = np.arange(128, 256) | 1 << WIDTH_SHIFT
    typed = name in ("keys", "initials")
    if typed:
        table[list(map(ord, string.whitespace))] = 0

    def entries(letters: str | tuple[str, ...]) -> Array:
        return _entries_of([COMPOUNDS.get(jamo, jamo) if typed else jamo for jamo in letters])

    table[ord("ㄱ") : ord("ㅣ") + 1] = entries("".join(map(chr, range(ord("ㄱ"), ord("ㅣ") + 1))))
    syllables = table[FIRST_SYLLABLE : FIRST_SYLLABLE + SYLLABLE_COUNT]
    if name == "initials":
        syllables[:] = entries(INITIALS).repeat(SYLLABLE_COUNT // len(INITIALS))
    elif name != "char":
        syllables[:] = _joined(_joined(entries(INITIALS), entries(VOWELS)), entries(FINALS))
    return table


@inline
def entry_of(table: Array, code: int) -> int:
    return int(table[np.uint64(min(code, LAST_ENTRY))])


@inline
def is_jamo(symbol: int) -> bool:
    return _FIRST_JAMO <= symbol <= _LAST_JAMO


@inline
def letter_of(entry: int, place: int, code: int) -> int:
    """The code point at one place in the spelling of the character `code`."""
    symbol = entry >> 8 * place & 0xFF
    return _JAMO_PAGE + symbol if is_jamo(symbol) else code


@inline
def spell_into(letters: Array, size: int, codes: Array, start: int, end: int, table: Array) -> int:
    """Spell a span after the first `size` letters, and give the new size. `letters` has MOST_KEYS places to spare."""
    for position in range(start, end):
        code = codes[np.uint64(position)]
        entry = entry_of(table, code)
        letters[np.uint64(size)] = letter_of(entry, 0, code)
        for place in range(1, MOST_KEYS):  # writing too many is faster than a branch on the width
            letters[np.uint64(size + place)] = _JAMO_PAGE + (entry >> 8 * place & 0xFF)
        size += entry >> WIDTH_SHIFT
    return size


@kernel
def spell_rows(lines: Lines, rows: Array, table: Array) -> Array:
    """The chosen strings spelt out, a line each."""
    codes, bounds = lines
    characters = 0
    for row in rows:
        characters += bounds[row + 1] - bounds[row]
    letters = np.empty(MOST_KEYS * characters, np.uint32)
    size = 0
    for row in rows:
        size = spell_into(letters, size, codes, bounds[row], bounds[row + 1] - 1, table)
        letters[size] = LINE_BREAK
        size += 1
    return letters[:size]


def spell_row(lines: Lines, row: int, name: str) -> str:
    return decode(spell_rows(lines, np.array([row], np.int32), spelling(name)))[:-1]


def spell(text: str, name: str) -> str:
    return spell_row(Lines(*encode_lines([text])), 0, name)
