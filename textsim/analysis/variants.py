"""Variants: the other ways to find the words of a text, which BM25 alone uses. docs/ranking.md lists them.

One pass over the tokens notes each variant as a span of the text. Most are spelled from that span, and the others by
`respelling`. An index keeps only a hash of each spelling, so variants need no vocabulary.
"""

from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import LINE_BREAK, decode_lines, encode_lines
from textsim.analysis.numerals import FIGURES, LARGE_SCALES, SMALL_SCALES
from textsim.analysis.okt import rereading
from textsim.analysis.okt.lexicon import Lexicon, lexicon_arrays, load_notes
from textsim.analysis.okt.rereading import NO_STEM, is_syllable_code
from textsim.analysis.okt.tags import ADJECTIVE, ALPHA, FOREIGN, KOREAN_PARTICLE, NOUN, NUMBER, VERB
from textsim.analysis.okt.trie import Trie
from textsim.analysis.respelling import (
    AMOUNT,
    BROKEN_WORD,
    DATE,
    HANJA,
    LATIN,
    LOANWORD,
    STEMMER_VERSION,
    Analyze,
    respell,
)
from textsim.analysis.spans import number_spans, spell_spans
from textsim.analysis.terms import Terms
from textsim.runtime.compiler import Array, helper, inline, kernel

KEY_BITS = 40
VARIANTS_VERSION = f"1-{STEMMER_VERSION}"  # count up whenever a text would get other variants

START, END, TOKEN, KIND, STEM = range(5)  # the columns of `Variants.rows`
# The kinds, after those that are respelled. A form stands for its token, and a join for neighbours.
# A compound, which only a query has, counts as one more morph.
FORM, JOIN, COMPOUND = range(BROKEN_WORD + 1, BROKEN_WORD + 4)

_MOST_A_TOKEN = 7  # rows, beside its pairs of Han and kana
_LONGEST_PIECE = 40  # of an amount, a word in Hanja or a word around an invisible character
_LONGEST_NOUN = 8
_LONGEST_STEM = 8
_MIX = np.uint64(0x9E3779B97F4A7C15)

_DIGIT, _NUMERAL, _SCALE, _LARGE_SCALE, _IN_FIGURE, _CONNECTOR, _SILENT, _SUFFIX, _INVISIBLE, _BLANK, _KANA = (
    1 << bit for bit in range(11)
)
_SPACE, _POINT, _COMMA, _HYPHEN, _PLUS, _WON, _ORDINAL = map(ord, " .,-+원제")
_NOT_JOINED, _KOREAN_WORD, _KOREAN_NOUN, _FIGURE, _OTHER_WORD = range(5)


def _character_roles() -> Array:
    roles = np.zeros(0x10000, np.uint16)
    for characters, role in {
        "0123456789": _DIGIT,
        FIGURES: _NUMERAL,
        "".join(SMALL_SCALES): _NUMERAL | _SCALE,
        "".join(LARGE_SCALES): _NUMERAL | _SCALE | _LARGE_SCALE,
        ".,": _IN_FIGURE,
        "-‐‑._'’": _CONNECTOR | _SILENT,  # Wi-Fi is wifi, but AT&T is not att
        "&/:+": _CONNECTOR,
        "+#%": _SUFFIX,
        "\u00ad\u200b\u200c\u200d\u2060\ufeff": _INVISIBLE,
        " \t\r\n": _BLANK,
        "".join(map(chr, [*range(0x3041, 0x3097), *range(0x30A1, 0x30FB), ord("ー"), ord("々")])): _KANA,
    }.items():
        roles[list(map(ord, characters))] |= role
    return roles


_ROLES = _character_roles()


class Variants(NamedTuple):
    rows: Array  # in the order of their tokens
    bounds: Array  # by text
    lines: Array  # spellings, each closed by a line break
    numbers: Array  # by row: its line

    def spellings(self) -> list[str]:
        """By row."""
        return list(map(decode_lines(self.lines).__getitem__, self.numbers.tolist()))

    def keys(self) -> Array:
        """By row."""
        keys: Array = hash_lines(self.lines)[self.numbers]
        return keys


