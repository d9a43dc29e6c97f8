"""`duplicates`: find near-duplicates on a cluster. This module builds the task graph from the other modules' steps."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Unpack

import dask
from distributed import Client

from textsim.analysis.analyzer import Analyzer
from textsim.choices import Drop, Similarity
from textsim.dedup import defaults
from textsim.dedup.find import Totals
from textsim.dedup.policy import Policy, check_against_policy, check_policy
from textsim.distributed.against import label_against
from textsim.distributed.arrow import sum_by_term
from textsim.distributed.corpus import Corpus, load_corpus
from textsim.distributed.join import (
    connect,
    count_tasks,
    join_rows,
    link_copies,
    list_prefixes,
    plan_routes,
    route_rows,
)
from textsim.distributed.keepers import Labelled, choose_leaders, judge, label_members
from textsim.distributed.partitions import CorpusLike, FilePart, partitions_of
from textsim.distributed.repeats import find_repeats
from textsim.distributed.results import DistributedDuplicates, Partitions
from textsim.distributed.rows import (
    Selection,
    check_summaries,
    keep_ordering,
    make_term_weights,
    make_vectors,
    select_rows,
    survey_conditions,
)
from textsim.distributed.tasks import Job, Refs, shuffle
from textsim.engine.session import check_fields
from textsim.errors import InputError
from textsim.io import ReadOptions, source_path
from textsim.io.options import TableOptions
from textsim.where.conditions import parse_where


def duplicates(
    source: CorpusLike,
    threshold: float = defaults.THRESHOLD,
    metric: Similarity = defaults.METRIC,
    drop: Drop = defaults.DROP,
    within: str | None = None,
    *,
    keep: str = defaults.KEEP,
    min_samples: int = defaults.MIN_SAMPLES,
    where: Mapping[str, object] | None = None,
    prefer: Iterable[str] = (),
    retain: Iterable[str] = (),
    ladder: bool = False,
    against: "CorpusLike | None" = None,
    analyzer: Analyzer | None = None,
    fields: Mapping[str, float] | None = None,
    client: Client | None = None,
    partition_bytes: int | None = None,
    exclude: str | Sequence[str] = (),
    **reading: Unpack[TableOptions],
) -> DistributedDuplicates:
    """Group near-duplicates on a Dask cluster, with the same result as `Index.duplicates`.

    Args:
        source: Paths of JSON Lines or Parquet files or of their folders, a Dask DataFrame, or a Dask Bag.
        threshold: The lowest score that links two documents, from 0.01 to 1. Copies are always linked.
        metric: The measure, over the terms of the main text.
        drop: What to drop: "identical", "copies", "contained" or "similar". See `Index.duplicates`.
        within: Compare only documents that agree in this field.
        keep: Which to keep: "first", "last", "longest", or "max:FIELD" or "min:FIELD".
        min_samples: The documents, itself included, that one needs near it to start a group.
        where: Look only at the documents that pass this metadata filter.
        prefer: Ids to keep before all others, the first foremost.
        retain: Ids that are never dropped.
        ladder: Also count what the steps beyond `drop` would drop, which takes longer.
        against: Other documents, in any form that `source` takes. Those of `source` are then compared only with these.
        analyzer: How texts become terms.
        fields: The weighted fields, as for `Index`.
        client: The Dask client. By default, the current one. It is never closed.
        partition_bytes: The size of the partitions that files are cut into. By default at most 16 MiB.
        exclude: Glob patterns for the files to leave out.
        **reading: `text_column`, `id_column`, `encoding`, `prefix_ids` and `format`, as for `textsim.read`.

    Returns:
        The totals, with methods to fetch or write the rest.

    Raises:
        InputError: If there is no open client, an option is invalid, the input cannot be read, or an id repeats.
        TextsimError: If a worker has another version of textsim, or the cluster cannot finish the job.
        UnknownIdError: If `prefer` or `retain` names an id that no document has.
    """
    policy = check_policy(threshold, metric, drop, keep, min_samples, prefer, retain, ladder)
    policy, options = policy._replace(fields=tuple(check_fields(fields) or ())), ReadOptions(**reading)
    selection = Selection(parse_where(where), within, policy.keep_field, tuple(policy.named_ids))
    if against is not None:
        check_against_policy(policy)
    job = Job(client)
    inputs = partitions_of(job, source, options, exclude, partition_bytes)
    analyzer = analyzer or Analyzer()
    paths, sources = _paths_of(inputs), None
    if against is not None:
        sources = _load_sources(job, against, options, exclude, partition_bytes, analyzer, paths)
    corpus = load_corpus(job, inputs, options, analyzer)
    if sources is None:
        compared, documents, vectors, labels, counts = _label_groups(job, corpus, selection, policy, paths)
    else:
        compared, documents, vectors, labels, counts = label_against(job, corpus, sources, selection, policy, paths)
    totals = Totals.sum(job.fetch(counts))
    counts_by_step = totals.ladder(policy)
    partitions = Partitions(job, source, options, inputs, corpus.digests, documents, vectors, labels)
    return DistributedDuplicates(
        compared,
        totals.groups,
        counts_by_step[drop],
        totals.tally,
        counts_by_step,
        totals.conflict_counts(),
        dict(zip(defaults.KINDS, totals.kinds.tolist(), strict=False)),
        partitions,
    )


def _paths_of(inputs: Refs) -> list[str | None]:
    return [source_path(each.path) if isinstance(each, FilePart) else None for each in inputs]


def _load_sources(
    job: Job,
    against: CorpusLike,
    options: ReadOptions,
    exclude: str | Sequence[str],
    size: int | None,
    analyzer: Analyzer,
    own_paths: list[str | None],
) -> Corpus:
    """A DataFrame or a Bag is given only the options that it can take."""
    if dask.is_dask_collection(against):
        has_columns, exclude, size = hasattr(against, "columns"), (), None
        options = ReadOptions(options.text_column, options.id_column) if has_columns else ReadOptions()
    inputs = partitions_of(job, against, options, exclude, size)
    if shared := set(filter(None, own_paths)).intersection(_paths_of(inputs)):
        raise InputError(f"{min(shared)} is on both sides, and would match itself. Give against only other files.")
    corpus = load_corpus(job, inputs, options, analyzer)
    documents, counted = job.start(corpus.documents, corpus.counted)  # or the next corpus's tasks would drop these
    return corpus._replace(documents=documents, counted=counted)


def _label_groups(job: Job, corpus: Corpus, selection: Selection, policy: Policy, paths: list[str | None]) -> Labelled:
    count, numbers, sizes = len(paths), list(range(len(paths))), tuple(corpus.sizes)

    # Select and weigh the rows, find those that are equal, and plan the join.
    findings = survey_conditions(job, corpus.documents, selection.conditions)
    selected, terms, summaries = job.unzip(
        job.map(select_rows, corpus.documents, corpus.counted, selection, findings), 3
    )
    ranked = job.merge(sum_by_term, terms) if selection.conditions else corpus.vocabulary
    term_weights = job.add(
        make_term_weights, corpus.vocabulary, ranked, sum(sizes), corpus.highest_count, policy.measure
    )
    made = job.map(make_vectors, corpus.documents, corpus.counted, selected, numbers, corpus.vocabulary, term_weights)
    vectors, keys, form_keys = job.unzip(made, 3)
    repeats, forms = find_repeats(job, keys), find_repeats(job, form_keys)
    prefixes, lists = job.unzip(job.map(list_prefixes, vectors, repeats, term_weights, policy.threshold), 2)
    routes = job.add(plan_routes, job.merge(sum_by_term, lists), term_weights, sizes, corpus.entries)
    documents, vectors, repeats, forms, prefixes, term_weights, routes, tasks, summaries = job.start(
        corpus.documents,
        vectors,
        repeats,
        forms,
        prefixes,
        term_weights,
        routes,
        job.add(count_tasks, routes),
        summaries,
    )
    tasks, summaries = job.fetch([tasks, summaries])
    compared, ordering = check_summaries(selection, summaries), keep_ordering(selection, summaries)
    policy = policy._replace(keep_key=ordering.key if ordering else None)

    # Join the rows, and connect the pairs into groups.
    routed = shuffle(job, job.map(route_rows, vectors, repeats, prefixes, routes), tasks)
    links = job.map(join_rows, routed, list(range(tasks)), routes, term_weights, policy)
    groups = shuffle(
        job, [job.add(connect, policy.min_samples, *links, *job.map(link_copies, repeats, forms, numbers))], count
    )

    # Decide, group by group, which documents are dropped.
    cases, members = job.unzip(job.map(choose_leaders, documents, vectors, repeats, forms, groups, policy, count), 2)
    verdicts = job.map(judge, shuffle(job, cases, count), term_weights, policy)
    labels, counts = job.start(*job.unzip(job.map(label_members, members, shuffle(job, verdicts, count), paths), 2))
    return Labelled(compared, documents, vectors, labels, counts)
