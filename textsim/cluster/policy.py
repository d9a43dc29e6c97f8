"""The choices that decide which documents are grouped, and which of a group are kept."""

import datetime
from collections.abc import Sequence
from typing import Any, NamedTuple

from textsim.arguments import check_choice, check_count, check_number
from textsim.document import Document
from textsim.errors import InputError
from textsim.metrics.sparse import MEASURES
from textsim.search.conditions import as_date, as_number

DROPS = ("copies", "similar", "identical")


class Policy(NamedTuple):
    threshold: float
    measure: int
    drop: str
    keep: str
    min_samples: int
    prefer: tuple[str, ...] = ()

    @property
    def keep_field(self) -> str | None:
        return self.keep.partition(":")[2] or None

    def priority(self, documents: Sequence[Document]) -> list[int]:
        """The places of the documents, the best to keep first: the preferred, and then as `keep` says."""
        places, ranks = self._by_keep(documents), {id: rank for rank, id in enumerate(self.prefer)}
        return sorted(places, key=lambda place: ranks.get(documents[place].id, len(ranks))) if ranks else places

    def _by_keep(self, documents: Sequence[Document]) -> list[int]:
        """Ties go to the earlier."""
        places = list(range(len(documents)))
        if field := self.keep_field:
            keys = [_sort_key(document.metadata.get(field)) for document in documents]
            ranked = sorted(places, key=keys.__getitem__, reverse=self.keep.startswith("max:"))
            return sorted(ranked, key=lambda place: keys[place][0])
        if self.keep == "longest":
            places.sort(key=lambda place: -len(documents[place].text))
        return places[::-1] if self.keep == "last" else places


def _sort_key(value: Any) -> tuple[int, Any]:
    """Dates, then numbers, then other values, and missing ones last."""
    if date := as_date(value):
        moment = date if isinstance(date, datetime.datetime) else datetime.datetime.combine(date, datetime.time())
        return 0, moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)
    if (number := as_number(value)) is not None:
        return 1, number
    return (3, "") if value in (None, "") else (2, str(value))


def check_policy(
    threshold: Any, metric: Any, drop: Any, keep: Any, min_samples: Any, prefer: tuple[str, ...] = ()
) -> Policy:
    check_choice(metric, "metric", MEASURES)
    check_choice(drop, "drop", DROPS)
    if keep not in ("first", "last", "longest") and not (
        isinstance(keep, str) and keep[:4] in ("max:", "min:") and keep[4:]
    ):
        raise InputError(f"keep is {keep!r}; it must be 'first', 'last', 'longest', 'max:FIELD' or 'min:FIELD'.")
    return Policy(
        check_threshold(threshold), MEASURES[metric], drop, keep, check_count(min_samples, "min_samples", 1), prefer
    )


def check_threshold(threshold: Any) -> float:
    return check_number(threshold, "threshold", 0.01, 1)
