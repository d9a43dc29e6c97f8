"""Each document's set of terms, for collapsing hits. A segment's sets are made once, and outlive commits.

Reposts are often spaced otherwise, which changes their morphs. So a set has the main text's syllable pairs, and only
those morphs that have no pair in them.
"""

import re
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.runtime.compiler import Array
from textsim.search.collapse import LEFT_OUT, TermSets, list_prefixes, terms_by_document
from textsim.store.snapshot import Snapshot
from textsim.store.terms import find_terms, name_terms
from textsim.vectors.counts import BIGRAMS, CHANNEL_SHIFT, MORPHS, Postings

_SYLLABLES = re.compile("[가-힣]{2,}")
_FEW_TERMS = 5000  # so many are looked up, and for more all are read


class _Kept(NamedTuple):
    """Terms are numbered from the most frequent, and later ones after them. Any order would give the same answers."""

    keys: Array  # rising
    numbers: Array  # by key, or LEFT_OUT
    documents: int  # live, when the first were numbered
    segments: dict[str, tuple[Array, Array]]  # by stamp: its documents' sizes, and their terms


class TermSetCache:
    """For one commit. `sets` takes a connection whose open transaction sees it."""

    def __init__(self, snapshot: Snapshot, earlier: "TermSetCache | None") -> None:
        self._snapshot = snapshot
        self._kept: _Kept = _Kept(np.zeros(0, np.int64), np.zeros(0, np.int32), snapshot.live_count, {})
        self._sets: TermSets | None = None
        segments = snapshot.still_here(earlier._kept.segments) if earlier else {}
        if earlier and segments and snapshot.live_count <= 2 * earlier._kept.documents:
            self._kept = earlier._kept._replace(segments=segments)

    def sets(self, connection: Connection) -> TermSets:
        """By document number."""
        if self._sets is None:
            kept, spans = self._with_every_segment(connection), self._snapshot.spans
            sizes = np.concatenate([np.zeros(0, np.int64), *(kept.segments[stamp][0] for stamp in spans)])
            terms = np.concatenate([np.zeros(0, np.int32), *(kept.segments[stamp][1] for stamp in spans)])
            self._kept = kept._replace(segments=_by_segment(spans, sizes, terms))  # views, not a second copy
            bounds = np.concatenate([[0], np.cumsum(sizes)])
            self._sets = list_prefixes(bounds, terms, len(kept.keys), sizes.argsort(kind="stable"))
        return self._sets

    def _with_every_segment(self, connection: Connection) -> _Kept:
        kept, snapshot = self._kept, self._snapshot
        new = [each for each in snapshot.segments if each.stamp not in kept.segments]
        if not new:
            return kept
        part = snapshot.part(connection, new)
        postings = part.postings(connection, channels=BIGRAMS + 1)
        kept = _numbered(connection, kept, postings, has_pairs=bool(snapshot.state.analyzer["bigrams"]))
        numbers = np.append(kept.numbers, np.int32(LEFT_OUT))[kept.keys.searchsorted(postings.keys)]
        rows = np.flatnonzero(np.diff(postings.bounds))
        rows = rows[np.argsort(-numbers[rows])]
        sizes, terms = terms_by_document(postings, rows[numbers[rows] != LEFT_OUT], numbers, len(part.live))
        return kept._replace(segments=kept.segments | _by_segment(part.spans, sizes, terms))


def _numbered(connection: Connection, kept: _Kept, postings: Postings, has_pairs: bool) -> _Kept:
    """With a number for each key that some document of the postings has."""
    frequencies = np.diff(postings.bounds)
    places = kept.keys.searchsorted(postings.keys)
    is_new = (frequencies > 0) & (np.append(kept.keys, -1)[places] != postings.keys)
    keys, numbers = postings.keys[is_new], np.empty(np.count_nonzero(is_new), np.int32)
    numbers[np.argsort(-frequencies[is_new])] = np.arange(len(keys)) + len(kept.keys)
    if has_pairs:
        morphs = keys[keys >> CHANNEL_SHIFT == MORPHS].tolist()
        spelt = name_terms(connection, morphs) if len(morphs) <= _FEW_TERMS else find_terms(connection)
        with_pairs = {number for term, number in spelt.items() if _SYLLABLES.fullmatch(term)}
        numbers[: len(morphs)][np.fromiter(map(with_pairs.__contains__, morphs), bool, len(morphs))] = LEFT_OUT
    places = places[is_new]
    return kept._replace(keys=np.insert(kept.keys, places, keys), numbers=np.insert(kept.numbers, places, numbers))


def _by_segment(spans: dict[str, slice], sizes: Array, terms: Array) -> dict[str, tuple[Array, Array]]:
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    return {stamp: (sizes[span], terms[bounds[span.start] : bounds[span.stop]]) for stamp, span in spans.items()}
