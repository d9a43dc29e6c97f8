"""Which fields the metadata has, and their most frequent values."""

import json
from collections import Counter, defaultdict
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from textsim.engine.read.reader import View
from textsim.store.documents import fetch_metadata
from textsim.where.values import scalar_items, survey

_READ_AT_ONCE = 20_000


class Facet(NamedTuple):
    """`values` come with their numbers of documents, the most frequent first. `kind` is "number", "date" or "text"."""

    kind: str
    distinct: int
    values: list[tuple[Any, int]]


def find_facets(connection: Connection, view: View, limit: int) -> dict[str, Facet]:
    """A commit keeps the most values that it has been asked for."""
    kept_limit, facets = view.facets
    if kept_limit < limit:
        facets = _count_facets(connection, view, limit)
        view.facets = limit, facets
    return {field: Facet(kind, distinct, values[:limit]) for field, (kind, distinct, values) in facets.items()}


def _count_facets(connection: Connection, view: View, limit: int) -> dict[str, Facet]:
    """Each item of a list counts as a value, as it does for `where`. Missing and empty values are left out."""
    rows = np.sort(view.snapshot.rows[view.snapshot.live])
    counts = defaultdict[str, Counter[tuple[Any, bool]]](Counter)
    for start in range(0, len(rows), _READ_AT_ONCE):
        texts = Counter(filter(None, fetch_metadata(connection, rows[start : start + _READ_AT_ONCE])))
        for text, documents in texts.items():
            for field, value in json.loads(text).items():
                # The flag keeps True apart from 1.
                for key in dict.fromkeys((item, isinstance(item, bool)) for item in scalar_items(value)):
                    if key[0] not in (None, ""):
                        counts[field][key] += documents
    return {
        field: Facet(
            survey(value for value, _ in values).kind,
            len(values),
            [(value, count) for (value, _), count in values.most_common(limit)],
        )
        for field, values in counts.items()
    }
