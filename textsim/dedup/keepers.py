"""The ladder of `drop`: for each member of a group, the kept member that stands for it.

Each step starts from the keepers of the one before. A keeper goes only for one that can stand for its followers too.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from textsim.dedup.members import Members, first_of_equals
from textsim.join.pairs import all_edges, stream_pairs
from textsim.join.rows import JoinRows, lowest_passing, score_from, set_apart, take_rows
from textsim.metrics.formulas import OVERLAP
from textsim.runtime.compiler import Array, helper, inline, kernel

_MOST_PAIRS_HELD = 2_000_000
_FIRST_HEAD = 1000  # in a crowd, a few keepers claim nearly all
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Sets(NamedTuple):
    """Member i has the sorted, distinct `items[bounds[i]:bounds[i + 1]]`."""

    bounds: Array
    items: Array


def make_sets(owners: Array, items: Array, count: int) -> Sets:
    """A set for each of `count` owners, in which `owners[i]` has `items[i]`."""
    pairs = np.sort(owners.astype(np.int64) << 32 | items)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return Sets(np.searchsorted(pairs, np.arange(count + 1) << 32), pairs & 0xFFFFFFFF)


class Ladder(NamedTuple):
    """Member i is in the group `labels[i]`, and has the row `vectors[i]`. `priority` lists the best to keep first."""

    members: Members
    labels: Array
    rows: JoinRows
    vectors: Array
    priority: Array
    preferred: int  # so many at the head of `priority` are kept even where a fuller text holds them
    threshold: float

    def steps(self) -> Iterator[Array]:
        """For each step in turn, each member's keeper: the member itself if it stays."""
        yield self._first_with(self.members.exact_keys)
        keepers = self._first_with(self.members.copy_keys)
        yield keepers
        keepers = self._contain(keepers)[keepers]
        yield keepers
        yield self._resemble(keepers)[keepers]

    def _first_with(self, keys: list[bytes]) -> Array:
        ranked = zip(self.labels[self.priority].tolist(), map(keys.__getitem__, self.priority.tolist()), strict=True)
        keepers = np.empty_like(self.priority)
        keepers[self.priority] = self.priority[first_of_equals(ranked)]
        return keepers

    def _undecided(self, keepers: Array) -> Array:
        """For each member in order of priority, whether a later step may look at it."""
        flags: Array = ((keepers == np.arange(len(keepers))) & ~self.members.is_whole_row)[self.priority]
        return flags

    def _contain(self, keepers: Array) -> Array:
        count = len(keepers)
        owners = np.repeat(np.arange(count), self.members.sentence_counts)
        in_group = self.members.sentences ^ self.labels[owners].astype(np.uint64) * _MIX
        sentences = np.unique(in_group, return_inverse=True)[1]
        # Copies may end their sentences in other places, so a keeper needs those of its followers held too.
        held, needed = make_sets(owners, sentences, count), make_sets(keepers[owners], sentences, count)
        sizes, ranks = np.diff(held.bounds), np.flatnonzero(self._undecided(keepers))
        items = self.priority[ranks]
        order = items[np.lexsort((-self.members.letters[items], -sizes[items], np.minimum(ranks, self.preferred)))]
        sums, signatures = (np.concatenate(each) for each in zip(*map(_summarise, (held, needed)), strict=True))
        wholes = np.unique(sums, return_inverse=True)[1] + sentences.max(initial=-1) + 1
        room = np.bincount(np.concatenate([held.items, wholes[:count]]), minlength=wholes.max(initial=0) + 1)
        return _find_containers(
            order,
            int((ranks < self.preferred).sum()),
            _Sentences(held, wholes[:count], signatures[:count]),
            _Sentences(needed, wholes[count:], signatures[count:]),
            np.cumsum(room) - room,
            self._reach(keepers),
        )

    def _reach(self, keepers: Array) -> "_Reach":
        followers = make_sets(keepers, self.vectors, len(keepers))
        return _Reach(self.rows, self.vectors, followers, lowest_passing(self.threshold))

    def _resemble(self, keepers: Array) -> Array:
        items, letters, reach = self.priority[self._undecided(keepers)], self.members.letters, self._reach(keepers)

        def may_replace(firsts: Array, seconds: Array) -> Array:
            kept, others = items[firsts], items[seconds]
            # Under overlap, a fragment scores 1 against the whole, and must not take its place.
            is_full_enough = (letters[kept] >= letters[others]) | (self.rows.measure != OVERLAP)
            allowed: Array = is_full_enough & _reach_followers(reach, kept, others)
            return allowed

        replacements = np.arange(len(keepers))
        if len(items):
            rows = set_apart(take_rows(self.rows, self.vectors[items]), self.labels[items])
            replacements[items] = items[_choose_greedily(rows, self.threshold, may_replace)]
        return replacements


class _Reach(NamedTuple):
    rows: JoinRows
    vectors: Array
    followers: Sets  # the rows of a keeper and of all that it stands for
    lowest: float


@helper
def _reaches(reach: _Reach, keeper: int, member: int) -> bool:
    """Whether a member and all its followers are within the threshold of a keeper."""
    rows, row = reach.rows, reach.vectors[keeper]
    for place in range(reach.followers.bounds[member], reach.followers.bounds[member + 1]):
        other = reach.followers.items[place]
        if other != row and score_from(rows, row, rows.bounds[row], other, rows.bounds[other]) < reach.lowest:
            return False
    return True