@inline
def _is(code: int, roles: int) -> bool:
    return bool(_ROLES[np.uint64(min(code, 0xFFFF))] & roles)


@inline
def _is_han_or_kana(code: int) -> bool:
    return 0x3400 <= code < 0xA000 or 0x20000 <= code < 0x40000 or _is(code, _KANA)


@inline
def _note(rows: Array, count: int, start: int, end: int, token: int, kind: int, stem: int) -> int:
    row = rows[np.uint64(count)]
    row[START], row[END], row[TOKEN], row[KIND], row[STEM] = start, end, token, kind, stem
    return count + 1


# Like the chunker's, these scans need no bounds checks: every text ends in a line break, and index -1 reads one too.
@helper
def _code_end(codes: Array, starts: Array, ends: Array, tags: Array, token: int) -> int:
    """Where the letters, figures and symbols written as one with this token end: S24+, 4821-7730, 96다12345."""
    end = ends[token]
    for other in range(token + 1, len(starts)):
        gap, between = starts[other] - end, codes[end]
        are_figures = tags[other] == NUMBER and tags[other - 1] == NUMBER
        is_linked = gap == 0 or (gap == 1 and (_is(between, _CONNECTOR) or (are_figures and is_syllable_code(between))))
        if not (is_linked and tags[other] in (ALPHA, NUMBER)) or _is_han_or_kana(codes[starts[other]]):
            break
        end = ends[other]
    if _is(codes[end], _SUFFIX):
        end += 1 + (codes[end] == _PLUS and codes[end + 1] == _PLUS)
    return int(end)


@helper
def _amount_end(codes: Array, start: int) -> int:
    """Where an amount with a scale ends, or `start`. Hangul alone must be long or have 원: 오만 is also pride."""
    position = end = start
    while position < start + _LONGEST_PIECE and _is(codes[position], _DIGIT | _NUMERAL):
        position += 1
        end = position if _is(codes[position - 1], _SCALE) else end
        is_spaced = codes[position] == _SPACE and _is(codes[position - 1], _LARGE_SCALE)
        unit = position + (codes[position] == _SPACE)
        if codes[unit] == _WON and (_is(codes[start], _DIGIT) or rereading.ends_noun(codes[unit + 1])):
            return position if end > start else start
        if is_spaced or (_is(codes[position], _IN_FIGURE) and _is(codes[position + 1], _DIGIT)):
            position += 1
    return end if _is(codes[start], _DIGIT) or (end - start >= 3 and not is_syllable_code(codes[end])) else start


@helper
def _word_edge(codes: Array, position: int, step: int) -> int:
    """The last character in one direction before a blank."""
    for _ in range(_LONGEST_PIECE):
        if _is(codes[position + step], _BLANK):
            break
        position += step
    return position


@inline
def _is_lone_syllable(codes: Array, position: int) -> bool:
    return is_syllable_code(codes[position]) and _is(codes[position - 1], _BLANK) and _is(codes[position + 1], _BLANK)


@helper
def _noun_start(lexicon: Lexicon, codes: Array, starts: Array, tags: Array, token: int, end: int, particle: int) -> int:
    """Where the noun before a particle starts, if no token is that noun already. Otherwise -1."""
    start = particle - 1
    while start > particle - _LONGEST_NOUN and is_syllable_code(codes[start - 1]):
        start -= 1
    first = token
    while first > 0 and starts[first - 1] >= start:
        first -= 1
    is_known_token = starts[token] >= particle
    # The lexicon lacks many nouns of one syllable.
    may_be_short_noun = particle == start + 1 and not VERB <= tags[token] <= ADJECTIVE
    if not is_known_token and (may_be_short_noun or rereading.is_noun(lexicon, codes, start, particle)):
        return start
    # A predicate after a noun is no noun: 공부하는. Whatever Okt does not know, it calls a noun.
    for other in range(first, token - 1 if is_known_token else token + (tags[token] == NOUN)):
        if rereading.is_noun(lexicon, codes, starts[other], particle):
            return int(starts[other])
    is_unknown = tags[token] == NOUN and not rereading.is_noun(lexicon, codes, starts[token], end)
    return int(starts[token]) if is_unknown and starts[token] < particle else -1


