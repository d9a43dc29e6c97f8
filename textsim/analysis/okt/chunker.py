"""Cut texts into chunks: numbers, and runs of one kind of character."""

from typing import NamedTuple

import numpy as np

from textsim.analysis.characters import character_kind
from textsim.analysis.codepoints import encode
from textsim.analysis.okt.tags import ATTACHED_RUN, FOREIGN, NOUN, NUMBER, RUN, SPACE
from textsim.runtime.compiler import Array, helper, inline, kernel

# A claim reserves characters for one chunk. Each holds CLAIMED and the tag; the first also holds CLAIM_START.
CLAIMED, CLAIM_START = 64, 128
_TAG_BITS = CLAIMED - 1
USER_WORD = CLAIMED | NOUN

OKT_CHUNKS, WORD_CHUNKS, PLAIN_CHUNKS = range(3)

_ZERO, _NINE, _DOLLAR, _COMMA, _POINT = map(ord, "09$,.")
_JOINERS = encode("/~:.-")
_MULTIPLIERS = encode("천만억조")
_UNITS = encode("".join(unit.ljust(2) for unit in "% 원 달러 위안 옌 엔 유로 등 년 월 일 회 시간 시 분 초".split()))  # noqa: SIM905
_PADDING = ord(" ")
_OPENERS = encode("([{<‘“「『〈《【,/·ㆍ:;")
_TWO_SIDED = encode("\"'#")


class Chunks(NamedTuple):
    starts: Array
    ends: Array
    kinds: Array
    bounds: Array  # by text


# These scans need no bounds checks: every text ends in a line break, which stops them. Index -1 reads one too.
@inline
def _is_digit(code: int) -> bool:
    return _ZERO <= code <= _NINE


@inline
def _digits_end(codes: Array, position: int) -> int:
    while _is_digit(codes[position]):
        position += 1
    return position


@inline
def _is_among(code: int, choices: Array) -> bool:
    found = False
    for choice in choices:
        found |= choice == code
    return found


@helper
def _number_end(codes: Array, first_digit: int, style: int) -> int:
    end = _digits_end(codes, first_digit)
    while (
        codes[end] == _COMMA and _is_digit(codes[end + 1]) and _is_digit(codes[end + 2]) and _is_digit(codes[end + 3])
    ):
        if style != OKT_CHUNKS and _is_digit(codes[end + 4]):  # 2019,2020 is two numbers
            break
        end += 4
    joined = _is_among(codes[end], _JOINERS) if style == OKT_CHUNKS else codes[end] == _POINT
    if joined and _is_digit(codes[end + 1]):
        end = _digits_end(codes, end + 1)
    while _is_among(codes[end], _MULTIPLIERS):
        end += 1
    if style == OKT_CHUNKS:
        for unit in range(0, len(_UNITS), 2):
            if codes[end] == _UNITS[unit] and (_UNITS[unit + 1] == _PADDING or codes[end + 1] == _UNITS[unit + 1]):
                return end + (1 if _UNITS[unit + 1] == _PADDING else 2)
    return end


@inline
def claim(claims: Array, start: int, end: int, tag: int) -> None:
    """Reserve a span as one chunk with this tag, unless part of it is reserved already."""
    for position in range(start, end):
        if claims[position]:
            return
    for position in range(start, end):
        claims[position] = CLAIMED | tag
    claims[start] |= CLAIM_START


@inline
def _in_user_word(claims: Array, position: int) -> bool:
    return bool(claims[position] & ~CLAIM_START == USER_WORD)


@inline
def _end_before_user_word(codes: Array, claims: Array, start: int, end: int) -> int:
    """End a number before any user word inside it: with the user word 일본, 3일본 is not 3일 and 본."""
    for position in range(start + 1, end):
        if _in_user_word(claims, position):
            return position - int(codes[position - 1] == _COMMA or _is_among(codes[position - 1], _JOINERS))
    return end


@helper
def _claim_numbers(codes: Array, claims: Array, style: int) -> None:
    position = 0
    while position < len(codes):
        if _is_digit(codes[np.uint64(position)]) and not _in_user_word(claims, position):
            priced = style == OKT_CHUNKS and codes[position - 1] == _DOLLAR and not _in_user_word(claims, position - 1)
            end = _end_before_user_word(codes, claims, position, _number_end(codes, position, style))
            claim(claims, position - priced, end, NUMBER)
            position = end
        else:
            position += 1


@inline
def _overlaps_claim(codes: Array, claims: Array, kinds: Array, neighbour: int, kind: int) -> bool:
    """Whether a run goes on into a claim other than a user word."""
    return bool(claims[neighbour] & _TAG_BITS != NOUN and character_kind(kinds, codes[neighbour]) == kind)


@helper
def _opens_word(codes: Array, kinds: Array, position: int) -> bool:
    """Whether what follows this character is a word, and no particle: [보고] and #보고, but not C#을."""
    if _is_among(codes[position], _TWO_SIDED):
        return character_kind(kinds, codes[position - 1]) == SPACE
    return _is_among(codes[position], _OPENERS)


@kernel
def split_chunks(codes: Array, text_bounds: Array, character_kinds: Array, claims: Array, style: int) -> Chunks:
    """Cut texts into chunks, keeping each claimed span whole.

    `style` is OKT_CHUNKS to follow Okt, WORD_CHUNKS to leave units out of numbers, or PLAIN_CHUNKS to find no numbers.
    """
    if style != PLAIN_CHUNKS:
        _claim_numbers(codes, claims, style)
    starts, ends, kinds = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32), np.empty(len(codes), np.uint8)
    bounds = np.empty(len(text_bounds), np.int64)
    count = end = bounds[0] = 0
    for text in range(1, len(text_bounds)):
        while end < text_bounds[text]:
            start = end
            end += 1
            kind = character_kind(character_kinds, codes[np.uint64(start)])
            if kind == SPACE:
                continue
            if claims[np.uint64(start)]:
                kind = claims[start] & _TAG_BITS
                while claims[end] & (CLAIMED | CLAIM_START) == CLAIMED:
                    end += 1
            else:
                while character_kind(character_kinds, codes[np.uint64(end)]) == kind and not claims[np.uint64(end)]:
                    end += 1
                touching = count > 0 and ends[count - 1] == start
                # Okt drops a run that overlaps a claim, and calls what is left of it Foreign.
                if style == OKT_CHUNKS and (
                    _overlaps_claim(codes, claims, character_kinds, end, kind)
                    or (touching and _overlaps_claim(codes, claims, character_kinds, start - 1, kind))
                ):
                    kind = FOREIGN
                if touching and kind == FOREIGN and kinds[count - 1] == FOREIGN:
                    ends[count - 1] = end
                    continue
                if touching and kind == RUN:
                    follows_word = style == WORD_CHUNKS and not _opens_word(codes, character_kinds, start - 1)
                    kind = ATTACHED_RUN if follows_word or kinds[count - 1] == NOUN else RUN
            starts[count], ends[count], kinds[count] = start, end, kind
            count += 1
        bounds[text] = count
    return Chunks(starts[:count], ends[:count], kinds[:count], bounds)
