"""Spell a word as its characters, jamo, keystrokes or initial consonants, and read it in the other keyboard layout.

A *spelling* is a table with an integer for each character. Its low bytes are the character's *symbols*, and its top
byte is their number. Each jamo has its own symbol. Other characters share symbols, so a match must be checked.
"""

import functools
import re
import string
from collections.abc import Iterator
from typing import Literal, cast

import numpy as np

from textsim.analysis.hangul import FINALS, FIRST_SYLLABLE, INITIALS, SYLLABLE_COUNT, VOWELS, make_syllable, with_final
from textsim.runtime.compiler import Array, inline

Spelling = Literal["char", "jamo", "keys", "initials"]
# Strings as `encode_lines` lays them out. This package passes plain tuples to kernels: named ones are slower to pass.
Lines = tuple[Array, Array]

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
ZERO = cast(int, np.int64(0))  # numba would compile a helper once more for a literal 0
_JAMO_PAGE = 0x3100
_FIRST_JAMO, _LAST_JAMO = ord("ㄱ") - _JAMO_PAGE, ord("ㅣ") - _JAMO_PAGE

# The two-set keyboard.
_LATIN_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_HANGUL_ROWS = ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ", "ㅁㄴㅇㄹㅎㅗㅓㅏㅣ", "ㅋㅌㅊㅍㅠㅜㅡ")
_PLAIN = dict(zip("".join(_LATIN_ROWS), "".join(_HANGUL_ROWS), strict=True))
_SHIFTED = dict(zip("QWERTOP", "ㅃㅉㄸㄲㅆㅒㅖ", strict=True))
_TO_JAMO = str.maketrans({key.upper(): jamo for key, jamo in _PLAIN.items()} | _PLAIN | _SHIFTED)
_TO_LATIN = str.maketrans({jamo: key.lower() for key, jamo in (_PLAIN | _SHIFTED).items()})
_LATIN, _WELL_FORMED = re.compile("[A-Za-z]"), re.compile(r"[가-힣\s]*")
_JOINED = {keys: jamo for jamo, keys in COMPOUNDS.items()}
# As in an input method, a consonant closes a syllable only if no vowel follows it.
_SYLLABLE = re.compile(
    f"([{INITIALS}])({'|'.join(COMPOUND_VOWELS.values())}|[{VOWELS}])"
    f"(?:({'|'.join(COMPOUND_FINALS.values())}|[{''.join(FINALS)}])(?![{VOWELS}]))?"
)


@inline
def span_of(lines: Lines, row: int) -> tuple[int, int]:
    """Where a string starts and ends, without its line break."""
    return lines[1][np.uint64(row)], lines[1][np.uint64(row + 1)] - 1


def _entries_of(spellings: list[str]) -> Array:
    packed = (int.from_bytes(bytes(ord(jamo) - _JAMO_PAGE for jamo in each), "little") for each in spellings)
    return np.array([symbols | len(each) << WIDTH_SHIFT for symbols, each in zip(packed, spellings, strict=True)])


def _joined(heads: Array, tails: Array) -> Array:
    """Each head followed by each tail."""
    heads, widths = heads[:, None], tails >> WIDTH_SHIFT << WIDTH_SHIFT
    joined: Array = heads + widths + ((tails - widths) << 8 * (heads >> WIDTH_SHIFT))
    return joined.ravel()


@functools.cache
def spelling(name: Spelling) -> Array:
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
    """A character's integer in a spelling table."""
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


class _Letters(dict[int, str]):
    """A spelling as a table for `str.translate`, filled as characters are met."""

    def __init__(self, name: Spelling) -> None:
        self._table = spelling(name)

    def __missing__(self, code: int) -> str:
        entry = int(self._table[code])  # an IndexError leaves the character as it is
        self[code] = "".join(chr(letter_of(entry, place, code)) for place in range(entry >> WIDTH_SHIFT))
        return self[code]


_letters = functools.cache(_Letters)


def spell(text: str, name: Spelling) -> str:
    """Spell a text out: 과 is ㄱㅘ in "jamo", ㄱㅗㅏ in "keys" and ㄱ in "initials"."""
    return text.translate(_letters(name))


def neighbouring_keys() -> Iterator[tuple[str, str]]:
    """Pairs of letters whose keys touch. Each row lies half a key to the right of the one above."""
    for rows in (_LATIN_ROWS, _HANGUL_ROWS):
        for row, below in zip(rows, (*rows[1:], ""), strict=True):
            for column, key in enumerate(row):
                for other in row[column + 1 : column + 2] + below[max(column - 1, 0) : column + 1]:
                    yield key, other


def _syllable_of(keys: re.Match[str]) -> str:
    initial, vowel, final = (_JOINED.get(part, part) for part in keys.groups(""))
    return with_final(make_syllable(initial, vowel), final)


def compose(keys: str) -> str:
    """What an input method shows after these keystrokes: ㄱㅗㄱㅜㅁ gives 고굼."""
    return _SYLLABLE.sub(_syllable_of, keys)


def other_layout_readings(typed: str, folded: str) -> list[str]:
    """What the keys would have given in the other layout, likeliest first."""
    readings = [" ".join([spell(part, "keys") for part in folded.split(" ")]).translate(_TO_LATIN)]
    if _LATIN.search(typed + folded):
        # Capitals come from Shift, from Caps Lock, or from a phone that starts each line with one.
        caps_lock = sum(map(str.isupper, typed)) > sum(map(str.islower, typed))
        for keys in dict.fromkeys((typed, typed.swapcase() if caps_lock else typed, folded)):
            jamo = keys.translate(_TO_JAMO)
            if jamo != keys:
                readings.append(compose(jamo))
    return [reading for reading in dict.fromkeys(readings) if reading != folded]


def is_well_formed(text: str) -> bool:
    """Whether a text is only whole syllables and spaces. Latin words typed in the Hangul layout seldom are."""
    return _WELL_FORMED.fullmatch(text) is not None