@inline
def _note_rereadings(
    lexicon: Lexicon,
    codes: Array,
    tokens: tuple[Array, ...],
    token: int,
    size: int,
    is_query: bool,
    rows: Array,
    count: int,
) -> tuple[int, int]:
    """For a token in Hangul. Also returns where it ends without a particle that it may close with."""
    _, _, _, starts, ends, tags = tokens
    start, end, tag = starts[token], ends[token], tags[token]
    particle = rereading.particle_start(lexicon, codes, end)
    noun = _noun_start(lexicon, codes, starts, tags, token, end, particle) if particle >= 0 else -1
    if noun >= 0 and not (is_query and noun == start and rereading.is_likely_whole(lexicon, codes, start, end)):
        count = _note(rows, count, noun, particle, token, FORM, NO_STEM)
    if is_query and VERB <= tag <= ADJECTIVE and _is_lone_syllable(codes, start):  # Okt takes 대 for 대다
        count = _note(rows, count, start, end, token, FORM, NO_STEM)
    stem = rereading.other_stem(lexicon, codes, start, end, tag, size)
    if stem != NO_STEM:
        count = _note(rows, count, start, end, token, FORM, stem)
    if size < 0 and tag == NOUN:
        count = _note(rows, count, start, end, token, LOANWORD, NO_STEM)
    return count, particle if noun == start else end


@helper
def _note_han_and_kana(codes: Array, start: int, end: int, token: int, is_han: bool, rows: Array, count: int) -> int:
    for position in range(start, end):
        if _is_han_or_kana(codes[position]) and _is_han_or_kana(codes[position + 1]):
            count = _note(rows, count, position, position + 2, token, FORM, NO_STEM)
    if is_han and end - start <= _LONGEST_PIECE and not _is(codes[end], _KANA):  # before kana, it is Japanese
        count = _note(rows, count, start, end, token, HANJA, NO_STEM)
    return count


