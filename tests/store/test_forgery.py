"""Arrays that were altered and given valid checksums, as a faulty writer would leave them.

The answers may be wrong, but a kernel must stay within its arrays, which NUMBA_BOUNDSCHECK=1 shows best.
"""

import contextlib
import random
import sqlite3

import pytest

from tests.store.sample import READINGS, build
from textsim import Index, TextsimError
from textsim.store import terms
from textsim.store.arrays import write_parts
from textsim.store.schema import read_state

TRIALS = 6
CALLS = [
    *READINGS,
    lambda index: (index.search("+물가 자전고", syntax=True, fuzzy=True), index.complete("ㅈ")),
    lambda index: (index.duplicates(0.01), index.matches(["물가 상승"], 0.01)),
    lambda index: index.check(),
    lambda index: (index.delete(["a"]), index.delete(["c"])),  # these merge the segment
]


def altered(data, chance):
    data, place = bytearray(data), chance.randrange(len(data) + 1)
    match chance.randrange(5):
        case 0:
            del data[place : place + chance.choice([1, 4, 8, 1000])]
        case 1:
            data[place:place] = chance.randbytes(chance.choice([1, 4, 8]))
        case 2:
            data[:] = bytes([chance.choice([0, 255])]) * len(data)
        case _:
            data[place : place + 1] = [chance.choice([0, 1, 10, 127, 128, 255, chance.randrange(256)])]
    return bytes(data)


@pytest.mark.parametrize(
    "name",
    [
        "rows",
        "places",
        "ids",
        "lengths",
        "live",
        "first_keys",
        "postings",
        "words",
        "word_digests",
        "term_hashes",
        "term_counts",
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_forged_array_gives_an_answer_or_a_clear_error(path, name):
    original, chance, refused = build(path).read_bytes(), random.Random(name), 0
    for _ in range(TRIALS):
        path.write_bytes(original)
        with contextlib.closing(sqlite3.connect(path)) as connection, connection:
            segments = {segment.number: segment for segment in [*read_state(connection, "").segments, terms._HOLDER]}
            parts = connection.execute("SELECT segment, part, data FROM arrays WHERE name = ?", [name]).fetchall()
            number, part, data = chance.choice(parts)
            write_parts(connection, segments[number], name, [altered(data, chance)], part)
        with Index(path) as index:
            for call in CALLS:
                try:
                    call(index)
                except TextsimError:
                    refused += 1
    assert refused
