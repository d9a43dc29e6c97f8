"""Group documents by their rows and their canonical forms, and judge each group."""

import functools
import operator
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textsim.choices import DROPS
from textsim.cluster.union_find import NOISE, Components
from textsim.dedup.defaults import CONTAINED, COPIES, IDENTICAL, KEPT, KINDS, SIMILAR
from textsim.dedup.keepers import Ladder
from textsim.dedup.members import count_conflicts, describe_members
from textsim.dedup.policy import Policy
from textsim.dedup.results import Dropped, Duplicates, Group, Tally
from textsim.document import Document
from textsim.join.kernels import Edges
from textsim.join.pairs import stream_pairs
from textsim.join.rows import JoinRows, collapse_rows, prepare_rows, score_pairs, set_apart
from textsim.runtime.compiler import Array

_MIX = np.uint64(0x9E3779B97F4A7C15)


class Points(NamedTuple):
    """Document i has the row `vectors[i]`, which it shares with those that the measure cannot tell from it."""

    rows: JoinRows
    vectors: Array
    parts: Array | None  # by row: only rows with equal numbers are compared
    forms: Array  # by document: a hash of its canonical form and its part


def make_points(matrix: sparse.csr_matrix, forms: Array, measure: int, parts: Array | None) -> Points:
    vectors, firsts, _ = collapse_rows(matrix, measure, parts)
    forms = forms if parts is None else forms ^ parts.astype(np.uint64) * _MIX
    termless = np.flatnonzero(np.diff(matrix.indptr) == 0)  # these match only their copies
    vectors[termless] = vectors[termless[first_places(forms[termless])]]
    return Points(prepare_rows(matrix, measure, firsts), vectors, None if parts is None else parts[firsts], forms)


def first_places(keys: Array) -> Array:
    """For each key, the place where it first stands."""
    order = np.argsort(keys)
    ordered = keys[order]
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(keys)])
    places = np.empty_like(order)
    places[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(keys)))
    return places


def group_points(points: Points, policy: Policy) -> Array:
    """Each document's group, or NOISE."""
    components = Components(np.bincount(points.vectors, minlength=len(points.rows.masses)), policy.min_samples)
    rows = points.rows if points.parts is None else set_apart(points.rows, points.parts)
    clusters = components.cluster(stream_pairs(rows, policy.threshold, forest=components.forest))
    labels = unite_copies(clusters.labels[points.vectors], points.forms)
    return np.where(np.bincount(labels)[labels] > 1, labels, NOISE)


def unite_copies(labels: Array, forms: Array) -> Array:
    """Join DBSCAN's clusters, and points that are noise, wherever they share a form. Every point gets a label."""
    points = np.arange(len(labels))
    clustered = np.flatnonzero(labels != NOISE)
    firsts = np.concatenate([first_places(forms), clustered[first_places(labels[clustered])]])
    seconds = np.concatenate([points, clustered])
    links = np.flatnonzero(firsts != seconds)
    edges = Edges(firsts[links].astype(np.int32), seconds[links].astype(np.int32), np.ones(len(links)))
    return Components(np.ones_like(points), min_samples=1).cluster([edges]).labels


class Verdicts(NamedTuple):
    """An item for each member of some groups. Members are named by their places."""

    ids: list[str]
    metadata: list[dict[str, object]]
    representatives: Array
    scores: Array  # against the representative
    keepers: Array  # the member itself, if it is kept
    kept_scores: Array
    kinds: Array  # a step of the ladder, or KEPT
    steps: Array  # the first step that drops it, or KEPT
    tallied: Array  # its kind under drop="copies", whatever is retained


