"""Okt's lexicon as arrays, exported once from konlpy into the cache folder."""

import functools
import json
from typing import NamedTuple

from textsim.analysis.codepoints import decode, encode
from textsim.analysis.hangul import FIRST_SYLLABLE, SYLLABLE_COUNT
from textsim.analysis.okt.trie import NOWHERE, Trie, child
from textsim.runtime.cache import Arrays, cached_arrays, loaded_once
from textsim.runtime.compiler import Array, inline, kernel

_CACHE_NAME = "okt-2.1.0-layout-3"  # count up when packing changes


class Lexicon(NamedTuple):
    trie: Trie
    flags: Array  # by node, as are the next two
    frequencies: Array
    stems: Array  # the numbers of a form's stem as a Verb and as an Adjective
    stem_codes: Array
    stem_bounds: Array


class Notes(NamedTuple):
    """The parts of the lexicon that no kernel reads."""

    fingerprint: str
    typos: dict[str, str]
    domains: dict[str, list[str]]
    loanwords: dict[str, list[str]]  # the other spellings of a noun, such as 메세지 for 메시지


def _pack() -> Arrays:
    from textsim.analysis.okt.packing import pack_lexicon

    return pack_lexicon()


@loaded_once
def _arrays() -> Arrays:
    return cached_arrays(_CACHE_NAME, _pack)


@functools.cache
def lexicon_arrays() -> tuple[Array, ...]:
    """The lexicon as a plain tuple, which numba takes in far less time than a named one."""
    return tuple(_arrays()[name] for name in (*Trie._fields, *Lexicon._fields[1:]))


@functools.cache
def load_lexicon() -> Lexicon:
    arrays = lexicon_arrays()
    return Lexicon(Trie(*arrays[:2]), *arrays[2:])


@functools.cache
def load_notes() -> Notes:
    return Notes(**json.loads(decode(_arrays()["notes"])))


@inline
def syllable_node(code: int) -> int:
    number = int(code) - FIRST_SYLLABLE
    return number + 1 if 0 <= number < SYLLABLE_COUNT else NOWHERE


@inline
def find_node(lexicon: Lexicon, codes: Array, start: int, end: int) -> int:
    """The trie node of `codes[start:end]`, or NOWHERE."""
    node = syllable_node(codes[start])
    for position in range(start + 1, end):
        if node == NOWHERE:
            break
        node = child(lexicon.trie, node, codes[position])
    return node


@inline
def node_flags(lexicon: Lexicon, node: int) -> int:
    return 0 if node == NOWHERE else int(lexicon.flags[node])


@kernel
def _flags_of(lexicon: Lexicon, codes: Array) -> int:
    return node_flags(lexicon, find_node(lexicon, codes, 0, len(codes)))


def word_flags(word: str) -> int:
    """A word's flags (see `tags`), or 0 if the lexicon lacks it. The word must not be empty."""
    return _flags_of(load_lexicon(), encode(word))
