"""Reduce names to their words: without case, width, accents, spaces, punctuation and legal forms."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsim.analysis.characters import TABLE_END, character_kind, character_tables
from textsim.analysis.codepoints import LINE_BREAK, decode, encode
from textsim.analysis.folding import folding
from textsim.analysis.okt import tags
from textsim.analysis.spans import number_spans
from textsim.runtime.compiler import Array, inline, kernel

# The kinds of character. A word is a run of one kind, so 제3공장 has three.
GAP, OPENING, CLOSING, DIGITS, SIGN, LETTERS, SYLLABLES = range(7)
LABEL = 7  # a word of LETTERS that may stand for a number: one letter, or a Roman numeral

_KOREAN_FORMS = (
    *("주식회사", "유한책임회사", "유한회사", "합자회사", "합명회사", "사단법인", "재단법인", "의료법인", "학교법인"),
    *("사회복지법인", "농업회사법인", "영농조합법인", "영어조합법인", "株式会社", "株式會社"),
)
_SHORT_FORM = "(?:유한|합자|합명|사단|재단|사복|[주유합사재의학복株])"  # as in (주)
_MISTYPED_FORMS = ("주식[하-힣]사", "주식회[사-싷]")
_THEN_LTD = r"[^\w\n]{0,3}ltd"  # never the next name's
_LATIN_FORMS = ("inc", "corp", "ltd", "llc", "llp", "plc", "gmbh", r"l\.l\.c", f"co{_THEN_LTD}", f"pt[ey]{_THEN_LTD}")
# Forms that are ordinary words or initials, except at the end of a name.
_LAST_FORMS = ("co", "company", "corporation", "incorporated", "limited", "ag", r"s\.a", r"n\.v", r"b\.v")
_LEADING_ZEROS = r"0(?<![\d.,]0)0*(?=\d)"
_LATIN = "a-zß-ɏ"


def _whole_words(words: Sequence[str], followed_by: str = "") -> list[str]:
    """A pattern for each word. It opens with the word's first letter, which lets `re` skip through other text."""
    after_no_letter = rf"(?<![{_LATIN}].)(?<!\b[{_LATIN}]\..)"  # nor after an initial, as in U.S.A.
    return [f"{word[0]}{after_no_letter}{word[1:]}(?![{_LATIN}]){followed_by}" for word in words]


# These run over all names at once, a name to a line.
_AT_END = rf"(?=(?:[ .,]{{1,3}}(?:{'|'.join(_LAST_FORMS + _LATIN_FORMS)})){{0,2}}[ .,]*\n)"
_IGNORED = re.compile(
    "|".join(
        [
            *map(" ?".join, _KOREAN_FORMS),
            *_MISTYPED_FORMS,
            *(rf"\{opening} ?{_SHORT_FORM} ?(?:[)\]]|(?=\n))" for opening in "(["),
            _LEADING_ZEROS,
            *_whole_words((*_LATIN_FORMS, "and")),  # & is dropped as punctuation
            *_whole_words(_LAST_FORMS, _AT_END),
        ]
    )
)
_HALF_BRACKETED_FORM = re.compile(rf"\n{_SHORT_FORM}\)")
_COMMA, _DOT, _APOSTROPHE, _CURLY_APOSTROPHE, _HASH, _I, _V, _X = map(ord, ",.'’#ivx")


class Names(NamedTuple):
    """Names as arrays. A name's words lie end to end, and a line break stands before and after each name."""

    codes: Array
    bounds: Array  # name i is codes[bounds[i] + 1 : bounds[i + 1]]
    word_bounds: Array  # by name
    starts: Array  # by word, as are the rest
    ends: Array
    kinds: Array
    bracketed: Array
    numbers: Array  # equal words have equal numbers

    @property
    def lengths(self) -> Array:
        return np.diff(self.bounds) - 1


