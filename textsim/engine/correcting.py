"""What the words of a query may have been meant to be. Okt shreds a misspelt word, so this looks at words as typed."""

import functools
import re
from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.analysis.bigrams import find_bigrams
from textsim.analysis.codepoints import encode_lines
from textsim.analysis.okt.lexicon import word_flags
from textsim.analysis.okt.tags import JOSA
from textsim.analysis.pipeline import Analysis
from textsim.engine.view import View
from textsim.search.conjunctions import documents_with_all
from textsim.search.lists import Lists
from textsim.search.queries import Queries
from textsim.search.questions import Questions
from textsim.search.results import Expansion
from textsim.vectors.keys import BIGRAMS, SPACE_SHIFT

MOST_WORDS = 64  # a longer query was pasted, not typed
_LONGEST_WORD = 24
_LONGEST_PARTICLE = 3
_FUZZY_NEIGHBOURS = 3
_RARE_SHARE, _RARE_COUNT, _MUCH_MORE_FREQUENT = 10_000, 3, 10

_WORD = re.compile(r"[가-힣ㄱ-ㅣ]+|[^\W\d_가-힣ㄱ-ㅣ]+")
_SYLLABLES = re.compile("[가-힣]+")


class _Word(NamedTuple):
    typed: str
    fewest_documents: int  # among its terms
    is_shredded: bool


class Corrector:
    def __init__(
        self,
        connection: Connection,
        view: View,
        query: str,
        analysis: Analysis,
        questions: Questions,
        weighed: tuple[Lists, Queries],
    ) -> None:
        self._connection, self._view = connection, view
        self._lists, queries = weighed
        self._has_bigrams = view.uses_bigrams(queries.measure)
        found = self._lists.postings.bounds[queries.terms + 1] - self._lists.postings.bounds[queries.terms]
        documents = dict(zip(questions.counted.members[queries.origins].tolist(), found.tolist(), strict=True))
        starts, ends = view.analyzer.folding.original_spans(query, *analysis.spans())
        tokens = sorted(zip(starts.tolist(), ends.tolist(), analysis.terms.numbers.tolist(), strict=True), reverse=True)
        self._words: list[_Word] = []
        for match in _WORD.finditer(query):
            fewest, is_shredded = -1, False
            while tokens and tokens[-1][0] < match.end():
                start, end, number = tokens.pop()
                if start >= match.start():
                    fewest = documents.get(number, 0) if fewest < 0 else min(fewest, documents.get(number, 0))
                    is_shredded |= end - start == 1
            if fewest >= 0 and (3 if match[0].isascii() else 2) <= len(match[0]) <= _LONGEST_WORD:
                self._words.append(_Word(match[0], fewest, is_shredded))
        if len(self._words) > MOST_WORDS:
            self._words = []

    def expansions(self, always: bool) -> list[Expansion]:
        """A correction for each word that occurs nowhere and, if `always`, neighbours for every word."""
        found = []
        for word in self._words:
            is_suspect = word.is_shredded or word.fewest_documents == 0
            if (is_absent := is_suspect and not self._occurs(word)) or always:
                near = _neighbours(
                    self._connection, self._view, word.typed, *((_FUZZY_NEIGHBOURS, None) if always else (1, 1))
                )
                reasons = ["spelling" if is_absent else "fuzzy", *["fuzzy"] * _FUZZY_NEIGHBOURS]
                found += [
                    Expansion(word.typed, term, reason) for (_, term, _), reason in zip(near, reasons, strict=False)
                ]
        return list(dict.fromkeys(found))

    def suspects(self) -> list[str]:
        """The words that might be rare. This needs no spellings, and so spares most queries from loading them."""
        return [
            word.typed for word in self._words if word.is_shredded or word.fewest_documents <= _rare_count(self._view)
        ]

    def _occurs(self, word: _Word) -> bool:
        spellings = self._view.spellings(self._connection)
        if any(
            spellings.frequency(form) > 0 for form in _forms(word.typed, shortest=1 if word.fewest_documents else 2)
        ):
            return True
        # It may still stand inside a compound, or be spaced otherwise. Two syllables across a space are mere chance.
        core = list(_forms(word.typed, shortest=2))[-1]
        if not _SYLLABLES.fullmatch(core):
            return False
        if not self._view.analyzer.bigrams:
            return spellings.is_inside_a_word(core)
        keys = np.unique(find_bigrams(*encode_lines([core])).numbers.astype(np.int64) | BIGRAMS << SPACE_SHIFT)
        postings = self._lists.postings if self._has_bigrams else self._view.snapshot.postings(self._connection, keys)
        return len(documents_with_all(postings, keys)) > 0 and (len(core) > 2 or spellings.is_inside_a_word(core))


def _rare_count(view: View) -> int:
    return max(_RARE_COUNT, view.snapshot.live_count // _RARE_SHARE)


def _forms(typed: str, shortest: int) -> Iterator[str]:
    """The word, and what is left of it without each ending that could be a particle."""
    yield typed
    for size in range(1, min(_LONGEST_PARTICLE, len(typed) - shortest) + 1):
        if _is_particle(typed[-size:]):
            yield typed[:-size]


@functools.lru_cache(maxsize=1 << 14)
def _is_particle(ending: str) -> bool:
    return bool(word_flags(ending) >> JOSA & 1)


def _neighbours(
    connection: Connection, view: View, typed: str, limit: int, distance: int | None
) -> list[tuple[str, str, int]]:
    """The nearest other words, each after the form of the typed word that it is near and before its frequency."""
    spellings, forms = view.spellings(connection), list(_forms(typed, shortest=2))
    matches = [(form, match) for form in forms for match in spellings.suggest(form, limit + 1, distance)]
    matches.sort(key=lambda each: each[1].distance)
    own = {form.casefold() for form in forms}
    found = {
        match.term: (form, match.term, match.frequency)
        for form, match in reversed(matches)
        if match.term.casefold() not in own
    }
    return [found[term] for term in dict.fromkeys(match.term for _, match in matches) if term in found][:limit]


def did_you_mean(connection: Connection, view: View, query: str, suspects: list[str]) -> str | None:
    """The query with each rare word replaced by a far more frequent neighbour, if there is any."""
    spellings, better = view.spellings(connection), {}
    for typed in suspects:
        count = max(spellings.frequency(form) for form in _forms(typed, shortest=1))
        if 0 < count <= _rare_count(view):
            near = _neighbours(connection, view, typed, _FUZZY_NEIGHBOURS, 1)
            for form, term, _ in [each for each in near if each[2] >= count * _MUCH_MORE_FREQUENT][:1]:
                better[typed] = term + typed[len(form) :]
    return _WORD.sub(lambda word: better.get(word[0], word[0]), query) if better else None
