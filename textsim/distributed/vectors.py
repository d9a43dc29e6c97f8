"""A partition's documents as rows for the join. Counts travel, as they are a fraction of the size of weights."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from textsim.cluster.rows import Rows, is_weighted, prepare_rows, rarity_ranks
from textsim.dedup.canonical import canonical_forms
from textsim.distributed.corpus import Counted
from textsim.distributed.repeats import keyed
from textsim.distributed.tables import column, pack_lists, positions_in, unpack_lists
from textsim.runtime.compiler import Array
from textsim.vectors.weighting import smooth_idf, sublinear


class Scales(NamedTuple):
    """Logarithms are taken in one place, since another processor may round them differently."""

    measure: int
    ranks: Array  # by place in the vocabulary
    idf: Array  # by rank
    tf: Array  # by count, from 1

    @property
    def count_type(self) -> np.dtype[Any]:
        return np.min_scalar_type(len(self.tf))

    def weights(self, ranks: Array, counts: Array) -> Array:
        weights: Array = self.idf[ranks]
        weights *= self.tf[counts - 1]
        return weights

    def rows(self, vectors: pa.Table) -> Rows:
        bounds, terms = unpack_lists(vectors, "terms", np.dtype(np.int32))
        counts = unpack_lists(vectors, "counts", self.count_type)[1]
        weights = self.weights(terms, counts) if is_weighted(self.measure) else np.zeros(0)
        return Rows(self.measure, bounds, terms, weights, column(vectors, "mass"))


def make_scales(vocabulary: pa.Table, compared: pa.Table, documents: int, highest_count: int, measure: int) -> Scales:
    """As on one machine, the idf is that of all documents, and terms are ranked among the compared ones."""
    ranks = rarity_ranks(column(compared, "documents")).astype(np.int32)
    idf = smooth_idf(documents, column(vocabulary, "documents"))[np.argsort(ranks)]
    return Scales(measure, ranks, idf, sublinear(np.arange(1, highest_count + 1)))


def make_vectors(
    documents: pa.Table, counted: Counted, selected: pa.Table, partition: int, vocabulary: pa.Table, scales: Scales
) -> tuple[pa.Table, pa.Table, pa.Table]:
    """The selected rows; keys that are equal where the measure cannot tell rows apart; and keys for their forms."""
    chosen, parts = column(selected, "row"), selected["part"].to_pylist()
    counts, ranks = counted.matrix[chosen], scales.ranks[counted.columns(vocabulary)]
    weighted = sparse.csr_matrix(
        (scales.weights(ranks[counts.indices], counts.data), counts.indices, counts.indptr), counts.shape
    )
    masses = prepare_rows(weighted, scales.measure, np.arange(len(chosen)), rarity_ranks(ranks)).masses
    ranked = sparse.csr_matrix((counts.data, ranks[counts.indices], counts.indptr), (len(chosen), len(scales.idf)))
    ranked.sort_indices()
    bounds, terms = ranked.indptr.astype(np.int64), ranked.indices.astype(np.int32)
    values = (ranked.data if is_weighted(scales.measure) else np.ones_like(terms)).astype(scales.count_type)
    vectors = {
        "position": positions_in(partition, chosen),
        "part": selected["part"],
        "terms": pack_lists(bounds, terms),
        "counts": pack_lists(bounds, values),
        "mass": masses,
    }

    hashes = canonical_forms(documents["text"].take(chosen).cast(pa.large_binary()).to_pylist()).hashes()
    forms = [f"{part}\1{form}".encode() for part, form in zip(parts, hashes.tolist(), strict=True)]

    def keys() -> Iterator[bytes]:
        entries = (terms.astype(np.int64) << 32 | values).tobytes()
        for form, part, (start, end) in zip(forms, parts, pairwise((8 * bounds).tolist()), strict=True):
            yield b"%b\0%b" % (part.encode(), entries[start:end]) if start < end else form  # as in `make_points`

    return pa.table(vectors), keyed(vectors["position"], keys()), keyed(vectors["position"], forms)
