"""Where two texts differ, in pieces that a page can mark."""

from typing import NamedTuple

from rapidfuzz.distance import Indel

from textsim.report.snippets import Stretch

_LONGEST_COMPARED = 20_000
_SHORTEST_MATCH = 3  # between two changes, a shorter one is chance
_CONTEXT = 70
_LONGEST_CHANGE = 600


class Piece(NamedTuple):
    """The same stretch of two texts. A change of spacing alone is no change."""

    old: str
    new: str
    changed: bool


def differences(old: str, new: str) -> list[Piece]:
    head_old, head_new = old[:_LONGEST_COMPARED], new[:_LONGEST_COMPARED]
    steps = Indel.opcodes(head_old, head_new).as_list()
    stretches: list[tuple[str, str, bool]] = []
    for change, start, end, new_start, new_end in steps:
        one, other = head_old[start:end], head_new[new_start:new_end]
        stretches.append((one, other, change != "equal" and bool((one + other).strip())))
    stretches.append(
        (old[_LONGEST_COMPARED:], new[_LONGEST_COMPARED:], old[_LONGEST_COMPARED:] != new[_LONGEST_COMPARED:])
    )
    pieces = _joined(stretches)
    chance = (
        0 < place < len(pieces) - 1 and len("".join(piece.new.split())) < _SHORTEST_MATCH
        for place, piece in enumerate(pieces)
    )
    return _joined(
        [(piece.old, piece.new, piece.changed or is_chance) for piece, is_chance in zip(pieces, chance, strict=True)]
    )


def _joined(stretches: list[tuple[str, str, bool]]) -> list[Piece]:
    pieces: list[Piece] = []
    for old, new, changed in stretches:
        if pieces and pieces[-1].changed == changed:
            pieces[-1] = Piece(pieces[-1].old + old, pieces[-1].new + new, changed)
        elif old or new:
            pieces.append(Piece(old, new, changed))
    return pieces


def shortened(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail + 20 else f"{text[:head]} … {text[len(text) - tail :]}"


def marked_sides(old: str, new: str) -> tuple[list[Stretch], list[Stretch]]:
    """Both texts, with what only one has marked, and long stretches cut short."""
    pieces = differences(old, new)
    unchanged = _CONTEXT * (3 if len(pieces) == 1 else 1)

    def side(texts: list[str]) -> list[Stretch]:
        return [
            Stretch(shortened(text, _LONGEST_CHANGE if piece.changed else unchanged, _CONTEXT), piece.changed)
            for text, piece in zip(texts, pieces, strict=True)
            if text
        ]

    return side([piece.old for piece in pieces]), side([piece.new for piece in pieces])
