"""Which fields the metadata has, and their most frequent values."""

import heapq
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textsim.engine.read.reader import Reader
from textsim.where.facets import facet_items
from textsim.where.values import Kind, Scalar, kind_of


class Facet(NamedTuple):
    """The values of one field.

    Attributes:
        kind: "number" or "date" if a range can compare the field, and "text" otherwise.
        distinct: The number of different values.
        values: The most frequent values, each with its number of documents. Among those that are equally frequent,
            strings come first, in order, and then numbers by size.
    """

    kind: Kind
    distinct: int
    values: list[tuple[Scalar, int]]


def find_facets(reader: Reader, limit: int, fields: Sequence[str] | None) -> dict[str, Facet]:
    """The facets of some fields, or of all by name. A field without values is left out."""
    counted = reader.value_counts(fields)
    facets = {field: _facet(counted.pop(field, []), limit) for field in (sorted(counted) if fields is None else fields)}
    return {field: facet for field, facet in facets.items() if facet.distinct}


def _facet(counted: Iterable[tuple[object, int]], limit: int) -> Facet:
    counts: dict[tuple[Scalar, bool], int] = {}  # the flag keeps True apart from 1
    integers: set[Scalar] = set()
    for value, documents in counted:
        items = facet_items(value)
        integers.update(item for item in items if type(item) is int)
        for key in {(item, type(item) is bool) for item in items}:
            counts[key] = counts.get(key, 0) + documents

    def shown(value: Scalar) -> Scalar:
        """Of 1 and 1.0, or 0.0 and -0.0, the same one whichever was stored first."""
        return (int(value) if value in integers else value + 0.0) if isinstance(value, float) else value

    best = heapq.nsmallest(limit, ((-count, type(key[0]) is not str, key) for key, count in counts.items()))
    return Facet(kind_of(value for value, _ in counts), len(counts), [(shown(key[0]), -rank) for rank, _, key in best])
