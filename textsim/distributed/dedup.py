"""`duplicates`: the steps of finding near-duplicates, as tasks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from textsim.analysis.analyzer import Analyzer
from textsim.choices import Drop
from textsim.dedup import defaults
from textsim.dedup.find import Totals
from textsim.dedup.policy import check_policy
from textsim.distributed.arrow import sum_by_term
from textsim.distributed.corpus import load_corpus
from textsim.distributed.join import (
    connect,
    count_tasks,
    join_rows,
    link_copies,
    list_prefixes,
    plan_routes,
    route_rows,
)
from textsim.distributed.keepers import choose_leaders, judge, label_members
from textsim.distributed.partitions import Piece, partitions_of
from textsim.distributed.repeats import find_repeats
from textsim.distributed.results import DistributedDuplicates, Partitions
from textsim.distributed.rows import (
    Selection,
    check_censuses,
    keep_ordering,
    make_scales,
    make_vectors,
    select_rows,
    survey_conditions,
)
from textsim.distributed.tasks import Job, shuffle
from textsim.engine.session import check_fields
from textsim.io import ReadOptions, source_path
from textsim.where.conditions import parse_where


def duplicates(
    source: Any,
    threshold: float = defaults.THRESHOLD,
    metric: str = defaults.METRIC,
    drop: Drop = defaults.DROP,
    within: str | None = None,
    *,
    keep: str = defaults.KEEP,
    min_samples: int = defaults.MIN_SAMPLES,
    where: Any = None,
    prefer: Iterable[str] = (),
    retain: Iterable[str] = (),
    ladder: bool = False,
    analyzer: Analyzer | None = None,
    fields: Mapping[str, float] | None = None,
    client: Any = None,
    partition_bytes: int | None = None,
    exclude: str | Sequence[str] = (),
    **reading: Any,
) -> DistributedDuplicates:
    """What `Index.duplicates` would find in JSON Lines or Parquet files, a Dask DataFrame or a Bag.

    analyzer, fields: as for `Index`.
    client: by default, Dask's current one.
    partition_bytes: the size of the pieces that files are cut into; by default at most 16 MiB.
    reading: text_column, id_column, encoding, prefix_ids and format, as for `textsim.read`.
    """
    policy = check_policy(threshold, metric, drop, keep, min_samples, prefer, retain, ladder)
    policy, options = policy._replace(fields=tuple(check_fields(fields) or ())), ReadOptions(**reading)
    selection = Selection(parse_where(where), within, policy.keep_field, tuple(policy.named_ids))
    job = Job(client)
    inputs = partitions_of(job, source, options, exclude, partition_bytes)
    corpus = load_corpus(job, inputs, options, analyzer or Analyzer())
    count, numbers, sizes = len(inputs), list(range(len(inputs))), tuple(corpus.sizes)
    digests = corpus.digests

    findings = survey_conditions(job, corpus.documents, selection.conditions)
    selected, terms, censuses = job.unzip(
        job.map(select_rows, corpus.documents, corpus.counted, selection, findings), 3
    )
    ranked = job.merge(sum_by_term, terms) if selection.conditions else corpus.vocabulary
    scales = job.add(make_scales, corpus.vocabulary, ranked, sum(sizes), corpus.highest_count, policy.measure)
    made = job.map(make_vectors, corpus.documents, corpus.counted, selected, numbers, corpus.vocabulary, scales)
    vectors, keys, form_keys = job.unzip(made, 3)
    repeats, forms = find_repeats(job, keys), find_repeats(job, form_keys)
    prefixes, lists = job.unzip(job.map(list_prefixes, vectors, repeats, scales, policy.threshold), 2)
    routes = job.add(plan_routes, job.merge(sum_by_term, lists), scales, sizes, corpus.entries)
    documents, vectors, repeats, forms, prefixes, scales, routes, tasks, censuses = job.start(
        corpus.documents, vectors, repeats, forms, prefixes, scales, routes, job.add(count_tasks, routes), censuses
    )
    tasks, censuses = job.fetch([tasks, censuses])
    del corpus  # frees the count matrices
    compared, ordering = check_censuses(selection, censuses), keep_ordering(selection, censuses)
    policy = policy._replace(keep_key=ordering.key if ordering else None)

    routed = shuffle(job, job.map(route_rows, vectors, repeats, prefixes, routes), tasks)
    links = job.map(join_rows, routed, list(range(tasks)), routes, scales, policy)
    groups = shuffle(
        job, [job.add(connect, policy.min_samples, *links, *job.map(link_copies, repeats, forms, numbers))], count
    )

    cases, members = job.unzip(job.map(choose_leaders, documents, vectors, repeats, forms, groups, policy, count), 2)
    verdicts = job.map(judge, shuffle(job, cases, count), scales, policy)
    paths = [source_path(each.path) if isinstance(each, Piece) else None for each in inputs]
    labels, counts = job.start(*job.unzip(job.map(label_members, members, shuffle(job, verdicts, count), paths), 2))
    totals = Totals.sum(job.fetch(counts))
    counts_by_step = totals.ladder(policy)
    partitions = Partitions(job, source, options, inputs, digests, documents, vectors, labels)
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
