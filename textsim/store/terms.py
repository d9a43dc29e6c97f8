"""The table of terms, which gives each morph its number. A term that is altered or lost there would silently match
nothing, so every look-up is compared with an array of the terms' hashes, which has checksums."""

from collections.abc import Collection, Sequence
from sqlite3 import Connection

import numpy as np
import xxhash

from textsim.errors import DamagedIndexError, StorageError
from textsim.runtime.compiler import Array
from textsim.store.arrays import read_parts, write_parts
from textsim.store.schema import SegmentEntry
from textsim.store.sql import as_text, insert_rows, where_in
from textsim.vectors.counts import NUMBER_MASK

_HOLDER = SegmentEntry(number=-1, stamp="terms", documents=0, live=0, size=0)
_HASHES_A_PART = 4096  # the last part is never full, so a new term rewrites that part alone


def _altered() -> DamagedIndexError:
    return DamagedIndexError("its table of terms was altered")


def _hashes(terms: Collection[str]) -> Array:
    encoded = [term.encode("utf-8", "surrogatepass") for term in terms]
    return np.fromiter(map(xxhash.xxh3_64_intdigest, encoded), "<u8", len(terms))


def _read_hashes(connection: Connection, count: int, first_part: int) -> Array:
    parts = range(first_part, count // _HASHES_A_PART + 1)
    hashes = np.frombuffer(read_parts(connection, _HOLDER, "term_hashes", parts), "<u8")
    if first_part * _HASHES_A_PART + len(hashes) != count:
        raise _altered()
    return hashes


def _places_of(hashes: Array, wanted: Array) -> Array:
    """A few low bits rule out nearly all hashes, without sorting them."""
    possible = np.zeros(1 << 16, bool)
    possible[wanted.view("<u2")[::4]] = True
    near, exact = np.flatnonzero(possible[hashes.view("<u2")[::4]]), set(wanted.tolist())
    return np.compress([each in exact for each in hashes[near].tolist()], near)


def _look_up(connection: Connection, terms: Sequence[str] | None) -> dict[str, int]:
    statement = "SELECT term, number FROM terms"
    rows = connection.execute(statement) if terms is None else where_in(connection, f"{statement} WHERE term IN", terms)
    try:
        found = dict(rows)
        return found if set(map(type, found)) <= {str} else {as_text(term): number for term, number in found.items()}
    except UnicodeDecodeError:
        raise _altered() from None


def find_terms(connection: Connection, terms: Sequence[str] | None = None) -> dict[str, int]:
    """The numbers of those of `terms` that the table has, or of all that it has."""
    found, hashes = _look_up(connection, terms), _read_hashes(connection, count_terms(connection), 0)
    expected = np.arange(len(hashes)) if terms is None else _places_of(hashes, _hashes(terms))
    try:
        numbers = np.fromiter(found.values(), np.int64, len(found))
        if np.array_equal(np.sort(numbers), expected) and np.array_equal(hashes[numbers], _hashes(found)):
            return found
    except (AttributeError, TypeError, ValueError):  # a cell of another type
        pass
    raise _altered()


def name_terms(connection: Connection, numbers: Sequence[int]) -> dict[str, int]:
    """The terms with these numbers."""
    rows = where_in(connection, "SELECT term FROM terms WHERE number IN", numbers)
    found = find_terms(connection, [as_text(term) for (term,) in rows])
    if len(found) != len(numbers):
        raise _altered()
    return found


def count_terms(connection: Connection) -> int:
    """Numbers run from 0 without a gap. A term stays after its last document has gone, until a rebuild."""
    count = int(connection.execute("SELECT coalesce(max(number) + 1, 0) FROM terms").fetchone()[0])
    if not 0 <= count <= NUMBER_MASK:
        raise _altered()
    return count


def number_terms(connection: Connection, terms: Sequence[str]) -> Array:
    """The number of each of some distinct terms, adding those that are new."""
    first = count_terms(connection)
    numbers = _look_up(connection, terms) if first else {}
    new = sorted(term for term in terms if term not in numbers)
    if first + len(new) > NUMBER_MASK:
        raise StorageError(
            f"An index holds at most {NUMBER_MASK:,} distinct terms. Divide the documents among several."
        )
    if new:
        new_numbers, last_part = range(first, first + len(new)), first // _HASHES_A_PART
        hashes = np.concatenate([_read_hashes(connection, first, last_part), _hashes(new)])
        parts = (
            hashes[start : start + _HASHES_A_PART].tobytes() for start in range(0, len(hashes) + 1, _HASHES_A_PART)
        )
        write_parts(connection, _HOLDER, "term_hashes", parts, last_part)
        insert_rows(connection, "terms", {"number": new_numbers, "term": new})
        numbers.update(zip(new, new_numbers, strict=True))
    return np.fromiter(map(numbers.__getitem__, terms), np.int64, len(terms))


def reset_terms(connection: Connection) -> None:
    """For a database that has no arrays."""
    connection.execute("DELETE FROM terms")
    write_parts(connection, _HOLDER, "term_hashes", [b""])
