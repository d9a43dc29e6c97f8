"""`vectorize`: a document-term matrix whose blocks stay on the cluster."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Unpack

import pyarrow as pa
from distributed import Client
from scipy import sparse

from textsim.analysis.default import as_analyzer
from textsim.distributed.arrow import column
from textsim.distributed.corpus import Counted, load_corpus
from textsim.distributed.partitions import CorpusLike, partitions_of
from textsim.distributed.tasks import Job
from textsim.io import ReadOptions
from textsim.io.options import TableOptions
from textsim.runtime.compiler import Array
from textsim.vectors.vectorizer import Vectorizer

if TYPE_CHECKING:
    from dask import array, bag


class Vectorized(NamedTuple):
    """The result of `vectorize`.

    Attributes:
        matrix: A Dask array with a row for each document, and a CSR block for each partition.
        ids: A Dask Bag of the documents' ids, with the same partitions.
        vectorizer: The fitted vectorizer, which names the columns and transforms new texts.
    """

    matrix: "array.Array"
    ids: "bag.Bag"
    vectorizer: Vectorizer


def vectorize(
    source: CorpusLike,
    vectorizer: Vectorizer | None = None,
    *,
    client: Client | None = None,
    partition_bytes: int | None = None,
    exclude: str | Sequence[str] = (),
    **reading: Unpack[TableOptions],
) -> Vectorized:
    """Compute on a Dask cluster the matrix that `vectorizer.fit_transform` would give.

    Args:
        source: Paths of JSON Lines or Parquet files or of their folders, a Dask DataFrame, or a Dask Bag.
        vectorizer: The options, by default those of `Vectorizer()`. A copy is fitted, so this one stays as it is.
        client: The Dask client. By default, the current one. It is never closed.
        partition_bytes: The size of the partitions that files are cut into. By default at most 16 MiB.
        exclude: Glob patterns for the files to leave out.
        **reading: `text_column`, `id_column`, `encoding`, `prefix_ids` and `format`, as for `textsim.read`.

    Returns:
        The matrix, the ids of its rows, and the fitted vectorizer.

    Raises:
        InputError: If there is no open client, an option is invalid, the input cannot be read, or an id repeats.
        TextsimError: If a worker has another version of textsim, or the cluster cannot finish the job.
    """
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
