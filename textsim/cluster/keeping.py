"""The greedy pass: in order of priority, an item is dropped for the first kept one near it that may replace it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from textsim.cluster.join import all_edges, stream_pairs
from textsim.cluster.rows import Rows, take_rows
from textsim.runtime.compiler import Array

_MOST_PAIRS_HELD = 4_000_000


class Rule(NamedTuple):
    """When a kept item may replace a later one: a quick test on arrays of items, and then the last word on one pair."""

    may: Callable[[Array, Array], Array]
    does: Callable[[int, int], bool]


def choose_keepers(rows: Rows, threshold: float, rule: Rule) -> Array:
    """For each row, in order of priority, the row that it is dropped for, or itself."""
    keepers = list(range(len(rows.masses)))

    def pairs(items: Array, split: int = 0) -> Iterator[tuple[Array, Array, Array]]:
        for firsts, seconds, scores in stream_pairs(take_rows(rows, items), threshold, split):
            wanted = rule.may(items[firsts], items[seconds])
            yield items[firsts[wanted]], items[seconds[wanted]], scores[wanted]

    def apply(firsts: Array, seconds: Array) -> None:
        order = np.argsort(firsts)  # whether an item is kept is settled before its own pairs come up
        for first, second in zip(firsts[order].tolist(), seconds[order].tolist(), strict=True):
            if keepers[first] == first and first < keepers[second] and rule.does(first, second):
                keepers[second] = first

    def kept(items: Array) -> Array:
        return np.array([item for item in items.tolist() if keepers[item] == item], np.int64)

    def settle(items: Array) -> None:
        held, count = [], 0
        for piece in pairs(items):
            held.append(piece)
            if (count := count + len(piece[0])) > _MOST_PAIRS_HELD:
                break
        else:
            return apply(*all_edges(held)[:2])
        # Too many pairs to hold: settle the first half, let those kept claim what they can, and go on with the rest.
        held.clear()
        earlier, later = np.array_split(items, 2)
        settle(earlier)
        earlier = kept(earlier)
        for firsts, seconds, _ in pairs(np.concatenate([earlier, later]), len(earlier)):
            apply(firsts, seconds)
        return settle(kept(later))

    settle(np.arange(len(keepers)))
    return np.array(keepers, np.int64)