@kernel
def _find(
    arrays: tuple[Array, ...], codes: Array, tokens: tuple[Array, ...], term_sizes: Array, is_query: bool
) -> tuple[Array, Array, Array, bool]:
    """The rows, their bounds and their spellings, and whether any is to be respelled. A loanword's size is negative."""
    lexicon, (text_bounds, numbers, bounds, starts, ends, tags) = Lexicon(Trie(*arrays[:2]), *arrays[2:]), tokens
    room = _MOST_A_TOKEN * len(numbers) + (len(codes) if is_query else 0)
    for token in range(len(numbers)):
        room += ends[token] - starts[token] if tags[token] in (ALPHA, FOREIGN) else 0
    rows, row_bounds = np.empty((room, STEM + 1), np.int32), np.zeros(len(bounds), np.int64)
    count = unit_start = unit_end = amount_end = mended_end = 0  # a unit is a token, or a code of several
    for text in range(len(bounds) - 1):
        before = _NOT_JOINED
        for token in range(bounds[text], bounds[text + 1]):
            start, end, tag, size = starts[token], ends[token], tags[token], term_sizes[numbers[token]]
            first, unit, joined_end = codes[start], _NOT_JOINED, end
            if start >= mended_end and (_is(codes[end], _INVISIBLE) or _is(codes[start - 1], _INVISIBLE)):
                mended_end = _word_edge(codes, end - 1, 1) + 1
                count = _note(rows, count, _word_edge(codes, start, -1), mended_end, token, BROKEN_WORD, NO_STEM)
            opens_amount = tag == NUMBER or (_is(first, _NUMERAL) and not is_syllable_code(codes[start - 1]))
            if opens_amount and start >= amount_end and codes[start - 1] != _ORDINAL:  # 제60조 is an article
                amount_end = _amount_end(codes, start)
                if amount_end > start:
                    count = _note(rows, count, start, amount_end, token, AMOUNT, NO_STEM)

            if is_syllable_code(first):
                unit = _NOT_JOINED if VERB <= tag <= ADJECTIVE else _KOREAN_NOUN if tag == NOUN else _KOREAN_WORD
                count, noun_end = _note_rereadings(lexicon, codes, tokens, token, size, is_query, rows, count)
                if before == _FIGURE and start == unit_end:  # a counter goes without its particle: 1항의
                    joined_end = noun_end
            elif tag == FOREIGN or (tag == ALPHA and _is_han_or_kana(first)):
                count = _note_han_and_kana(codes, start, end, token, tag == FOREIGN, rows, count)
            elif tag != KOREAN_PARTICLE:
                if tag == ALPHA and end - start > 1:
                    count = _note(rows, count, start, end, token, LATIN, NO_STEM)
                if start < unit_end:  # inside a code
                    continue
                start -= tag == ALPHA and codes[start - 1] == _POINT and _is(codes[start - 2], _BLANK)  # .NET
                end, unit = _code_end(codes, starts, ends, tags, token), _FIGURE if tag == NUMBER else _OTHER_WORD
                joined_end = end
                if end - start > ends[token] - starts[token]:
                    count = _note(rows, count, start, end, token, JOIN, NO_STEM)
                is_date_sized = 6 <= end - start <= 10
                if tag == NUMBER and is_date_sized and (end - start == 8 or not _is(codes[start + 4], _DIGIT)):
                    count = _note(rows, count, start, end, token, DATE, NO_STEM)

            if unit and before and start == unit_end + (codes[unit_end] == _SPACE):
                if max(before, unit) >= _FIGURE and not before == unit == _FIGURE:
                    count = _note(rows, count, unit_start, joined_end, token, JOIN, NO_STEM)
                elif is_query and before == unit == _KOREAN_NOUN:  # in a document, syllable pairs do this job
                    count = _note(rows, count, unit_start, end, token, COMPOUND, NO_STEM)
            before, unit_start, unit_end = unit, start, end
        # 을 alone is a particle to Okt, but whoever searches for it means a noun.
        if is_query and bounds[text] == bounds[text + 1]:
            for position in range(text_bounds[text], text_bounds[text + 1]):
                if _is_lone_syllable(codes, position):
                    count = _note(rows, count, position, position + 1, 0, COMPOUND, NO_STEM)
        row_bounds[text + 1] = count

    size, needs_respelling = 0, False
    for row in range(count):
        size += max(rows[row, END] - rows[row, START], _LONGEST_STEM) + 1
        needs_respelling |= rows[row, KIND] < FORM
    lines = np.empty(size, np.uint32)
    return rows[:count], row_bounds, lines[: _spell(lexicon, codes, rows[:count], lines)], needs_respelling


@helper
def _is_spelled(codes: Array, position: int) -> bool:
    """Whether a character inside a variant is part of its spelling."""
    code = codes[position]
    if _is(code, _SILENT) and _is(codes[position - 1], _DIGIT) and _is(codes[position + 1], _DIGIT):
        # 4821-7730 is one number, but 3-4 and 3.4 are not 34.
        return not (code == _HYPHEN and _is(codes[position + 2], _DIGIT) and _is(codes[position + 3], _DIGIT))
    return not (_is(code, _SILENT | _INVISIBLE | _BLANK) or code == _COMMA)


@helper
def _spell(lexicon: Lexicon, codes: Array, rows: Array, lines: Array) -> int:
    size = 0
    for row in rows:
        if row[STEM] != NO_STEM:
            for position in range(lexicon.stem_bounds[row[STEM]], lexicon.stem_bounds[row[STEM] + 1] - 1):
                lines[size] = lexicon.stem_codes[position]
                size += 1
        else:
            for position in range(row[START], row[END]):
                lines[np.uint64(size)] = code = codes[position]
                is_kept = not _is(code, _INVISIBLE) if row[KIND] == BROKEN_WORD else _is_spelled(codes, position)
                size += is_kept or position == row[START]
        lines[size] = LINE_BREAK
        size += 1
    return size


