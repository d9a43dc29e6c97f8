"""The ladder of `drop` between two sides: *sources*, which all stay, and documents that go if a source holds them.

Documents of one side are never compared. Wherever both sides share an array, the sources come before `split`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from textsim.dedup.defaults import CONTAINED, COPIES, IDENTICAL, KEPT, KINDS, SIMILAR
from textsim.dedup.find import Points, Totals
from textsim.dedup.keepers import Sets, holds, make_sets
from textsim.dedup.members import Members, count_conflicts, describe_members, first_of_equals
from textsim.dedup.policy import Policy
from textsim.dedup.results import Dropped, Duplicates, Group
from textsim.document import Document
from textsim.join.kernels import Edges
from textsim.join.pairs import stream_pairs
from textsim.join.rows import JoinRows, lowest_passing, score_from, score_pairs, set_apart, take_rows
from textsim.metrics.formulas import OVERLAP
from textsim.runtime.compiler import Array, kernel

UNMATCHED = KEPT + 1  # a kind beyond KEPT, which is for a document that is near a source but may not go for it

_MIX = np.uint64(0x9E3779B97F4A7C15)


class Traits(NamedTuple):
    """What the steps beyond `copies` need to know of documents, beside their rows. `Members` describes the fields."""

    letters: Array
    is_whole_row: Array
    sentences: Array
    sentence_counts: Array

    @classmethod
    def of(cls, members: Members, chosen: Array) -> "Traits":
        """For the members that a mask chooses."""
        counts = members.sentence_counts
        sentences = members.sentences[np.repeat(chosen, counts)]
        return cls(members.letters[chosen], members.is_whole_row[chosen], sentences, counts[chosen])


class Matches(NamedTuple):
    """For each document, its best source: by kind, then by score, and then the first."""

    kinds: Array
    sources: Array
    scores: Array  # 0 for a contained text, which goes for the first source that holds it


def find_near(
    rows: JoinRows, parts: Array, traits: Traits, split: int, threshold: float, owned: Array | None = None
) -> Matches:
    """Match documents that are no copies. Only equal `parts` are compared, and `owned` is as for `stream_pairs`."""
    count = len(parts)
    best = Matches(np.full(count, UNMATCHED), np.zeros(count, np.int64), np.zeros(count))
    if not 0 < split < count:
        return best
    rows = set_apart(rows, parts) if parts.any() else rows
    for edges in stream_pairs(rows, threshold, split, owned=owned):
        may_go = ~(traits.is_whole_row[edges.firsts] | traits.is_whole_row[edges.seconds])
        if rows.measure == OVERLAP:  # a fragment scores 1 against the whole, and must not take its place
            may_go &= traits.letters[edges.firsts] >= traits.letters[edges.seconds]
        _keep_best(edges, may_go, best)

    owners = np.repeat(np.arange(count), traits.sentence_counts)
    distinct, sentences = np.unique(traits.sentences ^ parts[owners].astype(np.uint64) * _MIX, return_inverse=True)
    is_offered = (owners < split) & ~traits.is_whole_row[owners]
    holders = make_sets(sentences[is_offered], owners[is_offered], len(distinct))
    candidates = np.flatnonzero((best.kinds != UNMATCHED) & ~traits.is_whole_row)
    _find_holders(candidates, make_sets(owners, sentences, count), holders, rows, lowest_passing(threshold), best)
    return best


@kernel
def _keep_best(edges: Edges, may_go: Array, best: Matches) -> None:
    for edge, document in enumerate(edges.seconds):
        offer = SIMILAR if may_go[edge] else KEPT, -edges.scores[edge], np.int64(edges.firsts[edge])
        if offer < (best.kinds[document], -best.scores[document], best.sources[document]):
            best.kinds[document], best.scores[document], best.sources[document] = offer[0], -offer[1], offer[2]


@kernel
def _find_holders(
    documents: Array, sentences: Sets, holders: Sets, rows: JoinRows, lowest: float, best: Matches
) -> None:
    """Only the sources that hold a document's rarest sentence are tried."""
    for document in documents:
        first, last = 0, -1
        for sentence in sentences.items[sentences.bounds[document] : sentences.bounds[document + 1]]:
            if last < 0 or holders.bounds[sentence + 1] - holders.bounds[sentence] < last - first:
                first, last = holders.bounds[sentence], holders.bounds[sentence + 1]
        for place in range(first, last):
            source = holders.items[place]
            if (
                holds(sentences, source, sentences, document)
                and score_from(rows, source, rows.bounds[source], document, rows.bounds[document]) >= lowest
            ):
                best.kinds[document], best.sources[document], best.scores[document] = CONTAINED, source, 0.0
                break


def score_matches(rows: JoinRows, sources: Array, documents: Array) -> Array:
    """Two copies without any term score 1."""
    is_empty = np.diff(rows.bounds) == 0
    return np.where(is_empty[sources] & is_empty[documents], 1.0, score_pairs(rows, sources, documents))


def dropped_as(kinds: Array, ids: Sequence[str], policy: Policy, last_step: int) -> Array:
    """The kinds of the matched documents that go at some step, and KEPT for the others."""
    is_retained = np.fromiter(map(policy.retain.__contains__, ids), bool, len(ids))
    return np.where(is_retained | (kinds > last_step), KEPT, kinds)


