"""Select a partition's documents by `where`, and turn them into weighted rows for the join."""

import json
from collections.abc import Iterator
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from textsim.analysis.canonical import canonical_forms
from textsim.distributed.arrow import TEXT, column, pack_lists, positions_in, unpack_lists, with_columns
from textsim.distributed.corpus import Counted
from textsim.distributed.partitions import report
from textsim.distributed.repeats import keyed
from textsim.distributed.tasks import Job, Ref, Refs
from textsim.errors import InputError, UnknownIdError
from textsim.join.rows import JoinRows, is_weighted, prepare_rows, rarity_ranks
from textsim.runtime.compiler import Array
from textsim.vectors.weights import smooth_idf, sublinear
from textsim.where.conditions import Condition
from textsim.where.operands import Findings
from textsim.where.value_index import ValueIndex
from textsim.where.values import Ordering, Survey, survey


class Selection(NamedTuple):
    """The options that need each document's metadata or id."""

    conditions: tuple[Condition, ...]
    within: str | None
    keep_field: str | None
    prefer: tuple[str, ...]

    @property
    def fields(self) -> set[str]:
        named = (self.within, self.keep_field, *(condition.field for condition in self.conditions))
        return {name for name in named if name is not None}


class SelectionSummary(NamedTuple):
    """What the client needs to know of one partition's selection."""

    compared: int
    fields: set[str]  # that some document has
    compared_fields: set[str]  # that some compared one has
    preferred: set[str]  # the ids of `Selection.prefer` that it has
    keep_survey: Survey  # of `keep_field`, over the compared documents


def _read_fields(documents: pa.Table, fields: set[str]) -> tuple[int, dict[str, list[object]], Array]:
    """Parse each distinct metadata once. Returns their number, the fields' values in each, and each row's one."""
    stored = documents["metadata"] if fields else pa.chunked_array([pa.nulls(len(documents), TEXT)])
    stored = stored.fill_null(pa.scalar("{}", TEXT)).combine_chunks().dictionary_encode()
    distinct = list(map(json.loads, stored.dictionary.to_pylist()))
    values = {field: [metadata.get(field) for metadata in distinct] for field in fields}
    return len(distinct), values, stored.indices.to_numpy()


def survey_conditions(job: Job, documents: Refs, conditions: tuple[Condition, ...]) -> Ref:
    """Merge each condition's findings over all partitions, since the whole column decides how a cell is read."""
    return job.merge(_merge_findings, job.map(_find, documents, conditions)) if conditions else ()


def _find(documents: pa.Table, conditions: tuple[Condition, ...]) -> tuple[Findings, ...]:
    _, values, _ = _read_fields(documents, {condition.field for condition in conditions})
    indexes = {field: ValueIndex(each) for field, each in values.items()}
    return tuple(indexes[condition.field].findings(condition) for condition in conditions)


def _merge_findings(*partitions: tuple[Findings, ...]) -> tuple[Findings, ...]:
    return tuple(Findings.merge(*each) for each in zip(*partitions, strict=True))


def select_rows(
    documents: pa.Table, counted: Counted, selection: Selection, findings: tuple[Findings, ...]
) -> tuple[pa.Table, pa.Table, SelectionSummary]:
    """Apply the filter. Returns the passing rows with their `within` values, their terms' counts, and a summary."""
    distinct, values, codes = _read_fields(documents, selection.fields)
    passing, indexes = np.ones(distinct, bool), {field: ValueIndex(each) for field, each in values.items()}
    for condition, found in zip(selection.conditions, findings, strict=True):
        passing &= indexes[condition.field].passing(condition, found)
    rows = np.flatnonzero(passing[codes])
    parts = [""] * distinct if selection.within is None else list(map(repr, values[selection.within]))
    frequencies = np.bincount(counted.matrix[rows].indices, minlength=len(counted.terms))

    present = {field: np.array([value is not None for value in values[field]], bool) for field in values}
    anywhere, compared = ({field for field in present if present[field][among].any()} for among in (..., passing))
    preferred = set(selection.prefer).intersection(documents["id"].to_pylist() if selection.prefer else ())
    keep_survey = survey(compress(values[selection.keep_field], passing) if selection.keep_field else ())
    return (
        pa.table({"row": rows, "part": pa.array(parts, pa.string()).take(codes[rows])}),
        with_columns(counted.terms.select(["term"]), documents=frequencies),
        SelectionSummary(len(rows), anywhere, compared, preferred, keep_survey),
    )


