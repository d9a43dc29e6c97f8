"""Read and analyse the partitions, and agree on ids and on a vocabulary."""

import operator
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute
from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.distributed.arrow import TEXT, column, positions_in, sum_by_term, with_columns
from textsim.distributed.partitions import UNNAMED, Partition, check_unchanged, digest_of, read_partition, report
from textsim.distributed.repeats import Repeats, find_repeats, keyed
from textsim.distributed.tasks import Job, Ref, Refs
from textsim.errors import InputError
from textsim.io import ReadOptions
from textsim.runtime.compiler import Array
from textsim.vectors.matrices import count_matrix


class Counted(NamedTuple):
    """A partition's count matrix, with a column for each of its own terms in sorted order."""

    matrix: sparse.csr_matrix
    terms: pa.Table

    def columns(self, vocabulary: pa.Table) -> Array:
        """The place of each of its terms in the whole vocabulary. Only its own, fewer, terms are hashed."""
        return np.flatnonzero(compute.is_in(vocabulary["term"], self.terms["term"].combine_chunks()).to_numpy())


class _Summary(NamedTuple):
    size: int
    without_id: int
    entries: int
    highest_count: int
    layout: tuple[str, ...] | None
    notices: list[str]
    digest: int


_Analysed = tuple[pa.Table, Counted, _Summary]


class Corpus(NamedTuple):
    """The analysed input. The lists have an item for each partition."""

    documents: Refs
    counted: Refs
    vocabulary: Ref  # the sorted terms, with the documents that have each and its occurrences in all
    sizes: list[int]
    digests: list[int]
    entries: int  # of the matrix
    highest_count: int


def load_corpus(job: Job, partitions: Refs, options: ReadOptions, analyzer: Analyzer) -> Corpus:
    """Read and analyse every partition, merge their vocabularies, and give each document a unique id."""
    analysed = job.map(_analyse, partitions, options, analyzer)
    vocabulary = job.merge(sum_by_term, job.map(_terms_of, analysed))
    analysed, vocabulary, summaries = job.start(analysed, vocabulary, job.map(operator.getitem, analysed, 2))
    summaries = job.fetch(summaries)
    digests = [each.digest for each in summaries]
    documents, counted = (job.map(_checked_item, analysed, digests, place) for place in range(2))
    report(notice for each in summaries for notice in each.notices)
    if len({each.layout for each in summaries} - {None}) > 1:
        raise InputError("The partitions suggest different text or id columns. Pass text_column and id_column.")
    sizes, numbers = [each.size for each in summaries], list(range(len(summaries)))
    without_id = sum(each.without_id for each in summaries)
    if without_id == sum(sizes):
        documents = job.map(_number_ids, documents, [0, *accumulate(sizes[:-1])])
    elif without_id:
        raise InputError(f"{without_id:,} of {sum(sizes):,} documents have no id. Give an id to all of them, or none.")
    else:
        names = [getattr(partition, "name", "") for partition in partitions]
        repeats = find_repeats(job, job.map(_key_ids, documents, numbers, names))
        documents = job.map(_finish_ids, documents, numbers, names, repeats)
    entries, highest_count = sum(each.entries for each in summaries), max(each.highest_count for each in summaries)
    return Corpus(documents, counted, vocabulary, sizes, digests, entries, highest_count)


def _analyse(partition: Partition, options: ReadOptions, analyzer: Analyzer) -> _Analysed:
    notices: list[str] = []
    documents, layout = read_partition(partition, options, notices.append)
    batches = analyzer.map(lambda analysis: analysis.terms, documents["text"].to_pylist())
    terms = sorted(set().union(*(batch.vocabulary for batch in batches)))
    matrix = count_matrix(batches, {term: place for place, term in enumerate(terms)})
    frequencies = {
        "term": pa.array(terms, TEXT),
        "documents": np.bincount(matrix.indices, minlength=len(terms)),
        "occurrences": np.bincount(matrix.indices, matrix.data, len(terms)).astype(np.int64),
    }
    without_id = documents["id"].to_pylist().count("")
    highest_count = int(matrix.data.max(initial=0))
    summary = _Summary(len(documents), without_id, matrix.nnz, highest_count, layout, notices, digest_of(documents))
    return documents, Counted(matrix, pa.table(frequencies)), summary


def _terms_of(analysed: _Analysed) -> pa.Table:
    return analysed[1].terms


def _checked_item(analysed: _Analysed, digest: int, place: int) -> object:
    """One item of an analysed partition, after checking that its documents have not changed."""
    check_unchanged(analysed[2].digest, digest)
    return analysed[place]


def _number_ids(documents: pa.Table, first: int) -> pa.Table:
    return with_columns(documents, id=pa.array(np.arange(len(documents)) + first).cast(TEXT))


def _id_stems(documents: pa.Table, name: str) -> Iterator[str]:
    """Each id without the number that tells repeated content apart, and with the file's name filled in."""
    return (name + id.partition("-")[0][1:] if id.startswith(UNNAMED) else id for id in documents["id"].to_pylist())


def _key_ids(documents: pa.Table, partition: int, name: str) -> pa.Table:
    return keyed(positions_in(partition, np.arange(len(documents))), map(str.encode, _id_stems(documents, name)))


def _finish_ids(documents: pa.Table, partition: int, name: str, repeats: Repeats) -> pa.Table:
    """Refuse a given id that repeats, and number the repeats of ids made from content across all partitions."""
    is_made = compute.starts_with(documents["id"], UNNAMED).to_numpy()
    is_repeat = repeats.heads != positions_in(partition, np.arange(len(documents)))
    taken = np.flatnonzero(is_repeat & ~is_made)
    if taken.size:
        id, location = (documents[each][taken[0]].as_py() for each in ("id", "location"))
        if name:
            raise InputError(
                f"{name}: the id {id!r} in {location} is that of an earlier document. Make the ids unique, "
                "or pass --id-column '' to use none. If each file has its own ids, pass --prefix-ids."
            )
        raise InputError(f"The id {id!r} is given twice. Make the ids unique, or leave them out to number the rows.")
    if not is_made.any():
        return documents
    ids, given = list(_id_stems(documents, name)), column(documents, "id")
    for row in np.flatnonzero(is_repeat).tolist():
        ids[row] += f"-{int(given[row].partition('-')[2] or 1) + repeats.earlier[row]}"
    return with_columns(documents, id=pa.array(ids, TEXT))
