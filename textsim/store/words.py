"""The words of a segment's live documents as they were written, with their counts, for fuzzy lookup.

A word's hash decides its part and its place there. So erasing a document rewrites only the parts of its own words, and
the order of words says nothing of the text that they came from.
"""

from collections.abc import Sequence
from itertools import pairwise
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import LINE_BREAK, decode, encode
from textsim.analysis.spans import gather_groups, number_spans, spell_spans
from textsim.analysis.tokenizers import Words
from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import map_threads
from textsim.store.arrays import list_parts, put_parts, read_array, require_agreement, write_array, write_parts
from textsim.store.schema import SegmentEntry, checksum

_PART_BYTES = 2000
_HASHES = 1 << 16
_WORDS_A_SHARE = 60_000  # so that the hash table of a share stays in the processor's cache


class _Hashed(NamedTuple):
    """Words in order of their hashes. Word i is `data[bounds[i]:bounds[i + 1]]`, in UTF-8 with its line break."""

    data: Array
    bounds: Array
    counts: Array
    hashes: Array


@kernel
def _hash_lines(data: Array, bounds: Array) -> Array:
    """32-bit FNV-1a, with its halves folded together."""
    hashes = np.empty(len(bounds) - 1, np.uint16)
    for line in range(len(hashes)):
        value = 2166136261
        for place in range(bounds[line], bounds[line + 1]):
            value = (value ^ data[np.uint64(place)]) * 16777619 & 0xFFFFFFFF
        hashes[line] = (value ^ value >> 16) & 0xFFFF
    return hashes


def _hashed(words: Words) -> _Hashed:
    data = np.frombuffer(bytearray(words.lines, "utf-8", "surrogatepass"), np.uint8)
    bounds = np.concatenate([[0], np.flatnonzero(data == LINE_BREAK) + 1])
    hashes = _hash_lines(data, bounds)
    order = np.argsort(hashes, kind="stable").astype(np.int32)
    data, bounds = gather_groups(data, bounds, order, np.arange(len(order) + 1))
    return _Hashed(data, bounds, words.counts[order].astype("<i4"), hashes[order])


def _part_numbers(words: _Hashed, part_count: int) -> Array:
    return words.hashes.astype(np.int64) * part_count // _HASHES


def _pack(words: _Hashed, part_count: int, parts: Sequence[int]) -> list[bytes]:
    """The bytes of some parts, which together hold all these words: how many it has, their counts, and the lines."""
    firsts = np.searchsorted(_part_numbers(words, part_count), [*parts, part_count])
    counts, lines = words.counts.tobytes(), words.data.tobytes()
    return [
        (last - first).to_bytes(4, "little") + counts[4 * first : 4 * last] + lines[start:end]
        for (first, start), (last, end) in pairwise(zip(firsts.tolist(), words.bounds[firsts].tolist(), strict=True))
    ]


def pack_words(words: Words) -> list[bytes]:
    """The parts for a new segment."""
    hashed = _hashed(words)
    part_count = min((hashed.data.nbytes + hashed.counts.nbytes) // _PART_BYTES + 1, _HASHES)
    return _pack(hashed, part_count, range(part_count))


def unpack_words(parts: Sequence[bytes]) -> Words:
    """The words of some parts. A word may occur more than once."""
    cuts = [4 + 4 * int.from_bytes(part[:4], "little") for part in parts]
    try:
        counts = np.frombuffer(b"".join([part[4:cut] for part, cut in zip(parts, cuts, strict=True)]), "<i4")
        lines = b"".join([part[cut:] for part, cut in zip(parts, cuts, strict=True)])
        if lines.count(b"\n") == len(counts) and lines[-1:] in b"\n" and counts.min(initial=1) > 0:
            return Words(lines.decode("utf-8", "surrogatepass"), counts)
    except ValueError:
        pass
    raise DamagedIndexError("the words of a segment are malformed")


def join_words(gained: Sequence[Words], lost: Sequence[Words] = ()) -> Words:
    """One list after another, with the counts of the `lost` ones negative."""
    counts = [np.zeros(0, np.int32), *(each.counts for each in gained), *(-each.counts for each in lost)]
    return Words("".join(each.lines for each in [*gained, *lost]), np.concatenate(counts))


def sum_words(words: Words) -> Words:
    """Each word once, without those whose counts cancel."""
    codes = encode(words.lines)
    ends = np.flatnonzero(codes == LINE_BREAK).astype(np.int32)
    starts = np.concatenate([np.zeros(1, np.int32), ends + 1])[:-1]
    share_count = min(len(ends) // _WORDS_A_SHARE + 1, 255)
    shares = (codes[ends - 1] % share_count).astype(np.uint8)  # equal words end alike

    def sum_share(share: int) -> Words:
        chosen = np.flatnonzero(shares == share)
        spans = codes, starts[chosen], ends[chosen]
        numbers, firsts = number_spans(*spans, np.zeros(len(chosen), np.uint8))
        sums = np.bincount(numbers, words.counts[chosen]).astype(np.int32)
        return Words(decode(spell_spans(*spans, firsts[sums != 0])), sums[sums != 0])

    return join_words(map_threads(sum_share, range(share_count)))


def write_words(connection: Connection, segment: SegmentEntry, parts: Sequence[bytes]) -> None:
    """Store what `pack_words` gave."""
    write_parts(connection, segment, "words", parts)
    write_array(connection, segment, "word_digests", np.array(list(map(checksum, parts))), "<u4")


def read_word_digests(connection: Connection, segment: SegmentEntry) -> Array:
    """A digest of each part, by which a reader finds those that have changed."""
    digests = read_array(connection, segment, "word_digests", "<u4")
    require_agreement(segment, len(digests) > 0)
    return digests


def read_word_parts(connection: Connection, segment: SegmentEntry, parts: Sequence[int] | None = None) -> list[bytes]:
    """Some parts, which are in rising order, or all."""
    wanted = range(len(read_word_digests(connection, segment))) if parts is None else parts
    return list_parts(connection, segment, "words", wanted)


def read_words(connection: Connection, segments: Sequence[SegmentEntry]) -> Words:
    """Each word of some segments once, with its count in them all."""
    return sum_words(unpack_words([part for segment in segments for part in read_word_parts(connection, segment)]))


def erase_words(connection: Connection, segment: SegmentEntry, lost: Words) -> bool:
    """Take some words' counts off a segment's. False, with nothing changed, if it does not have that many."""
    digests = read_word_digests(connection, segment)
    parts = sorted(set(_part_numbers(_hashed(lost), len(digests)).tolist()))
    left = sum_words(join_words([unpack_words(read_word_parts(connection, segment, parts))], [lost]))
    if left.counts.min(initial=0) < 0:
        return False
    packed = _pack(_hashed(left), len(digests), parts)
    digests[parts] = list(map(checksum, packed))
    put_parts(connection, segment, "words", zip(parts, packed, strict=True))
    write_array(connection, segment, "word_digests", digests, "<u4")
    return True
