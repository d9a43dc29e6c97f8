"""The words of the live documents as they were written, summed over segments."""

from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from textsim.analysis.codepoints import LINE_BREAK, decode, encode
from textsim.analysis.spans import number_spans, spell_spans
from textsim.analysis.tokenizers import Words
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads
from textsim.store.schema import SegmentEntry
from textsim.store.segments import read_words

_WORDS_A_SHARE = 60_000  # so that the hash table of a share stays in the processor's cache


def line_spans(codes: Array) -> tuple[Array, Array]:
    """Where each line starts and ends, without its line break."""
    ends = np.flatnonzero(codes == LINE_BREAK).astype(np.int32)
    return np.insert(ends + 1, 0, 0)[:-1], ends


def sum_words(connection: Connection, segments: Sequence[SegmentEntry]) -> Words:
    """Each word once, without those whose counts cancel."""
    parts = [read_words(connection, segment) for segment in segments]
    codes = encode(b"".join(part.lines for part in parts).decode("utf-8", "surrogatepass"))
    counts = np.concatenate([np.zeros(0, np.int32), *(part.counts for part in parts)])
    starts, ends = line_spans(codes)
    share_count = min(len(ends) // _WORDS_A_SHARE + 1, 255)
    shares = (codes[ends - 1] % share_count).astype(np.uint8)  # equal words end alike

    def sum_share(share: int) -> Words:
        chosen = np.flatnonzero(shares == share)
        spans = codes, starts[chosen], ends[chosen]
        numbers, firsts = number_spans(*spans, np.zeros(len(chosen), np.uint8))
        sums = np.bincount(numbers, counts[chosen]).astype(np.int32)
        return Words(decode(spell_spans(*spans, firsts[sums != 0])), sums[sums != 0])

    lines, sums = zip(*map_threads(sum_share, range(share_count)), strict=True)
    return Words("".join(lines), np.concatenate(sums))
