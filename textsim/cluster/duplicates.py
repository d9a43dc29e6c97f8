"""Groups of near-duplicates from a matrix. Only the texts of grouped documents are ever fetched."""

from collections.abc import Callable, Sequence
from itertools import compress, pairwise

import numpy as np
from scipy import sparse

from textsim.cluster.components import NOISE, Components
from textsim.cluster.dropping import Members, first_of_equals
from textsim.cluster.identical import collapse_rows
from textsim.cluster.join import stream_pairs
from textsim.cluster.policy import Policy
from textsim.cluster.results import Dropped, Duplicates, Group, Tally
from textsim.cluster.rows import Rows, prepare_rows, score_pairs, set_apart
from textsim.document import Document
from textsim.runtime.compiler import Array

Fetch = Callable[[Array], list[Document]]


def find_duplicates(
    matrix: sparse.csr_matrix, ids: Sequence[str], fetch: Fetch, policy: Policy, parts: Array | None = None
) -> Duplicates:
    """`fetch` gives the documents of some rows. With `parts`, only rows with equal numbers there are compared."""
    vectors, firsts, _ = collapse_rows(matrix, policy.measure, parts)
    termless = np.flatnonzero(np.diff(matrix.indptr) == 0)  # these match only when their texts are identical
    keys = zip(
        (each.text for each in fetch(termless)),
        (termless * 0 if parts is None else parts[termless]).tolist(),
        strict=True,
    )
    vectors[termless] = vectors[termless[first_of_equals(keys)]]
    rows = prepare_rows(matrix, policy.measure, firsts)
    components = Components(np.bincount(vectors, minlength=len(firsts)), policy.min_samples)
    apart = rows if parts is None else set_apart(rows, parts[firsts])
    labels = components.cluster(stream_pairs(apart, policy.threshold, forest=components.forest)).labels[vectors]
    grouped = np.flatnonzero((labels != NOISE) & (np.bincount(labels - NOISE)[labels - NOISE] > 1))
    if not len(grouped):
        return Duplicates([], list(ids), [], Tally(0, 0, 0))
    groups, dropped, tally, gone = judge_groups(fetch(grouped), labels[grouped], rows, vectors[grouped], policy)
    kept = np.ones(len(ids), bool)
    kept[grouped[gone]] = False
    return Duplicates(groups, list(compress(ids, kept.tolist())), dropped, tally)


def judge_groups(
    documents: list[Document], labels: Array, rows: Rows, vectors: Array, policy: Policy
) -> tuple[list[Group], list[Dropped], Tally, Array]:
    """For whole groups in the order of insertion: their results, and the places of the documents to drop."""
    priority = np.array(policy.priority(documents), np.int64)
    ranks, ids = np.argsort(priority), [document.id for document in documents]
    members = Members(
        [documents[place] for place in priority], labels[priority], rows, vectors[priority], policy.threshold
    )

    def scores(places: Array, others: Array) -> list[float]:
        pair = vectors[places], vectors[others]
        return list(np.where(pair[0] == pair[1], 1.0, score_pairs(rows, *pair)).tolist())

    keepers = {drop: priority[members.keepers(drop)][ranks] for drop in {"identical", "copies", policy.drop}}
    identical, copies, gone = (
        np.flatnonzero(keepers[drop] != np.arange(len(ids))) for drop in ("identical", "copies", policy.drop)
    )
    kept_by = keepers[policy.drop][gone]
    dropped = [
        Dropped(ids[place], ids[keeper], score, members.kind(ranks[place], ranks[keeper], policy.drop))
        for place, keeper, score in zip(gone.tolist(), kept_by.tolist(), scores(gone, kept_by), strict=True)
    ]

    representatives = priority[first_of_equals(labels[priority].tolist())][ranks]
    openers = first_of_equals(labels.tolist())
    order = np.lexsort((openers, -np.bincount(openers)[openers]))
    listed, listed_scores = [ids[place] for place in order.tolist()], scores(order, representatives[order])
    groups = [
        Group(listed[start:end], ids[representatives[order[start]]], listed_scores[start:end])
        for start, end in pairwise([*np.flatnonzero(order == openers[order]).tolist(), len(order)])
    ]
    return (
        groups,
        dropped,
        Tally(len(identical), len(copies) - len(identical), len(ids) - len(groups) - len(copies)),
        gone,
    )
