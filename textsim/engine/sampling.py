"""Stored documents as queries. Their terms come from the postings, so no text is fetched or analysed."""

from itertools import pairwise
from sqlite3 import Connection

import numpy as np

from textsim.analysis.bigrams import NO_BIGRAMS
from textsim.engine.searching import Request
from textsim.engine.view import View
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import map_threads
from textsim.search.masks import bit_mask
from textsim.search.queries import weigh_queries
from textsim.search.topk import Ranking, rank, rank_range
from textsim.vectors.counting import Counts
from textsim.vectors.keys import BIGRAMS, MORPHS, NUMBER_MASK, SPACE_SHIFT


@kernel
def _tokens(postings: Counts, terms: Array, is_chosen: Array, queries: Array, bounds: Array) -> Array:
    """The numbers of the terms from `terms[0]` up to `terms[1]` in each chosen document, as often as it has them.

    `queries` gives each chosen document's place. `bounds` come as zeros, two more than those.
    """
    start, end = postings.bounds[terms[0]], postings.bounds[terms[1]]
    size = 0
    for member in postings.members[start:end]:
        size += is_chosen[member]
    entries, size = np.empty(size + 1, np.int64), 0
    for entry in range(start, end):
        entries[np.uint64(size)] = entry
        size += is_chosen[postings.members[np.uint64(entry)]]
    for entry in entries[:size]:
        bounds[queries[postings.members[entry]] + 2] += postings.counts[entry]
    for query in range(2, len(bounds)):
        bounds[query] += bounds[query - 1]
    tokens, term = np.empty(bounds[-1], np.int32), terms[0]
    for entry in entries[:size]:
        while postings.bounds[term + 1] <= entry:
            term += 1
        cursor = queries[postings.members[entry]] + 1
        for _ in range(postings.counts[entry]):
            tokens[bounds[cursor]] = postings.keys[term] & NUMBER_MASK
            bounds[cursor] += 1
    return tokens


def rank_stored(
    connection: Connection, view: View, numbers: Array, request: Request, parts: Array | None = None
) -> Ranking:
    """What a search for the text of each of these distinct documents finds, itself included.

    With `parts`, a number for every document, each finds only those of its own part, whatever the request's conditions.
    """
    lists, slots = view.whole_lists(connection, request.measure), len(view.snapshot.live)
    is_chosen, queries = np.zeros(slots, np.uint8), np.zeros(slots, np.int32)
    is_chosen[numbers], queries[numbers] = 1, np.arange(len(numbers))

    def tokens_in(space: int) -> tuple[Array, Array]:
        terms = np.searchsorted(lists.postings.keys, [space << SPACE_SHIFT, space + 1 << SPACE_SHIFT])
        bounds = np.zeros(len(numbers) + 2, np.int64)
        return _tokens(lists.postings, terms, is_chosen, queries, bounds), bounds[:-1]

    morphs, pairs = tokens_in(MORPHS), tokens_in(BIGRAMS) if view.uses_bigrams(request.measure) else NO_BIGRAMS[:2]
    term_ids = np.arange(morphs[0].max(initial=0) + 1, dtype=np.int64)
    weighed = weigh_queries(lists, request.measure, *morphs, *pairs, term_ids, False)
    if parts is None or len(numbers) == 0:
        return rank(lists, weighed, request.k, view.allowed(connection, request.conditions))
    starts = np.flatnonzero(np.diff(parts[numbers], prepend=-1)).tolist()
    rankings = map_threads(
        lambda run: rank_range(lists, weighed, *run, request.k, bit_mask(parts == parts[numbers[run[0]]]), 0.0),
        list(pairwise([*starts, len(numbers)])),
    )
    return Ranking(*map(np.concatenate, zip(*rankings, strict=True)))