def check_summaries(selection: Selection, summaries: list[SelectionSummary]) -> int:
    """Raise an error for ids and fields that no document has. Returns how many documents are compared."""
    counts, *names, _ = zip(*summaries, strict=True)
    fields, compared_fields, preferred = (set[str]().union(*each) for each in names)
    unknown = [id for id in selection.prefer if id not in preferred]
    if unknown:
        raise UnknownIdError(f"prefer or retain names the id {unknown[0]!r}, which no document has.")
    report(f"No document has the field {each.field!r}." for each in selection.conditions if each.field not in fields)
    for field in (selection.keep_field, selection.within):
        if field is not None and any(counts) and field not in compared_fields:
            raise InputError(f"No document has the field {field!r}. Check its spelling and letter case.")
    return sum(counts)


def keep_ordering(selection: Selection, summaries: list[SelectionSummary]) -> Ordering | None:
    """How the compared documents' `keep_field` is ordered, if there is one. Raises InputError if it cannot be."""
    if selection.keep_field is None:
        return None
    return Survey.merge(*(summary.keep_survey for summary in summaries)).ordering(selection.keep_field)


class TermWeights(NamedTuple):
    """The weights for all workers. They are computed once, as another processor may round logarithms differently."""

    measure: int
    ranks: Array  # by place in the vocabulary
    idf: Array  # by rank
    tf: Array  # by count, from 1

    @property
    def count_type(self) -> np.dtype[np.generic]:
        return np.min_scalar_type(len(self.tf))

    def weights(self, ranks: Array, counts: Array) -> Array:
        weights: Array = self.idf[ranks]
        weights *= self.tf[counts - 1]
        return weights

    def rows(self, vectors: pa.Table) -> JoinRows:
        bounds, terms = unpack_lists(vectors, "terms", np.dtype(np.int32))
        counts = unpack_lists(vectors, "counts", self.count_type)[1]
        weights = self.weights(terms, counts) if is_weighted(self.measure) else np.zeros(0)
        return JoinRows(self.measure, bounds, terms, weights, column(vectors, "mass"))


def make_term_weights(
    vocabulary: pa.Table, compared: pa.Table, documents: int, highest_count: int, measure: int
) -> TermWeights:
    """Compute the weights as one machine does: idf over all documents, and ranks over the compared ones."""
    ranks = rarity_ranks(column(compared, "documents")).astype(np.int32)
    idf = smooth_idf(documents, column(vocabulary, "documents"))[np.argsort(ranks)]
    return TermWeights(measure, ranks, idf, sublinear(np.arange(1, highest_count + 1)))


def make_vectors(
    documents: pa.Table,
    counted: Counted,
    selected: pa.Table,
    partition: int,
    vocabulary: pa.Table,
    term_weights: TermWeights,
) -> tuple[pa.Table, pa.Table, pa.Table]:
    """Make the vectors of a partition's selected rows.

    Also returns two `keyed` tables: one to find rows that the measure cannot tell apart, and one for canonical forms.
    """
    chosen, parts = column(selected, "row"), selected["part"].to_pylist()
    counts, ranks = counted.matrix[chosen], term_weights.ranks[counted.columns(vocabulary)]
    weighted = sparse.csr_matrix(
        (term_weights.weights(ranks[counts.indices], counts.data), counts.indices, counts.indptr), counts.shape
    )
    masses = prepare_rows(weighted, term_weights.measure, np.arange(len(chosen)), rarity_ranks(ranks)).masses
    ranked = sparse.csr_matrix(
        (counts.data, ranks[counts.indices], counts.indptr), (len(chosen), len(term_weights.idf))
    )
    ranked.sort_indices()
    bounds, terms = ranked.indptr.astype(np.int64), ranked.indices.astype(np.int32)
    values = (ranked.data if is_weighted(term_weights.measure) else np.ones_like(terms)).astype(term_weights.count_type)
    vectors = {
        "position": positions_in(partition, chosen),
        "part": selected["part"],
        "terms": pack_lists(bounds, terms),
        "counts": pack_lists(bounds, values),
        "mass": masses,
    }

    hashes = canonical_forms(documents["text"].take(chosen).cast(pa.large_binary()).to_pylist()).hashes()
    forms = [f"{part}\1{form}".encode() for part, form in zip(parts, hashes.tolist(), strict=True)]

    def keys() -> Iterator[bytes]:
        entries = (terms.astype(np.int64) << 32 | values).tobytes()
        for form, part, (start, end) in zip(forms, parts, pairwise((8 * bounds).tolist()), strict=True):
            yield b"%b\0%b" % (part.encode(), entries[start:end]) if start < end else form  # as in `make_points`

    return pa.table(vectors), keyed(vectors["position"], keys()), keyed(vectors["position"], forms)
