"""What a search for duplicates leaves on the cluster, and the ways to collect or write it."""

import os
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import dask
import numpy as np
import pyarrow as pa

from textsim.dedup.results import Dropped, Duplicates, Group, Tally
from textsim.distributed.arrow import column, row_of
from textsim.distributed.keepers import LABELS
from textsim.distributed.partitions import Piece, as_documents, check_unchanged, digest_of, read_partition
from textsim.distributed.tasks import Job, Refs
from textsim.errors import InputError
from textsim.io import ReadOptions, is_frame, replacing, write_table
from textsim.runtime.atomic import hidden_folder
from textsim.runtime.compiler import Array

_FOLDERS = ("cleaned", "groups")


def dropped_of(labels: pa.Table) -> pa.Table:
    return labels.filter(labels["kept_by"].is_valid())


def kept_items(partition: Any, digest: int, labels: pa.Table, options: ReadOptions) -> Any:
    """A frame or a list without its dropped documents."""
    check_unchanged(digest_of(read_partition(partition, options, lambda notice: None)[0]), digest)
    return _without_dropped(partition, labels)


def _without_dropped(partition: Any, labels: pa.Table) -> Any:
    kept = np.ones(len(partition), bool)
    kept[row_of(column(dropped_of(labels), "position"))] = False
    return partition[kept] if is_frame(partition) else list(compress(partition, kept))


def check_output(folder: str | os.PathLike[str]) -> Path:
    path = Path(folder).absolute()
    if os.path.lexists(path):
        raise InputError(f"{folder} exists, and is never overwritten. Name a new folder for the partitions.")
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise InputError(f"Cannot write {folder}: {path.parent} is no folder that you can write to.")
    return path


def write_folder(job: Job, folder: Path, options: ReadOptions, *partitions: Refs) -> None:
    """`partitions` are the inputs, their digests, their documents and their labels."""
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
    partition: Any, digest: int, documents: pa.Table, labels: pa.Table, options: ReadOptions, draft: Path, name: str
) -> tuple[Path, Path]:
    if not draft.is_dir():
        raise InputError(f"A worker cannot see {draft.parents[2]}. Write to a folder that all machines share.")
    stem, groups = (draft / folder / name for folder in _FOLDERS)
    rows = zip(*(labels[each].to_pylist() for each in LABELS.names), strict=True)
    write_table(groups := groups.with_suffix(".jsonl"), LABELS.names, rows)
    if isinstance(partition, Piece):
        locations = set(dropped_of(labels)["location"].to_pylist())
        partition.copy_without(locations, cleaned := stem.with_suffix(f".{partition.format}"))
    elif is_frame(partition):
        frame = kept_items(partition, digest, labels, options)
        with replacing(cleaned := stem.with_suffix(".parquet")) as file:
            frame.to_parquet(file)
    else:
        kept = ((each.id, each.text, each.metadata) for each in _without_dropped(as_documents(documents), labels))
        write_table(cleaned := stem.with_suffix(".jsonl"), ["id", "text", "metadata"], kept)
    return cleaned, groups


class Partitions(NamedTuple):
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
    """The counts are here. Everything else stays on the cluster while this object and its client live."""

    compared: int
    group_count: int
    dropped_count: int
    tally: Tally
    ladder: dict[str, int]
    conflicts: dict[str, int]
    kinds: dict[str, int]
    _partitions: Partitions = field(repr=False)

    def labels(self) -> Any:
        """A Dask DataFrame with a row for each grouped document. `group` is the id of its representative."""
        from dask import dataframe

        frames = [dask.delayed(_as_frame)(labels) for labels in self._partitions.labels]
        return dataframe.from_delayed(frames, _as_frame(LABELS.empty_table()))

    def cleaned(self) -> Any:
        """The DataFrame or Bag without its dropped documents."""
        from dask import bag, dataframe

        parts, source = self._partitions, self._partitions.source
        if not dask.is_dask_collection(source):
            raise InputError("The input was files, not a DataFrame or a Bag. Call `write` to clean them.")
        clean = dask.delayed(partial(kept_items, options=parts.options))
        kept = list(map(clean, parts.inputs, parts.digests, parts.labels))
        return bag.from_delayed(kept) if isinstance(source, bag.Bag) else dataframe.from_delayed(kept, source._meta)

    def groups(self) -> tuple[list[Group], list[Dropped]]:
        """Bring the ids of the grouped documents to the client."""
        labels = pa.concat_tables(self._partitions.job.fetch(self._partitions.labels))
        groups: dict[str, Group] = {}
        dropped = []
        for id, name, score, *fate in zip(*(each.to_pylist() for each in labels.columns[:6]), strict=True):
            group = groups.setdefault(name, Group([], name, []))
            group.ids.append(id)
            group.scores.append(score)
            if fate[0] is not None:
                dropped.append(Dropped(id, *fate))
        return sorted(groups.values(), key=lambda group: -len(group.ids)), dropped

    def collect(self) -> Duplicates:
        """The very result of `Index.duplicates`. It brings every id to the client, though no text."""
        parts, job = self._partitions, self._partitions.job
        ids, left_out = list[str](), list[int]()
        for more, rows in job.fetch(job.start(job.map(_list_ids, parts.documents, parts.vectors))[0]):
            left_out += (rows + len(ids)).tolist()
            ids += more
        return Duplicates(*self.groups(), self.tally, self.ladder, self.conflicts, ids, left_out)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Make a new folder, with the partitions in cleaned/ and groups/. It appears whole or not at all."""
        parts = self._partitions
        write_folder(
            parts.job, check_output(folder), parts.options, parts.inputs, parts.digests, parts.documents, parts.labels
        )


def _as_frame(labels: pa.Table) -> Any:
    return labels.select(LABELS.names).to_pandas()


def _list_ids(documents: pa.Table, vectors: pa.Table) -> tuple[list[str], Array]:
    """A partition's ids, and the rows that were not compared."""
    return documents["id"].to_pylist(), np.setdiff1d(np.arange(len(documents)), row_of(column(vectors, "position")))
