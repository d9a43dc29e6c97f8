"""`duplicates(against=...)` on a cluster. The sources' partitions come first, so a source has the lower position.

Copies find their source by a digest. The other rows are routed as for any join, and each task offers a document the
best source that it has seen. The best offer then visits that source's partition, for its id and its exact score.
"""

import numpy as np
import pyarrow as pa

from textsim.dedup.against import UNMATCHED, Traits, count_matches, dropped_as, find_near, score_matches
from textsim.dedup.defaults import COPIES, IDENTICAL
from textsim.dedup.find import Totals
from textsim.dedup.members import describe_members
from textsim.dedup.policy import Policy
from textsim.distributed.arrow import (
    codes_of,
    column,
    pack_lists,
    partition_of,
    row_of,
    sum_by_term,
    unpack_lists,
    with_columns,
)
from textsim.distributed.corpus import Corpus
from textsim.distributed.join import Routes, count_tasks, list_prefixes, plan_routes, route_rows
from textsim.distributed.keepers import Labelled, make_labels
from textsim.distributed.partitions import as_documents
from textsim.distributed.repeats import Repeats, find_repeats, keyed
from textsim.distributed.rows import (
    Selection,
    TermWeights,
    check_summaries,
    make_term_weights,
    make_vectors,
    select_rows,
    survey_conditions,
)
from textsim.distributed.tasks import Job, shuffle
from textsim.runtime.compiler import Array

_ROW_COLUMNS = ["position", "terms", "counts", "mass"]


def label_against(
    job: Job, corpus: Corpus, sources: Corpus, selection: Selection, policy: Policy, paths: list[str | None]
) -> Labelled:
    """`paths` names the file of each partition of `corpus`."""
    split, count = len(sources.sizes), len(sources.sizes) + len(corpus.sizes)
    documents, counted = sources.documents + corpus.documents, sources.counted + corpus.counted
    unfiltered = Selection((), selection.within, None, ())
    findings = survey_conditions(job, corpus.documents, selection.conditions)
    chosen = job.map(select_rows, sources.documents, sources.counted, unfiltered, ())
    chosen += job.map(select_rows, corpus.documents, corpus.counted, selection, findings)
    selected, terms, summaries = job.unzip(chosen, 3)
    vocabulary = job.add(_source_frequencies, sources.vocabulary, corpus.vocabulary)
    highest_count, ranked = max(sources.highest_count, corpus.highest_count), job.merge(sum_by_term, terms)
    term_weights = job.add(make_term_weights, vocabulary, ranked, sum(sources.sizes), highest_count, policy.measure)
    made = job.map(make_vectors, documents, counted, selected, list(range(count)), vocabulary, term_weights)
    vectors, exact_keys, copy_keys = job.unzip(job.map(_describe, documents, made, policy), 3)
    settled = job.map(_settle_copies, vectors, find_repeats(job, exact_keys), find_repeats(job, copy_keys), split)
    open_rows, singles, copies = job.unzip(settled, 3)
    prefixes, lists = job.unzip(job.map(list_prefixes, open_rows, singles, term_weights, policy.threshold), 2)
    sizes, entries = (*sources.sizes, *corpus.sizes), sources.entries + corpus.entries
    routes = job.add(plan_routes, job.merge(sum_by_term, lists), term_weights, sizes, entries)
    documents, vectors, open_rows, singles, copies, prefixes, term_weights, routes, tasks, summaries = job.start(
        documents,
        vectors,
        open_rows,
        singles,
        copies,
        prefixes,
        term_weights,
        routes,
        job.add(count_tasks, routes),
        summaries,
    )
    tasks, summaries = job.fetch([tasks, summaries])
    check_summaries(unfiltered, summaries[:split])
    compared = check_summaries(selection, summaries[split:])

    routed = shuffle(job, job.map(route_rows, open_rows, singles, prefixes, routes), tasks)
    offers = job.map(_offer_sources, routed, list(range(tasks)), routes, term_weights, policy, split)
    requests = job.map(_choose_sources, vectors[split:], copies[split:], shuffle(job, offers, count - split, split))
    met = job.map(_meet_sources, documents[:split], vectors[:split], shuffle(job, requests, split), term_weights)
    answers = shuffle(job, met, count - split, split)
    labels, totals = job.start(*job.unzip(job.map(_label, documents[split:], answers, policy, paths), 2))
    return Labelled(compared, documents[split:], vectors[split:], labels, totals)


def _source_frequencies(sources: pa.Table, others: pa.Table) -> pa.Table:
    """All terms. Only the sources count towards the idf."""
    return sum_by_term(sources, with_columns(others, documents=np.zeros(len(others), np.int64)))


