"""The terms of a batch of texts, as numbers."""

from collections.abc import Sequence
from itertools import accumulate, chain, compress, pairwise
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import LINE_BREAK, encode
from textsim.analysis.spans import number_spans
from textsim.runtime.compiler import Array
from textsim.validation import check_text


class Terms(NamedTuple):
    vocabulary: list[str]  # distinct, in no particular order
    numbers: Array  # for each token, its place in the vocabulary
    bounds: Array  # text i has the tokens bounds[i]:bounds[i + 1]

    def lists(self) -> list[list[str]]:
        """Each text's terms, as strings."""
        tokens = [self.vocabulary[number] for number in self.numbers.tolist()]
        return [tokens[start:end] for start, end in pairwise(self.bounds.tolist())]

    def select(self, kept: Array) -> "Terms":
        """Only the tokens that `kept` marks, and only the terms that they use."""
        numbers = self.numbers[kept]
        used = np.bincount(numbers, minlength=len(self.vocabulary)) > 0
        renumbered = (np.cumsum(used, dtype=np.int32) - 1)[numbers]
        bounds = np.concatenate([[0], np.cumsum(kept)])[self.bounds]
        return Terms(list(compress(self.vocabulary, used.tolist())), renumbered, bounds)


def number_tokens(token_lists: Sequence[Sequence[str]]) -> Terms:
    """Number ready-made tokens. They are joined into one string, so that a kernel does the work for each token."""
    try:
        text = "\n".join([*map("\n".join, filter(None, token_lists)), ""])
    except TypeError:
        for token in chain.from_iterable(token_lists):
            check_text(token, "A token")
        raise
    codes, bounds = encode(text), np.array([0, *accumulate(map(len, token_lists))], np.int64)
    ends = np.flatnonzero(codes == LINE_BREAK) + 1
    if len(ends) != bounds[-1]:  # some token holds a line break itself
        ends = np.cumsum([len(token) + 1 for token in chain.from_iterable(token_lists)])
    edges = np.concatenate([[0], ends], dtype=np.int32, casting="unsafe")
    numbers, firsts = number_spans(codes, edges[:-1], edges[1:], np.zeros(len(ends), np.uint8))
    spans = zip(edges[firsts].tolist(), edges[firsts + 1].tolist(), strict=True)
    return Terms([text[start : end - 1] for start, end in spans], numbers, bounds)


def join_ngrams(terms: Terms, shortest: int, longest: int, separator: str) -> tuple[Terms, Array, Array]:
    """Each text's n-grams, shorter ones first, with the positions of the first and last token of each."""
    rows = np.repeat(np.arange(len(terms.bounds) - 1), np.diff(terms.bounds))
    room = terms.bounds[rows + 1] - np.arange(len(rows))
    firsts, grams, spelt = np.arange(len(rows)), terms.numbers.astype(np.int64), terms.vocabulary
    places: dict[str, int] = {}
    parts = []
    for length in range(1, longest + 1):
        if length > 1:
            fits = room[firsts] >= length
            firsts, width = firsts[fits], len(terms.vocabulary)
            pairs, grams = np.unique(grams[fits] * width + terms.numbers[firsts + length - 1], return_inverse=True)
            spelt = [spelt[pair // width] + separator + terms.vocabulary[pair % width] for pair in pairs.tolist()]
        if length >= shortest:
            numbers = np.array([places.setdefault(gram, len(places)) for gram in spelt], np.int32)
            parts.append((numbers[grams], firsts, firsts + length - 1))
    numbers, firsts, lasts = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    order = np.argsort(rows[firsts], kind="stable")
    bounds = np.searchsorted(rows[firsts[order]], np.arange(len(terms.bounds)))
    return Terms(list(places), numbers[order], bounds), firsts[order], lasts[order]
