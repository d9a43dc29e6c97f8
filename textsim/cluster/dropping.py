"""Among grouped documents, which are dropped and for which."""

import json
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from textsim.analysis.codepoints import decode
from textsim.analysis.folding import folding
from textsim.cluster.copies import SHORT, Essence, are_telling, essence_of, few_changes, lengths_allow
from textsim.cluster.keeping import Rule, choose_keepers
from textsim.cluster.names import swapped_names
from textsim.cluster.rows import Rows, set_apart, take_rows
from textsim.document import Document
from textsim.metrics.sparse import OVERLAP
from textsim.runtime.compiler import Array

_CROWD = 100  # long texts of one group with the same facts
_MODELS = 8


def first_of_equals(keys: Iterable[Hashable]) -> Array:
    """For each key, the place where it first stands."""
    places: dict[Hashable, int] = {}
    return np.array([places.setdefault(key, place) for place, key in enumerate(keys)], np.int64)


def _divided(items: Array, buckets: Array, keys: Sequence[Hashable]) -> tuple[Array, Array]:
    """Divide buckets by any keys, and leave out the items that are then alone."""
    buckets = first_of_equals(zip(buckets.tolist(), keys, strict=True)) if keys else buckets
    shared = np.bincount(buckets)[buckets] > 1
    return items[shared], buckets[shared]


class Members:
    """Grouped documents in order of priority. Document i is in the group `labels[i]` and has the row `vectors[i]`."""

    def __init__(
        self, documents: Sequence[Document], labels: Array, rows: Rows, vectors: Array, threshold: float
    ) -> None:
        self._texts = [document.text for document in documents]
        self._rows, self._vectors, self._threshold = rows, vectors, threshold
        # A row that has no text column of its own is replaced only by an identical row.
        whole_rows = (each.whole_row and json.dumps([each.text, each.metadata], sort_keys=True) for each in documents)
        self._compartments = first_of_equals(zip(labels.tolist(), whole_rows, strict=True))
        self._originals = first_of_equals(zip(self._compartments.tolist(), self._texts, strict=True))
        self._essences: dict[str, Essence] = {}

    @cached_property
    def _folded(self) -> dict[str, tuple[str, bytes]]:
        """Each text folded, and its digits. Those are far quicker to find than its facts, and part of them."""
        distinct = list(dict.fromkeys(self._texts))
        codes, bounds = folding(case_and_width=True).encode(distinct)
        places = np.flatnonzero(codes - np.uint32(ord("0")) < 10)
        folded, digits = decode(codes), codes[places].astype(np.uint8).tobytes()
        spans = zip(
            distinct, pairwise(bounds.tolist()), pairwise(np.searchsorted(places, bounds).tolist()), strict=True
        )
        return {text: (folded[start:end], digits[first:last]) for text, (start, end), (first, last) in spans}

    def _essence(self, member: int) -> Essence:
        if (essence := self._essences.get(text := self._texts[member])) is None:
            essence = self._essences[text] = essence_of(self._folded[text][0])
        return essence

    def kind(self, member: int, keeper: int, drop: str) -> str:
        """What a member is to the keeper that it was dropped for."""
        if self._texts[member] == self._texts[keeper]:
            return "identical"
        is_copy = drop == "copies" or (
            self._essence(member).facts == self._essence(keeper).facts and self._is_copy(member, keeper)
        )
        return "copy" if is_copy else "similar"

    def _is_copy(self, member: int, keeper: int) -> bool:
        """For two members with the same facts."""
        letters, kept = self._essence(member).letters, self._essence(keeper).letters
        same_terms, is_short = self._vectors[member] == self._vectors[keeper], max(len(letters), len(kept)) < SHORT
        if letters == kept or (is_short and not same_terms):
            return letters == kept
        if (changes := few_changes(kept, letters)) is None or are_telling(kept, letters, changes):
            return False
        if same_terms and len(changes) == 1 and len(letters) != len(kept):  # a particle or an ending
            return True
        return next(swapped_names(self._texts[keeper], self._texts[member], changes), None) is None

    def keepers(self, drop: str) -> Array:
        """For each member, the one that it is dropped for, or itself."""
        originals = self._originals
        if drop == "identical":
            return originals
        keepers = np.arange(len(originals))
        items = np.flatnonzero(originals == keepers)
        items, buckets = _divided(items, self._compartments[items], ())
        if drop == "copies":
            items, buckets = _divided(items, buckets, [self._folded[self._texts[item]][1] for item in items.tolist()])
            items, buckets = _divided(items, buckets, [self._essence(item).facts for item in items.tolist()])
        # Members that no rule can tell apart share the fate of the first of them.
        letters = [self._essence(item).letters for item in items.tolist()]
        heads = items[first_of_equals(zip(buckets.tolist(), self._vectors[items].tolist(), letters, strict=True))]
        followers, items, buckets = items, items[heads == items], buckets[heads == items]
        items, buckets = _divided(items, buckets, self._fillings(items, buckets) if drop == "copies" else ())
        if len(items):
            rows = set_apart(take_rows(self._rows, self._vectors[items]), buckets)
            keepers[items] = items[choose_keepers(rows, self._threshold, self._rule(drop, items.tolist()))]
        keepers[followers] = keepers[heads]
        return keepers[originals]

    def _fillings(self, items: Array, buckets: Array) -> list[Hashable]:
        """For the items of crowded buckets, the names in which they differ from a model among them.

        Thousands of notices that differ only in a name are all kept, and must not all be compared with each other.
        """
        fillings: dict[int, Hashable] = {}
        crowds: dict[int, list[int]] = {}
        for item, bucket in zip(items.tolist(), buckets.tolist(), strict=True):
            if len(self._essence(item).letters) >= SHORT:
                crowds.setdefault(bucket, []).append(item)
        for crowd in crowds.values():
            for model in crowd[:: len(crowd) // _MODELS + 1] if len(crowd) > _CROWD else ():
                letters = self._essence(model).letters
                for item in crowd:
                    if item not in fillings and (changes := few_changes(letters, self._essence(item).letters)):
                        names = tuple(swapped_names(self._texts[model], self._texts[item], changes))
                        fillings |= {item: (model, names)} if names else {}
        return list(map(fillings.get, items.tolist()))

    def _rule(self, drop: str, members: list[int]) -> Rule:
        lengths = np.array([len(self._essence(member).letters) for member in members], np.int64)

        def may(keepers: Array, others: Array) -> Array:
            # Under overlap, a fragment scores 1 against the whole, and must not take its place.
            allowed: Array = (lengths[keepers] >= lengths[others]) | (self._rows.measure != OVERLAP)
            allowed &= lengths_allow(lengths[keepers], lengths[others]) | (drop != "copies")
            return allowed

        return Rule(may, lambda keeper, other: drop != "copies" or self._is_copy(members[other], members[keeper]))
