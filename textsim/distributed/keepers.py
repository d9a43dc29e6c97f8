"""Decide which grouped documents are dropped.

Each group is judged in one task. Of identical documents, a partition sends only the one that it would keep, their
*leader*. The others follow the leader's verdict.
"""

import json
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textsim.cluster.union_find import NOISE
from textsim.dedup.defaults import IDENTICAL, KEPT, KINDS
from textsim.dedup.find import Totals, first_places, judge_groups
from textsim.dedup.members import count_conflicts, first_of_equals, heading_of
from textsim.dedup.policy import Policy
from textsim.distributed.arrow import TEXT, column, partition_of, row_of, with_columns
from textsim.distributed.join import groups_of_rows
from textsim.distributed.partitions import as_documents
from textsim.distributed.repeats import Repeats
from textsim.distributed.rows import TermWeights
from textsim.distributed.tasks import Refs
from textsim.runtime.compiler import Array

LABELS = pa.schema(
    {"id": TEXT, "group": TEXT, "score": pa.float64(), "kept_by": TEXT, "kept_score": pa.float64(), "kind": TEXT}
    | {"source": TEXT, "location": TEXT}
)


class Labelled(NamedTuple):
    """How many documents were compared, and what the cluster holds for each partition."""

    compared: int
    documents: Refs
    vectors: Refs
    labels: Refs
    totals: Refs


def choose_leaders(
    documents: pa.Table,
    vectors: pa.Table,
    repeats: Repeats,
    forms: Repeats,
    groups: pa.Table,
    policy: Policy,
    judges: int,
) -> tuple[pa.Table, pa.Table]:
    """Choose a partition's leaders.

    Returns them, addressed to one of `judges` tasks, and every grouped document with the position of its leader.
    """
    labels = groups_of_rows(groups, repeats, forms)
    grouped = np.flatnonzero(labels != NOISE)
    labels, heads, positions = labels[grouped], repeats.heads[grouped], column(vectors, "position")[grouped]
    members = documents.take(row_of(positions))
    listed = as_documents(members)
    sizes = np.array([len(each.text) for each in listed], np.int64)
    priority = policy.priority([each.id for each in listed], sizes, [each.metadata for each in listed])
    named = set(policy.named_ids)  # a document named by prefer or retain is judged by itself
    keys = [
        (head, each.text, each.whole_row, heading_of(each, policy.fields), each.id in named and each.id)
        for head, each in zip(heads.tolist(), listed, strict=True)
    ]
    leaders = priority[first_of_equals(keys[place] for place in priority.tolist())][np.argsort(priority)]
    sent = np.unique(leaders)
    rows = vectors.take(grouped[sent])
    cases = with_columns(
        members.take(sent),
        **{name: rows[name] for name in ("position", "terms", "counts", "mass")},
        head=heads[sent],
        group=labels[sent],
        to=labels[sent] % judges,
    )
    own = members.select(["id", "location", "metadata"])
    return cases, with_columns(own, position=positions, leader=positions[leaders])


def judge(cases: pa.Table, term_weights: TermWeights, policy: Policy) -> pa.Table:
    """The verdict on each case, addressed to its partition."""
    vectors, positions = first_places(column(cases, "head")), column(cases, "position")
    verdicts = judge_groups(as_documents(cases), column(cases, "group"), term_weights.rows(cases), vectors, policy)
    keepers = cases.select(["id", "metadata"]).take(verdicts.keepers)
    return pa.table(
        {
            "group": cases["id"].take(verdicts.representatives),
            "is_representative": verdicts.representatives == np.arange(len(cases)),
            "score": verdicts.scores,
            "kept_by": keepers["id"],
            "kept_metadata": keepers["metadata"],
            "kept_score": verdicts.kept_scores,
            "kind": verdicts.kinds,
            "step": verdicts.steps,
            "tallied": verdicts.tallied,
            "position": positions,
            "to": partition_of(positions),
        }
    )


def label_members(members: pa.Table, verdicts: pa.Table, source: str | None) -> tuple[pa.Table, Totals]:
    """A row for each grouped document of a partition, and their counts."""
    positions, leaders = column(members, "position"), column(members, "leader")
    verdicts = verdicts.sort_by("position")
    outcomes, follows = verdicts.take(np.searchsorted(column(verdicts, "position"), leaders)), positions != leaders
    # A follower is dropped at the first step: as identical to a kept leader, or else for the leader's own reason.
    kinds, tallied = (
        np.where(follows & (each == KEPT), IDENTICAL, each)
        for each in (column(outcomes, "kind"), column(outcomes, "tallied"))
    )
    steps, groups = np.where(follows, IDENTICAL, column(outcomes, "step")), column(verdicts, "is_representative").sum()
    labels, conflicts = make_labels(members, outcomes, kinds, source)
    return labels, Totals.of(int(groups), steps, kinds, tallied, conflicts)


def make_labels(
    members: pa.Table, outcomes: pa.Table, kinds: Array, source: str | None
) -> tuple[pa.Table, Counter[str]]:
    """The table of `LABELS` with each member's position, and the conflicts of those that are dropped."""
    is_dropped = kinds != KEPT
    if_dropped = pa.array(np.arange(len(kinds)), mask=~is_dropped)
    labels = with_columns(
        members,
        group=outcomes["group"],
        score=outcomes["score"],
        kept_by=outcomes["kept_by"].take(if_dropped),
        kept_score=outcomes["kept_score"].take(if_dropped),
        kind=pa.array([*KINDS, None], TEXT).take(kinds),
        source=pa.repeat(pa.scalar(source, TEXT), len(members)),
    )
    sides = (each.filter(is_dropped).to_pylist() for each in (members["metadata"], outcomes["kept_metadata"]))
    conflicts = count_conflicts(
        (json.loads(one or "{}"), json.loads(other or "{}")) for one, other in zip(*sides, strict=True) if one != other
    )
    return labels.select([*LABELS.names, "position"]), conflicts
