"""Okt's cost of a parse, computed one token at a time. The cheapest parse wins."""

from typing import NamedTuple

import numpy as np

from textsim.analysis.okt.grammar import SLOT_COUNT, TAG_OF_MOVE
from textsim.analysis.okt.tags import (
    DETERMINER,
    EOMI,
    EXCLAMATION,
    JOSA,
    NOUN,
    PRE_EOMI,
    SUFFIX,
    VERB,
    VERB_PREFIX,
)
from textsim.runtime.compiler import inline

_NOT_ALL_NOUNS, _NOUN_AND_JOSA, _BAD_OPENING, _HA_VERB, _WRONG_JOSA = (1 << bit for bit in range(5))
_BAD_OPENING_TAGS = 1 << SUFFIX | 1 << EOMI | 1 << JOSA | 1 << PRE_EOMI


class Span(NamedTuple):
    """What the cost needs to know of the syllables of a token."""

    unknown_length: int  # 0 if they are a known noun
    rarity: np.float32
    starts_with_ha: bool
    wrong_as_josa: bool


class Path(NamedTuple):
    """The running totals of a partial parse, from which its cost follows."""

    slot: int
    tokens: int
    words: int
    unknown_tokens: int
    unknown_length: int
    determiners: int
    exclamations: int
    tag_sum: int
    traits: int
    rarity: np.float32


@inline
def extend(path: Path, span: Span, move: int) -> Path:
    """The path with one more token."""
    tag = TAG_OF_MOVE[move]
    before = TAG_OF_MOVE[path.slot]  # meaningless, and unused, on an empty path
    second = path.tokens == 1
    josa_on_noun = (tag == JOSA) & (before == NOUN) & (path.tokens > 0)
    traits = (
        path.traits & ~_NOUN_AND_JOSA
        | _NOT_ALL_NOUNS * (tag != NOUN)
        | _NOUN_AND_JOSA * (second & josa_on_noun)
        | _BAD_OPENING * (path.tokens == 0) * (_BAD_OPENING_TAGS >> tag & 1)
        | _HA_VERB * (second & (tag == VERB) & span.starts_with_ha & ((before == NOUN) | (before == VERB_PREFIX)))
        | _WRONG_JOSA * (josa_on_noun & span.wrong_as_josa)
    )
    unknown_length = span.unknown_length * (tag == NOUN)
    new_word = move >= SLOT_COUNT
    return Path(
        move - SLOT_COUNT * new_word,
        path.tokens + 1,
        path.words + new_word,
        path.unknown_tokens + (unknown_length > 0),
        path.unknown_length + unknown_length,
        path.determiners + (tag == DETERMINER),
        path.exclamations + (tag == EXCLAMATION),
        path.tag_sum + tag,
        traits,
        path.rarity + (span.rarity if tag == NOUN else np.float32(1)),
    )


@inline
def _term(weight: float, amount: float | np.float32) -> np.float32:
    return np.float32(weight) * np.float32(amount)


@inline
def cost(path: Path) -> np.float32:
    """Okt's cost of a path. It is summed in Okt's order and in float32, since rounding decides between close parses."""
    return (
        _term(0.18, path.tokens)
        + _term(0.3, path.unknown_tokens)
        + _term(0.3, path.words)
        + _term(0.5, path.unknown_length)
        + _term(0.2, path.rarity / np.float32(path.tokens))
        + _term(0.5, path.tokens > 1)
        + _term(0.1, path.traits & _NOT_ALL_NOUNS != 0)
        + _term(0.6, path.traits & _NOUN_AND_JOSA == 0)
        + _term(-0.01, path.determiners)
        + _term(0.01, path.exclamations)
        + _term(0.2, path.traits & _BAD_OPENING != 0)
        + _term(0.3, path.traits & _HA_VERB == 0)
        + _term(3.0, path.traits & _WRONG_JOSA != 0)
    )


@inline
def least_cost_after(path_cost: float, unknown_length: int) -> np.float32:
    """A bound on the cost of a path with one more token, where `unknown_length` is 0 unless that must be unknown.

    A token adds 0.18. Its rarity can take back 0.1 and its tag 0.01; whatever else it takes back, it first adds.
    """
    least = path_cost + 0.06 + (0.3 + 0.5 * unknown_length) * (unknown_length > 0)
    return np.float32(least * 0.99999)  # room for float32's rounding
