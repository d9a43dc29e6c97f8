"""Weigh a query's morphs and syllable pairs as a reader would, before any index is asked.

Question words and the pairs of particles and endings are rare in documents, so by idf alone they would count as much as
the subject. docs/search.md defines the weights.
"""

from typing import NamedTuple

import numpy as np

from textsim.analysis.bigrams import Bigrams
from textsim.analysis.okt.tags import ADJECTIVE, NOUN, VERB
from textsim.analysis.pipeline import Analysis
from textsim.analysis.terms import Terms
from textsim.runtime.compiler import Array, kernel

# Two closed classes of Korean grammar, as Okt spells them.
_INTERROGATIVES = "무엇 뭐 뭔 무슨 어디 언제 누구 누가 왜 어느 어떤 어떻다 어떠하다 어찌 어째서 얼마 얼마나 몇"
_EMPTY_WORDS = "이다 하다 되다 돼다 있다 것"
LIGHT_WORDS = frozenset([*_INTERROGATIVES.split(), *_EMPTY_WORDS.split()])

_LIGHT = 0.3
_STEM = 0.5  # a syllable in a predicate's stem. One in a particle or an ending weighs 0
_STRADDLE = 0.4  # a pair is this far up from its lighter syllable to its heavier
_IN_LIGHT_WORD = -1.0
_SPACE = ord(" ")


class Emphasis(NamedTuple):
    terms: Terms  # with the joined forms. Those that no query has typed come last in the vocabulary
    morph_weights: Array  # by token
    pair_weights: Array


@kernel
def _weigh(
    codes: Array, tokens: tuple[Array, ...], is_light: Array, lengths: Array, pairs: tuple[Array, ...]
) -> tuple[Array, Array, Array, Array, Array]:
    """The tokens with one more for each two neighbouring nouns, their bounds and weights; those nouns; pair weights."""
    (numbers, bounds, starts, ends, tags), (pair_bounds, pair_starts, pair_ends) = tokens, pairs
    syllables, pair_weights = np.zeros(len(codes)), np.empty(len(pair_starts))
    new_numbers, weights = np.empty(2 * len(numbers), np.int32), np.empty(2 * len(numbers))
    new_bounds, joins = np.zeros(len(bounds), np.int64), np.empty((len(numbers), 2), np.int32)
    count = join_count = 0
    for query in range(len(bounds) - 1):
        follows_noun = has_subject = False
        for token in range(bounds[query], bounds[query + 1]):
            term, start, end = numbers[token], starts[token], ends[token]
            new_numbers[count], weights[count] = term, _LIGHT if is_light[term] else 1.0
            count += 1
            is_predicate = VERB <= tags[token] <= ADJECTIVE and not is_light[term]
            for position in range(start, min(end, start + lengths[term] - 1) if is_predicate else end):
                syllables[position] = _IN_LIGHT_WORD if is_light[term] else _STEM if is_predicate else 1.0
            has_subject |= not is_light[term]
            is_noun = tags[token] == NOUN and not is_light[term]
            if is_noun and follows_noun and ends[token - 1] + (codes[start - 1] == _SPACE) == start:
                joins[join_count, 0], joins[join_count, 1] = numbers[token - 1], term
                new_numbers[count], weights[count] = len(lengths) + join_count, 1.0
                count, join_count = count + 1, join_count + 1
            follows_noun = is_noun
        new_bounds[query + 1] = count
        for pair in range(pair_bounds[query], pair_bounds[query + 1]) if len(pair_bounds) else range(0):
            first, second = syllables[pair_starts[pair]], syllables[pair_ends[pair] - 1]
            low = min(first, second)
            weight = 0.0 if low == _IN_LIGHT_WORD else low + _STRADDLE * abs(first - second)
            pair_weights[pair] = weight if has_subject else 1.0
    return new_numbers[:count], new_bounds, weights[:count], joins[:join_count], pair_weights


def emphasize(analysis: Analysis, bigrams: Bigrams) -> Emphasis:
    """For texts that Okt has cut into single morphs. `bigrams` come with their spans."""
    vocabulary, numbers, bounds = analysis.terms
    is_light = np.fromiter(map(LIGHT_WORDS.__contains__, vocabulary), bool, len(vocabulary))
    lengths = np.fromiter(map(len, vocabulary), np.int32, len(vocabulary))
    tokens = numbers, bounds, *analysis.spans(), analysis.tag_numbers()
    numbers, bounds, weights, joins, pair_weights = _weigh(analysis.codes(), tokens, is_light, lengths, bigrams[1:])
    spelt = [*vocabulary, *[vocabulary[first] + vocabulary[second] for first, second in joins.tolist()]]
    if len(set(spelt)) < len(spelt):
        places = {term: place for place, term in enumerate(dict.fromkeys(spelt))}
        spelt, numbers = list(places), np.array([places[term] for term in spelt], np.int32)[numbers]
    return Emphasis(Terms(spelt, numbers, bounds), weights, pair_weights)
