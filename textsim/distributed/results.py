"""`DistributedDuplicates`: the result of `duplicates`, and the ways to collect or write it."""

import os
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import dask
import numpy as np
import pyarrow as pa

from textsim.dedup.results import Dropped, Duplicates, Group, Tally
from textsim.distributed.arrow import column, row_of
from textsim.distributed.keepers import LABELS
from textsim.distributed.partitions import (
    FilePart,
    Partition,
    as_documents,
    check_unchanged,
    digest_of,
    read_partition,
)
from textsim.distributed.tasks import Job, Refs
from textsim.errors import InputError
from textsim.io import ReadOptions, is_frame, replacing, write_table
from textsim.runtime.atomic import hidden_folder
from textsim.runtime.compiler import Array
from textsim.validation import PathName

if TYPE_CHECKING:
    import pandas
    from dask import bag, dataframe


_FOLDERS = ("cleaned", "groups")


class Partitions(NamedTuple):
    """The input, and each partition's results on the cluster."""

    job: Job
    source: Any
    options: ReadOptions
    inputs: Refs
    digests: list[int]
    documents: Refs
    vectors: Refs
    labels: Refs


@dataclass(frozen=True)
class DistributedDuplicates:
    """The result of `duplicates`. It holds the totals. The rest stays on the cluster while it and its client live.

    Attributes:
        compared: How many documents passed `where`.
        group_count: How many groups there are.
        dropped_count: How many documents are dropped.
        tally: How many of the grouped documents are identical, copies or merely similar.
        ladder: How many documents each step of `drop` would drop, for the steps that were worked out.
        conflicts: For each field of the metadata, how many dropped documents differ in it from their keepers.
        kinds: How many of the dropped documents are of each kind, such as "identical" or "copy".
    """

    compared: int
    group_count: int
    dropped_count: int
    tally: Tally
    ladder: dict[str, int]
    conflicts: dict[str, int]
    kinds: dict[str, int]
    _partitions: Partitions = field(repr=False)

    def labels(self) -> "dataframe.DataFrame":
        """List the grouped documents, without bringing them to the client.

        Returns:
            A Dask DataFrame with each one's `id`, `group` (its representative's id), `score` against that, `source` and
            `location`. A dropped one has `kept_by`, `kept_score` and `kind` too.
        """
        from dask import dataframe

        frames = [dask.delayed(_as_frame)(labels) for labels in self._partitions.labels]
        return dataframe.from_delayed(frames, _as_frame(LABELS.empty_table()))

    def cleaned(self) -> "dataframe.DataFrame | bag.Bag":
        """Remove the dropped documents from the input.

        Returns:
            A Dask DataFrame or Bag like the input, with only the kept documents.

        Raises:
            InputError: If the input was files. Use `write` for those.
        """
        from dask import bag, dataframe

        parts, source = self._partitions, self._partitions.source
        if not dask.is_dask_collection(source):
            raise InputError("The input was files, not a DataFrame or a Bag. Call `write` to clean them.")
        clean = dask.delayed(partial(kept_items, options=parts.options))
        kept = list(map(clean, parts.inputs, parts.digests, parts.labels))
        return bag.from_delayed(kept) if isinstance(source, bag.Bag) else dataframe.from_delayed(kept, source._meta)

    def groups(self) -> tuple[list[Group], list[Dropped]]:
        """Bring the ids of the grouped documents to the client.

        Returns:
            The groups, largest first, and a record of each dropped document.

        Raises:
            TextsimError: If the cluster has lost the results.
        """
        labels = pa.concat_tables(self._partitions.job.fetch(self._partitions.labels))
        groups: dict[str, Group] = {}
        dropped = []
        for id, name, score, *verdict in zip(*(each.to_pylist() for each in labels.columns[:6]), strict=True):
            group = groups.setdefault(name, Group([], name, []))
            group.ids.append(id)
            group.scores.append(score)
            if verdict[0] is not None:
                dropped.append(Dropped(id, *verdict))
        return sorted(groups.values(), key=lambda group: -len(group.ids)), dropped

    def collect(self) -> Duplicates:
        """Bring the whole result to the client: every id, but no text.

        Returns:
            The same result as `Index.duplicates` gives.

        Raises:
            TextsimError: If the cluster has lost the results.
        """
        parts, job = self._partitions, self._partitions.job
        ids, left_out = list[str](), list[int]()
        for more, rows in job.fetch(job.start(job.map(_list_ids, parts.documents, parts.vectors))[0]):
            left_out += (rows + len(ids)).tolist()
            ids += more
        return Duplicates(*self.groups(), self.tally, self.ladder, self.conflicts, ids, left_out)

    def write(self, folder: PathName) -> None:
        """Write the kept documents to `folder`/cleaned and the labels to `folder`/groups, a file for each partition.

        The folder appears complete or not at all.

        Args:
            folder: A new folder, at a path that the client and all workers share.

        Raises:
            InputError: If the folder exists or cannot be made, a worker cannot see it, or the input has changed.
        """
        parts = self._partitions
        write_folder(
            parts.job, check_output(folder), parts.options, parts.inputs, parts.digests, parts.documents, parts.labels
        )


