"""Second readings of what Okt may have misread: a noun left on its particle, and a predicate left unstemmed.

Okt gives one parse, and its lexicon lists 물이 and 외로워 as nouns. These helpers go by grammar and that lexicon.
"""

import numpy as np

from textsim.analysis.hangul import FINAL_COUNT, FINALS, FIRST_SYLLABLE, INITIALS, SYLLABLE_COUNT, VOWELS
from textsim.analysis.okt.lexicon import Lexicon, find_node, node_flags, syllable_node
from textsim.analysis.okt.tags import ADJECTIVE, EOMI, JOSA, NOUN, VERB
from textsim.analysis.okt.trie import NOWHERE, ROOT, child
from textsim.runtime.compiler import Array, helper, inline

NO_STEM = 0
_LONGEST_PARTICLE = 4
_SHORTEST_UNSTEMMED = 3  # shorter nouns that look like predicates are nearly all real: 사고, 남자, 감기
_RIEUL = FINALS.index("ㄹ")
_DA, _YO, _I, _EU, _RO = map(ord, "다요이으로")
_OPEN_EO = VOWELS.index("ㅓ") * FINAL_COUNT
_EO_TO_EU = VOWELS.index("ㅡ") * FINAL_COUNT - _OPEN_EO
_DROPS_RIEUL = INITIALS.index("ㄴ"), INITIALS.index("ㅅ")

_AFTER_VOWEL, _AFTER_FINAL, _ONLY_GRAMMAR, _IN_LONG_PARTICLE, _OPENS_LONG_PARTICLE, _VOWEL_ENDING = 1, 2, 4, 8, 16, 32


def _by_syllable(values: dict[str, int], dtype: type) -> Array:
    table: Array = np.zeros(SYLLABLE_COUNT + 1, dtype)  # the last is for all other characters
    for syllables, value in values.items():
        table[[ord(syllable) - FIRST_SYLLABLE for syllable in syllables]] |= value
    return table


# The case and topic particles. Those that are only grammar do not also end many nouns, as the 의 of 회의 does.
_ROLES = _by_syllable(
    {
        "가는를와로란랑의에도만": _AFTER_VOWEL,
        "이은을과의에도만": _AFTER_FINAL,
        "이은는을를에": _ONLY_GRAMMAR,
        "이보럼랑나로란": _IN_LONG_PARTICLE,  # 이다, 보다, 처럼, 이랑, 이나, 으로, 이란
        "이으보처": _OPENS_LONG_PARTICLE,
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
    return int(_ROLES[min(np.uint64(code - FIRST_SYLLABLE), np.uint64(SYLLABLE_COUNT))])


@inline
def ends_noun(code: int) -> bool:
    """Whether a noun may end before this character."""
    return not is_syllable_code(code) or bool(_role(code) & (_AFTER_VOWEL | _AFTER_FINAL))


@inline
def _final(code: int) -> int:
    return int(np.uint32(code - FIRST_SYLLABLE) % np.uint32(FINAL_COUNT))


@inline
def _has_tag(lexicon: Lexicon, codes: Array, start: int, end: int, tag: int) -> bool:
    return bool(node_flags(lexicon, find_node(lexicon, codes, start, end)) >> tag & 1)


@helper
def _long_particle_start(lexicon: Lexicon, codes: Array, end: int) -> int:
    word_end = end
    while word_end < end + _LONGEST_PARTICLE and is_syllable_code(codes[word_end]):
        word_end += 1
    for start in range(end - 2, min(end, word_end - 1)):
        if _role(codes[start]) & _OPENS_LONG_PARTICLE and is_syllable_code(codes[start - 1]):
            agrees = _final(codes[start - 1]) > 0 or codes[start] not in (_I, _EU)
            if agrees and _has_tag(lexicon, codes, start, word_end, JOSA):
                return start
    return -1


@inline
def particle_start(lexicon: Lexicon, codes: Array, end: int) -> int:
    """Where a particle starts, if the token that ends at `end` may close with one or open one. Otherwise -1."""
    last, before = codes[end - 1], codes[end - 2]
    role = _role(last)
    start = _long_particle_start(lexicon, codes, end) if role & _IN_LONG_PARTICLE else -1
    final = _final(before)
    agrees = (role & (_AFTER_FINAL if final else _AFTER_VOWEL) != 0) | (last == _RO) & (final == _RIEUL)
    is_short_particle = agrees & is_syllable_code(before) & (not is_syllable_code(codes[end]))
    return end - 1 if start < 0 and is_short_particle else start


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
    return NOWHERE if node == NOWHERE else syllable_node(code) if node == ROOT else child(lexicon.trie, node, code)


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
def _stem_of_noun(lexicon: Lexicon, codes: Array, start: int, end: int) -> int:
    """That of a whole form in the lexicon, or else of a root with an ending."""
    stem, opening, word_end = NO_STEM, ROOT, end + (codes[end] == _YO)
    for cut in range(start + 1, end):  # the longest root wins
        last = codes[cut - 1]
        is_telling = cut > start + 1 or codes[word_end - 1] == _YO  # many nouns open with a root of one syllable
        if is_telling and _has_tag(lexicon, codes, cut, word_end, EOMI):
            found = _stem_of_root(lexicon, opening, last)
            initial = (codes[cut] - FIRST_SYLLABLE) // (FINAL_COUNT * len(VOWELS))
            if found == NO_STEM and _final(last) == 0 and initial in _DROPS_RIEUL:  # 만들다 gives 만드나요
                found = _stem_of_root(lexicon, opening, last + _RIEUL)
            stem = found or stem
        opening = _extended(lexicon, opening, last)
        if opening == NOWHERE:
            break
    return _stem_at(lexicon, _extended(lexicon, opening, codes[end - 1])) or stem


@inline
def other_stem(lexicon: Lexicon, codes: Array, start: int, end: int, tag: int, term_size: int) -> int:
    """The number of a predicate that a token may be a form of, though Okt read it otherwise. NO_STEM if none."""
    if term_size == 2:
        first = codes[start]
        root = _IRREGULAR_ROOTS[np.uint64(first - FIRST_SYLLABLE)]
        if root and end - start > 1 and _role(codes[start + 1]) & _VOWEL_ENDING:
            return _stem_of_root(lexicon, ROOT, root)
        # Okt makes 써다 of 써, in which the ㅡ of 쓰다 has given way.
        if tag == VERB and (first - FIRST_SYLLABLE) % (FINAL_COUNT * len(VOWELS)) == _OPEN_EO:
            stem = _stem_of_root(lexicon, ROOT, first + _EO_TO_EU)
            return NO_STEM if stem == _stem_at(lexicon, _extended(lexicon, ROOT, first)) else stem
    has_particle = is_syllable_code(codes[end]) and codes[end] != _YO
    if tag == NOUN and end - start >= _SHORTEST_UNSTEMMED and not has_particle:
        return _stem_of_noun(lexicon, codes, start, end)
    return NO_STEM
