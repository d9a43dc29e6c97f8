"""`TermLookup`: fuzzy search and completion in a list of words."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Self, get_args

from textsim.analysis.codepoints import decode, encode
from textsim.choices import EditMetric, EditUnit
from textsim.fuzzy.completion import PrefixIndex, find_by_prefix, index_prefixes, initials_pattern
from textsim.fuzzy.edit_search import find_neighbours
from textsim.fuzzy.jamo import Spelling, is_well_formed, other_layout_readings, spell
from textsim.fuzzy.matches import Match
from textsim.fuzzy.signatures import SignatureIndex, find_row, index_signatures
from textsim.fuzzy.word_list import WordList, collect_words, fold, list_strings, words_of_lines
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads
from textsim.validation import check_choice, check_count, check_text

_METRICS, _UNITS = get_args(EditMetric), get_args(EditUnit)
_UNBOUNDED = 2**31 - 1
_BATCH = 128
_LENGTHS_FOR_EDITS = (2, 5, 10)  # `suggest` allows one more edit from each of these lengths in jamo


def _check_limit(limit: int | None) -> int:
    return _UNBOUNDED if limit is None else min(check_count(limit, "limit"), _UNBOUNDED)


def _check_max_distance(max_distance: int) -> int:
    return min(check_count(max_distance, "max_distance"), _UNBOUNDED)


def _check_options(
    max_distance: int, metric: EditMetric, unit: EditUnit, limit: int | None
) -> tuple[EditMetric, EditUnit, int, int]:
    check_choice(metric, "metric", _METRICS)
    check_choice(unit, "unit", _UNITS)
    return metric, unit, _check_max_distance(max_distance), _check_limit(limit)


class TermLookup:
    """Finds words from a typo, a half-typed syllable, initial consonants or the wrong keyboard layout.

    Letter case, character width and decomposed Hangul make no difference to a match. A lookup never changes, so
    threads may share one. It supports `len` and `in`.

    Args:
        words: Strings, each counted as often as it occurs, or a mapping from each word to its frequency.
        frequencies: A count for each entry of `words`, if that is not a mapping.

    Raises:
        InputError: If a word is not a string or holds a line break, or the frequencies are not one whole number from 0
            up for each word.

    Example:
        >>> words = TermLookup({"떡볶이": 30, "떡국": 12, "김밥": 20})
        >>> words.suggest("떡복이")[0]
        Match(term='떡볶이', distance=1, frequency=30)
    """

    def __init__(self, words: Iterable[str] | Mapping[str, int], frequencies: Iterable[int] | None = None) -> None:
        self.__setstate__(collect_words(words, frequencies))

    @classmethod
    def from_lines(cls, lines: str, counts: Array) -> Self:
        """Make a lookup from one long string, which is faster for a large vocabulary.

        Args:
            lines: The words, each followed by a line break. They must be distinct and folded; this is not checked.
            counts: The frequency of each word.

        Returns:
            The lookup.

        Raises:
            InputError: If the last line break is missing, or `counts` is not one whole number from 0 up for each word.
        """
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

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._row(word) >= 0

    def frequency(self, word: str) -> int:
        """Say how often a word occurs.

        Args:
            word: The word.

        Returns:
            Its frequency, or 0 if it is not in the list.

        Raises:
            InputError: If `word` is not a string.

        Example:
            >>> TermLookup(["김밥", "떡국", "김밥"]).frequency("김밥")
            2
        """
        row = self._row(check_text(word, "word"))
        return 0 if row < 0 else self._frequencies.item(row)

    def lookup(
        self,
        word: str,
        max_distance: int = 2,
        metric: EditMetric = "levenshtein",
        unit: EditUnit = "jamo",
        limit: int | None = None,
    ) -> list[Match]:
        """Find every word within an edit distance.

        Args:
            word: The word as it was typed.
            max_distance: The most edits allowed.
            metric: "levenshtein"; "damerau", in which a swap of neighbours is one edit (unrestricted, so ca is 2 from
                abc); or "hamming", which pads the shorter word at its end.
            unit: What an edit changes: a "jamo" (a syllable's initial, vowel or final) or a whole "char".
            limit: The most matches to give. None gives all.

        Returns:
            The matches, nearest first. Among equally near ones, frequent words and likely typos come first.

        Raises:
            InputError: If `word` is not a string, or an option is invalid.

        Example:
            >>> TermLookup(["사과", "사고", "바나나"]).lookup("사과", max_distance=1)
            [Match(term='사과', distance=0, frequency=1), Match(term='사고', distance=1, frequency=1)]
        """
        return self._neighbours([check_text(word, "word")], *_check_options(max_distance, metric, unit, limit))[0]

    def lookup_many(
        self,
        words: Iterable[str],
        max_distance: int = 2,
        metric: EditMetric = "levenshtein",
        unit: EditUnit = "jamo",
        limit: int | None = None,
    ) -> list[list[Match]]:
        """Call `lookup` for many words, on all cores.

        Args:
            words: The words as they were typed.
            max_distance: The most edits allowed.
            metric: The edit distance, as for `lookup`.
            unit: What an edit changes, as for `lookup`.
            limit: The most matches to give for each word. None gives all.

        Returns:
            A list of matches for each word.

        Raises:
            InputError: If `words` is one string or holds anything but strings, or an option is invalid.
        """
        queries, options = list_strings(words), _check_options(max_distance, metric, unit, limit)
        if len(queries) <= _BATCH:
            return self._neighbours(queries, *options)
        self._signatures(unit)  # once, and not in each thread
        batches = (queries[start : start + _BATCH] for start in range(0, len(queries), _BATCH))
        return list(chain.from_iterable(map_threads(lambda batch: self._neighbours(batch, *options), batches)))

    def complete(self, prefix: str, limit: int | None = 10) -> list[Match]:
        """Find the words that begin with these keystrokes or initial consonants.

        If there are none, the prefix is read in the other keyboard layout.

        Args:
            prefix: What has been typed so far. Its last syllable may be unfinished, and spaces do not count.
            limit: The most matches to give. None gives all.

        Returns:
            The matches, most frequent first and then shortest. Each has a distance of 0.

        Raises:
            InputError: If `prefix` is not a string, or `limit` is not a whole number from 0 up.

        Example:
            >>> words = TermLookup(["고구마", "고등어"])
            >>> [match.term for match in words.complete("고굼")], [match.term for match in words.complete("ㄱㄷ")]
            (['고구마'], ['고등어'])
        """
        folded, count = fold(check_text(prefix, "prefix")), _check_limit(limit)
        matches = self._completions(folded, count)
        if matches:
            return matches
        readings = other_layout_readings(prefix, folded)
        return next(filter(None, (self._completions(fold(reading), count) for reading in readings)), [])

    def suggest(self, word: str, limit: int | None = 10, max_distance: int | None = None) -> list[Match]:
        """Find the words that may have been meant, whatever the kind of mistake.

        Args:
            word: The word as it was typed.
            limit: The most matches to give. None gives all.
            max_distance: The most Damerau edits of jamo allowed. By default 0 to 3, more for a longer word.

        Returns:
            First the word itself, if it is in the list. Then the words with these initial consonants and, if it is
            not in the list, those that its keys give in the other keyboard layout. Then near words, as from `lookup`.

        Raises:
            InputError: If `word` is not a string, or an option is not a whole number from 0 up.

        Example:
            >>> words = TermLookup(["한글", "영화"])
            >>> [words.suggest(typed)[0].term for typed in ("한굴", "gksrmf", "ㅇㅎ")]
            ['한글', '한글', '영화']
        """
        folded, count = fold(check_text(word, "word")), _check_limit(limit)
        itself = self._exact_match(folded)
        readings = [] if itself else other_layout_readings(word, folded)
        rewritten = [match for reading in readings for match in self._exact_match(reading)]
        pattern = initials_pattern(folded)
        abbreviated = self._with_prefix("initials", pattern, count, whole=True) if pattern else []
        if abbreviated:
            # ㅇㅎ may be 영화 or dg, and only frequency can tell.
            rewritten = sorted(rewritten + abbreviated, key=lambda match: -match.frequency)
        near = self._near(folded, max_distance, count)
        # As a last resort, assume both a typo and the wrong layout, unless what was typed is proper Hangul.
        if not (near or itself or rewritten or is_well_formed(folded)):
            for reading in readings:
                if not near and (reading.isascii() or is_well_formed(reading)):
                    near = self._near(reading, max_distance, count)
        known = {match.term: match for match in itself + rewritten}
        if known:
            near = [*known.values(), *(match for match in near if match.term not in known)]
        return near[:count]

    def _signatures(self, unit: EditUnit) -> SignatureIndex:
        if unit not in self._signature_indexes:
            self._signature_indexes[unit] = index_signatures(self._folded, unit)
        return self._signature_indexes[unit]

    def _neighbours(
        self, words: list[str], metric: EditMetric, unit: EditUnit, reach: int, limit: int
    ) -> list[list[Match]]:
        return find_neighbours(self._words, self._signatures(unit), list(map(fold, words)), metric, unit, reach, limit)

    def _with_prefix(self, name: Spelling, pattern: str, limit: int, whole: bool = False) -> list[Match]:
        if name not in self._prefix_indexes:
            self._prefix_indexes[name] = index_prefixes(self._words, name)
        return find_by_prefix(self._words, self._prefix_indexes[name], pattern, whole, limit)

    def _row(self, word: str) -> int:
        return find_row(self._signatures("jamo"), self._folded, encode(fold(word)))

    def _exact_match(self, word: str) -> list[Match]:
        row = self._row(word)
        if row < 0:
            return []
        codes, bounds = self._written
        return [Match(decode(codes[bounds[row] : bounds[row + 1] - 1]), 0, self._frequencies.item(row))]

    def _near(self, word: str, max_distance: int | None, limit: int) -> list[Match]:
        if max_distance is None:
            max_distance = bisect_right(_LENGTHS_FOR_EDITS, len(spell(word, "jamo")))
        return self._neighbours([word], "damerau", "jamo", _check_max_distance(max_distance), limit)[0]

    def _completions(self, folded: str, limit: int) -> list[Match]:
        matches = self._with_prefix("keys", spell(folded, "keys"), limit)
        pattern = initials_pattern(folded)
        if len(pattern) < 2:  # one consonant is a keystroke like any other
            return matches
        abbreviated = self._with_prefix("initials", pattern, limit)
        if not matches:
            return abbreviated
        both = {*matches, *abbreviated}
        return sorted(both, key=lambda match: (-match.frequency, len(fold(match.term)), match.term))[:limit]