def count_matches(groups: int, kinds: Array, ids: Sequence[str], policy: Policy, conflicts: Counter[str]) -> Totals:
    """The source of each group is tallied as the one that is kept."""
    tallied = np.concatenate([np.where(kinds <= COPIES, kinds, KEPT), np.full(groups, KEPT)])
    steps, dropped = (dropped_as(kinds, ids, policy, step) for step in (SIMILAR, policy.step))
    return Totals.of(groups, steps, dropped, tallied, conflicts)


def _involved(points: Points, parts: Array, split: int, threshold: float) -> Array:
    """The points that have a copy or a near row on the other side. No other text needs to be read."""
    sides = [np.unique(each) for each in np.split(points.vectors, [split])]
    distinct, is_near = np.concatenate(sides), np.zeros((2, len(points.rows.masses)), bool)
    if all(map(len, sides)):
        rows = take_rows(points.rows, distinct)
        rows = rows if points.parts is None else set_apart(rows, points.parts[distinct])
        for firsts, seconds, _ in stream_pairs(rows, threshold, len(sides[0])):
            is_near[0, distinct[firsts]] = is_near[1, distinct[seconds]] = True
    theirs, own = np.split(points.forms, [split])
    is_copy = np.concatenate([np.isin(theirs, own), np.isin(own, theirs)])
    return np.flatnonzero(is_copy | is_near[(np.arange(len(parts)) >= split).astype(int), points.vectors])


def _match(members: Members, rows: JoinRows, vectors: Array, parts: Array, split: int, threshold: float) -> Matches:
    places = np.arange(len(parts))
    exact, copies = (
        first_of_equals(zip(parts.tolist(), keys, strict=True)) for keys in (members.exact_keys, members.copy_keys)
    )
    kinds = np.select([places < split, exact < split, copies < split], [UNMATCHED, IDENTICAL, COPIES], UNMATCHED)
    sources = np.where(exact < split, exact, copies)
    is_open = np.where(places < split, exact == places, kinds == UNMATCHED)
    items, traits = np.flatnonzero(is_open), Traits.of(members, is_open)
    near = find_near(take_rows(rows, vectors[items]), parts[items], traits, int(is_open[:split].sum()), threshold)
    kinds[items], sources[items] = near.kinds, items[near.sources]
    return Matches(kinds, sources, score_matches(rows, vectors[sources], vectors))


def find_against(
    points: Points,
    split: int,
    policy: Policy,
    fetch: Callable[[Array], Iterable[Document]],
    ids: list[str],
    left_out: list[int],
) -> Duplicates:
    """`fetch` streams the documents of some points. `ids` and `left_out` are those of the side that is cleaned."""
    parts = np.zeros(len(points.vectors), np.int64) if points.parts is None else points.parts[points.vectors]
    involved = _involved(points, parts, split, policy.threshold)
    members = describe_members(fetch(involved), policy.fields, with_sentences=True)
    own_split = int(np.searchsorted(involved, split))
    matches = _match(members, points.rows, points.vectors[involved], parts[involved], own_split, policy.threshold)
    matched = np.flatnonzero(matches.kinds != UNMATCHED)
    kinds, sources, scores = (each[matched] for each in matches)
    names = [members.ids[place] for place in matched.tolist()]
    columns = matched, sources, scores, dropped_as(kinds, names, policy, policy.step)
    groups, dropped, pairs = dict[int, Group](), [], []
    for place, source, score, kind in zip(*(each.tolist() for each in columns), strict=True):
        group = groups.setdefault(source, Group([], members.ids[source], []))
        group.ids.append(members.ids[place])
        group.scores.append(score)
        if kind != KEPT:
            dropped.append(Dropped(members.ids[place], group.representative, score, KINDS[kind]))
            pairs.append((members.metadata[place], members.metadata[source]))
    totals = count_matches(len(groups), kinds, names, policy, count_conflicts(pairs))
    ordered = sorted(groups.values(), key=lambda group: -len(group.ids))
    return Duplicates(ordered, dropped, totals.tally, totals.ladder(policy), totals.conflict_counts(), ids, left_out)


def kinds_of_pairs(members: Members, sources: Array, documents: Array) -> list[str]:
    """What each of some members is to a source among them that is within the threshold."""
    count = len(members.ids)
    exact, copies = first_of_equals(members.exact_keys), first_of_equals(members.copy_keys)
    owners = np.repeat(np.arange(count), members.sentence_counts)
    sentences = make_sets(owners, np.unique(members.sentences, return_inverse=True)[1], count)
    is_held = _hold_all(sentences, sources, documents) & ~(
        members.is_whole_row[sources] | members.is_whole_row[documents]
    )
    reasons = [exact[sources] == exact[documents], copies[sources] == copies[documents], is_held]
    return [KINDS[kind] for kind in np.select(reasons, [IDENTICAL, COPIES, CONTAINED], SIMILAR).tolist()]


@kernel
def _hold_all(sentences: Sets, sources: Array, documents: Array) -> Array:
    flags = np.empty(len(sources), np.bool_)
    for pair, document in enumerate(documents):
        has_any = sentences.bounds[document] < sentences.bounds[document + 1]
        flags[pair] = has_any and holds(sentences, sources[pair], sentences, document)
    return flags
