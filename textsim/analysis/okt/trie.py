"""A trie in two arrays, with nodes in breadth-first order so that a node's children are neighbours."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textsim.runtime.bits import choose
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, inline

ROOT = 0
NOWHERE = -1


class Trie(NamedTuple):
    labels: Array  # the code point that leads to each node
    children: Array  # node n has the children children[n]:children[n + 1], in order of label


def build_trie(words: Iterable[str]) -> tuple[Trie, dict[str, int]]:
    """The trie, and the node of each prefix."""
    prefixes = sorted({word[:end] for word in words for end in range(1, len(word) + 1)})
    prefixes.sort(key=len)
    nodes = {prefix: node for node, prefix in enumerate(["", *prefixes])}
    parents = np.array([nodes[prefix[:-1]] for prefix in prefixes], np.int64)
    labels = np.array([0, *(ord(prefix[-1]) for prefix in prefixes)], np.uint32)
    return Trie(labels, (np.searchsorted(parents, np.arange(len(nodes) + 1)) + 1).astype(np.uint32)), nodes


@inline
def child(trie: Trie, node: int, code: int) -> int:
    """The child of a node that has this code point as its label, or NOWHERE."""
    start, end = np.int64(trie.children[node]), np.int64(trie.children[node + 1])
    place = first_not_below(trie.labels, start, end, code)
    return choose((place < end) & (trie.labels[np.uint64(place - (place == end))] == code), place, NOWHERE)