@functools.cache
def _tables() -> tuple[Array, Array]:
    """Each character's kind, and the letters of the Latin alphabets without their accents."""
    word_kinds = character_tables()["word_kinds"]
    is_syllable = np.isin(word_kinds, (tags.RUN, tags.KOREAN_PARTICLE))
    kinds = np.select([is_syllable, np.isin(word_kinds, (tags.SPACE, tags.PUNCTUATION))], [SYLLABLES, GAP], LETTERS)
    for characters, kind in (("([{【", OPENING), (")]}】", CLOSING), ("0123456789", DIGITS), ("+#", SIGN)):
        kinds[encode(characters)] = kind
    plain = np.arange(0x1F00, dtype=np.uint32)
    for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00)):
        plain[code] = ord(unicodedata.normalize("NFD", chr(code))[0])
    for code in range(0x2000, 0x3300):  # ①, ² and the like tell names apart
        if unicodedata.category(chr(code)) == "No":
            kinds[code] = SIGN
    kinds[TABLE_END] = LETTERS
    return kinds.astype(np.uint8), plain


@inline
def _is_roman(letter: int) -> bool:
    return (letter == _I) | (letter == _V) | (letter == _X)


@inline
def _is_inside_word(text: Array, position: int, previous: int, kind_table: Array) -> bool:
    """Whether this mark leaves a word whole, as in 1,000, Macy's and U.S."""
    code, following = text[position], 0
    if previous != (DIGITS if code == _COMMA else LETTERS):
        return False
    while following < 4 and character_kind(kind_table, text[position + 1 + following]) == previous:
        following += 1
    if code == _COMMA:
        return following == 3
    if code == _DOT:
        return following == 1 and character_kind(kind_table, text[position - 2]) != LETTERS
    return bool((code == _APOSTROPHE) | (code == _CURLY_APOSTROPHE))


@kernel
def _split(text: Array, count: int, kind_table: Array, plain: Array) -> Names:
    """Cut `count` lines into words. The text opens with a line break, and `numbers` is left for the caller."""
    codes, bounds, word_bounds = (
        np.empty(len(text), np.uint32),
        np.zeros(count + 1, np.int64),
        np.zeros(count + 1, np.int64),
    )
    starts, ends = np.empty(len(text), np.int32), np.empty(len(text), np.int32)
    kinds, bracketed = np.empty(len(text), np.uint8), np.empty(len(text), np.bool_)
    size = words = name = depth = 0
    previous = GAP
    for position in range(len(text)):
        code = text[position]
        kind = character_kind(kind_table, code)
        if code == _HASH and previous != LETTERS:  # C# is a name, and #3 is 3
            kind = GAP
        if kind >= DIGITS:
            letter = plain[code] if code < len(plain) else code
            if kind != previous:
                starts[words], kinds[words], bracketed[words] = size, LABEL if kind == LETTERS else kind, depth > 0
                words += 1
            codes[size] = letter
            size += 1
            ends[words - 1] = size
            if kind == previous == LETTERS and not (_is_roman(letter) and _is_roman(codes[size - 2])):
                kinds[words - 1] = LETTERS
        elif code == LINE_BREAK:
            codes[size], bounds[name], word_bounds[name] = code, size, words
            size, name, depth = size + 1, name + 1, 0
        elif _is_inside_word(text, position, previous, kind_table):
            kind = previous
        else:
            depth = max(depth + (kind == OPENING) - (kind == CLOSING), 0)
        previous = kind
    starts = starts[:words]
    return Names(codes[:size], bounds, word_bounds, starts, ends[:words], kinds[:words], bracketed[:words], starts)


def split_names(texts: Sequence[str]) -> Names:
    """Reduce each text to its words. A name that is nothing but a legal form keeps it."""
    folded, bounds = folding(case_and_width=True).encode(["", *texts])
    folded[folded == LINE_BREAK] = ord(" ")
    folded[bounds[1:] - 1] = LINE_BREAK
    lines = decode(folded)
    stripped = _IGNORED.sub(" ", _HALF_BRACKETED_FORM.sub("\n", lines))
    names = _split(encode(stripped), len(texts), *_tables())
    if len(stripped) < len(lines) and not names.lengths.all():
        choices = zip(stripped.split("\n")[1:], lines.split("\n")[1:], names.lengths.tolist(), strict=False)
        stripped = "".join(["\n", *(f"{short if length else whole}\n" for short, whole, length in choices)])
        names = _split(encode(stripped), len(texts), *_tables())
    return names._replace(numbers=number_spans(names.codes, names.starts, names.ends, names.kinds)[0])
