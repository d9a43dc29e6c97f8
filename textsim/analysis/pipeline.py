"""The steps from a batch of texts to its terms: fold, tokenize, drop stop words, join n-grams."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from textsim.analysis.bigrams import Bigrams, find_bigrams
from textsim.analysis.codepoints import encode_lines
from textsim.analysis.folding import Folding
from textsim.analysis.okt.tags import TAGS
from textsim.analysis.terms import join_ngrams
from textsim.analysis.tokenizers import ListedTokens, Tokens, Words
from textsim.analysis.variants import Variants, find_variants
from textsim.runtime.compiler import Array

TextOrTokens = str | Sequence[str]  # a text, or its ready-made tokens

_BARRIER = np.uint32(ord("|"))  # replaces a stop word's characters, so that no bigram includes them


class Pipeline(NamedTuple):
    folding: Folding
    tokenize: Callable[[Array, Array], Tokens]
    stop_words: frozenset[str]
    min_length: int
    ngram_range: tuple[int, int]
    ngram_joiner: str


class Analysis:
    """The `terms` of one batch of texts. Offsets count in the folded texts, laid end to end."""

    _kept: Array | None = None  # marks the tokens that are neither stop words nor too short; None if all are kept
    _ngrams: tuple[Array, Array] | None = None  # the first and the last kept token of each n-gram

    def __init__(self, pipeline: Pipeline, texts: Sequence[TextOrTokens]) -> None:
        self._pipeline = pipeline
        self._tokens: Tokens
        if texts and not isinstance(texts[0], str):
            self._tokens = ListedTokens(texts, lambda: encode_lines([" ".join(tokens) for tokens in texts]))
        else:
            self._tokens = pipeline.tokenize(*pipeline.folding.encode(cast("Sequence[str]", texts)))
        self.terms = self._tokens.terms
        if pipeline.stop_words or pipeline.min_length > 1:
            shortest = pipeline.min_length if pipeline.min_length > 1 else 0  # a ready-made token may be empty
            allowed = [len(term) >= shortest and term not in pipeline.stop_words for term in self.terms.vocabulary]
            self._kept = np.array(allowed, bool)[self.terms.numbers]
            self.terms = self.terms.select(self._kept)
        if pipeline.ngram_range != (1, 1):
            self.terms, firsts, lasts = join_ngrams(self.terms, *pipeline.ngram_range, pipeline.ngram_joiner)
            self._ngrams = firsts, lasts

    def bigrams(self, with_spans: bool = False) -> Bigrams:
        """The syllable pairs of the texts, outside their stop words."""
        codes, bounds = self._tokens.text()
        if self._kept is not None:
            starts, ends = (np.bincount(each[~self._kept], minlength=len(codes)) for each in self._tokens.spans())
            codes = np.where(np.cumsum(starts - ends) > 0, _BARRIER, codes)
        return find_bigrams(codes, bounds, with_spans)

    def variants(self, is_query: bool = False) -> Variants:
        """The other ways to find the texts' words. Only valid for Okt's single content morphs."""
        spans_and_tags = *self.spans(), self.tag_numbers()
        return find_variants(self._tokens.text(), self.terms, spans_and_tags, self._terms_of, is_query)

    def _terms_of(self, texts: list[str]) -> list[list[str]]:
        return Analysis(self._pipeline, texts).terms.lists()

    def codes(self) -> Array:
        """The folded texts, each closed by a line break."""
        return self._tokens.text()[0]

    def size(self) -> int:
        """The length of the folded texts, with a line break between each two."""
        return len(self._tokens.text()[0]) - 1

    def words(self) -> Words:
        """The distinct words as they were written, for spelling correction."""
        return self._tokens.words()

    def spans(self) -> tuple[Array, Array]:
        """Where each term starts and ends."""
        starts, ends = self._tokens.spans()
        if self._kept is not None:
            starts, ends = starts[self._kept], ends[self._kept]
        return (starts, ends) if self._ngrams is None else (starts[self._ngrams[0]], ends[self._ngrams[1]])

    def tags(self) -> list[str]:
        """Each term's part of speech. Not valid for n-grams."""
        return [TAGS[tag] for tag in self.tag_numbers().tolist()]

    def tag_numbers(self) -> Array:
        """`tags`, as places in TAGS."""
        tags = self._tokens.tags().astype(np.int32, copy=False)
        return tags if self._kept is None else tags[self._kept]
