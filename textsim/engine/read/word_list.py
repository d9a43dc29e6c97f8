"""The words of one commit as they were written, and fuzzy lookup over them.

The words of large segments take a while to gather and seldom change, so they outlive commits; those of small segments,
which may be negative, are gathered anew and added on top. One tier answers far quicker than two, so all segments count
as large until this process has seen the index change.
"""

from collections.abc import Callable, Sequence
from itertools import compress
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import LINE_BREAK, decode, encode
from textsim.analysis.spans import number_spans, spell_spans
from textsim.analysis.tokenizers import Words
from textsim.fuzzy.lookup import TermLookup
from textsim.fuzzy.matches import Match
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads
from textsim.store.schema import SegmentEntry
from textsim.store.segments import read_words
from textsim.validation import check_count

_WORDS_A_SHARE = 60_000  # so that the hash table of a share stays in the processor's cache
_LARGE_BYTES = 150_000


def line_spans(codes: Array) -> tuple[Array, Array]:
    """Where each line starts and ends, without its line break."""
    ends = np.flatnonzero(codes == LINE_BREAK).astype(np.int32)
    return np.insert(ends + 1, 0, 0)[:-1], ends


def sum_words(connection: Connection, segments: Sequence[SegmentEntry]) -> Words:
    """Each word once, without those whose counts cancel."""
    parts = [read_words(connection, segment) for segment in segments]
    codes = encode(b"".join(part.lines for part in parts).decode("utf-8", "surrogatepass"))
    counts = np.concatenate([np.zeros(0, np.int32), *(part.counts for part in parts)])
    starts, ends = line_spans(codes)
    share_count = min(len(ends) // _WORDS_A_SHARE + 1, 255)
    shares = (codes[ends - 1] % share_count).astype(np.uint8)  # equal words end alike

    def sum_share(share: int) -> Words:
        chosen = np.flatnonzero(shares == share)
        spans = codes, starts[chosen], ends[chosen]
        numbers, firsts = number_spans(*spans, np.zeros(len(chosen), np.uint8))
        sums = np.bincount(numbers, counts[chosen]).astype(np.int32)
        return Words(decode(spell_spans(*spans, firsts[sums != 0])), sums[sums != 0])

    lines, sums = zip(*map_threads(sum_share, range(share_count)), strict=True)
    return Words("".join(lines), np.concatenate(sums))


class _Tier(NamedTuple):
    gained: TermLookup
    lost: TermLookup


Tiers = dict[tuple[str, ...], _Tier]


def _read_tier(connection: Connection, segments: Sequence[SegmentEntry], are_folded: bool) -> _Tier:
    lines, counts = sum_words(connection, segments)

    def lookup(chosen: Array) -> TermLookup:
        text = lines if chosen.all() else _some_lines(lines, np.flatnonzero(chosen).astype(np.int32))
        sizes = np.abs(counts[chosen])
        return TermLookup.from_lines(text, sizes) if are_folded else TermLookup(text.split("\n")[:-1], sizes.tolist())

    return _Tier(lookup(counts > 0), lookup(counts < 0))


def _some_lines(lines: str, chosen: Array) -> str:
    codes = encode(lines if len(chosen) else "")
    return decode(spell_spans(codes, *line_spans(codes), chosen))


class Spellings:
    """`tiers` is a cache that commits hand on to each other."""

    def __init__(
        self,
        connection: Connection,
        segments: Sequence[SegmentEntry],
        are_folded: bool,
        tiers: Tiers,
    ) -> None:
        large = [segment for segment in segments if segment.size >= _LARGE_BYTES or not tiers]
        current: dict[tuple[str, ...], _Tier] = {}
        for chosen in filter(None, (large, [segment for segment in segments if segment not in large])):
            key = tuple(segment.stamp for segment in chosen)
            current[key] = tiers.get(key) or _read_tier(connection, chosen, are_folded)
        tiers.clear()
        tiers.update(current)
        self._gained = [tier.gained for tier in current.values() if len(tier.gained)]
        self._lost = [tier.lost for tier in current.values() if len(tier.lost)]

    def frequency(self, word: str) -> int:
        total = 0
        for lookup in self._gained:
            total += lookup.frequency(word)
        for lookup in self._lost:
            total -= lookup.frequency(word)
        return total

    def with_neighbours(self, words: list[str]) -> set[str]:
        """At least those of the words that are within one edit of a live one. One batch costs about one lookup."""
        found: set[str] = set()
        for lookup in self._gained:
            found.update(compress(words, lookup.lookup_many(words, 1, "damerau", limit=1)))
        return found

    def suggest(self, word: str, limit: int | None, max_distance: int | None = None) -> list[Match]:
        return self._ask(lambda lookup, most: lookup.suggest(word, most, max_distance), limit)

    def complete(self, prefix: str, limit: int | None) -> list[Match]:
        return self._ask(lambda lookup, most: lookup.complete(prefix, most), limit)

    def _ask(self, question: Callable[[TermLookup, int | None], list[Match]], limit: int | None) -> list[Match]:
        if len(self._gained) == 1 and not self._lost:
            return question(self._gained[0], limit)
        if not self._gained:
            return question(TermLookup([]), limit)
        # Only a word that has lost some can fall out of the first tier's best, and any word of the second can rise.
        lost = sum(len(question(lookup, None)) for lookup in self._lost)
        best = question(self._gained[0], None if limit is None else check_count(limit, "limit") + lost)
        risen = [match for lookup in self._gained[1:] for match in question(lookup, None)]
        if not (lost or risen):
            return best
        counts = {match.term: self.frequency(match.term) for match in best + risen}
        return question(TermLookup({term: count for term, count in counts.items() if count > 0}), limit)
