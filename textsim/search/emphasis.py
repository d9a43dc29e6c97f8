"""Weigh a query's morphs, variants and syllable pairs as a reader would, before any index is asked.

Question words and the pairs of particles and endings are rare in documents, so by idf alone they would count as much as
the subject. docs/ranking.md defines the weights.
"""

from typing import NamedTuple

import numpy as np

from textsim.analysis.bigrams import Bigrams
from textsim.analysis.codepoints import LINE_BREAK, encode
from textsim.analysis.okt.rereading import NO_STEM, is_syllable_code
from textsim.analysis.okt.tags import ADJECTIVE, VERB
from textsim.analysis.pipeline import Analysis
from textsim.analysis.terms import Terms
from textsim.analysis.variants import COMPOUND, END, FORM, JOIN, KIND, START, STEM, TOKEN, hash_lines
from textsim.runtime.compiler import Array, kernel

# Closed classes of Korean grammar, as Okt spells them.
_INTERROGATIVES = "무엇 뭐 뭔 무슨 어디 언제 누구 누가 왜 어느 어떤 어떻다 어떠하다 어찌 어째서 얼마 얼마나 몇"
_EMPTY_WORDS = "이다 하다 되다 돼다 되어다 있다 것"
_PARTICLES_AS_NOUNS = "란 요 거나 로부터 로서"
LIGHT_WORDS = frozenset(f"{_INTERROGATIVES} {_EMPTY_WORDS} {_PARTICLES_AS_NOUNS}".split())

# Where a token comes from, if it is no form of a typed morph. Two neighbouring nouns, joined, count as typed.
TYPED_HANGUL, TYPED_OTHER, JOINED = -1, -2, -3

_LIGHT = 0.3
_STEM = 0.5  # a syllable in a predicate's stem. One in a particle or an ending weighs 0
_STRADDLE = 0.4  # a pair is this far up from its lighter syllable to its heavier
_IN_LIGHT_WORD = -1.0


class Emphasis(NamedTuple):
    terms: (
        Terms  # each query's morphs, and then its variants. Those that no query has typed come last in the vocabulary
    )
    morph_weights: Array  # by token
    sources: Array  # by token: the term that it is a form of, or one of the three origins above
    variant_keys: Array  # by term; empty if variants are not searched
    pair_weights: Array


@kernel
def _weigh(
    codes: Array,
    tokens: tuple[Array, ...],
    variants: tuple[Array, ...],
    pairs: tuple[Array, ...],
    lines: Array,
    is_light: Array,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """The numbers and bounds of the tokens with their variants, and then the rest of an `Emphasis`.

    `lines` and `is_light` are those of all terms. Without the bounds of pairs, the only variants are compounds.
    """
    (numbers, bounds, starts, ends, tags), (rows, row_bounds, row_terms) = tokens, variants
    pair_bounds, pair_starts, pair_ends = pairs
    sizes, term = np.zeros(len(is_light), np.int32), 0
    for code in lines:
        sizes[term] += code != LINE_BREAK
        term += code == LINE_BREAK
    are_light, room = np.empty(len(numbers), np.bool_), len(numbers) + len(rows)
    for token, term in enumerate(numbers):
        are_light[token] = is_light[term]
    for row, term in enumerate(row_terms):  # Okt leaves the 하다 of 하나요 unstemmed
        if rows[row, STEM] != NO_STEM and is_light[term]:
            are_light[rows[row, TOKEN]] = True
    syllables, pair_weights = np.zeros(len(codes)), np.empty(len(pair_starts))
    new_numbers, weights, sources = np.empty(room, np.int32), np.empty(room), np.empty(room, np.int32)
    new_bounds, count = np.zeros(len(bounds), np.int64), 0
    for query in range(len(bounds) - 1):
        has_subject = False
        for token in range(bounds[query], bounds[query + 1]):
            term, start, end, light = numbers[token], starts[token], ends[token], are_light[token]
            new_numbers[count], weights[count] = term, _LIGHT if light else 1.0
            sources[count] = TYPED_HANGUL if is_syllable_code(codes[start]) else TYPED_OTHER
            count += 1
            is_predicate = VERB <= tags[token] <= ADJECTIVE and not light
            for position in range(start, min(end, start + sizes[term] - 1) if is_predicate else end):
                syllables[position] = _IN_LIGHT_WORD if light else _STEM if is_predicate else 1.0
            has_subject |= not light
        for row in range(row_bounds[query], row_bounds[query + 1]):
            kind, token = rows[row, KIND], rows[row, TOKEN]
            is_in_light_word = _IN_LIGHT_WORD in (syllables[rows[row, START]], syllables[rows[row, END] - 1])
            if not is_in_light_word and (len(pair_bounds) or kind == COMPOUND):
                new_numbers[count], weights[count] = row_terms[row], 1.0
                sources[count] = numbers[token] if kind == FORM else JOINED if kind == JOIN else TYPED_HANGUL
                count += 1
        new_bounds[query + 1] = count
        for pair in range(pair_bounds[query], pair_bounds[query + 1]) if len(pair_bounds) else range(0):
            first, second = syllables[pair_starts[pair]], syllables[pair_ends[pair] - 1]
            low = min(first, second)
            weight = 0.0 if low == _IN_LIGHT_WORD else low + _STRADDLE * abs(first - second)
            pair_weights[pair] = weight if has_subject else 1.0
    keys = hash_lines(lines if len(pair_bounds) else lines[:0])
    return new_numbers[:count], new_bounds, weights[:count], sources[:count], keys, pair_weights


def emphasize(analysis: Analysis, bigrams: Bigrams) -> Emphasis:
    """For texts that Okt has cut into single morphs. `bigrams` come with their spans."""
    typed, numbers, bounds = analysis.terms
    variants = analysis.variants(is_query=True)
    vocabulary, row_terms = typed, variants.numbers
    if len(row_terms):
        places = dict(zip(typed, range(len(typed)), strict=True))
        row_terms = np.array([places.setdefault(each, len(places)) for each in variants.spellings()], np.int32)
        vocabulary = list(places)
    numbers, bounds, *weights = _weigh(
        analysis.codes(),
        (numbers, bounds, *analysis.spans(), analysis.tag_numbers()),
        (variants.rows, variants.bounds, row_terms),
        bigrams[1:],
        encode("\n".join([*vocabulary, ""])),
        np.fromiter(map(LIGHT_WORDS.__contains__, vocabulary), bool, len(vocabulary)),
    )
    return Emphasis(Terms(vocabulary, numbers, bounds), *weights)
