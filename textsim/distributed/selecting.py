"""Which documents are compared, and with which: `where` and `within`."""

import json
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textsim.distributed.corpus import Counted
from textsim.distributed.sources import report
from textsim.distributed.tables import TEXT, with_columns
from textsim.errors import InputError, UnknownIdError
from textsim.search.conditions import Condition, ValueIndex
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


def select_rows(documents: pa.Table, counted: Counted, selection: Selection) -> tuple[pa.Table, pa.Table, Census]:
    """The rows that meet the conditions, each with the part that it is compared within, and their terms."""
    stored = documents["metadata"] if selection.fields else pa.chunked_array([pa.nulls(len(documents), TEXT)])
    stored = stored.fill_null(pa.scalar("{}", TEXT)).combine_chunks().dictionary_encode()
    distinct, codes = list(map(json.loads, stored.dictionary.to_pylist())), stored.indices.to_numpy()
    values = {field: [metadata.get(field) for metadata in distinct] for field in selection.fields}
    passing = np.ones(len(distinct), bool)
    for condition in selection.conditions:
        passing &= ValueIndex(values[condition.field]).passing(condition)
    rows = np.flatnonzero(passing[codes])
    parts = [""] * len(distinct) if selection.within is None else list(map(repr, values[selection.within]))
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
