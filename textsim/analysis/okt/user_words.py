"""Words of the user's own, which are cut out whole before Okt sees the text around them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textsim.analysis.characters import character_kind
from textsim.analysis.okt.chunker import claim
from textsim.analysis.okt.lattice import LONGEST_TOKEN
from textsim.analysis.okt.lexicon import Lexicon, find_node, node_flags, syllable_node
from textsim.analysis.okt.tags import ADJECTIVE, ADVERB, ALPHA, JOSA, NOUN, VERB
from textsim.analysis.okt.trie import NOWHERE, ROOT, Trie, build_trie, child
from textsim.runtime.compiler import Array, helper, inline, kernel

_ZERO, _NINE = ord("0"), ord("9")
_CONTENT_WORD = 1 << NOUN | 1 << VERB | 1 << ADJECTIVE | 1 << ADVERB


class UserWords(NamedTuple):
    trie: Trie
    ends_word: Array


def build_user_words(words: Iterable[str]) -> UserWords:
    trie, nodes = build_trie(list(words))
    return UserWords(trie, np.isin(np.arange(len(trie.labels)), nodes))


@inline
def _cuts_word(codes: Array, kinds: Array, position: int) -> bool:
    """Whether a cut here would split a Latin word or a number: AI is not in MAIN."""
    before, after = codes[position - 1], codes[position]  # before the first text stands the last line break
    if _ZERO <= before <= _NINE:
        return bool(_ZERO <= after <= _NINE)
    return character_kind(kinds, before) == ALPHA and character_kind(kinds, after) == ALPHA


@helper
def _inside_longer_word(lexicon: Lexicon, codes: Array, start: int, end: int) -> bool:
    """Whether the lexicon has a word that covers this syllable and more: 물 is not in 선물."""
    for first in range(max(end - LONGEST_TOKEN, 0), start + 1):
        node, last = syllable_node(codes[first]), first + 1
        while node != NOWHERE:
            if last >= end and last - first > end - start and lexicon.flags[node] & _CONTENT_WORD:
                return True
            node = child(lexicon.trie, node, codes[last])
            last += 1
    return False


@helper
def _straddles_nouns(lexicon: Lexicon, codes: Array, start: int) -> bool:
    """Whether two syllables are the end of a run's first noun and the start of another: 사과 is not in 회사과장."""
    first = start
    while first > start - LONGEST_TOKEN and syllable_node(codes[first - 1]) != NOWHERE:
        first -= 1
    if first == start or not node_flags(lexicon, find_node(lexicon, codes, first, start + 1)) & 1 << NOUN:
        return False
    # What could be the user word's particle is taken as one.
    if node_flags(lexicon, syllable_node(codes[start + 2])) & 1 << JOSA:
        return False
    return node_flags(lexicon, find_node(lexicon, codes, start + 1, start + 3)) & 1 << NOUN != 0


@kernel
def claim_user_words(words: UserWords, lexicon: Lexicon, codes: Array, kinds: Array, claims: Array) -> None:
    """Claim the longest user word at each place, from left to right."""
    start = 0
    while start < len(codes):
        end, position = start, start + 1
        node = child(words.trie, ROOT, codes[start])
        while node != NOWHERE:
            if words.ends_word[node] and not _cuts_word(codes, kinds, position):
                end = position
            node = child(words.trie, node, codes[position])
            position += 1
        if (
            end == start
            or _cuts_word(codes, kinds, start)
            or (end == start + 1 and _inside_longer_word(lexicon, codes, start, end))
            or (end == start + 2 and _straddles_nouns(lexicon, codes, start))
        ):
            start += 1
        else:
            claim(claims, start, end, NOUN)
            start = end