@kernel
def _reach_followers(reach: _Reach, keepers: Array, members: Array) -> Array:
    """For pairs that are within the threshold themselves."""
    flags, bounds = np.empty(len(keepers), np.bool_), reach.followers.bounds
    for pair, member in enumerate(members):
        flags[pair] = bounds[member + 1] == bounds[member] + 1 or _reaches(reach, keepers[pair], member)
    return flags


class _Sentences(NamedTuple):
    sets: Sets
    wholes: Array  # a number for the whole set, beyond those of sentences
    signatures: Array  # a bit for each sentence, which rules most pairs out


@kernel
def _summarise(sets: Sets) -> tuple[Array, Array]:
    """A hash of each set, and its signature."""
    sums, signatures = np.zeros(len(sets.bounds) - 1, np.uint64), np.zeros(len(sets.bounds) - 1, np.uint64)
    for member in range(len(sums)):
        for place in range(sets.bounds[member], sets.bounds[member + 1]):
            mixed = np.uint64(sets.items[place] + 1) * _MIX
            sums[member] = (sums[member] ^ sums[member] >> np.uint64(29) ^ mixed) * _MIX
            signatures[member] |= np.uint64(1) << (mixed >> np.uint64(58))
    return sums, signatures


@inline
def _size(sets: Sets, member: int) -> int:
    return int(sets.bounds[member + 1] - sets.bounds[member])


@helper
def holds(held: Sets, keeper: int, needed: Sets, member: int) -> bool:
    """Whether a keeper's set has every item of a member's, which is not empty."""
    place = needed.bounds[member]
    for other in range(held.bounds[keeper], held.bounds[keeper + 1]):
        place += held.items[other] == needed.items[place]
        if place == needed.bounds[member + 1]:
            return True
    return False


@kernel
def _find_containers(
    order: Array, preferred: int, held: _Sentences, needed: _Sentences, starts: Array, reach: _Reach
) -> Array:
    """Take members in order, the fullest first, and drop each for a kept one that holds all its sentences.

    Each sentence lists the kept members that hold it, and only the list of a member's rarest sentence is read. Those
    with just as many sentences are found by their whole set, so filled-in templates are never compared in pairs.
    """
    keepers, ends = np.arange(len(held.wholes)), starts.copy()
    holders = np.empty(len(held.sets.items) + len(keepers), np.int64)  # as places in `order`
    for rank, member in enumerate(order):
        first, size = needed.sets.bounds[member], _size(needed.sets, member)
        if size == 0:
            continue
        rarest = needed.sets.items[first]
        for sentence in needed.sets.items[first : first + size]:
            rarest = sentence if ends[sentence] - starts[sentence] < ends[rarest] - starts[rarest] else rarest
        for key in (rarest, needed.wholes[member]):
            for holder in holders[starts[key] : ends[key]]:
                keeper = order[holder]
                if keepers[member] != member or (
                    key == rarest and holder >= preferred and _size(held.sets, keeper) <= size
                ):
                    break
                if (
                    not needed.signatures[member] & ~held.signatures[keeper]
                    and holds(held.sets, keeper, needed.sets, member)
                    and _reaches(reach, keeper, member)
                ):
                    keepers[member] = keeper
        if keepers[member] == member:
            for place in range(held.sets.bounds[member], held.sets.bounds[member + 1] + 1):
                key = held.sets.items[place] if place < held.sets.bounds[member + 1] else held.wholes[member]
                holders[ends[key]] = rank
                ends[key] += 1
    return keepers


@kernel
def _claim(keepers: Array, firsts: Array, seconds: Array) -> None:
    """The pairs are sorted by their firsts, so whether an item is kept is settled before its own pairs come up."""
    for pair, first in enumerate(firsts):
        if keepers[first] == first and first < keepers[seconds[pair]]:
            keepers[seconds[pair]] = first


def _choose_greedily(rows: JoinRows, threshold: float, may_replace: Callable[[Array, Array], Array]) -> Array:
    """For each row in order, the first kept row within the threshold that may replace it, or itself."""
    keepers = np.arange(len(rows.masses))

    def pairs(items: Array, split: int = 0) -> Iterator[tuple[Array, Array, Array]]:
        for firsts, seconds, scores in stream_pairs(take_rows(rows, items), threshold, split):
            wanted = may_replace(items[firsts], items[seconds])
            yield items[firsts[wanted]], items[seconds[wanted]], scores[wanted]

    def claim(firsts: Array, seconds: Array) -> None:
        order = np.argsort(firsts)
        _claim(keepers, firsts[order].astype(np.int64), seconds[order].astype(np.int64))

    def kept(items: Array) -> Array:
        return np.compress(keepers[items] == items, items)

    def settle(items: Array, head: int = _FIRST_HEAD) -> None:
        held, count = [], 0
        for piece in pairs(items):
            held.append(piece)
            count += len(piece[0])
            if count > _MOST_PAIRS_HELD:
                break
        else:
            return claim(*all_edges(held)[:2])
        # Too many pairs to hold: settle a head, let those kept claim what they can, and go on with the rest.
        held.clear()
        earlier, later = np.split(items, [min(head, len(items) // 2)])
        settle(earlier)
        earlier = kept(earlier)
        for firsts, seconds, _ in pairs(np.concatenate([earlier, later]), len(earlier)):
            claim(firsts, seconds)
        rest = kept(later)
        return settle(rest, head if 2 * len(rest) < len(later) else 8 * head)

    settle(np.arange(len(keepers)))
    return keepers
