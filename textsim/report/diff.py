"""Where two texts differ, in pieces that a page can mark."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from textsim.analysis.canonical import canonical_forms, utf8
from textsim.report.snippets import Stretch

_LARGEST_TABLE = 100_000_000  # Indel takes a bit of memory for each pair of characters
_ANCHOR, _ANCHORS_TRIED = 24, 16
_SHORTEST_MATCH = 3  # between two changes, a shorter one is chance
_AROUND_A_SPACE = 3  # the characters on each side that decide whether it counts
_CONTEXT = 70
_LONGEST_CHANGE = 600
_LONGEST_SHOWN = 20_000


class Piece(NamedTuple):
    """The same stretch of two texts."""

    old: str
    new: str
    changed: bool


def differences(old: str, new: str) -> list[Piece]:
    """Cut two texts into matching pieces, each changed or not.

    Spacing that is only layout is marked as a change only if nothing else differs.
    """
    pieces = _without_layout(_at_word_starts(_joined(_align(old, new))))
    inner = range(1, len(pieces) - 1)
    return _joined(
        piece._replace(changed=True) if place in inner and len("".join(piece.new.split())) < _SHORTEST_MATCH else piece
        for place, piece in enumerate(pieces)
    )


def _align(old: str, new: str) -> Iterator[Piece]:
    """Texts too long to compare whole are cut at a stretch that both have, and compared in halves."""
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    opening, ending = old[:head], old[len(old) - tail :]
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    yield Piece(opening, opening, False)
    if len(old) * len(new) <= _LARGEST_TABLE:
        for change, start, end, new_start, new_end in Indel.opcodes(old, new).as_list():
            yield Piece(old[start:end], new[new_start:new_end], change != "equal")
    else:
        cuts = _find_anchor(old, new)
        if cuts:
            yield from _align(old[: cuts[0]], new[: cuts[1]])
            yield from _align(old[cuts[0] :], new[cuts[1] :])
        else:
            yield Piece(old, new, True)
    yield Piece(ending, ending, False)


def _find_anchor(old: str, new: str) -> tuple[int, int] | None:
    """A place in each text at which both have the same stretch, or None.

    Stretches come from the middle half of the shorter text. One that is unique and has moved least is preferred.
    """
    if len(old) > len(new):
        cuts = _find_anchor(new, old)
        return (cuts[1], cuts[0]) if cuts else None
    found = []
    for step in range(_ANCHORS_TRIED):
        start = len(old) // 4 + len(old) * step // (2 * _ANCHORS_TRIED)
        anchor, expected = old[start : start + _ANCHOR], start * len(new) // len(old)
        for place in (new.find(anchor, expected), new.rfind(anchor, 0, expected + _ANCHOR)):
            if place >= 0:
                is_repeated = old.count(anchor) > 1 or new.count(anchor) > 1
                found.append((is_repeated, abs(place - expected), start, place))
    return min(found)[2:] if found else None


def _joined(pieces: Iterable[Piece]) -> list[Piece]:
    """Merge neighbours that are both changed or both unchanged."""
    runs = groupby((piece for piece in pieces if piece.old or piece.new), lambda piece: piece.changed)
    listed = (list(run) for _, run in runs)
    return [Piece("".join(p.old for p in run), "".join(p.new for p in run), run[0].changed) for run in listed]


def _at_word_starts(pieces: list[Piece]) -> list[Piece]:
    """Move an insertion back to the start of its word, where that is as true: `[a] [b]` adds `[a] `, not `a] [`."""
    pieces = [*pieces, Piece("", "", False)]
    for place in range(1, len(pieces) - 1):
        before, (old, new, changed), after = pieces[place - 1].old, pieces[place], pieces[place + 1].old
        added = old + new
        if not changed or (old and new) or added[0].isspace() or not before or before[-1].isspace():
            continue
        word = before.rsplit(maxsplit=1)[-1]
        if added.endswith(word):
            before, added, after = before.removesuffix(word), word + added.removesuffix(word), word + after
            pieces[place - 1 : place + 2] = [
                Piece(before, before, False),
                Piece(old and added, new and added, True),
                Piece(after, after, False),
            ]
    return _joined(pieces)


def _without_layout(pieces: list[Piece]) -> list[Piece]:
    """Unmark changes of spacing that do not affect the canonical form, unless they are the only changes."""

    def is_layout(place: int) -> bool:
        old, new, changed = pieces[place]
        if not changed or (old + new).strip():
            return False
        before = pieces[place - 1].old[-_AROUND_A_SPACE:] if place else ""
        after = pieces[place + 1].old[:_AROUND_A_SPACE] if place + 1 < len(pieces) else ""
        hashes = canonical_forms(utf8([before + old + after, before + new + after])).hashes()
        return bool(hashes[0] == hashes[1])

    rest = _joined(piece._replace(changed=False) if is_layout(place) else piece for place, piece in enumerate(pieces))
    return rest if any(piece.changed for piece in rest) else pieces


def shortened(text: str, head: int, tail: int) -> str:
    """The first `head` and last `tail` characters around an ellipsis, if that saves much."""
    return text if len(text) <= head + tail + 20 else f"{text[:head]} … {text[len(text) - tail :]}"


def _visible(change: str) -> str:
    """A change that would leave no trace on the page is spelt out. A marked space shows by its colour."""
    if not all(unicodedata.category(each) in ("Cc", "Cf", "Mn", "Zl", "Zp", "Zs") for each in change):
        return change
    return "".join({" ": " ", "\n": "↵\n"}.get(each, f"⟨U+{ord(each):04X}⟩") for each in change)


def marked_sides(old: str, new: str) -> tuple[list[Stretch], list[Stretch]]:
    """Both texts, with what only one has marked, and long stretches cut short."""
    pieces = differences(old, new)
    unchanged = _CONTEXT * (3 if len(pieces) == 1 else 1)

    def side(texts: list[str]) -> list[Stretch]:
        stretches, size = list[Stretch](), 0
        for text, piece in zip(texts, pieces, strict=True):
            if size > _LONGEST_SHOWN:
                return [*stretches, Stretch(" …", False)]
            if text:
                shown = shortened(_visible(text), _LONGEST_CHANGE, _CONTEXT) if piece.changed else None
                stretches.append(Stretch(shown or shortened(text, unchanged, _CONTEXT), piece.changed))
                size += len(stretches[-1].text)
        return stretches

    return side([piece.old for piece in pieces]), side([piece.new for piece in pieces])
