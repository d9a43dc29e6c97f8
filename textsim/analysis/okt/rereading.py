"""Second readings of what Okt may have misread: a noun left on its particle, and a predicate left unstemmed.

Okt gives one parse, and its lexicon lists 물이 and 외로워 as nouns. These helpers go by grammar and that lexicon.
"""

import numpy as np

from textsim.analysis.hangul import FINAL_COUNT, FINALS, FIRST_SYLLABLE, INITIALS, SYLLABLE_COUNT, VOWELS
from textsim.analysis.okt.lexicon import Lexicon, find_node, node_flags
from textsim.analysis.okt.tags import ADJECTIVE, EOMI, JOSA, NOUN, VERB
from textsim.analysis.okt.trie import NOWHERE, ROOT, child
from textsim.runtime.compiler import Array, helper, inline

NO_STEM = 0
_LONGEST_PARTICLE = 4
_SHORTEST_UNSTEMMED = 3  # shorter nouns that look like predicates are nearly all real: 사고, 남자, 감기
_RIEUL = FINALS.index("ㄹ")
_DA, _YO, _I, _EU, _RO, _RAN = map(ord, "다요이으로란")
_DROPS_RIEUL = INITIALS.index("ㄴ"), INITIALS.index("ㅅ")

_AFTER_VOWEL, _AFTER_FINAL, _ONLY_GRAMMAR, _VOWEL_ENDING = 1, 2, 4, 8


def _by_syllable(values: dict[str, int], dtype: type) -> Array:
    table: Array = np.zeros(SYLLABLE_COUNT, dtype)
    for syllables, value in values.items():
        table[[ord(syllable) - FIRST_SYLLABLE for syllable in syllables]] |= value
    return table


# The case and topic particles. Those that are only grammar do not also end many nouns, as the 의 of 회의 does.
_ROLES = _by_syllable(
    {
        "가는를와로란의에도만": _AFTER_VOWEL,
        "이은을과의에도만": _AFTER_FINAL,
        "이은는을를에": _ONLY_GRAMMAR,
        "어었아았으은을": _VOWEL_ENDING,
    },
    np.uint8,
)
# The roots that change before a vowel, which is a closed class: 걷다 gives 걸어, and 짓다 gives 지어.
_IRREGULAR_ROOTS = _by_syllable(
    dict(zip("걸들물실불지나부저그", map(ord, "걷듣묻싣붇짓낫붓젓긋"), strict=True)), np.uint16
)


@inline
def is_syllable_code(code: int) -> bool:
    return bool(np.uint64(code - FIRST_SYLLABLE) < np.uint64(SYLLABLE_COUNT))


@inline
def _role(code: int) -> int:
    return int(_ROLES[np.uint64(code - FIRST_SYLLABLE)]) if is_syllable_code(code) else 0


@inline
def ends_noun(code: int) -> bool:
    """Whether a noun may end before this character."""
    return not is_syllable_code(code) or bool(_role(code) & (_AFTER_VOWEL | _AFTER_FINAL))


@inline
def _final(code: int) -> int:
    return (code - FIRST_SYLLABLE) % FINAL_COUNT


@inline
def _has_tag(lexicon: Lexicon, codes: Array, start: int, end: int, tag: int) -> bool:
    return bool(node_flags(lexicon, find_node(lexicon, codes, start, end)) >> tag & 1)


@helper
def particle_start(lexicon: Lexicon, codes: Array, end: int) -> int:
    """Where a particle starts, if the token that ends at `end` may close with one. Otherwise -1."""
    last, before = codes[end - 1], codes[end - 2]
    role = _role(last)
    if not (role & (_AFTER_VOWEL | _AFTER_FINAL) and is_syllable_code(before)):
        return -1
    if is_syllable_code(codes[end]):  # only 이 opens longer particles: 방이나, 물이다
        word_end = end + 1
        while word_end < end + _LONGEST_PARTICLE and is_syllable_code(codes[word_end]):
            word_end += 1
        if last != _I or not _has_tag(lexicon, codes, end - 1, word_end, JOSA):
            return -1
    if (last == _RO and before == _EU) or (last == _RAN and before == _I):
        return end - 2 if is_syllable_code(codes[end - 3]) and _final(codes[end - 3]) else end - 1
    final = _final(before)
    return end - 1 if role & (_AFTER_FINAL if final else _AFTER_VOWEL) or (last == _RO and final == _RIEUL) else -1


@inline
def is_noun(lexicon: Lexicon, codes: Array, start: int, end: int) -> bool:
    return _has_tag(lexicon, codes, start, end, NOUN)


@helper
def is_likely_whole(lexicon: Lexicon, codes: Array, start: int, end: int) -> bool:
    """Whether a token that may close with a particle is more likely one noun, as 회의 and 종이 are."""
    node = find_node(lexicon, codes, start, end)
    is_listed = node_flags(lexicon, node) >> NOUN & 1
    return bool(is_listed and (lexicon.frequencies[node] > 0 or not _role(codes[end - 1]) & _ONLY_GRAMMAR))


@inline
def _extended(lexicon: Lexicon, node: int, code: int) -> int:
    return NOWHERE if node == NOWHERE else child(lexicon.trie, node, code)


@inline
def _stem_at(lexicon: Lexicon, node: int) -> int:
    return NO_STEM if node == NOWHERE else int(lexicon.stems[node, 0] or lexicon.stems[node, ADJECTIVE - VERB])


@helper
def _stem_of_root(lexicon: Lexicon, opening: int, last: int) -> int:
    """That of the predicate whose root is the syllables up to the node `opening`, and then `last`."""
    root = _extended(lexicon, opening, last)
    stem = _stem_at(lexicon, _extended(lexicon, root, _DA)) or _stem_at(lexicon, root)
    return stem if lexicon.stem_codes[lexicon.stem_bounds[stem + 1] - 3] == last else NO_STEM


@helper
def stem_of_noun(lexicon: Lexicon, codes: Array, start: int, end: int) -> int:
    """The number of the predicate that a noun with no particle may be a form of, or NO_STEM."""
    if end - start < _SHORTEST_UNSTEMMED or (is_syllable_code(codes[end]) and codes[end] != _YO):
        return NO_STEM
    stem, opening, word_end = NO_STEM, ROOT, end + (codes[end] == _YO)
    for cut in range(start + 1, end):  # the longest root wins
        last = codes[cut - 1]
        found = _stem_of_root(lexicon, opening, last)
        initial = (codes[cut] - FIRST_SYLLABLE) // (FINAL_COUNT * len(VOWELS))
        if found == NO_STEM and _final(last) == 0 and initial in _DROPS_RIEUL:  # 만들다 gives 만드나요
            found = _stem_of_root(lexicon, opening, last + _RIEUL)
        is_telling = cut > start + 1 or codes[word_end - 1] == _YO  # many nouns open with a root of one syllable
        if found != NO_STEM and is_telling and _has_tag(lexicon, codes, cut, word_end, EOMI):
            stem = found
        opening = _extended(lexicon, opening, last)
        if opening == NOWHERE:
            break
    return _stem_at(lexicon, _extended(lexicon, opening, codes[end - 1])) or stem


@helper
def irregular_stem(lexicon: Lexicon, codes: Array, start: int) -> int:
    """The number of the irregular predicate whose root, before a vowel, may open this token. Otherwise NO_STEM."""
    root = _IRREGULAR_ROOTS[np.uint64(codes[start] - FIRST_SYLLABLE)]
    return _stem_of_root(lexicon, ROOT, root) if root and _role(codes[start + 1]) & _VOWEL_ENDING else NO_STEM
