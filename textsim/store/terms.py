"""The terms of the live documents, each with its number.

The table `terms` spells each number. The way back is a hash table among the arrays, and not an index of SQLite's: that
would keep copies of erased terms, and would take a term that was lost for one that no document has.
"""

import secrets
from collections.abc import Collection, Sequence
from itertools import repeat
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
import xxhash

from textsim.errors import DamagedIndexError, StorageError
from textsim.runtime.compiler import Array
from textsim.store.arrays import put_parts, read_array, write_array
from textsim.store.blanking import blank_rows, clear_table
from textsim.store.schema import SegmentEntry
from textsim.store.sql import as_text, insert_rows, where_in

_MOST_TERMS = 2**27 - 1
_HOLDER = SegmentEntry(number=-1, stamp="terms")
_SLOTS = 248  # in a bucket, which is one part. A slot is 0, or a term's hash above its number plus one
_HALF, _LOW = np.uint64(32), np.uint64(0xFFFFFFFF)


class _Header(NamedTuple):
    salt: int
    buckets: int  # a power of two
    terms: int
    next_number: int  # no number is given twice


def _altered() -> DamagedIndexError:
    return DamagedIndexError("its table of terms was altered")


def _read_header(connection: Connection) -> _Header:
    values = read_array(connection, _HOLDER, "term_counts", "<u4").tolist()
    if len(values) != len(_Header._fields) or not 0 < values[1] <= values[3] + 1 <= _MOST_TERMS + 1:
        raise _altered()
    return _Header(*values)


def _write_header(connection: Connection, header: _Header) -> None:
    write_array(connection, _HOLDER, "term_counts", np.array(header), "<u4")


def _hashes(header: _Header, terms: Collection[str]) -> Array:
    encoded = map(str.encode, terms, repeat("utf-8"), repeat("surrogatepass"))
    return np.fromiter(map(xxhash.xxh3_64_intdigest, encoded, repeat(header.salt)), np.uint64, len(terms)) & _LOW


def _slots(hashes: Array, numbers: Collection[int]) -> Array:
    return hashes << _HALF | np.fromiter(numbers, np.int64, len(numbers)).view(np.uint64) + np.uint64(1)


def _buckets_of(header: _Header, hashes: Array) -> list[int]:
    return sorted(set((hashes * np.uint64(header.buckets) >> _HALF).tolist()))


def _read_buckets(connection: Connection, buckets: Sequence[int]) -> Array:
    """Their filled slots, which come in rising order."""
    slots = read_array(connection, _HOLDER, "term_hashes", "<u8", buckets)
    return slots.compress(slots != 0)


def _write_buckets(connection: Connection, header: _Header, buckets: Sequence[int], slots: Array) -> bool:
    """Replace what some buckets hold with these sorted slots. False, with nothing written, if one would overflow."""
    rows = np.searchsorted(buckets, ((slots >> _HALF) * np.uint64(header.buckets) >> _HALF).astype(np.int64))
    columns = np.arange(len(rows)) - np.searchsorted(rows, np.arange(len(buckets) + 1))[rows]
    if columns.max(initial=0) >= _SLOTS:
        return False
    table = np.zeros((len(buckets) + 1, _SLOTS), "<u8")
    table[rows, columns] = slots
    put_parts(connection, _HOLDER, "term_hashes", zip(buckets, map(np.ndarray.tobytes, table), strict=False))
    return True


def _spell(connection: Connection, numbers: Sequence[int] | None) -> dict[str, int]:
    """What the table says of some numbers, or of all. It is not verified."""
    select = "SELECT term, number FROM terms WHERE term IS NOT NULL"
    rows = connection.execute(select) if numbers is None else where_in(connection, f"{select} AND number IN", numbers)
    try:
        found = dict(rows)
        if not set(map(type, found)) <= {str}:
            found = {as_text(term): number for term, number in found.items()}
    except UnicodeDecodeError:
        raise _altered() from None
    return found


def _verified(header: _Header, found: dict[str, int], slots: Array) -> dict[str, int]:
    try:
        if np.array_equal(np.sort(_slots(_hashes(header, found), found.values())), slots):
            return found
    except TypeError:  # a cell that is no string
        pass
    raise _altered()


