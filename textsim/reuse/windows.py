"""For every *window* of so many letters, its first occurrence, if that is in an earlier document.

A window's *fingerprint* is the least hash of the k-grams in it, as in winnowing, so equal windows have equal
fingerprints. Neighbours mostly share theirs, and form a *run*. Sorting the runs brings equal windows together in
small groups, and only there are whole windows hashed and compared.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textsim.reuse.spool import Spool
from textsim.runtime.bits import prefetch
from textsim.runtime.buffers import doubled, first_not_below
from textsim.runtime.compiler import Array, helper, inline, kernel
from textsim.runtime.threads import stream_threads, thread_count

_BLOCK = 1 << 15  # windows that are fingerprinted at once, within the processor's cache
_RUNS_A_TASK = 1 << 14
_FIRST_TABLE = 1 << 12
_AHEAD = 8
_MIX, _GRAM_MIX = np.uint64(0x9E3779B97F4A7C15), 0x9E3779B1
_HALF, _LOW_HALF = np.uint64(32), np.uint64(0xFFFFFFFF)


class Corpus(NamedTuple):
    """What the kernels need to know. Text i has `codes[bounds[i]:bounds[i + 1]]`."""

    codes: Array
    bounds: Array
    length: int  # of a window
    split: int  # if not 0, only the letters before this position are sources, and only the others are looked up


class _Layout(NamedTuple):
    """A run is 64 bits. From the top: its fingerprint, its first window's position, and its windows less one."""

    size_bits: int
    place_bits: int  # of the position and the size together


def first_occurrences(corpus: Corpus) -> Array:
    """Sorted pairs, each `position << 32 | source`: the window at `position` first occurs at `source`.

    A repeated window may be left out if it first occurs just as far back as the window before it.
    """
    size_bits = min(corpus.length.bit_length(), 12)
    layout = _Layout(size_bits, size_bits + len(corpus.codes).bit_length())
    windows, block = len(corpus.codes) - corpus.length + 1, max(_BLOCK, corpus.length)
    blocks = (range(start, min(start + block, windows)) for start in range(0, windows, block))
    runs = _sorted(stream_threads(lambda block: _runs_in(corpus, layout, block), blocks, thread_count()))
    fingerprints = runs[::_RUNS_A_TASK] >> layout.place_bits << layout.place_bits
    tasks = pairwise(np.unique([*np.searchsorted(runs, fingerprints), len(runs)]).tolist())
    return _sorted(stream_threads(lambda task: _match_runs(corpus, layout, runs[slice(*task)]), tasks, thread_count()))


def unpack(pairs: Array) -> tuple[Array, Array]:
    """The positions and the sources."""
    return (pairs >> _HALF).view(np.int64), (pairs & _LOW_HALF).view(np.int64)


@inline
def window_of(pair: np.uint64) -> int:
    return int(np.int64(pair >> _HALF))


@inline
def source_of(pair: np.uint64) -> int:
    return int(np.int64(pair & _LOW_HALF))


def _sorted(parts: Iterable[Array]) -> Array:
    spool = Spool(np.uint64)
    for part in parts:
        spool.append(part)
    values = spool.drain()
    values.sort()
    return values


def _runs_in(corpus: Corpus, layout: _Layout, windows: range) -> Array:
    fingerprints = _fingerprints(corpus.codes[windows.start : windows.stop + corpus.length - 1], corpus.length)
    changes = np.append(np.flatnonzero(fingerprints[1:] != fingerprints[:-1]) + 1, len(windows))
    return _list_runs(corpus, layout, fingerprints, changes, windows.start)


@kernel
def _fingerprints(codes: Array, length: int) -> Array:
    """Both the hashes and their minima cover twice as many letters at each step, in loops that use vectors."""
    values, others = np.empty(len(codes), np.uint32), np.empty(len(codes), np.uint32)
    for place in range(len(codes)):
        values[place] = np.uint32(codes[place]) * np.uint32(_GRAM_MIX)
    count, gram, multiplier = len(codes), 1, np.uint32(_GRAM_MIX)
    while 3 * gram < length:  # k is a power of two, from one to two thirds of a window
        count, later = count - gram, values[gram:]
        for place in range(np.uint64(count)):
            others[place] = np.uint32(values[place] ^ values[place] >> np.uint32(15)) * multiplier + later[place]
        values, others, gram = others, values, 2 * gram
    covered = gram
    while covered < length:
        step = min(covered - gram + 1, length - covered)
        count, later = count - step, values[step:]
        for place in range(np.uint64(count)):
            others[place] = min(values[place], later[place])
        values, others, covered = others, values, covered + step
    return values[:count]


@inline
def document_at(bounds: Array, position: int) -> int:
    return first_not_below(bounds, 0, len(bounds), position + 1) - 1


