"""A trie in two arrays, with nodes in breadth-first order so that a node's children are neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsim.analysis.codepoints import encode_lines
from textsim.runtime.bits import choose
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, inline

ROOT = 0
NOWHERE = -1


class Trie(NamedTuple):
    labels: Array  # the code point that leads to each node
    children: Array  # node n has the children children[n]:children[n + 1], in order of label


def build_trie(words: Sequence[str]) -> tuple[Trie, Array]:
    """The trie, and the node of each word. It is built a level at a time."""
    codes, bounds = encode_lines(words)
    sizes, nodes = np.diff(bounds) - 1, np.full(len(words), ROOT, np.int64)
    longer, count = np.arange(len(words)), 1
    levels = [np.zeros(1, np.int64)]  # each node's parent and label, in one number
    for depth in range(sizes.max(initial=0)):
        longer = longer[sizes[longer] > depth]
        edges, places = np.unique(nodes[longer] << 32 | codes[bounds[longer] + depth], return_inverse=True)
        nodes[longer], count = count + places, count + len(edges)
        levels.append(edges)
    edges = np.concatenate(levels)
    children = np.searchsorted(edges[1:] >> 32, np.arange(count + 1)) + 1
    return Trie(edges.astype(np.uint32), children.astype(np.uint32)), nodes


@inline
def child(trie: Trie, node: int, code: int) -> int:
    """The child of a node that has this code point as its label, or NOWHERE."""
    start, end = np.int64(trie.children[node]), np.int64(trie.children[node + 1])
    place = first_not_below(trie.labels, start, end, code)
    return choose((place < end) & (trie.labels[np.uint64(place - (place == end))] == code), place, NOWHERE)
