"""The part of a text to show for a hit, and its matches as pieces that a page can mark."""

from collections.abc import Sequence
from typing import NamedTuple

_MOST_WEIGHED = 500

Spans = Sequence[tuple[int, int]]


class Stretch(NamedTuple):
    """A piece of text, and whether to highlight it."""

    text: str
    marked: bool


def snippet_start(text: str, highlights: Spans, cells: int) -> int:
    """Where a snippet `cells` wide starts: a little before the place with the most distinct highlights.

    A Hangul syllable takes two cells.
    """
    if not highlights:
        return 0
    reach, weighed = cells // 3, highlights[:_MOST_WEIGHED]
    densest = max(
        (first for first, _ in weighed),
        key=lambda here: len({text[a:b] for a, b in weighed if here <= a < here + reach}),
    )
    start = max(0, min(densest - cells // 12, len(text) - cells // 2))
    return max(text.rfind(" ", max(start - 8, 0), start) + 1, 0) or start


def snippet_stretches(text: str, highlights: Spans, characters: int) -> list[Stretch]:
    """A snippet of about `characters` characters, cut at the highlights, with … where the text goes on."""
    start = snippet_start(text, highlights, 2 * characters) if len(text) > characters else 0
    # Moving back to the start of a word must not cut off a match at the very end.
    end = len(text) if len(text) - start <= characters + 8 else start + characters
    stretches, place = [Stretch("…" * (start > 0), False)], start
    for first, last in highlights:
        if first < end and last > start:
            stretches += [Stretch(text[place:first], False), Stretch(text[max(first, start) : min(last, end)], True)]
            place = last
    stretches.append(Stretch(text[place:end] + "…" * (end < len(text)), False))
    return [stretch for stretch in stretches if stretch.text]


def marked_stretches(text: str, spans: Spans) -> list[Stretch]:
    """A whole text, cut at some spans. These are in order, and neighbours may overlap."""
    stretches, place = [], 0
    for start, end in spans:
        stretches += [Stretch(text[place:start], False), Stretch(text[max(start, place) : end], True)]
        place = end
    return [stretch for stretch in [*stretches, Stretch(text[place:], False)] if stretch.text]