@kernel
def _list_runs(corpus: Corpus, layout: _Layout, fingerprints: Array, changes: Array, offset: int) -> Array:
    """A run ends at a change of fingerprint, at its document's last window, or when its size fills its bits."""
    document, longest = document_at(corpus.bounds, offset), 1 << layout.size_bits
    documents = document_at(corpus.bounds, offset + len(fingerprints) - 1) - document + 1
    runs, count, start = np.empty(len(changes) + documents + len(fingerprints) // longest, np.uint64), 0, offset
    for change in changes:
        while start < offset + change:
            while corpus.bounds[document + 1] <= start:
                document += 1
            end = min(offset + change, corpus.bounds[document + 1] - corpus.length + 1, start + longest)
            if end <= start:
                start = corpus.bounds[document + 1]
                continue
            # The least of many hashes is small, so it is mixed again.
            top = np.uint64(fingerprints[start - offset]) * _MIX >> np.uint64(layout.place_bits)
            runs[count] = top << np.uint64(layout.place_bits) | np.uint64(start << layout.size_bits | end - start - 1)
            count, start = count + 1, end
    return runs[:count]


@inline
def _run_start(layout: _Layout, run: np.uint64) -> int:
    return int((np.int64(run) & (1 << layout.place_bits) - 1) >> layout.size_bits)


@inline
def _run_size(layout: _Layout, run: np.uint64) -> int:
    return int((np.int64(run) & (1 << layout.size_bits) - 1) + 1)


@inline
def _are_equal(codes: Array, one: int, other: int, length: int) -> bool:
    """With no early exit, the loop uses vectors."""
    differences = np.uint32(0)
    for offset in range(length):
        differences = np.uint32(differences | codes[np.uint64(one + offset)] ^ codes[np.uint64(other + offset)])
    return bool(differences == 0)


@helper
def _match_group(corpus: Corpus, layout: _Layout, runs: Array, powers: Array, table: Array, pairs: Array) -> int:
    """Look up the windows of runs that share a fingerprint. Returns the pairs written, or -1 if the table fills up.

    A slot of `table` holds half of a window's hash, and the position of its first occurrence plus one.
    """
    codes, length, last_slot = corpus.codes, corpus.length, np.uint64(len(table) - 1)
    count, room = 0, len(table) // 2
    for number, run in enumerate(runs):
        prefetch(codes, _run_start(layout, runs[min(number + 1, len(runs) - 1)]))
        start, rolling, distance, sources_end = _run_start(layout, run), np.uint64(0), 0, -1
        for offset in range(length - 1):
            rolling += np.uint64(codes[np.uint64(start + offset)]) * powers[np.uint64(offset)]
        for position in range(start, start + _run_size(layout, run)):
            letter = codes[np.uint64(position + length - 1)]
            digest = (rolling + np.uint64(letter)) * _MIX
            rolling = digest - np.uint64(codes[np.uint64(position)]) * powers[length]
            slot, source = digest >> _HALF & last_slot, -1
            while table[slot]:
                if (table[slot] ^ digest) >> _HALF == 0:
                    other = source_of(table[slot]) - 1
                    # If the window before was equal at the same distance, only the last letter is new.
                    if position - other == distance and codes[np.uint64(other + length - 1)] == letter:
                        source = other
                        break
                    if _are_equal(codes, position, other, length):
                        source = other
                        break
                slot = slot + np.uint64(1) & last_slot
            if source < 0:
                distance = 0
                if corpus.split == 0 or position < corpus.split:
                    table[slot], room = digest & ~_LOW_HALF | np.uint64(position + 1), room - 1
                    if room < 0:
                        return -1
            elif position - source != distance:
                distance = position - source
                if sources_end < 0:
                    sources_end = corpus.split or corpus.bounds[document_at(corpus.bounds, start)]
                if source < sources_end <= position:
                    pairs[count] = np.uint64(position) << _HALF | np.uint64(source)
                    count += 1
    return count


@kernel
def _match_runs(corpus: Corpus, layout: _Layout, runs: Array) -> Array:
    """The pairs of whole groups of sorted runs."""
    powers, power = np.empty(corpus.length + 1, np.uint64), np.uint64(1)  # by offset in a window, and then the next one
    for offset in range(corpus.length):
        powers[corpus.length - 1 - offset], power = power, power * _MIX
    powers[corpus.length] = power
    most = 0
    for run in runs:
        most += _run_size(layout, run)
    table, pairs = np.empty(_FIRST_TABLE, np.uint64), np.empty(most, np.uint64)  # what is never written takes no memory
    count = end = 0
    while end < len(runs):
        start, windows = end, 0
        while end < len(runs) and (runs[end] ^ runs[start]) >> np.uint64(layout.place_bits) == 0:
            windows, end = windows + _run_size(layout, runs[end]), end + 1
        if end + _AHEAD < len(runs):
            prefetch(corpus.codes, _run_start(layout, runs[end + _AHEAD]))
        has_both_sides = _run_start(layout, runs[start]) < corpus.split <= _run_start(layout, runs[end - 1])
        if end == start + 1 or (corpus.split and not has_both_sides):
            continue
        slots, found = 16, -1
        while slots < min(4 * windows, _FIRST_TABLE):
            slots *= 2
        while found < 0:  # most windows of a large group are repeats, so its table starts small too
            while len(table) < slots:
                table = doubled(table)
            for slot in range(slots):
                table[slot] = 0
            found = _match_group(corpus, layout, runs[start:end], powers, table[:slots], pairs[count:])
            slots *= 4
        count += found
    return pairs[:count]