def judge_groups(
    documents: Iterable[Document], labels: Array, rows: JoinRows, vectors: Array, policy: Policy
) -> Verdicts:
    """For the members of whole groups, in the order of insertion."""
    members = describe_members(documents, policy.fields, with_sentences=policy.last_step >= CONTAINED)
    priority, places = policy.priority(members.ids, members.sizes, members.metadata), np.arange(len(labels))
    preferred = len(set(policy.prefer).intersection(members.ids)) if policy.prefer else 0
    ladder = Ladder(members, labels, rows, vectors, priority, preferred, policy.threshold)
    keepers_at = list(islice(ladder.steps(), policy.last_step + 1))

    def kinds_at(step: int) -> Array:
        """The first step at which each member and its keeper have come together."""
        keepers = keepers_at[step]
        is_joined = [each == each[keepers] for each in keepers_at[: step + 1]]
        return np.select([keepers == places, *is_joined], [KEPT, *range(step + 1)])

    def scores_with(others: Array) -> Array:
        scores, different = np.ones(len(places)), np.flatnonzero(vectors != vectors[others])
        scores[different] = score_pairs(rows, vectors[different], vectors[others[different]])
        return scores

    kept = priority[keepers_at[policy.step][priority] == priority]
    best = np.zeros(labels.max(initial=0) + 1, np.int64)
    best[labels[kept]] = kept[first_places(labels[kept])]
    is_retained = np.fromiter(map(policy.retain.__contains__, members.ids), bool, len(places))
    keepers = np.where(is_retained, places, keepers_at[policy.step])
    steps = np.select([is_retained, *(each != places for each in keepers_at)], [KEPT, *range(len(keepers_at))], KEPT)
    return Verdicts(
        members.ids,
        members.metadata,
        best[labels],
        scores_with(best[labels]),
        keepers,
        scores_with(keepers),
        np.where(is_retained, KEPT, kinds_at(policy.step)),
        steps,
        kinds_at(COPIES),
    )


class Totals(NamedTuple):
    """Counts that add up over any division of the members."""

    groups: int
    steps: Array  # how many members each step is the first to drop
    kinds: Array
    tallied: Array
    conflicts: Counter[str]

    @classmethod
    def of(cls, groups: int, steps: Array, kinds: Array, tallied: Array, conflicts: Counter[str]) -> "Totals":
        steps, kinds, tallied = (np.bincount(each, minlength=KEPT + 1) for each in (steps, kinds, tallied))
        return cls(groups, steps, kinds, tallied, conflicts)

    @classmethod
    def sum(cls, parts: Iterable["Totals"]) -> "Totals":
        return cls(*(functools.reduce(operator.add, counts) for counts in zip(*parts, strict=True)))

    @property
    def tally(self) -> Tally:
        counts = self.tallied.tolist()
        return Tally(counts[IDENTICAL], counts[COPIES], counts[KEPT] - self.groups)

    def ladder(self, policy: Policy) -> dict[str, int]:
        return dict(zip(DROPS[: policy.last_step + 1], np.cumsum(self.steps).tolist(), strict=False))

    def conflict_counts(self) -> dict[str, int]:
        """The fewest first: a label agrees by chance more often than a date or an address does."""
        return dict(sorted(self.conflicts.items(), key=lambda item: item[::-1]))


def find_duplicates(
    points: Points,
    policy: Policy,
    fetch: Callable[[Array], Iterable[Document]],
    list_ids: Callable[[], list[str]],
    left_out: list[int],
) -> Duplicates:
    """`fetch` streams the documents of some points. `list_ids` gives all ids, with those that are `left_out`."""
    labels = group_points(points, policy)
    grouped = np.flatnonzero(labels != NOISE)
    verdicts = judge_groups(fetch(grouped), labels[grouped], points.rows, points.vectors[grouped], policy)
    ids, metadata, gone = verdicts.ids, verdicts.metadata, np.flatnonzero(verdicts.kinds <= SIMILAR)
    fates = gone.tolist(), *(each[gone].tolist() for each in (verdicts.keepers, verdicts.kept_scores, verdicts.kinds))
    dropped = [
        Dropped(ids[place], ids[keeper], score, KINDS[kind]) for place, keeper, score, kind in zip(*fates, strict=True)
    ]
    conflicts = count_conflicts((metadata[place], metadata[keeper]) for place, keeper in zip(*fates[:2], strict=True))
    groups = _list_groups(verdicts)
    totals = Totals.of(len(groups), verdicts.steps, verdicts.kinds, verdicts.tallied, conflicts)
    del verdicts, metadata  # before every id becomes a string
    return Duplicates(
        groups, dropped, totals.tally, totals.ladder(policy), totals.conflict_counts(), list_ids(), left_out
    )


def _list_groups(verdicts: Verdicts) -> list[Group]:
    """The largest first, and then in the order of their first members."""
    openers = first_places(verdicts.representatives)
    order = np.lexsort((openers, -np.bincount(openers)[openers]))
    ids, scores = list(map(verdicts.ids.__getitem__, order.tolist())), verdicts.scores[order].tolist()
    representatives = verdicts.representatives[order].tolist()
    return [
        Group(ids[start:end], verdicts.ids[representatives[start]], scores[start:end])
        for start, end in pairwise([*np.flatnonzero(order == openers[order]).tolist(), len(order)])
    ]
