"""Among grouped documents, which are dropped and for which."""

import json
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from textsim.analysis.codepoints import decode
from textsim.analysis.folding import folding
from textsim.cluster.copies import SHORT, Essence, essence_of, lengths_allow, reads_alike
from textsim.cluster.keeping import Rule, choose_keepers
from textsim.cluster.rows import Rows, set_apart, take_rows
from textsim.document import Document
from textsim.metrics.sparse import OVERLAP
from textsim.runtime.compiler import Array


def first_of_equals(keys: Iterable[Hashable]) -> Array:
    """For each key, the place where it first stands."""
    places: dict[Hashable, int] = {}
    return np.array([places.setdefault(key, place) for place, key in enumerate(keys)], np.int64)


class Members:
    """Grouped documents in order of priority. Document i is in the group `labels[i]` and has the row `vectors[i]`."""

    def __init__(
        self, documents: Sequence[Document], labels: Array, rows: Rows, vectors: Array, threshold: float
    ) -> None:
        self._texts = [document.text for document in documents]
        self._rows, self._vectors, self._threshold = rows, vectors, threshold
        # A row that has no text column of its own is replaced only by an identical row.
        whole_rows = (each.whole_row and json.dumps([each.text, each.metadata], sort_keys=True) for each in documents)
        self._compartments = first_of_equals(zip(labels.tolist(), whole_rows, strict=True)).tolist()

    @cached_property
    def _essences(self) -> list[Essence]:
        distinct = list(dict.fromkeys(self._texts))
        codes, bounds = folding(case_and_width=True).encode(distinct)
        folded = decode(codes)
        essences = (essence_of(folded[start:end]) for start, end in pairwise(bounds.tolist()))
        return list(map(dict(zip(distinct, essences, strict=True)).__getitem__, self._texts))

    def kind(self, member: int, keeper: int) -> str:
        if self._texts[member] == self._texts[keeper]:
            return "identical"
        one, other = self._essences[member], self._essences[keeper]
        is_copy = one.facts == other.facts and self._is_copy(member, keeper)
        return "copy" if is_copy else "similar"

    def _is_copy(self, member: int, keeper: int) -> bool:
        """For two members with the same facts."""
        letters, kept = self._essences[member].letters, self._essences[keeper].letters
        if max(len(letters), len(kept)) < SHORT and self._vectors[member] != self._vectors[keeper]:
            return letters == kept
        return reads_alike(kept, letters)

    def keepers(self, drop: str) -> Array:
        """For each member, the one that it is dropped for, or itself."""
        if drop == "identical":
            return first_of_equals(zip(self._compartments, self._texts, strict=True))
        letters = [essence.letters for essence in self._essences]
        facts = [essence.facts if drop == "copies" else () for essence in self._essences]
        buckets = first_of_equals(zip(self._compartments, facts, strict=True))
        # Members that no rule can tell apart share the fate of the first of them.
        heads = first_of_equals(zip(buckets.tolist(), self._vectors.tolist(), letters, strict=True))
        items = np.flatnonzero(heads == np.arange(len(heads)))
        items = items[np.bincount(buckets[items])[buckets[items]] > 1]
        rows = set_apart(take_rows(self._rows, self._vectors[items]), buckets[items])
        keepers = np.arange(len(heads))
        keepers[items] = items[choose_keepers(rows, self._threshold, self._rule(drop, items.tolist()))]
        return keepers[heads]

    def _rule(self, drop: str, members: list[int]) -> Rule:
        lengths = np.array([len(self._essences[member].letters) for member in members], np.int64)

        def may(keepers: Array, others: Array) -> Array:
            # Under overlap, a fragment scores 1 against the whole, and must not take its place.
            allowed: Array = (lengths[keepers] >= lengths[others]) | (self._rows.measure != OVERLAP)
            allowed &= lengths_allow(lengths[keepers], lengths[others]) | (drop != "copies")
            return allowed

        return Rule(may, lambda keeper, other: drop != "copies" or self._is_copy(members[other], members[keeper]))
