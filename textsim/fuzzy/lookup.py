"""TermLookup: the front of fuzzy lookup."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Any, Self

import numpy as np

from textsim.analysis.checks import check_text
from textsim.arguments import check_choice, check_count
from textsim.fuzzy.candidates import SignatureIndex, find_candidates, index_signatures
from textsim.fuzzy.keyboard import is_well_formed, other_layout_readings
from textsim.fuzzy.matches import Match, best_matches
from textsim.fuzzy.neighbours import METRICS, find_neighbours
from textsim.fuzzy.prefixes import PrefixIndex, by_frequency, fitting_rows, index_prefixes, initials_pattern
from textsim.fuzzy.spelling import spell, spell_row
from textsim.fuzzy.words import WordList, collect_words, fold, fold_all, list_strings, words_of_lines
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads

UNITS = ("jamo", "char")
_UNBOUNDED = 2**31 - 1
_BATCH = 128
_LENGTHS_FOR_EDITS = (2, 5, 10)  # `suggest` allows one more edit from each of these lengths in jamo


def _check_limit(limit: int | None) -> int:
    return _UNBOUNDED if limit is None else min(check_count(limit, "limit"), _UNBOUNDED)


class TermLookup:
    """Find words from a typo, a half-typed syllable, initial consonants or the wrong keyboard layout.

    words: strings, each counted as often as it occurs, or a mapping from each word to its frequency.
    frequencies: a count for each entry of `words`.

    Letter case, character width and decomposed Hangul make no difference to a match. A lookup never changes, so
    threads may share one.
    """

    def __init__(self, words: Iterable[str] | Mapping[str, int], frequencies: Iterable[int] | None = None) -> None:
        self.__setstate__(collect_words(words, frequencies))

    @classmethod
    def from_lines(cls, lines: str, counts: Array) -> Self:
        """From distinct, already folded words, each closed by a line break. It makes no Python object for a word."""
        lookup = cls.__new__(cls)
        lookup.__setstate__(words_of_lines(lines, counts))
        return lookup

    def __getstate__(self) -> WordList:
        return self._words

    def __setstate__(self, words: WordList) -> None:
        self._words = words
        # Each is built on first need. Threads that race build equal ones, so there is no lock to break in a fork.
        self._signature_indexes: dict[str, SignatureIndex] = {}
        self._prefix_indexes: dict[str, PrefixIndex] = {}

    def __len__(self) -> int:
        return len(self._words.frequencies)

    def __repr__(self) -> str:
        return f"<TermLookup of {len(self):,} words>"

    def __contains__(self, word: Any) -> bool:
        return isinstance(word, str) and self._row(word) is not None

    def frequency(self, word: str) -> int:
        """How often the word occurs, which is 0 if it is not in the list."""
        row = self._row(check_text(word, "word"))
        return 0 if row is None else int(self._words.frequencies[row])

    def lookup(
        self,
        word: str,
        max_distance: int = 2,
        metric: str = "levenshtein",
        unit: str = "jamo",
        limit: int | None = None,
    ) -> list[Match]:
        """Every word within `max_distance` edits: the nearest first, then the likeliest, then in string order.

        metric: "levenshtein", "damerau" (unrestricted, so ca is 2 from abc) or "hamming" (padded at the end).
        unit: "jamo" (a syllable's initial, vowel and final) or "char".
        """
        return self._finder(max_distance, metric, unit, limit)([check_text(word, "word")])[0]

    def lookup_many(
        self,
        words: Iterable[str],
        max_distance: int = 2,
        metric: str = "levenshtein",
        unit: str = "jamo",
        limit: int | None = None,
    ) -> list[list[Match]]:
        """`lookup` for each word, on all cores."""
        queries, find = list_strings(words), self._finder(max_distance, metric, unit, limit)
        batches = (queries[start : start + _BATCH] for start in range(0, len(queries), _BATCH))
        return list(chain.from_iterable(map_threads(find, batches)))

    def complete(self, prefix: str, limit: int | None = 10) -> list[Match]:
        """The words that begin with these keystrokes or initial consonants, the most frequent first.

        If there are none, the prefix is read in the other keyboard layout. Each distance is 0.
        """
        folded, most = fold(check_text(prefix, "prefix")), _check_limit(limit)
        rows = self._completing_rows(folded)
        if not len(rows):
            readings = map(fold, other_layout_readings(prefix, folded))
            rows = next(filter(len, map(self._completing_rows, readings)), rows)
        return self._most_frequent(rows, most)

    def suggest(self, word: str, limit: int | None = 10, max_distance: int | None = None) -> list[Match]:
        """What may have been meant: the word itself, or else its keys in the other layout; the words with these
        initial consonants; then near words by Damerau distance in jamo, by default within one that suits its length.
        """
        folded, most = fold(check_text(word, "word")), _check_limit(limit)
        itself = self._exactly(folded)
        readings = [] if itself else other_layout_readings(word, folded)
        rewritten = list(chain.from_iterable(map(self._exactly, readings)))
        if abbreviated := self._with_initials(folded, most):  # ㅇㅎ may be 영화 or dg, and only frequency can tell
            rewritten = sorted(rewritten + abbreviated, key=lambda match: -match.frequency)
        matches = itself + rewritten + self._near(folded, max_distance, most)
        # Two mistakes at once are a last resort, and need Hangul that looks meant on one side and not on the other.
        for reading in readings:
            if not matches and not is_well_formed(folded) and (reading.isascii() or is_well_formed(reading)):
                matches = self._near(reading, max_distance, most)
        distinct: dict[str, Match] = {}
        for match in matches:
            distinct.setdefault(match.term, match)
        return list(distinct.values())[:most]

    def _finder(
        self, max_distance: int, metric: str, unit: str, limit: int | None
    ) -> Callable[[list[str]], list[list[Match]]]:
        check_choice(metric, "metric", METRICS)
        check_choice(unit, "unit", UNITS)
        reach, most = min(check_count(max_distance, "max_distance"), _UNBOUNDED), _check_limit(limit)
        index = self._signatures(unit)
        return lambda words: find_neighbours(self._words, index, fold_all(words), metric, reach, most)

    def _signatures(self, unit: str) -> SignatureIndex:
        if unit not in self._signature_indexes:
            self._signature_indexes[unit] = index_signatures(self._words.folded, unit)
        return self._signature_indexes[unit]

    def _fitting_rows(self, name: str, pattern: str, whole: bool = False) -> Array:
        if name not in self._prefix_indexes:
            self._prefix_indexes[name] = index_prefixes(self._words.folded, name)
        return fitting_rows(self._prefix_indexes[name], self._words.folded, pattern, whole)

    def _row(self, word: str) -> int | None:
        query, words = fold_all([word]), self._words.folded
        rows: list[int] = find_candidates(self._signatures("jamo"), words, query, 0, 0)[0].tolist()
        return next((row for row in rows if spell_row(words, row, "char") == spell_row(query, 0, "char")), None)

    def _exactly(self, word: str) -> list[Match]:
        row = self._row(word)
        if row is None:
            return []
        return [Match(spell_row(self._words.written, row, "char"), 0, int(self._words.frequencies[row]))]

    def _near(self, word: str, max_distance: int | None, limit: int) -> list[Match]:
        if max_distance is None:
            max_distance = bisect_right(_LENGTHS_FOR_EDITS, len(spell(word, "jamo")))
        return self.lookup(word, max_distance, "damerau", limit=limit)

    def _with_initials(self, folded: str, limit: int) -> list[Match]:
        pattern = initials_pattern(folded)
        return self._most_frequent(self._fitting_rows("initials", pattern, whole=True), limit) if pattern else []

    def _completing_rows(self, folded: str) -> Array:
        rows = self._fitting_rows("keys", spell(folded, "keys"))
        if len(pattern := initials_pattern(folded)) < 2:  # one consonant is a keystroke like any other
            return rows
        abbreviated = self._fitting_rows("initials", pattern)
        if not len(rows):
            return abbreviated
        return np.concatenate([abbreviated, np.setdiff1d(rows, abbreviated, assume_unique=True)])

    def _most_frequent(self, rows: Array, limit: int) -> list[Match]:
        return best_matches(self._words, by_frequency(self._words, rows), np.array([0, len(rows)]), None, limit)[0]
