"""The ways to cut a batch of texts into tokens."""

import functools
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textsim.analysis.characters import character_tables
from textsim.analysis.codepoints import decode, decode_lines
from textsim.analysis.okt.morphs import MorphRules
from textsim.analysis.okt.parser import END, START, TAG, TERM, Parse, Parser
from textsim.analysis.okt.tags import FOREIGN, JOSA, KOREAN_PARTICLE, NUMBER, SPACE
from textsim.analysis.spans import number_spans, spell_spans
from textsim.analysis.terms import Terms, number_tokens
from textsim.runtime.compiler import Array
from textsim.validation import check_collection

_LONGEST_SENTENCE = 10_000


class Words(NamedTuple):
    """Distinct words as they were written, without their particles."""

    lines: str
    counts: Array


class Tokens:
    """The tokens of a batch. `terms` is made at once, and the rest on request.

    `text()` gives the batch's code points and bounds, as `encode_lines` does.
    """

    terms: Terms

    def __init__(self, text: Callable[[], tuple[Array, Array]]) -> None:
        self.text = text

    def spans(self) -> tuple[Array, Array]:
        """Where each token starts and ends, found by searching the text. One that is not there gets an empty span."""
        codes, bounds = self.text()
        text, spans = decode(codes), []
        for tokens, (position, end) in zip(self.terms.lists(), pairwise(bounds.tolist()), strict=True):
            for token in tokens:
                # Searching only a little way ahead keeps this linear however many tokens are not found.
                start = text.find(token, position, min(position + len(token) + 1000, end - 1))
                spans.append((position, position) if start < 0 else (start, start + len(token)))
                position = spans[-1][1]
        starts, ends = np.array(spans, np.int32).reshape(-1, 2).T.copy()
        return starts, ends

    def tags(self) -> Array:
        """Each token's tag, as its place in `TAGS`."""
        return np.full(len(self.terms.numbers), FOREIGN, np.uint8)

    def words(self) -> Words:
        """The distinct words, with their counts."""
        kept = [number for number, term in enumerate(self.terms.vocabulary) if len(term.split()) == 1]
        lines = "".join(self.terms.vocabulary[number].strip() + "\n" for number in kept)
        return Words(lines, np.bincount(self.terms.numbers)[kept].astype(np.int32))


def distinct_spans(codes: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Number equal spans alike. Returns each span's number, and the distinct spans as lines."""
    numbers, firsts = number_spans(codes, starts, ends, np.zeros(len(starts), np.uint8))
    return numbers, spell_spans(codes, starts, ends, firsts)


class ParsedTokens(Tokens):
    """Tokens whose spans and tags a `Parser` gives, in a column for each."""

    _columns: Callable[[], Array]

    def spans(self) -> tuple[Array, Array]:
        columns = self._columns()
        return columns[START], columns[END]

    def tags(self) -> Array:
        tags: Array = self._columns()[TAG]
        return tags


class MorphTokens(ParsedTokens):
    """The tokens that a `Parser` finds in a batch."""

    def __init__(self, parser: Parser, rules: MorphRules, codes: Array, bounds: Array) -> None:
        super().__init__(lambda: (codes, bounds))
        self._parse: Parse = parser.parse(codes, bounds, rules)
        morphs = self._parse.morphs
        numbers, lines = distinct_spans(morphs.spelling, morphs.spelling_starts, morphs.spelling_ends)
        self.terms = Terms(decode_lines(lines), *self._parse.spread(numbers))
        self._columns = functools.cache(functools.partial(self._parse.tokens, numbers))

    def words(self) -> Words:
        chunks, numbers, firsts, morphs = self._parse
        # A word runs to the end of its chunk's last morph that is part of a word.
        is_word = (morphs.tags != JOSA) & (morphs.tags != NUMBER) & (morphs.tags != KOREAN_PARTICLE)
        lengths = np.zeros(len(firsts), np.int32)
        np.maximum.at(lengths, np.repeat(np.arange(len(firsts)), np.diff(morphs.bounds)), morphs.ends * is_word)
        worded = np.flatnonzero(lengths)
        starts = chunks.starts[firsts[worded]]
        words, lines = distinct_spans(self.text()[0], starts, starts + lengths[worded])
        return Words(decode(lines), np.bincount(words, np.bincount(numbers)[worded]).astype(np.int32))


class SentenceTokens(ParsedTokens):
    """The tokens that a `Parser` finds in one short text, such as a query, in a single kernel call."""

    def __init__(self, parser: Parser, rules: MorphRules, codes: Array, bounds: Array) -> None:
        super().__init__(lambda: (codes, bounds))
        self._parsing = parser, rules
        vocabulary, columns = parser.parse_one(codes, rules[:])
        self.terms = Terms(vocabulary, columns[TERM], np.array((0, columns.shape[1])))
        self._columns = lambda: columns

    def words(self) -> Words:
        return MorphTokens(*self._parsing, *self.text()).words()


def parse_tokens(parser: Parser, rules: MorphRules, codes: Array, bounds: Array) -> Tokens:
    is_sentence = len(bounds) == 2 and len(codes) <= _LONGEST_SENTENCE
    return (SentenceTokens if is_sentence else MorphTokens)(parser, rules, codes, bounds)


class CharacterTokens(Tokens):
    """A token for each character that is not white space."""

    def __init__(self, codes: Array, bounds: Array) -> None:
        super().__init__(lambda: (codes, bounds))
        kinds = character_tables()["plain_kinds"].take(codes, mode="clip")
        self._starts = np.flatnonzero(kinds != SPACE).astype(np.int32)
        numbers, lines = distinct_spans(codes, self._starts, self._starts + 1)
        self.terms = Terms(decode_lines(lines), numbers, np.searchsorted(self._starts, bounds))

    def spans(self) -> tuple[Array, Array]:
        return self._starts, self._starts + 1


class ListedTokens(Tokens):
    """Tokens that the user, or the user's function, has made."""

    def __init__(self, token_lists: Sequence[Sequence[str]], text: Callable[[], tuple[Array, Array]]) -> None:
        super().__init__(text)
        self.terms = number_tokens(token_lists)


def call_tokenizer(tokenizer: Callable[[str], Iterable[str]], codes: Array, bounds: Array) -> Tokens:
    """Tokenize each text with the user's function."""
    text, token_lists = decode(codes), []
    for start, end in pairwise(bounds.tolist()):
        tokens = tokenizer(text[start : end - 1])
        check_collection(tokens, "What the tokenizer returned")
        token_lists.append(list(tokens))
    return ListedTokens(token_lists, lambda: (codes, bounds))
