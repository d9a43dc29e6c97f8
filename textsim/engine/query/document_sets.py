"""Sets of a commit's documents, of which postings settle most and the texts the rest."""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from textsim.runtime.compiler import Array
from textsim.search.docsets import copy_bits, has_bit, no_bits
from textsim.search.ranker import Run

Texts = Callable[[], list[str]]  # a document's searched fields and then its titles, folded


class DocumentSet(NamedTuple):
    """Two bit masks. Of a document that is only `possibly` in the set, `holds` tells from its number and its texts."""

    surely: Array
    possibly: Array
    holds: Callable[[int, Texts], bool] = lambda number, texts: False

    def has(self, number: int, texts: Texts) -> bool:
        return has_bit(self.surely, number) or (has_bit(self.possibly, number) and self.holds(number, texts))


def in_commit(runs: Sequence[Run], own_sets: Sequence[Array], slots: int) -> Array:
    """One set of the commit's documents, from a set for each run."""
    if runs[0].spans is None:
        return own_sets[0]
    bits = no_bits(slots)
    for run, own in zip(runs, own_sets, strict=True):
        if run.spans is not None:
            copy_bits(own, run.spans.take([1, 0, 2], axis=1), bits)
    return bits


def in_none(excluded: DocumentSet) -> DocumentSet:
    return DocumentSet(~excluded.possibly, ~excluded.surely, lambda number, texts: not excluded.has(number, texts))


def in_all(sets: Sequence[DocumentSet]) -> DocumentSet:
    return _combined(operator.and_, all, sets)


def in_any(sets: Sequence[DocumentSet]) -> DocumentSet:
    return _combined(operator.or_, any, sets)


def _combined(
    on_bits: Callable[[Array, Array], Array], on_flags: Callable[[Iterable[bool]], bool], sets: Sequence[DocumentSet]
) -> DocumentSet:
    if len(sets) == 1:
        return sets[0]
    return DocumentSet(
        functools.reduce(on_bits, [each.surely for each in sets]),
        functools.reduce(on_bits, [each.possibly for each in sets]),
        lambda number, texts: on_flags(each.has(number, texts) for each in sets),
    )
