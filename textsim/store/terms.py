"""The table of terms, which gives each morph its number."""

from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from textsim.errors import StorageError
from textsim.runtime.compiler import Array
from textsim.store.sql import as_text, insert_rows, where_in
from textsim.vectors.keys import NUMBER_MASK


def find_terms(connection: Connection, terms: Sequence[str] | None = None) -> dict[str, int]:
    """The numbers of those of `terms` that the table has, or of all that it has."""
    statement = "SELECT term, number FROM terms"
    rows = connection.execute(statement) if terms is None else where_in(connection, f"{statement} WHERE term IN", terms)
    return {as_text(term): number for term, number in rows}


def count_terms(connection: Connection) -> int:
    """Numbers run from 0 without a gap. A term stays after its last document has gone, until a rebuild."""
    return int(connection.execute("SELECT coalesce(max(number) + 1, 0) FROM terms").fetchone()[0])


def number_terms(connection: Connection, terms: Sequence[str]) -> Array:
    """The number of each of some distinct terms, adding those that are new."""
    first = count_terms(connection)
    numbers = find_terms(connection, terms) if first else {}
    new = sorted(term for term in terms if term not in numbers)
    if first + len(new) > NUMBER_MASK:
        raise StorageError(
            f"An index holds at most {NUMBER_MASK:,} distinct terms. Divide the documents among several."
        )
    new_numbers = range(first, first + len(new))
    insert_rows(connection, "terms", {"number": new_numbers, "term": new})
    numbers.update(zip(new, new_numbers, strict=True))
    return np.fromiter(map(numbers.__getitem__, terms), np.int64, len(terms))


def delete_terms(connection: Connection) -> None:
    connection.execute("DELETE FROM terms")
