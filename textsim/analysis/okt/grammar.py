"""The patterns that Okt's words follow, as bit masks over their slots.

A move is a slot that the next token may take: bit s within the current word, bit SLOT_COUNT + s in a new word.
Okt tries moves in the order of these bits.
"""

import numpy as np

from textsim.analysis.okt.tags import WORD_TAGS

_PATTERNS = (
    "VerbPrefix* Adjective PreEomi* Eomi?",
    "Determiner? Modifier* Noun Suffix? Josa?",
    "Adverb",
    "Exclamation+",
    "VerbPrefix* Verb PreEomi* Eomi?",
    "Conjunction",
    "Josa",
)
_SLOTS = [slot for pattern in _PATTERNS for slot in pattern.split()]
_PATTERN_OF = [number for number, pattern in enumerate(_PATTERNS) for _ in pattern.split()]

SLOT_COUNT = len(_SLOTS)
START = SLOT_COUNT  # the state before the first token; every other state is the last token's slot


def _reach(first: int, pattern: int) -> tuple[int, bool]:
    """The pattern's slots from `first` up to its next required one, and whether there is such a one."""
    moves = 0
    for slot in range(first, SLOT_COUNT):
        if _PATTERN_OF[slot] == pattern:
            moves |= 1 << slot
            if _SLOTS[slot][-1] not in "*?":
                return moves, True
    return moves, False


_OPENINGS = sum(_reach(0, pattern)[0] for pattern in range(len(_PATTERNS)))


def _moves_from(slot: int) -> int:
    later, unfinished = _reach(slot + 1, _PATTERN_OF[slot])
    again = 1 << slot if _SLOTS[slot][-1] in "*+" else 0
    return again | later | (0 if unfinished else _OPENINGS << SLOT_COUNT)


MOVES_FROM = np.array([*map(_moves_from, range(SLOT_COUNT)), _OPENINGS], np.int64)
TAG_OF_MOVE = np.array([WORD_TAGS.index(slot.rstrip("*?+")) for slot in _SLOTS] * 2, np.int64)
MOVES_OF_TAG = np.array([(1 << np.flatnonzero(tag == TAG_OF_MOVE)).sum() for tag in range(len(WORD_TAGS))], np.int64)
