import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim.store.postings import BLOCK_BYTES, decode_payloads, encode_payloads, pack_postings, read_records
from textsim.vectors.counts import Postings

DOCUMENTS = 20_000
lists = st.dictionaries(st.integers(0, DOCUMENTS - 1), st.sampled_from([1, 2, 127, 128, 2**31 - 1]), min_size=1)


def encoded(postings):
    bounds = np.cumsum([0, *map(len, postings.values())])
    members = np.array([member for row in postings.values() for member in sorted(row)], np.uint32)
    counts = np.array([row[member] for row in postings.values() for member in sorted(row)], np.int32)
    payloads = encode_payloads(Postings(np.array(list(postings), np.int64), bounds, members, counts))
    blocks, first_keys = pack_postings([payloads])
    return np.frombuffer(bytearray().join(blocks), np.uint8), blocks, first_keys


def decoded(data):
    """None if the bytes are refused."""
    records, sound = read_records(data)
    if not sound:
        return None
    bounds = np.concatenate([[0], np.cumsum(records.sizes)])
    into = Postings(records.keys, bounds, np.empty(bounds[-1], np.uint32), np.empty(bounds[-1], np.int32))
    if not decode_payloads(records, np.arange(len(records.keys)), bounds[:-1], 0, DOCUMENTS, into):
        return None
    return {
        key: dict(zip(into.members[start:end].tolist(), into.counts[start:end].tolist(), strict=True))
        for key, start, end in zip(records.keys.tolist(), bounds, bounds[1:], strict=False)
    }


@given(st.dictionaries(st.integers(0, 2**31 - 1), lists, max_size=5))
def test_round_trip(postings):
    assert decoded(encoded(postings)[0]) == postings


def test_the_bytes_are_those_of_the_format():
    assert encoded({300: {3: 1, 70: 2}})[0].tolist() == [172, 2, 2, 4, 6, 135, 1, 2]


def test_each_block_stands_alone():
    postings = {key: dict.fromkeys(range(0, DOCUMENTS, key), 1) for key in range(1, 40)}
    _, parts, first_keys = encoded(postings)
    blocks = [decoded(np.frombuffer(part, np.uint8)) for part in parts]
    assert 3 < len(blocks) < len(postings)
    assert all(len(part) <= BLOCK_BYTES or len(block) == 1 for part, block in zip(parts, blocks, strict=True))
    assert list(map(min, blocks)) == first_keys.tolist()
    assert {key: row for block in blocks for key, row in block.items()} == postings


@settings(max_examples=300)
@given(st.dictionaries(st.integers(0, 300), lists, min_size=1, max_size=3), st.randoms(use_true_random=False))
def test_altered_bytes_never_give_postings_out_of_range(postings, generator):
    data = encoded(postings)[0].copy()
    assert decoded(data[:-1]) is None
    data[generator.randrange(len(data))] = generator.randrange(256)
    for row in (decoded(data) or {}).values():
        assert list(row) == sorted(row)
        assert max(row) < DOCUMENTS
        assert min(row.values()) > 0
