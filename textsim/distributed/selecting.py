"""Which documents are compared, and with which: `where` and `within`."""

import json
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textsim.distributed.corpus import Counted
from textsim.distributed.jobs import Job, Ref, Refs
from textsim.distributed.sources import report
from textsim.distributed.tables import TEXT, with_columns
from textsim.errors import InputError, UnknownIdError
from textsim.runtime.compiler import Array
from textsim.search.conditions import Condition, Findings, ValueIndex
from textsim.search.values import Ordering, Survey, survey


class Selection(NamedTuple):
    conditions: tuple[Condition, ...]
    within: str | None
    keep_field: str | None
    prefer: tuple[str, ...]

    @property
    def fields(self) -> set[str]:
        named = (self.within, self.keep_field, *(condition.field for condition in self.conditions))
        return {name for name in named if name is not None}


class Census(NamedTuple):
    compared: int
    fields: set[str]  # that some document has
    compared_fields: set[str]  # that some compared one has
    preferred: set[str]
    keep_survey: Survey  # of `keep_field`, over the compared documents


def _read_fields(documents: pa.Table, fields: set[str]) -> tuple[int, dict[str, list[object]], Array]:
    """How many distinct metadata there are, each field's value in each, and which of them each row has."""
    stored = documents["metadata"] if fields else pa.chunked_array([pa.nulls(len(documents), TEXT)])
    stored = stored.fill_null(pa.scalar("{}", TEXT)).combine_chunks().dictionary_encode()
    distinct = list(map(json.loads, stored.dictionary.to_pylist()))
    values = {field: [metadata.get(field) for metadata in distinct] for field in fields}
    return len(distinct), values, stored.indices.to_numpy()


def survey_conditions(job: Job, documents: Refs, conditions: tuple[Condition, ...]) -> Ref:
    """The findings for each condition, over all partitions: the whole column decides how a cell is read."""
    return job.merge(_merge_findings, job.map(_find, documents, conditions)) if conditions else ()


def _find(documents: pa.Table, conditions: tuple[Condition, ...]) -> tuple[Findings, ...]:
    _, values, _ = _read_fields(documents, {condition.field for condition in conditions})
    indexes = {field: ValueIndex(each) for field, each in values.items()}
    return tuple(indexes[condition.field].findings(condition) for condition in conditions)


def _merge_findings(*partitions: tuple[Findings, ...]) -> tuple[Findings, ...]:
    return tuple(Findings.merge(*each) for each in zip(*partitions, strict=True))


def select_rows(
    documents: pa.Table, counted: Counted, selection: Selection, findings: tuple[Findings, ...]
) -> tuple[pa.Table, pa.Table, Census]:
    """The rows that meet the conditions, each with the part that it is compared within, and their terms."""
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
        Census(len(rows), anywhere, compared, preferred, keep_survey),
    )


def check_censuses(selection: Selection, censuses: list[Census]) -> int:
    """Returns how many documents are compared. A misspelt field must not pass for one that is equal everywhere."""
    counts, *names, _ = zip(*censuses, strict=True)
    fields, compared_fields, preferred = (set[str]().union(*each) for each in names)
    if unknown := [id for id in selection.prefer if id not in preferred]:
        raise UnknownIdError(f"prefer or retain names the id {unknown[0]!r}, which no document has.")
    report(f"No document has the field {each.field!r}." for each in selection.conditions if each.field not in fields)
    for field in (selection.keep_field, selection.within):
        if field is not None and any(counts) and field not in compared_fields:
            raise InputError(f"No document has the field {field!r}. Check its spelling and letter case.")
    return sum(counts)


def keep_ordering(selection: Selection, censuses: list[Census]) -> Ordering | None:
    """How the compared documents' `keep_field` is ordered, if there is one. Raises InputError if it cannot be."""
    if selection.keep_field is None:
        return None
    return Survey.merge(*(census.keep_survey for census in censuses)).ordering(selection.keep_field)
