"""Partitions without their dropped documents, in memory and as files."""

import os
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from textsim.distributed.jobs import Job, Refs
from textsim.distributed.judging import LABELS
from textsim.distributed.pieces import Piece
from textsim.distributed.sources import as_documents, check_unchanged, digest_of, read_partition
from textsim.distributed.tables import column, row_of
from textsim.errors import InputError
from textsim.reading import ReadOptions, is_frame, replacing, write_table
from textsim.reading.drafts import hidden_folder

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
