"""Each document's set of terms, for collapsing hits. A segment's sets are made once, and outlive commits."""

from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.runtime.compiler import Array
from textsim.search.collapse import TermSets, list_prefixes, terms_by_document
from textsim.store.snapshot import Snapshot


class _Kept(NamedTuple):
    """All sets must share one order of terms. Any order gives the same answers, and the rarest first is quickest."""

    frequencies: Array  # by term number, when the order was fixed. Later terms count as the rarest
    documents: int  # live, then
    segments: dict[str, tuple[Array, Array]]  # by stamp: its documents' sizes, and their terms


class TermSetCache:
    """For one commit. `sets` takes a connection whose open transaction sees it."""

    def __init__(self, snapshot: Snapshot, earlier: "TermSetCache | None") -> None:
        kept = earlier._kept if earlier else None
        self._snapshot = snapshot
        self._kept: _Kept | None = None
        self._sets: TermSets | None = None
        if kept and snapshot.live_count <= 2 * kept.documents:
            segments = snapshot.still_here(kept.segments)
            self._kept = kept._replace(segments=segments) if segments else None

    def sets(self, connection: Connection) -> TermSets:
        """Of the morphs of the main text, by document number."""
        if self._sets is None:
            kept, spans = self._with_every_segment(connection), self._snapshot.spans
            sizes = np.concatenate([np.zeros(0, np.int64), *(kept.segments[stamp][0] for stamp in spans)])
            terms = np.concatenate([np.zeros(0, np.int32), *(kept.segments[stamp][1] for stamp in spans)])
            bounds = np.concatenate([[0], np.cumsum(sizes)])
            self._kept = kept._replace(segments=_by_segment(spans, sizes, bounds, terms))  # views, not a second copy
            self._sets = list_prefixes(bounds, terms, int(terms.max(initial=0)) + 1)
        return self._sets

    def _with_every_segment(self, connection: Connection) -> _Kept:
        kept, snapshot = self._kept, self._snapshot
        new = [each for each in snapshot.segments if kept is None or each.stamp not in kept.segments]
        if kept and not new:
            return kept
        part = snapshot.part(connection, new)
        postings = part.postings(connection, channels=1)
        if kept is None:
            frequencies = np.zeros(postings.keys.max(initial=0) + 2, np.int32)
            frequencies[postings.keys] = np.diff(postings.bounds)
            kept = _Kept(frequencies, snapshot.live_count, {})
        order = np.argsort(kept.frequencies.take(postings.keys, mode="clip"), kind="stable")
        sizes = np.bincount(postings.members, minlength=len(part.live))
        bounds = np.concatenate([[0], np.cumsum(sizes)])
        added = _by_segment(part.spans, sizes, bounds, terms_by_document(postings, order, bounds))
        return kept._replace(segments=kept.segments | added)


def _by_segment(spans: dict[str, slice], sizes: Array, bounds: Array, terms: Array) -> dict[str, tuple[Array, Array]]:
    return {stamp: (sizes[span], terms[bounds[span.start] : bounds[span.stop]]) for stamp, span in spans.items()}
