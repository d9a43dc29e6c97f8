"""Decide which grouped documents are dropped. Of identical ones, a partition sends only its best to be judged."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from textsim.cluster.dropping import first_of_equals
from textsim.cluster.duplicates import judge_groups
from textsim.cluster.policy import Policy
from textsim.distributed.repeats import Repeats
from textsim.distributed.sources import as_documents
from textsim.distributed.tables import TEXT, column, partition_of, row_of, with_columns
from textsim.distributed.vectors import Scales

_VERDICT = pa.schema({"group": TEXT, "score": pa.float64(), "kept_by": TEXT, "kept_score": pa.float64(), "kind": TEXT})
LABELS = pa.schema([("id", TEXT), *_VERDICT, ("source", TEXT), ("location", TEXT)])


class Totals(NamedTuple):
    groups: int
    identical: int
    copies: int
    similar: int


def choose_leaders(
    documents: pa.Table, vectors: pa.Table, repeats: Repeats, groups: pa.Table, policy: Policy, judges: int
) -> tuple[pa.Table, pa.Table]:
    """What the judges need, and each grouped document with the position of the leader whose fate it shares."""
    grouped = np.flatnonzero(np.isin(repeats.heads, column(groups, "head")))
    heads, positions = repeats.heads[grouped], column(vectors, "position")[grouped]
    labels = column(groups, "group")[np.searchsorted(column(groups, "head"), heads)]
    members = documents.take(row_of(positions))
    listed = as_documents(members)
    priority = np.array(policy.priority(listed), np.int64)
    keys = [
        (head, each.text, each.whole_row and metadata)
        for head, each, metadata in zip(heads.tolist(), listed, members["metadata"].to_pylist(), strict=True)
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
    return cases, with_columns(members.select(["id", "location"]), position=positions, leader=positions[leaders])


def judge(cases: pa.Table, scales: Scales, policy: Policy) -> tuple[pa.Table, Totals]:
    documents, positions = as_documents(cases), column(cases, "position")
    verdicts: list[dict[str, object]] = []
    totals = Totals(0, 0, 0, 0)
    if documents:
        vectors = first_of_equals(cases["head"].to_pylist())
        groups, dropped, tally, _ = judge_groups(documents, column(cases, "group"), scales.rows(cases), vectors, policy)
        by_id: dict[str, dict[str, object]] = {
            id: {"group": group.representative, "score": score}
            for group in groups
            for id, score in zip(group.ids, group.scores, strict=True)
        }
        for each in dropped:
            by_id[each.id] |= {"kept_by": each.kept_by, "kept_score": each.score, "kind": each.kind}
        verdicts, totals = [by_id[each.id] for each in documents], Totals(len(groups), *tally)
    return with_columns(
        pa.Table.from_pylist(verdicts, _VERDICT), position=positions, to=partition_of(positions)
    ), totals


def label_members(members: pa.Table, verdicts: pa.Table, source: str | None) -> tuple[pa.Table, tuple[int, int]]:
    """A row for each grouped document. Also how many of them followed a leader, and how many are dropped."""
    positions, leaders = column(members, "position"), column(members, "leader")
    verdicts = verdicts.sort_by("position")
    labels = verdicts.take(np.searchsorted(column(verdicts, "position"), leaders))
    follows_kept = (positions != leaders) & labels["kept_by"].is_null().to_numpy()
    own = {"kept_by": members["id"].take(np.searchsorted(positions, leaders)), "kept_score": 1.0, "kind": "identical"}
    labels = with_columns(
        labels,
        **{name: compute.if_else(follows_kept, value, labels[name]) for name, value in own.items()},
        **{name: members[name] for name in ("id", "location", "position")},
        source=pa.repeat(pa.scalar(source, TEXT), len(members)),
    )
    counts = int((positions != leaders).sum()), len(labels) - labels["kept_by"].null_count
    return labels.select([*LABELS.names, "position"]), counts
