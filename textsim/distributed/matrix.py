"""A TF-IDF matrix whose blocks stay on the cluster."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from scipy import sparse

from textsim.analysis.default import as_analyzer
from textsim.distributed.arrow import column
from textsim.distributed.corpus import Counted, load_corpus
from textsim.distributed.partitions import partitions_of
from textsim.distributed.tasks import Job
from textsim.io import ReadOptions
from textsim.runtime.compiler import Array
from textsim.vectors.vectorizer import Vectorizer


class Vectorized(NamedTuple):
    matrix: Any  # a Dask array with a CSR block for each partition
    ids: Any  # a Bag with the same partitions
    vectorizer: Vectorizer  # fitted, so it names the columns and transforms new texts


def vectorize(
    source: Any,
    vectorizer: Vectorizer | None = None,
    *,
    client: Any = None,
    partition_bytes: int | None = None,
    exclude: str | Sequence[str] = (),
    **reading: Any,
) -> Vectorized:
    """The matrix that `vectorizer.fit_transform` would give. The other arguments are those of `duplicates`."""
    from dask import array, bag, delayed

    vectorizer = copy.copy(vectorizer or Vectorizer())
    vectorizer.check_options()
    job, options = Job(client), ReadOptions(**reading)
    partitions = partitions_of(job, source, options, exclude, partition_bytes)
    corpus = load_corpus(job, partitions, options, as_analyzer(vectorizer.analyzer))
    fit = job.add(_fit, vectorizer, corpus.vocabulary, sum(corpus.sizes))
    blocks = job.map(_weigh, corpus.counted, corpus.vocabulary, fit)
    blocks, ids, fit = job.start(blocks, job.map(_list_ids, corpus.documents), fit)
    job.fetch(job.start(job.map(len, ids))[0])  # a repeated id is refused now, and not at first use
    (fitted, kept), vocabulary = job.fetch([fit, corpus.vocabulary])
    fitted.vocabulary_ = {term: place for place, term in enumerate(vocabulary["term"].take(kept).to_pylist())}
    empty = fitted.transform([])[:, :0]
    rows = [
        array.from_delayed(delayed(block), (size, len(kept)), meta=empty)
        for block, size in zip(blocks, corpus.sizes, strict=True)
    ]
    return Vectorized(array.concatenate(rows), bag.from_delayed(list(map(delayed, ids))), fitted)


def _fit(unfitted: Vectorizer, vocabulary: pa.Table, documents: int) -> tuple[Vectorizer, Array]:
    """The vectorizer with its weights, and the places of the terms that it keeps."""
    fitted = copy.copy(unfitted)
    return fitted, fitted.fit_totals(documents, column(vocabulary, "documents"), column(vocabulary, "occurrences"))


def _weigh(counted: Counted, vocabulary: pa.Table, fit: tuple[Vectorizer, Array]) -> sparse.csr_matrix:
    (vectorizer, kept), counts = fit, counted.matrix
    columns = counted.columns(vocabulary)[counts.indices]
    widened = sparse.csr_matrix((counts.data, columns, counts.indptr), (counts.shape[0], len(vocabulary)))
    return vectorizer.transform_counts(widened[:, kept])


def _list_ids(documents: pa.Table) -> list[str]:
    return list(documents["id"].to_pylist())
