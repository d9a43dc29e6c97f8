"""Filter one query. Reading a field of every document takes long, so a commit's first queries try without."""

from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from textsim.document import stored_metadata
from textsim.engine.view import View
from textsim.runtime.compiler import Array
from textsim.search.conditions import Condition, ValueIndex
from textsim.search.evidence import QueryEvidence
from textsim.search.masks import bit_mask

_TRIED_A_HIT, _READ_A_TRIED = 100, 20


def allowed_for(
    connection: Connection, view: View, conditions: tuple[Condition, ...], evidence: QueryEvidence, wanted: int
) -> Array:
    """A mask of documents that meet the conditions, which holds at least the query's best `wanted` of them."""
    depth = wanted * _TRIED_A_HIT
    if conditions and view.is_frugal() and view.columns.unread(conditions) > depth * _READ_A_TRIED:
        best = evidence.rank(depth, view.allowed(connection, ())).documents
        passing = _passing(connection, view, conditions, best)
        if passing is not None and (len(passing) >= wanted or len(best) < depth):
            flags = np.zeros(len(view.snapshot.live), bool)
            flags[passing] = True
            return bit_mask(flags)
    return view.allowed(connection, conditions)


def _passing(connection: Connection, view: View, conditions: Sequence[Condition], numbers: Array) -> Array | None:
    """None if they all lack a field: it may be misspelt, which only a look at every document can tell."""
    metadata = [stored_metadata(id, stored) for id, _, stored, _, _ in view.shelf.entries(connection, numbers.tolist())]
    flags = np.ones(len(numbers), bool)
    for condition in conditions:
        values = [each.get(condition.field) for each in metadata]
        if all(value is None for value in values):
            return None
        flags &= ValueIndex(values).passing(condition)
    return np.compress(flags, numbers)
