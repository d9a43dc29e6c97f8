"""Files, Dask DataFrames and Bags as partitions: each is a Piece, a pandas frame or a list."""

import json
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import dask
import pyarrow as pa
import xxhash

from textsim.arguments import check_count
from textsim.distributed.jobs import Job, Refs
from textsim.distributed.pieces import Piece, cut_file
from textsim.distributed.tables import TEXT
from textsim.document import Document
from textsim.engine.intake import as_document, rows_of
from textsim.errors import InputError
from textsim.reading import ReadOptions, find_files, frame_documents, is_frame
from textsim.reading.columns import Notify
from textsim.reading.formats import format_of

_SMALLEST_PARTITION, _LARGEST_PARTITION = 1 << 16, 16 << 20
_MEMORY_A_BYTE = 100  # of a partition: libraries and Dask's margins take most of a small worker


def report(notices: Iterable[str]) -> None:
    for notice in dict.fromkeys(notices):
        logging.getLogger("textsim").warning("%s", notice)


def partitions_of(job: Job, source: Any, options: ReadOptions, exclude: Any, size: int | None) -> Refs:
    if not dask.is_dask_collection(source):
        return _pieces(job, source, options, exclude, size)
    kind = type(source).__name__
    if kind not in ("DataFrame", "Bag"):
        raise InputError(f"The input is a Dask {kind}. Pass a DataFrame, as from series.to_frame('text'), or a Bag.")
    if size or exclude or options.encoding or options.format or options.prefix_ids:
        raise InputError(f"A {kind} takes no options for files. To change its partitions, call its `repartition`.")
    if kind == "Bag" and options != ReadOptions():
        raise InputError("A Bag has no columns. Give it strings, Documents, or mappings with 'text' and 'id'.")
    return job.compute(source.to_delayed())


def _pieces(job: Job, paths: Any, options: ReadOptions, exclude: Any, size: int | None) -> Refs:
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not isinstance(paths, list | tuple) or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(f"The input is a {type(paths).__name__}. Pass paths, a Dask DataFrame or a Dask Bag.")
    listing = find_files(paths, exclude, options.format)
    if listing.errors:
        raise InputError(listing.errors[0])
    for file in listing.files:
        if file.source_path is None or format_of(file.path, options.format).name not in ("jsonl", "parquet"):
            raise InputError(
                f"{file.name}: a cluster reads only JSON Lines and Parquet files. "
                "Convert it, or leave it out with --exclude."
            )
    if skipped := listing.unsupported:
        report([f"{len(skipped)} file(s) of unsupported type skipped (first: {skipped[0]})."])
    if size is None:
        share = sum(os.path.getsize(file.path) for file in listing.files) // (2 * job.threads) + 1
        size = int(max(min(share, _LARGEST_PARTITION, job.memory_a_thread / _MEMORY_A_BYTE), _SMALLEST_PARTITION))
    size = check_count(size, "partition_bytes", 1)
    cuts = [job.add(cut_file, Path(file.path).absolute(), file.name, options, size) for file in listing.files]
    files = job.fetch(job.start(cuts)[0]) if cuts else []
    report(notice for _, notices in files for notice in notices)
    return [piece for pieces, _ in files for piece in pieces] or [()]


def read_partition(partition: Any, options: ReadOptions, notify: Notify) -> tuple[pa.Table, tuple[str, ...] | None]:
    """The documents as an index would store them and, of a frame, the columns that were left as metadata."""
    if isinstance(partition, Piece):
        items = partition.documents(notify)
    else:
        given = frame_documents(partition, options) if is_frame(partition) else partition
        items = [as_document(item, row) for row, item in enumerate(given)]
    rows = rows_of(items)
    texts = {"id": rows.ids, "text": rows.texts, "metadata": rows.metadata, "location": rows.locations}
    try:
        columns = {name: pa.array(values, TEXT) for name, values in texts.items()}
    except UnicodeEncodeError as error:
        raise InputError(f"The text {error.object[:40]!a} holds half an emoji, a lone surrogate. Remove it.") from None
    table = pa.table(columns | {"whole_row": pa.array([item.whole_row for item in items], pa.bool_())})
    return table, tuple(items[0].metadata) if items and is_frame(partition) else None


def as_documents(table: pa.Table) -> list[Document]:
    columns = (table[name].to_pylist() for name in ("id", "text", "metadata", "location", "whole_row"))
    return [
        Document(id, text, json.loads(metadata or "{}"), None, location, whole_row)
        for id, text, metadata, location, whole_row in zip(*columns, strict=True)
    ]


def digest_of(documents: pa.Table) -> int:
    digest = xxhash.xxh3_128()
    for name in ("id", "text", "metadata"):
        digest.update("\0".join(documents[name].fill_null("").to_pylist()).encode())
    return digest.intdigest()


def check_unchanged(digest: int, first_digest: int) -> None:
    """Dask computes a lost partition again, and a shuffle then gives another order. Rows are known by their places."""
    if digest != first_digest:
        raise InputError(
            "A partition was computed again, and its rows or their order changed. "
            "Sort each partition by a unique column, or save the input to files and pass those."
        )
