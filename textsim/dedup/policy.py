"""The choices that decide which documents are grouped, and which of a group are kept."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from textsim.choices import DROPS
from textsim.dedup import defaults
from textsim.errors import InputError
from textsim.metrics.formulas import MEASURES
from textsim.runtime.compiler import Array
from textsim.validation import check_choice, check_collection, check_count, check_id, check_number


class Policy(NamedTuple):
    """The checked options of `duplicates`, with what the corpus adds to them."""

    threshold: float
    measure: int
    step: int  # the place of `drop` on the ladder
    last_step: int  # the highest to work out
    keep: str
    min_samples: int
    prefer: tuple[str, ...]
    retain: frozenset[str]
    fields: tuple[str, ...] = ()  # weighted fields, which count as titles
    keep_key: Callable[[object], Any] | None = None  # orders the values of `keep_field`; None for a missing one

    @property
    def keep_field(self) -> str | None:
        return self.keep.partition(":")[2] or None

    @property
    def named_ids(self) -> list[str]:
        return [*self.prefer, *sorted(self.retain)]

    def priority(self, ids: Sequence[str], sizes: Array, metadata: Sequence[Mapping[str, object]]) -> Array:
        """The places of some documents, the best to keep first: the preferred, then by `keep`, then the earlier."""
        places = np.arange(len(ids))
        if self.keep_field and self.keep_key:
            keys = [self.keep_key(each.get(self.keep_field)) for each in metadata]
            present = [place for place, key in enumerate(keys) if key is not None]
            present.sort(key=keys.__getitem__, reverse=self.keep.startswith("max:"))
            places = np.array([*present, *(place for place, key in enumerate(keys) if key is None)], np.int64)
        elif self.keep == "longest":
            places = np.argsort(-sizes, kind="stable")
        elif self.keep == "last":
            places = places[::-1].copy()
        if self.prefer:
            ranks = {id: rank for rank, id in enumerate(self.prefer)}
            places = places[np.argsort([ranks.get(ids[place], len(ranks)) for place in places.tolist()], kind="stable")]
        return places


def check_policy(
    threshold: float,
    metric: str,
    drop: str,
    keep: str,
    min_samples: int,
    prefer: Iterable[str],
    retain: Iterable[str],
    ladder: bool,
) -> Policy:
    check_choice(metric, "metric", MEASURES)
    check_choice(drop, "drop", DROPS)
    is_by_field = isinstance(keep, str) and keep[:4] in ("max:", "min:") and keep[4:]
    if not is_by_field and keep not in ("first", "last", "longest"):
        raise InputError(f"keep is {keep!r}; it must be 'first', 'last', 'longest', 'max:FIELD' or 'min:FIELD'.")
    check_collection(prefer, "prefer")
    check_collection(retain, "retain")
    step = DROPS.index(drop)
    return Policy(
        check_threshold(threshold),
        MEASURES[metric],
        step,
        len(DROPS) - 1 if ladder else max(step, DROPS.index("copies")),
        keep,
        check_count(min_samples, "min_samples", 1),
        tuple(dict.fromkeys(map(check_id, prefer))),
        frozenset(map(check_id, retain)),
    )


def check_against_policy(policy: Policy) -> None:
    if (policy.keep, policy.min_samples, policy.prefer) != (defaults.KEEP, defaults.MIN_SAMPLES, ()):
        raise InputError(
            "keep, prefer and min_samples choose among a corpus's own documents, which against never compares. "
            "Leave them out. To keep a document, name it in retain."
        )


def check_threshold(threshold: float) -> float:
    return check_number(threshold, "threshold", 0.01, 1)
