"""Which fields the metadata has, and their most frequent values."""

import json
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from textsim.engine.read.reader import Reader
from textsim.store.documents import fetch_metadata
from textsim.where.values import scalar_items, survey

_READ_AT_ONCE = 20_000


class Facet(NamedTuple):
    """`values` come with their numbers of documents, the most frequent first. `kind` is "number", "date" or "text"."""

    kind: str
    distinct: int
    values: list[tuple[Any, int]]


def find_facets(reader: Reader, limit: int) -> dict[str, Facet]:
    """Each item of a list counts as a value, as it does for `where`. Missing and empty values are left out."""
    rows = np.sort(reader.directory.rows[reader.snapshot.live])
    counts = defaultdict[str, Counter[tuple[Any, bool]]](Counter)
    for start in range(0, len(rows), _READ_AT_ONCE):
        texts = Counter(filter(None, fetch_metadata(reader.connection, rows[start : start + _READ_AT_ONCE])))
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
