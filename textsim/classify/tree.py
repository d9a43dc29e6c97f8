"""Grow and walk an ID3 tree.

A row lists the numbers of its values, rising. Attribute a owns the numbers first_values[a]:first_values[a + 1]. A
categorical attribute has one for each of its values. A term has one, and the rows without it make a branch too.

With f(n) = n log2 n, a group of n rows holds f(n) - the sum of f(rows with each label) bits. A split's gain is the
bits that it saves, per row.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, helper, inline, kernel

ABSENT = LEAF = -1
ATTRIBUTE, VALUE, FIRST_CHILD, END_CHILD, START, END, DEPTH = range(7)
_TIE = 1e-10  # gains this close differ by rounding alone


class Table(NamedTuple):
    bounds: Array
    values: Array
    first_values: Array
    is_presence: bool


class Tree(NamedTuple):
    nodes: Array  # [field, node]. A node's VALUE leads to it from its parent; siblings stand together, by value
    gains: Array
    labels: Array  # of the training rows; a node has those from its START to its END


class Limits(NamedTuple):
    depth: int
    leaf: int
    gain: float


class _Tally(NamedTuple):
    """Scratch arrays for choosing a split. All but `f`, `owners` and the lists are zero between nodes."""

    f: Array
    owners: Array  # by value: its attribute
    in_label: Array  # by value: its rows with the label at hand
    sizes: Array  # by value: its rows
    purities: Array  # by value: what its labels take off the bits
    smallest: Array  # by attribute: the rows of its smallest branch
    bits: Array  # by attribute
    label_values: Array  # lists of what has been touched
    node_values: Array
    attributes: Array


@inline
def _value_of(table: Table, row: int, attribute: int) -> int:
    end = table.bounds[row + 1]
    place = first_not_below(table.values, table.bounds[row], end, table.first_values[attribute])
    found = place < end and table.values[place] < table.first_values[attribute + 1]
    return int(np.int64(table.values[place])) if found else ABSENT


@helper
def _count_values(table: Table, labels: Array, rows: Array, tally: _Tally) -> tuple[int, float]:
    """Tally rows that are sorted by label. Returns how many values they hold, and the sum of f over their labels."""
    f, in_label, label_values = tally.f, tally.in_label, tally.label_values
    touched = start = in_node = 0
    purity = 0.0
    for place in range(len(rows)):
        for value in table.values[table.bounds[rows[place]] : table.bounds[rows[place] + 1]]:
            label_values[np.uint64(touched)] = value
            touched += in_label[value] == 0
            in_label[value] += 1
        if place + 1 == len(rows) or labels[rows[place + 1]] != labels[rows[place]]:
            size = place + 1 - start
            for value in label_values[:touched]:
                count, in_label[value] = in_label[value], 0
                tally.node_values[in_node] = value
                in_node += tally.sizes[value] == 0
                tally.sizes[value] += count
                tally.purities[value] += f[count] + (f[size - count] - f[size] if table.is_presence else 0.0)
            purity += f[size]
            start, touched = place + 1, 0
    return in_node, purity


@helper
def _best_split(table: Table, labels: Array, rows: Array, limits: Limits, tally: _Tally) -> tuple[int, float]:
    """The attribute with the highest gain, or the first of several, and that gain."""
    touched, purity = _count_values(table, labels, rows, tally)
    f, total, count = tally.f, len(rows), 0
    for value in tally.node_values[:touched]:
        attribute, size = tally.owners[value], np.int64(tally.sizes[value])
        bits = f[size] - tally.purities[value]
        if table.is_presence and size < total:
            bits, size = bits + f[total - size] - purity, min(size, total - size)
        if tally.smallest[attribute] == 0:
            tally.attributes[count], tally.smallest[attribute] = attribute, size
            count += 1
        tally.smallest[attribute] = min(tally.smallest[attribute], size)
        tally.bits[attribute] += bits
        tally.sizes[value], tally.purities[value] = 0, 0.0
    best, best_gain = LEAF, -1.0
    for attribute in tally.attributes[:count]:
        gain = max((f[total] - purity - tally.bits[attribute]) / total, 0.0)
        allowed = limits.leaf <= tally.smallest[attribute] < total and gain >= limits.gain - _TIE
        if allowed and (gain > best_gain + _TIE or (gain >= best_gain - _TIE and attribute < best)):
            best, best_gain = attribute, gain
        tally.smallest[attribute], tally.bits[attribute] = 0, 0.0
    return best, best_gain


@kernel
def _choose(table: Table, labels: Array, rows: Array, limits: Limits, tally: _Tally) -> tuple[int, float, Array]:
    """The best split of some rows: its attribute, its gain, and each row's value of that attribute."""
    attribute, gain = _best_split(table, labels, rows, limits, tally)
    values = np.empty(0 if attribute == LEAF else len(rows), np.int64)
    for place in range(len(values)):
        values[place] = _value_of(table, rows[place], attribute)
    return attribute, gain, values


