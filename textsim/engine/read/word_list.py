"""The words of one commit as they were written, and fuzzy lookup over them.

Indexing the words for lookup takes a while, so it is done once, as a *base*. A later commit reads only the parts of
segments' words that differ from the commit before, and keeps the changes in the counts beside the base.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.analysis.tokenizers import Words
from textsim.fuzzy.jamo import other_layout_readings
from textsim.fuzzy.lookup import TermLookup
from textsim.fuzzy.matches import Match
from textsim.fuzzy.word_list import fold
from textsim.runtime.compiler import Array
from textsim.store.schema import SegmentEntry
from textsim.store.words import join_words, read_word_digests, read_word_parts, sum_words, unpack_words
from textsim.validation import check_count

_FEW_CHANGES, _CHANGES_SHARE = 2000, 32  # with more changed words than these allow, the base is made anew

_Question = Callable[[TermLookup, str, int | None], list[Match]]


class _StoredWords(NamedTuple):
    """A segment's words as one commit has them."""

    segment: SegmentEntry
    digests: Array
    parts: list[bytes]


def _read_stored(connection: Connection, segment: SegmentEntry, known: _StoredWords | None) -> _StoredWords:
    """Only the parts that differ from those that are `known` are read. The others are the same objects."""
    if known and known.segment.live == segment.live == segment.documents:
        return known
    digests = read_word_digests(connection, segment)
    if known is None or len(known.digests) != len(digests):
        return _StoredWords(segment, digests, read_word_parts(connection, segment, range(len(digests))))
    changed = np.flatnonzero(digests != known.digests).tolist()
    parts = known.parts.copy() if changed else known.parts
    for number, part in zip(changed, read_word_parts(connection, segment, changed) if changed else (), strict=True):
        parts[number] = part
    return _StoredWords(segment, digests, parts)


def _parts_only_in(these: dict[str, _StoredWords], others: dict[str, _StoredWords]) -> list[bytes]:
    parts = []
    for stamp, own in these.items():
        other = others.get(stamp)
        if other is None or len(other.digests) != len(own.digests):
            parts += own.parts
        elif other.parts is not own.parts:
            parts += map(own.parts.__getitem__, np.flatnonzero(own.digests != other.digests).tolist())
    return parts


def _as_counts(words: Words) -> dict[str, int]:
    return dict(zip(words.lines.split("\n")[:-1], words.counts.tolist(), strict=True))


def _lookup_of(counts: dict[str, int], are_folded: bool) -> TermLookup:
    if are_folded:
        return TermLookup.from_lines("\n".join([*counts, ""]), np.fromiter(counts.values(), np.int64, len(counts)))
    return TermLookup(dict(sorted(counts.items())))  # of equally frequent forms of a word, the first is shown


def _by_folded_form(counts: dict[str, int]) -> dict[str, dict[str, int]]:
    """The words that folding changes, under what it makes of them."""
    forms: dict[str, dict[str, int]] = {}
    for word, count in counts.items():
        if fold(word) != word:
            forms.setdefault(fold(word), {})[word] = count
    return forms


class _Tier:
    """Words with positive counts. Unless they `are_folded`, a lookup takes several forms for one word."""

    def __init__(self, words: Words | dict[str, int], are_folded: bool) -> None:
        self._forms: dict[str, dict[str, int]] = {}
        if are_folded and isinstance(words, Words):
            self.lookup = TermLookup.from_lines(*words)
        else:
            counts = _as_counts(words) if isinstance(words, Words) else words
            self.lookup = _lookup_of(counts, are_folded)
            self._forms = {} if are_folded else _by_folded_form(counts)

    def frequency(self, word: str) -> int:
        return self.lookup.frequency(word) if len(self.lookup) else 0

    def forms(self, word: str) -> dict[str, int]:
        """The count of each way in which a word was written."""
        others = self._forms.get(fold(word), {}) if self._forms else {}
        return others | {fold(word): self.frequency(word) - sum(others.values())}

    def ask(self, question: _Question, words: Iterable[str], limit: int | None) -> list[Match]:
        return [match for word in words for match in question(self.lookup, word, limit)] if len(self.lookup) else []


