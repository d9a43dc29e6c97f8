"""Other spellings of a piece of text: stems, readings of Hanja, figures, parts of dates, and loanwords.

These need a library, a table or a pattern, so they are worked out in Python, once for each distinct piece of a batch.
"""

import functools
import re
import unicodedata
from collections.abc import Callable, Sequence
from importlib.resources import files
from itertools import chain

import Stemmer

from textsim.analysis.hangul import make_syllable, split_syllable, with_final
from textsim.analysis.numerals import is_numeral, read_numeral
from textsim.analysis.okt.lexicon import load_notes

LATIN, HANJA, AMOUNT, DATE, LOANWORD, BROKEN_WORD = range(6)  # the kinds of piece
STEMMER_VERSION = ".".join(Stemmer.version().split(".")[:2])  # a patch release keeps the algorithms

Analyze = Callable[[list[str]], list[list[str]]]

_SHORTEST_STEMMED = 4  # shorter words that end in s are mostly initials: ios, aws
_DATE = re.compile(r"((?:19|20)\d\d)(?:([./-])(\d\d?)(?:\2(\d\d?))?|(\d\d)(\d\d))", re.ASCII)
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans("øłđı", "oldi")  # Unicode does not take these apart
_LAST_SCALE = re.compile("(?<=만)(?=.*[만억조])|(?<=억)(?=.*[억조])|(?<=조)(?=.*조)")


def respell(pieces: Sequence[str], kinds: Sequence[int], analyze: Analyze) -> list[list[str]]:
    """For each folded piece, its other spellings. `analyze` cuts Korean texts into terms."""
    stem = Stemmer.Stemmer("english", 0).stemWord  # one for each call, since threads cannot share it
    spellings: list[list[str]] = []
    texts: dict[int, list[str]] = {}  # by piece: the ways to read it, whose terms it gains
    for place, (piece, kind) in enumerate(zip(pieces, kinds, strict=True)):
        found: list[str] = []
        if kind == LATIN:
            found = _latin_forms(piece, stem)
        elif kind == AMOUNT:
            found = _figures(piece)
        elif kind == DATE:
            found = _date_parts(piece)
        elif kind == LOANWORD:
            found = load_notes().loanwords[piece]
        elif kind == BROKEN_WORD:
            texts[place] = [piece]
        else:
            texts[place] = _readings(piece)
        spellings.append(found)
    analyzed = iter(analyze([*chain(*texts.values())]) if any(texts.values()) else ())
    for place, readings in texts.items():
        spellings[place] = _telling_terms([next(analyzed) for _ in readings])
    return spellings


def _telling_terms(readings: list[list[str]]) -> list[str]:
    """A wrong reading falls apart, so single syllables count only from those with the fewest terms."""
    fewest = min(map(len, readings), default=0)
    return list(dict.fromkeys(term for terms in readings for term in terms if len(term) > 1 or len(terms) == fewest))


def _latin_forms(word: str, stem: Callable[[str], str]) -> list[str]:
    """The word without its accents, and the English stem of that."""
    plain = word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(_STROKED)
    root = stem(plain) if len(plain) >= _SHORTEST_STEMMED and plain.isascii() else plain
    return [form for form in dict.fromkeys((plain, root)) if form != word]


def _figures(amounts: str) -> list[str]:
    """Each amount in digits alone. A scale that does not fall starts another: 10만20만."""
    values = [read_numeral(amount) for amount in _LAST_SCALE.split(amounts) if is_numeral(amount)]
    return [f"{value.normalize():f}" for value in values]


def _date_parts(code: str) -> list[str]:
    """2024.03.05 is also 2024, 2024년, 3월, 5일 and 20240305."""
    match = _DATE.fullmatch(code)
    if match is None:
        return []
    year, month, day = match[1], int(match[3] or match[5]), int(match[4] or match[6] or 0)
    if not (1 <= month <= 12 and day <= 31):
        return []
    parts = [year, f"{year}년", f"{month}월"]
    return [each for each in (*parts, f"{day}일", f"{year}{month:02}{day:02}") if each != code] if day else parts


@functools.cache
def _hanja() -> dict[str, str]:
    """Each character's readings, the usual one first."""
    lines = (files("textsim.analysis") / "hanja.txt").read_text("utf-8").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {character: readings for readings, characters in rows for character in characters}


def _readings(word: str) -> list[str]:
    """The usual reading, and each that differs in one character. None if a character is not used in Korean."""
    choices = [_hanja().get(character, "") for character in word]
    if not all(choices):
        return []
    choices[0] = "".join(dict.fromkeys([*map(_at_word_start, choices[0]), *choices[0]]))
    usual = "".join(readings[0] for readings in choices)
    return [usual, *(usual[:at] + other + usual[at + 1 :] for at, each in enumerate(choices) for other in each[1:])]


def _at_word_start(syllable: str) -> str:
    """No word opens with ㄹ, nor with ㄴ before an i or y sound: 로동 is 노동, and 녀자 is 여자."""
    initial, vowel, final = split_syllable(syllable)
    if initial not in "ㄴㄹ":
        return syllable
    return with_final(make_syllable("ㅇ" if vowel in "ㅑㅕㅖㅛㅠㅣ" else "ㄴ", vowel), final)