def dropped_of(labels: pa.Table) -> pa.Table:
    return labels.filter(labels["kept_by"].is_valid())


def kept_items(partition: Partition, digest: int, labels: pa.Table, options: ReadOptions) -> Any:
    """A frame or a list without its dropped documents."""
    check_unchanged(digest_of(read_partition(partition, options, lambda notice: None)[0]), digest)
    return _without_dropped(partition, labels)


def _without_dropped(partition: Any, labels: pa.Table) -> Any:
    kept = np.ones(len(partition), bool)
    kept[row_of(column(dropped_of(labels), "position"))] = False
    return partition[kept] if is_frame(partition) else list(compress(partition, kept))


def check_output(folder: PathName) -> Path:
    """Check that an output folder is new and can be made. Returns its absolute path."""
    path = Path(folder).absolute()
    if os.path.lexists(path):
        raise InputError(f"{folder} exists, and is never overwritten. Name a new folder for the partitions.")
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise InputError(f"Cannot write {folder}: {path.parent} is no folder that you can write to.")
    return path


def write_folder(job: Job, folder: Path, options: ReadOptions, *partitions: Refs) -> None:
    """Write the output folder, whole or not at all. `partitions` are the inputs, digests, documents and labels."""
    with hidden_folder(folder.parent) as temporary:
        # Only files that a task has reported move on, and not what a killed worker left behind.
        draft, finished = Path(temporary, "draft"), Path(temporary, "finished")
        for name in _FOLDERS:
            (draft / name).mkdir(parents=True)
            (finished / name).mkdir(parents=True)
        count = len(partitions[0])
        names = [f"part-{number:0{max(len(str(count)), 5)}}" for number in range(count)]
        written = job.start(job.map(_write_partition, *partitions, options, draft, names))[0]
        for paths in job.fetch(written, await_all=True):  # none may write while the folder is removed
            for path in paths:
                path.rename(finished / path.relative_to(draft))
        finished.rename(check_output(folder))


def _write_partition(
    partition: Partition,
    digest: int,
    documents: pa.Table,
    labels: pa.Table,
    options: ReadOptions,
    draft: Path,
    name: str,
) -> tuple[Path, Path]:
    if not draft.is_dir():
        raise InputError(f"A worker cannot see {draft.parents[2]}. Write to a folder that all machines share.")
    stem, groups = (draft / folder / name for folder in _FOLDERS)
    rows = zip(*(labels[each].to_pylist() for each in LABELS.names), strict=True)
    groups = groups.with_suffix(".jsonl")
    write_table(groups, LABELS.names, rows)
    if isinstance(partition, FilePart):
        locations = set(dropped_of(labels)["location"].to_pylist())
        cleaned = stem.with_suffix(f".{partition.format}")
        partition.copy_without(locations, cleaned)
    elif is_frame(partition):
        frame = kept_items(partition, digest, labels, options)
        cleaned = stem.with_suffix(".parquet")
        with replacing(cleaned) as file:
            frame.to_parquet(file)
    else:
        kept = ((each.id, each.text, each.metadata) for each in _without_dropped(as_documents(documents), labels))
        cleaned = stem.with_suffix(".jsonl")
        write_table(cleaned, ["id", "text", "metadata"], kept)
    return cleaned, groups


def _as_frame(labels: pa.Table) -> "pandas.DataFrame":
    return labels.select(LABELS.names).to_pandas()


def _list_ids(documents: pa.Table, vectors: pa.Table) -> tuple[list[str], Array]:
    """A partition's ids, and the rows that were not compared."""
    return documents["id"].to_pylist(), np.setdiff1d(np.arange(len(documents)), row_of(column(vectors, "position")))
