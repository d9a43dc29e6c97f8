"""What a search for duplicates leaves on the cluster, and the ways to get it from there."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import dask
import pyarrow as pa
from pyarrow import compute

from textsim.cluster.results import Dropped, Duplicates, Group, Tally
from textsim.distributed.jobs import Job, Refs
from textsim.distributed.judging import LABELS
from textsim.distributed.sources import kept_items, write_kept
from textsim.distributed.tables import column, row_of
from textsim.errors import InputError
from textsim.reading import write_table

_FOLDERS = ("cleaned", "groups")


class Partitions(NamedTuple):
    job: Job
    source: Any
    inputs: Refs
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
    _partitions: Partitions = field(repr=False)

    def labels(self) -> Any:
        """A Dask DataFrame with a row for each grouped document. `group` is the id of its representative."""
        from dask import dataframe

        frames = [dask.delayed(_as_frame)(labels) for labels in self._partitions.labels]
        return dataframe.from_delayed(frames, _as_frame(LABELS.empty_table()))

    def cleaned(self) -> Any:
        """The DataFrame or Bag without its dropped documents."""
        from dask import bag, dataframe

        _, source, inputs, _, _, labels = self._partitions
        if not dask.is_dask_collection(source):
            raise InputError("The input was files, not a DataFrame or a Bag. Call `write` to clean them.")
        kept = list(map(dask.delayed(kept_items), inputs, labels))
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
        job, _, _, documents, vectors, labels = self._partitions
        kept = job.fetch(job.start(job.map(_kept_ids, documents, vectors, labels))[0])
        groups, dropped = self.groups()
        return Duplicates(groups, [id for ids in kept for id in ids], dropped, self.tally)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Make a new folder, with the partitions in cleaned/ and groups/. It appears whole or not at all."""
        folder, (job, _, inputs, documents, _, labels) = check_output(folder), self._partitions
        with tempfile.TemporaryDirectory(
            prefix=".textsim-unfinished-", dir=folder.parent, ignore_cleanup_errors=True
        ) as temporary:
            # Only files that a task has reported move on, and not what a killed worker left behind.
            draft, finished = Path(temporary, "draft"), Path(temporary, "finished")
            for name in _FOLDERS:
                (draft / name).mkdir(parents=True)
                (finished / name).mkdir(parents=True)
            digits = max(len(str(len(inputs))), 5)
            names = [f"part-{number:0{digits}}" for number in range(len(inputs))]
            written = job.map(_write_partition, inputs, documents, labels, draft, names)
            for paths in job.fetch(job.start(written)[0]):
                for path in paths:
                    path.rename(finished / path.relative_to(draft))
            finished.rename(check_output(folder))


def check_output(folder: str | os.PathLike[str]) -> Path:
    path = Path(folder).absolute()
    if os.path.lexists(path):
        raise InputError(f"{folder} exists, and is never overwritten. Name a new folder for the partitions.")
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise InputError(f"Cannot write {folder}: {path.parent} is no folder that you can write to.")
    return path


def _as_frame(labels: pa.Table) -> Any:
    return labels.select(LABELS.names).to_pandas()


def _kept_ids(documents: pa.Table, vectors: pa.Table, labels: pa.Table) -> list[str]:
    dropped = labels.filter(labels["kept_by"].is_valid())["position"].combine_chunks()
    kept = vectors.select(["position"]).filter(compute.invert(compute.is_in(vectors["position"], dropped)))
    return list(documents["id"].take(row_of(column(kept, "position"))).to_pylist())


def _write_partition(
    partition: Any, documents: pa.Table, labels: pa.Table, draft: Path, name: str
) -> tuple[Path, Path]:
    if not draft.is_dir():
        raise InputError(f"A worker cannot see {draft.parents[1]}. Write to a folder that all machines share.")
    cleaned, groups = (draft / folder / name for folder in _FOLDERS)
    rows = zip(*(labels[each].to_pylist() for each in LABELS.names), strict=True)
    write_table(groups := groups.with_suffix(".jsonl"), LABELS.names, rows)
    return write_kept(partition, documents, labels, cleaned), groups