@kernel
def hash_lines(lines: Array) -> Array:
    """The key of each spelling."""
    keys, count, state = np.empty(len(lines), np.int64), 0, _MIX
    for code in lines:
        state = (state ^ np.uint64(code)) * _MIX
        state ^= state >> np.uint64(32)
        if code == LINE_BREAK:
            keys[count] = state * _MIX >> np.uint64(64 - KEY_BITS)
            count, state = count + 1, _MIX
    return keys[:count]


@kernel
def _distinct_pieces(rows: Array, lines: Array) -> tuple[Array, Array, Array]:
    """For each row the number of its piece, or -1 if it needs no respelling; the distinct pieces; and their kinds."""
    pieces, starts, ends = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    kinds, count, position = np.empty(len(rows), np.uint8), 0, 0
    for row in range(len(rows)):
        starts[count] = position
        while lines[position] != LINE_BREAK:
            position += 1
        ends[count], kinds[count], pieces[row] = position, rows[row, KIND], count if rows[row, KIND] < FORM else -1
        count, position = count + (rows[row, KIND] < FORM), position + 1
    numbers, firsts = number_spans(lines, starts[:count], ends[:count], kinds[:count])
    for row in range(len(rows)):
        pieces[row] = numbers[pieces[row]] if pieces[row] >= 0 else -1
    for piece, first in enumerate(firsts):
        kinds[piece] = kinds[first]
    return pieces, spell_spans(lines, starts, ends, firsts), kinds[: len(firsts)]


@kernel
def _respelled(rows: Array, bounds: Array, pieces: Array, line_bounds: Array) -> tuple[Array, Array, Array]:
    """A row for each spelling of each piece, with the new bounds and each row's line."""
    total = 0
    for piece in pieces:
        total += 1 if piece < 0 else line_bounds[piece + 1] - line_bounds[piece]
    new_rows, numbers = np.empty((total, STEM + 1), np.int32), np.empty(total, np.int32)
    new_bounds, count = np.zeros(len(bounds), np.int64), 0
    for text in range(len(bounds) - 1):
        for place in range(bounds[text], bounds[text + 1]):
            row, piece = rows[place], pieces[place]
            for line in range(place, place + 1) if piece < 0 else range(line_bounds[piece], line_bounds[piece + 1]):
                numbers[count] = line
                count = _note(new_rows, count, row[START], row[END], row[TOKEN], max(row[KIND], FORM), row[STEM])
        new_bounds[text + 1] = count
    return new_rows, new_bounds, numbers


def find_variants(
    text: tuple[Array, Array],
    terms: Terms,
    spans_and_tags: tuple[Array, Array, Array],
    analyze: Analyze,
    is_query: bool,
) -> Variants:
    """For folded texts that Okt has cut into content morphs. A query gets compounds too, and no unlikely readings."""
    loanwords = load_notes().loanwords
    sizes = np.array([-1 if term in loanwords else len(term) for term in terms.vocabulary], np.int32)
    codes, text_bounds = text
    tokens = text_bounds, terms.numbers, terms.bounds, *spans_and_tags
    rows, bounds, lines, needs_respelling = _find(lexicon_arrays(), codes, tokens, sizes, is_query)
    if not needs_respelling:
        return Variants(rows, bounds, lines, np.arange(len(rows), dtype=np.int32))
    pieces, distinct, kinds = _distinct_pieces(rows, lines)
    spellings = respell(decode_lines(distinct), kinds.tolist(), analyze)
    line_bounds = np.array([*accumulate(map(len, spellings), initial=len(rows))])
    rows, bounds, numbers = _respelled(rows, bounds, pieces, line_bounds)
    return Variants(rows, bounds, np.concatenate([lines, encode_lines([*chain(*spellings)])[0]]), numbers)