def _describe(documents: pa.Table, made: tuple[pa.Table, ...], policy: Policy) -> tuple[pa.Table, pa.Table, pa.Table]:
    """Add each row's `Traits`. Also returns `keyed` tables for identical documents and for copies."""
    vectors = made[0]
    positions, parts = column(vectors, "position"), [f"{part}\0".encode() for part in vectors["part"].to_pylist()]
    members = describe_members(as_documents(documents.take(row_of(positions))), policy.fields, with_sentences=True)
    sentences = pack_lists(np.concatenate([[0], np.cumsum(members.sentence_counts)]), members.sentences)
    vectors = with_columns(vectors, letters=members.letters, is_whole_row=members.is_whole_row, sentences=sentences)
    exact, copies = (
        keyed(positions, map(bytes.__add__, parts, each)) for each in (members.exact_keys, members.copy_keys)
    )
    return vectors, exact, copies


def _offers(positions: Array, kinds: Array, sources: Array, scores: Array) -> pa.Table:
    """Offers of sources, addressed to the documents' partitions."""
    columns = {"position": positions, "kind": kinds, "source": sources, "score": scores, "to": partition_of(positions)}
    return pa.table(columns).filter(kinds != UNMATCHED)


def _settle_copies(
    vectors: pa.Table, exact: Repeats, copies: Repeats, split: int
) -> tuple[pa.Table, Repeats, pa.Table]:
    """The rows that are left to join, `Repeats` in which each stands alone, and the offers for the copies."""
    positions = column(vectors, "position")
    is_source, is_identical, is_copy = (partition_of(each) < split for each in (positions, exact.heads, copies.heads))
    kinds = np.select([is_source, is_identical, is_copy], [UNMATCHED, IDENTICAL, COPIES], UNMATCHED)
    offers = _offers(positions, kinds, np.where(is_identical, exact.heads, copies.heads), np.zeros(len(kinds)))
    is_open = np.where(is_source, exact.heads == positions, kinds == UNMATCHED)
    left = positions[is_open]
    return vectors.filter(is_open), Repeats(left, np.ones_like(left), np.zeros_like(left)), offers


def _offer_sources(
    vectors: pa.Table, task: int, routes: Routes, term_weights: TermWeights, policy: Policy, split: int
) -> pa.Table:
    vectors = vectors.sort_by("position")
    positions, rows = column(vectors, "position"), term_weights.rows(vectors)
    bounds, sentences = unpack_lists(vectors, "sentences", np.dtype(np.uint64))
    traits = Traits(column(vectors, "letters"), column(vectors, "is_whole_row"), sentences, np.diff(bounds))
    sources, owned = int((partition_of(positions) < split).sum()), routes.owned(task, rows.terms)
    best = find_near(rows, codes_of(vectors, "part"), traits, sources, policy.threshold, owned)
    return _offers(positions, best.kinds, positions[best.sources], best.scores)


def _rows_at(vectors: pa.Table, positions: Array) -> pa.Table:
    return vectors.select(_ROW_COLUMNS).take(np.searchsorted(column(vectors, "position"), positions))


def _choose_sources(vectors: pa.Table, *offered: pa.Table) -> pa.Table:
    """Each matched document's row with its best offer, addressed to the source's partition."""
    order = [("position", "ascending"), ("kind", "ascending"), ("score", "descending"), ("source", "ascending")]
    offers = pa.concat_tables(offered).sort_by(order)
    positions, firsts = np.unique(column(offers, "position"), return_index=True)
    kinds, sources = column(offers, "kind")[firsts], column(offers, "source")[firsts]
    return with_columns(_rows_at(vectors, positions), kind=kinds, source=sources, to=partition_of(sources))


def _meet_sources(documents: pa.Table, vectors: pa.Table, requests: pa.Table, term_weights: TermWeights) -> pa.Table:
    """Add each source's id and metadata and the score, and address the requests back."""
    distinct, firsts, places = np.unique(column(requests, "source"), return_index=True, return_inverse=True)
    rows = term_weights.rows(pa.concat_tables([_rows_at(vectors, distinct), requests.select(_ROW_COLUMNS)]))
    sources = documents.select(["id", "metadata"]).take(row_of(distinct[places]))
    return with_columns(
        requests.select(["position", "kind"]),
        kept_by=sources["id"],
        kept_metadata=sources["metadata"],
        score=score_matches(rows, places, len(distinct) + np.arange(len(places))),
        opens_group=np.isin(np.arange(len(places)), firsts),
        to=partition_of(column(requests, "position")),
    )


def _label(documents: pa.Table, answers: pa.Table, policy: Policy, path: str | None) -> tuple[pa.Table, Totals]:
    answers = answers.sort_by("position")
    positions, kinds = column(answers, "position"), column(answers, "kind")
    members = with_columns(documents.select(["id", "location", "metadata"]).take(row_of(positions)), position=positions)
    ids = members["id"].to_pylist()
    outcomes = with_columns(answers, group=answers["kept_by"], kept_score=answers["score"])
    labels, conflicts = make_labels(members, outcomes, dropped_as(kinds, ids, policy, policy.step), path)
    return labels, count_matches(int(column(answers, "opens_group").sum()), kinds, ids, policy, conflicts)
