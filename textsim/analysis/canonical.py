"""The canonical form of a text: the text without its layout. Texts with equal forms are copies.

docs/duplicates.md lists what layout is. Everything else counts, and so does a character that could be either.
"""

import functools
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import decode, encode
from textsim.analysis.hangul import FIRST_SYLLABLE, SYLLABLE_COUNT
from textsim.runtime.cache import Arrays, cached_arrays, loaded_once
from textsim.runtime.compiler import Array, helper, inline, kernel

BLANK, LINE_END, SENTENCE_END = range(1, 4)  # what `find_boundaries` tells apart

# A table entry is a code point, with its kind and some flags above it.
_CODE, _KIND_SHIFT, _KIND = (1 << 21) - 1, 21, 15
_SYMBOL, _OPENER, _QUOTE, _MARK, _LAUGH, _INVISIBLE, _SPACE, _BREAK, _EDGE, _LETTER, _DIGIT, _CASED, _LATIN = range(13)
_BULLET, _UPPER, _COMPOSES = 1 << 25, 1 << 26, 1 << 27
_CODE_POINTS, _LISTED = 0x110000, 0x30000  # beyond the listed ones, only variation selectors are layout

_STYLES = {"'": "‘’‚‛‹›", '"': "“”„‟«»「」『』〈〉《》〝〞", "-": "‐‑‒–—―−", "·": "ㆍ‧∙•・⋅․", "~": "∼〜", "…": "⋯"}
_STYLE_OF = {variant: plain for plain, variants in _STYLES.items() for variant in variants}
_BULLETS = "-*·ㅇㅁ〇※‣⁃◦⦁○●◯◎◉□■▢▣▪▫◻◼◽◾◇◆◈▷▶▹▸►△▲☞➢➣➤❍❏❑❒❖"
LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_KINDS = {"'\"": _QUOTE, ".,!~…": _MARK, "ㅋㅎㅠㅜ": _LAUGH, LINE_BREAKS: _BREAK}
_BLANK, _STOP, _COMMA, _BANG, _TILDE, _SLASH, _COLON, _EQUALS, _SINGLE, _DOUBLE = map(ord, " .,!~/:='\"")
_QUESTION, _FULL_STOP, _ELLIPSIS, _DASH, _STAR, _W, _CLOSER = map(ord, "?。…-*w)")
_BOX, _TICKED_BOX, _CIRCLE, _TICKED_CIRCLE = map(ord, "□■○●")
_FORMULA_SIGNS = tuple(map(ord, "=+@-"))
_RISES, _FINAL_SYLLABLES = (ord("▲"), ord("△")), (ord("다"), ord("요"))
_LONGEST_ABBREVIATION = 4  # with a capital: No., Mr., Prof.
_MIX, _OTHER_MIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


class Forms(NamedTuple):
    """The form of text i is `codes[bounds[i]:bounds[i + 1]]`.

    Before a text is reduced, it is *composed*: its invisible characters go, and accents join their letters.
    """

    codes: Array
    bounds: Array
    ends: Array  # whether a sentence or a line ends with each code
    counted: Array  # for each character of the composed texts, whether it gave a code
    sizes: Array  # of the composed texts
    is_decomposed: Array  # whether each text has anything that may compose

    def hashes(self) -> Array:
        """64 bits for each form."""
        return hash_spans(self.codes, self.bounds)

    def sentences(self) -> tuple[Array, Array]:
        """64 bits for each sentence or line, and how many of them each text has."""
        bounds = np.concatenate([[0], np.flatnonzero(self.ends) + 1])
        return hash_spans(self.codes, bounds), np.diff(np.searchsorted(bounds, self.bounds))


def utf8(texts: Iterable[str]) -> list[bytes]:
    """Texts as `canonical_forms` takes them, which is how an index stores them."""
    return [text.encode("utf-8", "surrogatepass") for text in texts]


