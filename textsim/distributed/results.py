"""What a search for duplicates leaves on the cluster, and the ways to get it from there."""

import os
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
import pyarrow as pa

from textsim.dedup.results import Dropped, Duplicates, Group, Tally
from textsim.distributed.cleaning import check_output, kept_items, write_folder
from textsim.distributed.jobs import Job, Refs
from textsim.distributed.judging import LABELS
from textsim.distributed.tables import column, row_of
from textsim.errors import InputError
from textsim.reading import ReadOptions
from textsim.runtime.compiler import Array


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
