"""TermLookup: the front of fuzzy lookup."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, Self

from textsim.analysis.codepoints import decode, encode
from textsim.fuzzy.completion import PrefixIndex, find_fitting, index_prefixes, initials_pattern
from textsim.fuzzy.edit_search import METRICS, find_neighbours
from textsim.fuzzy.jamo import is_well_formed, other_layout_readings, spell
from textsim.fuzzy.matches import Match
from textsim.fuzzy.signatures import SignatureIndex, find_row, index_signatures
from textsim.fuzzy.word_list import WordList, collect_words, fold, list_strings, words_of_lines
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads
from textsim.validation import check_choice, check_count, check_text

UNITS = ("jamo", "char")
_UNBOUNDED = 2**31 - 1
_BATCH = 128
_LENGTHS_FOR_EDITS = (2, 5, 10)  # `suggest` allows one more edit from each of these lengths in jamo


def _check_limit(limit: int | None) -> int:
    return _UNBOUNDED if limit is None else min(check_count(limit, "limit"), _UNBOUNDED)


def _check_reach(max_distance: int) -> int:
    return min(check_count(max_distance, "max_distance"), _UNBOUNDED)


def _check_options(max_distance: int, metric: str, unit: str, limit: int | None) -> tuple[str, str, int, int]:
    check_choice(metric, "metric", METRICS)
    check_choice(unit, "unit", UNITS)
    return metric, unit, _check_reach(max_distance), _check_limit(limit)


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
        self._words = self._folded, self._written, self._frequencies = words
        # Each is built on first need. Threads that race build equal ones, so there is no lock to break in a fork.
        self._signature_indexes: dict[str, SignatureIndex] = {}
        self._prefix_indexes: dict[str, PrefixIndex] = {}

    def __len__(self) -> int:
        return len(self._frequencies)

    def __repr__(self) -> str:
        return f"<TermLookup of {len(self):,} words>"

    def __contains__(self, word: Any) -> bool:
        return isinstance(word, str) and self._row(word) >= 0

    def frequency(self, word: str) -> int:
        """How often the word occurs, which is 0 if it is not in the list."""
        row = self._row(check_text(word, "word"))
        return 0 if row < 0 else self._frequencies.item(row)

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
        return self._neighbours([check_text(word, "word")], *_check_options(max_distance, metric, unit, limit))[0]

    def lookup_many(
        self,
        words: Iterable[str],
        max_distance: int = 2,
        metric: str = "levenshtein",
        unit: str = "jamo",
        limit: int | None = None,
    ) -> list[list[Match]]:
        """`lookup` for each word, on all cores."""
        queries, options = list_strings(words), _check_options(max_distance, metric, unit, limit)
        if len(queries) <= _BATCH:
            return self._neighbours(queries, *options)
        self._signatures(unit)  # once, and not in each thread
        batches = (queries[start : start + _BATCH] for start in range(0, len(queries), _BATCH))
        return list(chain.from_iterable(map_threads(lambda batch: self._neighbours(batch, *options), batches)))

    def complete(self, prefix: str, limit: int | None = 10) -> list[Match]:
        """The words that begin with these keystrokes or initial consonants, the most frequent first.

        If there are none, the prefix is read in the other keyboard layout. Each distance is 0.
        """
        folded, most = fold(check_text(prefix, "prefix")), _check_limit(limit)
        if matches := self._completions(folded, most):
            return matches
        readings = other_layout_readings(prefix, folded)
        return next(filter(None, (self._completions(fold(reading), most) for reading in readings)), [])

    def suggest(self, word: str, limit: int | None = 10, max_distance: int | None = None) -> list[Match]:
        """What may have been meant: the word itself, or else its keys in the other layout; the words with these
        initial consonants; then near words by Damerau distance in jamo, by default within one that suits its length.
        """
        folded, most = fold(check_text(word, "word")), _check_limit(limit)
        itself = self._exactly(folded)
        readings = [] if itself else other_layout_readings(word, folded)
        rewritten = [match for reading in readings for match in self._exactly(reading)]
        if (pattern := initials_pattern(folded)) and (abbreviated := self._fitting("initials", pattern, most, True)):
            # ㅇㅎ may be 영화 or dg, and only frequency can tell.
            rewritten = sorted(rewritten + abbreviated, key=lambda match: -match.frequency)
        near = self._near(folded, max_distance, most)
        # Two mistakes at once are a last resort, and need Hangul that looks meant on one side and not on the other.
        if not (near or itself or rewritten or is_well_formed(folded)):
            for reading in readings:
                if not near and (reading.isascii() or is_well_formed(reading)):
                    near = self._near(reading, max_distance, most)
        if known := {match.term: match for match in itself + rewritten}:
            near = [*known.values(), *(match for match in near if match.term not in known)]
        return near[:most]

    def _signatures(self, unit: str) -> SignatureIndex:
        if unit not in self._signature_indexes:
            self._signature_indexes[unit] = index_signatures(self._folded, unit)
        return self._signature_indexes[unit]

    def _neighbours(self, words: list[str], metric: str, unit: str, reach: int, limit: int) -> list[list[Match]]:
        return find_neighbours(self._words, self._signatures(unit), list(map(fold, words)), metric, unit, reach, limit)

    def _fitting(self, name: str, pattern: str, limit: int, whole: bool = False) -> list[Match]:
        if name not in self._prefix_indexes:
            self._prefix_indexes[name] = index_prefixes(self._words, name)
        return find_fitting(self._words, self._prefix_indexes[name], pattern, whole, limit)

    def _row(self, word: str) -> int:
        return find_row(self._signatures("jamo"), self._folded, encode(fold(word)))

    def _exactly(self, word: str) -> list[Match]:
        if (row := self._row(word)) < 0:
            return []
        codes, bounds = self._written
        return [Match(decode(codes[bounds[row] : bounds[row + 1] - 1]), 0, self._frequencies.item(row))]

    def _near(self, word: str, max_distance: int | None, limit: int) -> list[Match]:
        if max_distance is None:
            max_distance = bisect_right(_LENGTHS_FOR_EDITS, len(spell(word, "jamo")))
        return self._neighbours([word], "damerau", "jamo", _check_reach(max_distance), limit)[0]

    def _completions(self, folded: str, limit: int) -> list[Match]:
        matches = self._fitting("keys", spell(folded, "keys"), limit)
        if len(pattern := initials_pattern(folded)) < 2:  # one consonant is a keystroke like any other
            return matches
        abbreviated = self._fitting("initials", pattern, limit)
        if not matches:
            return abbreviated
        both = {*matches, *abbreviated}
        return sorted(both, key=lambda match: (-match.frequency, len(fold(match.term)), match.term))[:limit]