def canonical_forms(texts: Sequence[bytes]) -> Forms:
    """The forms of texts in UTF-8."""
    forms, composed = _forms_as_given(texts), list(texts)
    if not forms.is_decomposed.any():
        return forms
    for number in np.flatnonzero(forms.is_decomposed).tolist():
        entries = _tables()[0][encode(texts[number].decode("utf-8", "surrogatepass"))]
        composed[number] = utf8([_composed(entries)])[0]
    return _forms_as_given(composed)._replace(is_decomposed=forms.is_decomposed)


def original_spans(text: str, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Where some slices of the composed text, none of them empty, are in the text as it was given."""
    entries = _tables()[0][encode(text)]
    visible, lasts = np.flatnonzero(_is_visible(entries)), ends - 1
    if (entries & _COMPOSES).any():  # fully decomposed, the two texts are equally long
        before, after = _decomposed_bounds(entries[visible] & _CODE), _decomposed_bounds(encode(_composed(entries)))
        starts, lasts = np.searchsorted(before, after[starts], "right") - 1, np.searchsorted(before, after[ends]) - 1
    return visible[starts], visible[lasts] + 1


def _decomposed_bounds(codes: Array) -> Array:
    distinct, places = np.unique(codes, return_inverse=True)
    sizes = np.array([len(unicodedata.normalize("NFD", character)) for character in decode(distinct)])
    return np.concatenate([[0], np.cumsum(sizes[places])])


def _forms_as_given(texts: Sequence[bytes]) -> Forms:
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    data = np.frombuffer(b"".join(texts), np.uint8)
    return Forms(*_reduce_texts(data, sizes, *_tables()))


def _is_visible(entries: Array) -> Array:
    flags: Array = entries >> _KIND_SHIFT & _KIND != _INVISIBLE
    return flags


def _composed(entries: Array) -> str:
    """NFC, once nothing invisible stands between a letter and its accent."""
    plain = decode(entries[_is_visible(entries)] & _CODE)
    # Sorting accents takes quadratic time, so a pile of them is left as it is.
    piles = np.flatnonzero(entries & _COMPOSES)
    is_piled = bool((piles[100:] - piles[:-100] == 100).any())
    return plain if is_piled else unicodedata.normalize("NFC", plain)


def _is_invisible(character: str) -> bool:
    """Not the tags that tell flags apart, nor the C1 controls, which tell wrongly decoded syllables apart."""
    if "\x80" <= character <= "\x9f" or character.isspace():
        return False
    if unicodedata.category(character) == "Cf" and "\u2000" <= character <= "\u206f":
        return True
    name = unicodedata.name(character, "")
    return unicodedata.bidirectional(character) == "BN" or "VARIATION SELECTOR" in name or "GRAPHEME JOINER" in name


def _kind_of(character: str) -> int:
    for members, kind in _KINDS.items():
        if character in members:
            return kind
    if character.isspace() or character in "\u3164\u115f\u1160":  # Hangul fillers are typed as blanks
        return _SPACE
    if _is_invisible(character):
        return _INVISIBLE
    if character.isalpha():
        is_latin = unicodedata.name(character, "").startswith("LATIN")
        return _LATIN if is_latin else _CASED if character.upper() != character.lower() else _LETTER
    return _DIGIT if character.isdecimal() else _OPENER if unicodedata.category(character) == "Ps" else _SYMBOL


def _build_tables() -> Arrays:
    characters = list(map(chr, range(_LISTED)))
    parts = [unicodedata.decomposition(each).split() for each in characters]
    accents = {chr(int(each[1], 16)) for each in parts if len(each) == 2 and not each[0].startswith("<")}
    accents.update(map(chr, (*range(0x1161, 0x1176), *range(0x11A8, 0x11C3))))  # the later jamo of a syllable
    entries, lower = [], []
    for character, decomposition in zip(characters, parts, strict=True):
        is_width = decomposition[:1] in (["<wide>"], ["<narrow>"], ["<small>"])
        plain = chr(int(decomposition[1], 16)) if is_width else character
        composed = unicodedata.normalize("NFC", plain)
        plain = _STYLE_OF.get(plain, composed if len(composed) == 1 else plain)
        composes = len(composed) > 1 or plain in accents or unicodedata.combining(plain) > 0
        flags = (
            _BULLET * (plain in _BULLETS and character != "\N{MINUS SIGN}")
            | _UPPER * plain.isupper()
            | _COMPOSES * composes
        )
        entries.append(ord(plain) | _kind_of(plain) << _KIND_SHIFT | flags)
        lower.append(ord(character.lower() if len(character.lower()) == 1 else character))
    return {"entries": np.array(entries, np.uint32), "lower": np.array(lower, np.uint32)}


@loaded_once
def _listed_tables() -> Arrays:
    return cached_arrays(f"canonical-{unicodedata.unidata_version}-2", _build_tables)


@functools.cache
def _tables() -> tuple[Array, Array]:
    """Each code point's entry, and the lower case of those that have one."""
    entries = np.arange(_CODE_POINTS, dtype=np.uint32)
    entries[:_LISTED] = _listed_tables()["entries"]
    entries[0xE0100:0xE01F0] |= _INVISIBLE << _KIND_SHIFT
    return entries, _listed_tables()["lower"]


@inline
def _kind(text: Array, place: int) -> int:
    return int(text[np.uint64(place)] >> _KIND_SHIFT & _KIND)


@inline
def _code(text: Array, place: int) -> int:
    return int(text[np.uint64(place)] & _CODE)


@inline
def _is_blank(kind: int) -> bool:
    return _SPACE <= kind <= _EDGE


@inline
def _skip(text: Array, place: int, lowest: int, highest: int) -> int:
    """The first place whose kind is outside a range."""
    while lowest <= _kind(text, place) <= highest:
        place += 1
    return place


@inline
def _decode(data: Array, start: int, end: int, table: Array, text: Array) -> tuple[int, bool]:
    """Put the visible characters' entries in `text`, between edges. Returns how many, and whether any may compose."""
    size, flags = 1, 0
    while start < end:
        code = int(data[np.uint64(start)])
        if code < 0x80:
            start += 1
        elif code & 0xF0 == 0xE0 and start + 2 < end:
            code = (code & 15) << 12 | (data[np.uint64(start + 1)] & 63) << 6 | data[np.uint64(start + 2)] & 63
            start += 3
        else:
            width = 2 if code < 0xE0 else 4
            code &= 0x7F >> width
            for place in range(start + 1, min(start + width, end)):
                code = code << 6 | data[place] & 63
            code, start = min(code, _CODE_POINTS - 1), start + width  # a damaged file may hold anything
        text[np.uint64(size)] = table[np.uint64(code)]
        flags |= text[np.uint64(size)]
        size += _kind(text, size) != _INVISIBLE
    text[0] = text[size] = _EDGE << _KIND_SHIFT
    return size - 1, flags & _COMPOSES != 0


@helper
def _has_ticks(text: Array) -> bool:
    """Whether two lines in a row open with a filled and a hollow box or circle, as the choices of a form do."""
    place, previous = _skip(text, 1, _SPACE, _BREAK), 0
    while _kind(text, place) != _EDGE:
        code = _code(text, place)
        pair = min(code, previous), max(code, previous)
        if pair == (_TICKED_BOX, _BOX) or pair == (_CIRCLE, _TICKED_CIRCLE):
            return True
        while _kind(text, place) != _BREAK and _kind(text, place) != _EDGE:
            place += 1
        place, previous = _skip(text, place, _SPACE, _BREAK), code
    return False


@helper
def _is_bullet(text: Array, place: int) -> bool:
    """For the first character of a line."""
    code, content = _code(text, place), _skip(text, place + 1, _SPACE, _SPACE)
    kind = _kind(text, content)
    if _is_blank(kind) or _code(text, content) == code:  # a table's cell, or a count
        return False
    if code in _RISES and kind in (_DIGIT, _SYMBOL, _MARK):  # a rise, or a minus in accounts
        return False
    if content > place + 1:
        return True
    if code == _DASH or code == _STAR or _kind(text, place) == _LETTER:  # noqa: SIM109
        return FIRST_SYLLABLE <= _code(text, content) < FIRST_SYLLABLE + SYLLABLE_COUNT
    return not text[content] & _BULLET


@helper
def _is_guard(text: Array, place: int) -> bool:
    """For a quote that opens a line. Writers of CSV put one before a cell that a spreadsheet would run as a formula."""
    following = _skip(text, _skip(text, place, _QUOTE, _QUOTE), _SPACE, _BREAK)
    return _code(text, place) == _SINGLE and _code(text, following) in _FORMULA_SIGNS


@helper
def _is_range(text: Array, tilde: int) -> bool:
    """For a single ~. One that is spaced like a comma, or follows a sentence, is a range only between figures."""
    after = _skip(text, tilde + 1, _SPACE, _BREAK)
    if _kind(text, after) < _LETTER:
        return False
    start = tilde
    while _kind(text, start - 1) == _LETTER:
        start -= 1
    if _kind(text, start - 1) == _DIGIT and _kind(text, after) == _DIGIT and tilde - start <= 2:  # 1월~ 3월
        return True
    ends_sentence = _code(text, tilde - 1) in _FINAL_SYLLABLES and tilde - start > 1
    return _is_blank(_kind(text, tilde - 1)) or not (after > tilde + 1 or ends_sentence)


@helper
def _ends_word(text: Array, start: int, end: int, last: int) -> bool:
    """Whether a run of marks only closes the word before it. `last` is the kind of what counted last."""
    mark, after, is_single = _code(text, start), _kind(text, end), end == start + 1
    is_loose = _is_blank(_kind(text, start - 1))
    if last in (_EDGE, _MARK, _OPENER) or _code(text, end) == _EQUALS:
        return False
    if is_single and mark == _TILDE and _is_range(text, start):
        return False
    if _code(text, start - 1) in _FINAL_SYLLABLES:  # a Korean sentence has ended, however it is spaced
        return True
    if after == _DIGIT:
        return last != _DIGIT and (mark == _COMMA or not (is_loose or is_single))
    if after == _LATIN:
        return mark == _COMMA or not (is_loose or (is_single and last != _LETTER))
    is_operator = is_single and mark in (_BANG, _TILDE) and not (_is_blank(after) or after in (_QUOTE, _LAUGH))
    return not (is_loose and (is_operator or _code(text, end) == _SLASH))


@helper
def _ends_sentence(text: Array, start: int, end: int, letters: int) -> bool:
    """For marks that end a word, so many letters into a sentence. In doubt it goes on, so that fewer texts hold it."""
    mark, following = _code(text, start), _skip(text, end, _SPACE, _SPACE)
    if _code(text, end - 1) in (_COMMA, _TILDE) and mark in (_COMMA, _TILDE):
        return False
    if _code(text, start - 1) in _FINAL_SYLLABLES and letters > 1:
        return following > end or _kind(text, end) >= _LETTER
    if following == end or letters <= 1 or mark == _ELLIPSIS or (mark == _STOP and end > start + 1):
        return False
    if mark != _STOP:
        return True
    word = start
    while _kind(text, word - 1) >= _CASED:
        word -= 1
    if word == start:  # not after 12, (1) or 2024. 3. 5
        return _kind(text, start - 1) != _DIGIT and (
            _kind(text, start - 1) == _LETTER or _kind(text, start - 2) != _DIGIT
        )
    is_abbreviation = start - word < (_LONGEST_ABBREVIATION + 1 if text[word] & _UPPER else 2)
    return not is_abbreviation and _kind(text, following) != _DIGIT


@kernel
def _find_boundaries(codes: Array, table: Array) -> Array:
    text, kinds = np.empty(len(codes) + 2, np.uint32), np.zeros(len(codes) + 1, np.uint8)
    text[0] = text[-1] = _EDGE << _KIND_SHIFT
    for place, code in enumerate(codes):
        text[place + 1] = table[np.uint64(code)]
    place, letters = 1, 0
    while place <= len(codes):
        kind, code, end, is_end = _kind(text, place), _code(text, place), place + 1, False
        if kind == _MARK or code in (_QUESTION, _FULL_STOP):
            end = _skip(text, end, _MARK, _MARK)
            closed = _skip(text, end, _QUOTE, _QUOTE)
            closed += _code(text, closed) == _CLOSER
            if _kind(text, _skip(text, closed, _SPACE, _SPACE)) == _BREAK:
                is_end, end = _code(text, end - 1) != _COMMA and letters > 1, closed
            elif kind == _MARK:
                is_end = _ends_sentence(text, place, end, letters)
            else:
                is_end = code == _FULL_STOP or _is_blank(_kind(text, end))
        kinds[np.uint64(end - 1)] = SENTENCE_END * is_end + BLANK * (kind == _SPACE) + LINE_END * (kind == _BREAK)
        place, letters = end, 0 if is_end or kind == _BREAK else letters + (kind != _SPACE)
    return kinds[1:]


def find_boundaries(codes: Array) -> Array:
    """For each code point of a text as it was written: BLANK, LINE_END, SENTENCE_END for a closing mark, or else 0."""
    return _find_boundaries(codes, _tables()[0])


@helper
def _find_url(text: Array, start: int) -> tuple[bool, int]:
    """Whether a URL starts at a letter or digit; and where it ends, or else where the next one might start."""
    is_url, has_host, end = False, _code(text, start - 1) == _STOP, start
    while _BLANK < _code(text, end) < 0x7F and not is_url:
        code, is_inside = _code(text, end), _kind(text, end + 1) >= _LETTER
        if code == _SLASH or (code == _QUESTION and is_inside):
            is_url = has_host or _code(text, end - 1) == _COLON
        elif code == _STOP and end == start + 3:
            is_url = _code(text, start) == _code(text, start + 1) == _code(text, start + 2) == _W
        has_host |= is_inside and (code == _STOP or (code == _COLON and _kind(text, end + 1) == _DIGIT))
        end += 1
    while is_url and not _is_blank(_kind(text, end)):
        end += 1
    while is_url and (_kind(text, end - 1) in (_MARK, _QUOTE) or _code(text, end - 1) == _CLOSER):
        end -= 1
    return is_url, end


@helper
def _copy_word(text: Array, start: int, lower: Array, keeps_case: bool, codes: Array, count: int) -> int:
    """Copy a word whose letters have case, with any digits in it, and return its length."""
    end, letters, capitals = start, 0, 0
    while _kind(text, end) >= _DIGIT or (_code(text, end) == _SINGLE and _kind(text, end + 1) >= _CASED):
        letters += _kind(text, end) >= _CASED
        capitals += text[end] & _UPPER != 0
        end += 1
    is_plain = letters >= 3 and (capitals == letters or (capitals == 1 and text[start] & _UPPER != 0))
    for place in range(start, end):
        codes[count + place - start] = lower[_code(text, place)] if is_plain and not keeps_case else _code(text, place)
    return end - start


@helper
def _reduce(text: Array, lower: Array, codes: Array, ends: Array, counted: Array, count: int) -> int:
    """Append the form of a decoded text to `codes`, which holds `count` so far. Returns the new count.

    The places in `text` that give a code are flagged in `counted`.
    """
    place, sentence, searched, url_end = 1, count, 0, 0
    last, last_place = _EDGE, 0  # the kind of the latest character that counted, and the place after it
    line, is_quoted = count, False  # `line` is the count at which the line began
    ticks = -1  # whether the text has any: found out once, if it matters
    while True:
        if text[np.uint64(place)] >> _KIND_SHIFT == _LETTER:  # most of a Korean text: letters and single spaces
            while True:
                is_letter = text[np.uint64(place)] >> _KIND_SHIFT == _LETTER
                if not (is_letter | (text[np.uint64(place)] >> _KIND_SHIFT == _SPACE)):
                    break
                codes[np.uint64(count)], counted[np.uint64(place)] = _code(text, place), is_letter
                count, place = count + is_letter, place + 1
            last = _LETTER
        kind, code, end, is_end = _kind(text, place), _code(text, place), place + 1, False
        if _is_blank(kind):
            is_end = kind != _SPACE
            line = count if is_end else line
        elif count == line and kind == _QUOTE and _is_guard(text, place):
            end = _skip(text, place, _QUOTE, _QUOTE)
        elif count == line and text[place] & _BULLET and _is_bullet(text, place):
            line = -1
            if code in (_TICKED_BOX, _TICKED_CIRCLE):
                ticks = int(_has_ticks(text)) if ticks < 0 else ticks
                codes[count], counted[place] = code, ticks
                count, last = count + ticks, _SYMBOL if ticks else last
        elif kind == _MARK:
            end = _skip(text, place, _MARK, _MARK)
            if place >= url_end and _ends_word(text, place, end, last):
                is_end = _ends_sentence(text, place, end, count - sentence)
            else:
                for each in range(place, end):
                    codes[count + each - place], counted[each] = _code(text, each), True
                count, last = count + end - place, _MARK
        elif not (kind == _LAUGH and last == _LAUGH and codes[count - 1] == code):
            if kind in (_DIGIT, _LATIN):
                if kind == last and place > last_place:
                    codes[count], counted[place - 1] = _BLANK, True
                    count += 1
                if place >= searched:
                    is_url, searched = _find_url(text, place)
                    url_end = searched if is_url else url_end
            if kind == _QUOTE and (is_quoted or _kind(text, place - 1) != _DIGIT):  # 5" is inches, and 5' feet
                code, is_quoted = _SINGLE, not is_quoted
            codes[count] = code
            if kind >= _CASED:
                end = place + _copy_word(text, place, lower, place < url_end, codes, count)
            for each in range(place, end):
                counted[np.uint64(each)] = True
            count, last, last_place = count + end - place, _kind(text, end - 1), end
            is_end = code == _FULL_STOP or (code == _QUESTION and _is_blank(_kind(text, end)))
        if is_end and count > sentence:
            ends[count - 1], sentence = True, count
        if kind == _EDGE:
            return count
        place = end


@kernel
def _reduce_texts(data: Array, sizes: Array, table: Array, lower: Array) -> tuple[Array, ...]:
    codes, ends = np.empty(len(data) + 1, np.uint32), np.zeros(len(data), np.bool_)
    bounds, is_decomposed = np.zeros(len(sizes) + 1, np.int64), np.empty(len(sizes), np.bool_)
    counted, visible = np.zeros(len(data) + 1, np.bool_), np.empty(len(sizes), np.int64)
    longest = 0
    for size in sizes:
        longest = max(longest, size)
    text, start, characters = np.empty(longest + 2, np.uint32), 0, 0
    for number, size in enumerate(sizes):
        visible[number], is_decomposed[number] = _decode(data, start, start + size, table, text)
        bounds[number + 1] = _reduce(text, lower, codes, ends, counted[characters:], bounds[number])
        start, characters = start + size, characters + visible[number]
    return codes[: bounds[-1]], bounds, ends[: bounds[-1]], counted[1 : characters + 1], visible, is_decomposed


@inline
def _mixed(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state ^ value) * _MIX
    state = (state ^ state >> np.uint64(32)) * _OTHER_MIX
    return state ^ state >> np.uint64(29)


@kernel
def hash_spans(codes: Array, bounds: Array) -> Array:
    """64 bits for each of `codes[bounds[i]:bounds[i + 1]]`."""
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for span in range(len(hashes)):
        start, end = bounds[span], bounds[span + 1]
        start += start < end and codes[start] == _BLANK  # it only parts a sentence from the one before
        state = _mixed(_MIX, np.uint64(end - start))
        while start + 2 < end:
            three = np.uint64(codes[np.uint64(start)]) << np.uint64(21) | np.uint64(codes[np.uint64(start + 1)])
            state = _mixed(state, three << np.uint64(21) | np.uint64(codes[np.uint64(start + 2)]))
            start += 3
        for place in range(start, end):
            state = _mixed(state, np.uint64(codes[place]))
        hashes[span] = state
    return hashes