def grow(table: Table, labels: Array, limits: Limits) -> Tree:
    """Grow a tree breadth first. `labels` holds each row's class number."""
    tally, order = _new_tally(table), np.argsort(labels, kind="stable")
    nodes, gains = [[LEAF, ABSENT, 0, 0, 0, len(labels), 0]], {}
    for number, node in enumerate(nodes):  # it grows as it is read
        rows = order[node[START] : node[END]]
        if node[DEPTH] >= limits.depth or labels[rows[0]] == labels[rows[-1]]:
            continue
        node[ATTRIBUTE], gain, values = _choose(table, labels, rows, limits, tally)
        if node[ATTRIBUTE] == LEAF:
            continue
        by_value = values.argsort(kind="stable")  # so that each branch stays sorted by label
        rows[:], values = rows[by_value], values[by_value]
        cuts = [0, *((values[1:] != values[:-1]).nonzero()[0] + 1).tolist(), len(rows)]
        node[FIRST_CHILD], node[END_CHILD], gains[number] = len(nodes), len(nodes) + len(cuts) - 1, gain
        nodes += [
            [LEAF, int(values[start]), 0, 0, node[START] + start, node[START] + end, node[DEPTH] + 1]
            for start, end in pairwise(cuts)
        ]
    by_node = np.array([gains.get(number, 0.0) for number in range(len(nodes))])
    return Tree(np.array(nodes, np.int64).T.copy(), by_node, labels[order])


def _new_tally(table: Table) -> _Tally:
    attributes, values, sizes = len(table.first_values) - 1, table.first_values[-1], np.arange(len(table.bounds))
    return _Tally(
        f=sizes * np.log2(np.maximum(sizes, 1)),
        owners=np.repeat(np.arange(attributes, dtype=np.uint32), np.diff(table.first_values)),
        in_label=np.zeros(values, np.uint32),
        sizes=np.zeros(values, np.uint32),
        purities=np.zeros(values),
        smallest=np.zeros(attributes, np.int64),
        bits=np.zeros(attributes),
        label_values=np.empty(values + 1, np.uint32),
        node_values=np.empty(values + 1, np.uint32),
        attributes=np.empty(attributes, np.uint32),
    )


@helper
def _note_exits(nodes: Array, exits: Array) -> int:
    """Follow the "absent" branches from the root, noting in `exits` the node that tests each term. Returns the leaf."""
    node = 0
    while nodes[ATTRIBUTE, node] != LEAF:
        exits[nodes[ATTRIBUTE, node]] = node
        node = nodes[FIRST_CHILD, node]
    return node


@kernel
def walk(nodes: Array, table: Table) -> Array:
    """The node at which each row stops: a leaf, or a node with no branch for its value."""
    stops = np.zeros(len(table.bounds) - 1, np.int64)
    # A text lacks nearly every term, so it starts at the first node that asks for one that it has.
    exits = np.empty(len(table.first_values), np.int32)
    for term in range(len(exits)):
        exits[term] = nodes.shape[1]
    last_exit = _note_exits(nodes, exits) if table.is_presence else 0
    for row in range(len(stops)):
        node = last_exit
        if table.is_presence:
            for place in range(table.bounds[row], table.bounds[row + 1]):
                node = min(node, exits[table.values[np.uint64(place)]])
        while nodes[ATTRIBUTE, node] != LEAF:
            value, end = _value_of(table, row, nodes[ATTRIBUTE, node]), nodes[END_CHILD, node]
            child = first_not_below(nodes[VALUE], nodes[FIRST_CHILD, node], end, value)
            if child == end or nodes[VALUE, child] != value:
                break
            node = child
        stops[row] = node
    return stops


@kernel
def label_counts(tree: Tree, nodes: Array, classes: int) -> Array:
    """For each of some nodes, its training rows with each label."""
    counts = np.zeros((len(nodes), classes), np.int64)
    for place, node in enumerate(nodes):
        for label in tree.labels[tree.nodes[START, node] : tree.nodes[END, node]]:
            counts[place, label] += 1
    return counts
