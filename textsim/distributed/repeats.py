"""Find equal keys across partitions. Only digests travel, and each only once from a partition."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textsim.distributed.arrow import codes_of, column, partition_of
from textsim.distributed.tasks import Job, Refs, shuffle
from textsim.runtime.compiler import Array

_DIGEST_BYTES = 16


class Repeats(NamedTuple):
    """For each row of a partition, facts about all rows with its key."""

    heads: Array  # the position of the first
    sizes: Array
    earlier: Array  # how many are in earlier partitions


def keyed(positions: Array, keys: Iterable[bytes]) -> pa.Table:
    """A table of the rows' positions and the digests of their keys."""
    digests = [hashlib.blake2b(key, digest_size=_DIGEST_BYTES).digest() for key in keys]
    return pa.table({"position": positions, "key": pa.array(digests, pa.binary(_DIGEST_BYTES))})


def find_repeats(job: Job, keys: Refs) -> Refs:
    """Given a `keyed` table for each partition, compute each partition's `Repeats`."""
    offers = shuffle(job, job.map(_offer_keys, keys, len(keys)), len(keys))
    return job.map(_spread_repeats, keys, shuffle(job, job.map(_match_keys, offers), len(keys)))


def _offer_keys(keys: pa.Table, owners: int) -> pa.Table:
    """Address each distinct key of a partition to the task that owns its hash."""
    _, firsts, sizes = np.unique(codes_of(keys, "key"), return_index=True, return_counts=True)
    digests = keys["key"].combine_chunks().take(firsts)
    hashes = np.frombuffer(digests.buffers()[1], np.uint32, len(firsts) * 4)[::4]
    positions = column(keys, "position")[firsts]
    return pa.table({"key": digests, "position": positions, "size": sizes.astype(np.int32), "to": hashes % owners})


def _match_keys(offers: pa.Table) -> pa.Table:
    """Count the keys that several partitions have, and address the counts back to those partitions."""
    codes = codes_of(offers, "key")
    shared = np.flatnonzero(np.bincount(codes)[codes] > 1)
    shared = shared[np.argsort(codes[shared], kind="stable")]
    codes, positions, sizes = codes[shared], column(offers, "position")[shared], column(offers, "size")[shared]
    starts, ends = (np.searchsorted(codes, codes, side) for side in ("left", "right"))
    reach = np.concatenate([[0], np.cumsum(sizes)])
    found = Repeats(positions[starts], reach[ends] - reach[starts], reach[:-1] - reach[starts])
    return pa.table({"position": positions, **found._asdict(), "to": partition_of(positions)})


def _spread_repeats(keys: pa.Table, answers: pa.Table) -> Repeats:
    """Combine a partition's own counts with the answers from `_match_keys`."""
    codes, positions = codes_of(keys, "key"), column(keys, "position")
    _, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
    found = Repeats(positions[firsts], sizes, np.zeros_like(sizes))
    answered = np.searchsorted(found.heads, column(answers, "position"))
    for name, array in found._asdict().items():
        array[answered] = column(answers, name)
    return Repeats(*(array[codes] for array in found))