class Spellings:
    """Answers as a `TermLookup` of one commit's words would. `earlier` is that of any other commit of the index."""

    def __init__(
        self, connection: Connection, segments: Sequence[SegmentEntry], are_folded: bool, earlier: "Spellings | None"
    ) -> None:
        known = earlier._stored if earlier else {}
        self._stored: dict[str, _StoredWords] = {
            segment.stamp: _read_stored(connection, segment, known.get(segment.stamp)) for segment in segments
        }
        self._are_folded: bool = are_folded
        changes = self._changes_since(earlier) if earlier and earlier._are_folded == are_folded else None
        self._changes: dict[str, int] = changes or {}
        self._base: _Tier = self._new_base() if earlier is None or changes is None else earlier._base
        self._gained = _Tier({word: count for word, count in self._changes.items() if count > 0}, are_folded)
        self._lost = _Tier({word: -count for word, count in self._changes.items() if count < 0}, are_folded)

    def _new_base(self) -> _Tier:
        return _Tier(sum_words(unpack_words(_parts_only_in(self._stored, {}))), self._are_folded)

    def _changes_since(self, earlier: "Spellings") -> dict[str, int] | None:
        """How the counts differ from those of its base, or None if too many do."""
        gained, lost = _parts_only_in(self._stored, earlier._stored), _parts_only_in(earlier._stored, self._stored)
        steps = sum_words(join_words([unpack_words(gained)], [unpack_words(lost)]))
        if len(earlier._changes) + len(steps.counts) > _FEW_CHANGES + len(earlier._base.lookup) // _CHANGES_SHARE:
            return None
        changes = earlier._changes.copy()
        for word, step in _as_counts(steps).items():
            changes[word] = changes.get(word, 0) + step
            if not changes[word]:
                del changes[word]
        return changes

    def frequency(self, word: str) -> int:
        """How often the word occurs."""
        return self._base.frequency(word) + self._gained.frequency(word) - self._lost.frequency(word)

    def with_neighbours(self, words: list[str]) -> set[str]:
        """At least those of the words that are within one edit of a live one. One batch costs about one lookup."""
        found: set[str] = set()
        for tier in (self._base, self._gained):
            if len(tier.lookup):
                found.update(compress(words, tier.lookup.lookup_many(words, 1, "damerau", limit=1)))
        return found

    def suggest(self, word: str, limit: int | None, max_distance: int | None = None) -> list[Match]:
        """As `TermLookup.suggest`."""
        return self._ask(lambda lookup, typed, most: lookup.suggest(typed, most, max_distance), word, limit)

    def complete(self, prefix: str, limit: int | None) -> list[Match]:
        """As `TermLookup.complete`."""
        return self._ask(TermLookup.complete, prefix, limit)

    def _ask(self, question: _Question, typed: str, limit: int | None) -> list[Match]:
        """Gather from each tier all that can be among the best, and ask those words with their present counts."""
        if not self._changes:
            return question(self._base.lookup, typed, limit)
        asked, lost = [typed], self._lost.ask(question, [typed], None)
        if lost:  # with them gone, the answer may lie in the other keyboard layout
            asked += other_layout_readings(typed, fold(typed))
            lost += self._lost.ask(question, asked[1:], None)
        # Only a word that has lost some can fall out of the base's best, and any that has gained can rise.
        best = self._base.ask(question, asked, None if limit is None else check_count(limit, "limit") + len(lost))
        risen = self._gained.ask(question, asked, None)
        if not (lost or risen):
            return best
        counts = Counter[str]()
        for word in {fold(match.term) for match in best + risen}:
            counts.update(self._base.forms(word))
            counts.update(self._gained.forms(word))
            counts.subtract(self._lost.forms(word))
        return question(_lookup_of(+counts, self._are_folded), typed, limit)