def _look_up(connection: Connection, header: _Header, terms: Sequence[str]) -> dict[str, int]:
    """It may also give a term that only has the same hash as one of these."""
    hashes = np.sort(_hashes(header, terms))
    slots = _read_buckets(connection, _buckets_of(header, hashes))
    slots = slots[hashes.take(np.searchsorted(hashes, slots >> _HALF), mode="clip") == slots >> _HALF]
    numbers = np.sort((slots & _LOW).astype(np.int64) - 1)
    return _verified(header, _spell(connection, numbers.tolist()), slots)


def find_terms(connection: Connection, terms: Sequence[str] | None = None) -> dict[str, int]:
    """The numbers of those of `terms` that the index has, or of all that it has. There may be gaps between them."""
    header = _read_header(connection)
    if terms is None:
        return _verified(header, _spell(connection, None), _read_buckets(connection, range(header.buckets)))
    found = _look_up(connection, header, terms)
    return {term: found[term] for term in terms if term in found}


def name_terms(connection: Connection, numbers: Sequence[int]) -> dict[str, int]:
    """The terms with these distinct numbers."""
    found = _spell(connection, numbers)
    if len(found) != len(numbers) or not set(map(type, found)) <= {str} or find_terms(connection, list(found)) != found:
        raise _altered()
    return found


def count_terms(connection: Connection) -> int:
    """How many terms the index has."""
    return _read_header(connection).terms


def number_terms(connection: Connection, terms: Sequence[str]) -> Array:
    """The number of each of some distinct terms, adding those that are new."""
    header = _read_header(connection)
    numbers = _look_up(connection, header, terms) if header.terms else {}
    new = sorted(term for term in terms if term not in numbers)
    new_numbers = range(header.next_number, header.next_number + len(new))
    if new_numbers.stop > _MOST_TERMS:
        raise StorageError(
            f"An index holds at most {_MOST_TERMS:,} distinct terms. Compact it, or divide the documents among several."
        )
    if new:
        hashes = _hashes(header, new)
        added, buckets = _slots(hashes, new_numbers), _buckets_of(header, hashes)
        slots = np.sort(np.concatenate([_read_buckets(connection, buckets), added]))
        if not _write_buckets(connection, header, buckets, slots):
            header = _grow(connection, header, added)
        _write_header(connection, header._replace(terms=header.terms + len(new), next_number=new_numbers.stop))
        insert_rows(connection, "terms", {"number": new_numbers, "term": new})
        numbers.update(zip(new, new_numbers, strict=True))
    return np.fromiter(map(numbers.__getitem__, terms), np.int64, len(terms))


def _grow(connection: Connection, header: _Header, added: Array) -> _Header:
    """Double the buckets until they hold these slots too."""
    slots = np.sort(np.concatenate([_read_buckets(connection, range(header.buckets)), added]))
    while header.buckets < len(slots):
        header = header._replace(buckets=2 * header.buckets)
        if header.buckets * _SLOTS > len(slots) and _write_buckets(connection, header, range(header.buckets), slots):
            return header
    raise _altered()


def erase_terms(connection: Connection, numbers: Sequence[int]) -> list[str]:
    """Erase the terms with these distinct numbers, and return them."""
    found, header = name_terms(connection, numbers), _read_header(connection)
    hashes = _hashes(header, found)
    buckets = _buckets_of(header, hashes)
    slots = np.setdiff1d(_read_buckets(connection, buckets), _slots(hashes, found.values()), assume_unique=True)
    _write_buckets(connection, header, buckets, slots)
    _write_header(connection, header._replace(terms=header.terms - len(found)))
    blank_rows(connection, "terms", numbers)
    return list(found)


def reset_terms(connection: Connection) -> None:
    """Start with no terms, in a database that has no arrays."""
    clear_table(connection, "terms")
    header = _Header(secrets.randbits(32), buckets=1, terms=0, next_number=0)
    _write_header(connection, header)
    _write_buckets(connection, header, [0], np.zeros(0, np.uint64))
