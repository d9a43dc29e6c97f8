"""What a search for duplicates returns."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.document import Entry
from textsim.extras import import_pandas
from textsim.search.results import Evidence, Hit

if TYPE_CHECKING:
    import pandas


class Group(NamedTuple):
    """Documents that are linked as copies or by scores at or above the threshold.

    Attributes:
        ids: The documents, in the order of insertion.
        representative: The kept document that comes first in priority. With `against`, it is the document there
            that these match, and so is not one of `ids`.
        scores: Of each document against the representative. In a chain they can be below the threshold.
    """

    ids: list[str]
    representative: str
    scores: list[float]


class Dropped(NamedTuple):
    """A document that can go.

    Attributes:
        id: The dropped document.
        kept_by: The kept document that stands for it. With `against`, it is one of those.
        score: Between the two. Only that of a copy can be below the threshold.
        kind: What it is to the kept one: "identical", "copy", "contained" or "similar".
    """

    id: str
    kept_by: str
    score: float
    kind: str


class MatchHit(Hit):
    """A stored document that `Index.matches` found for a new one.

    Args:
        entry: The stored id, text, metadata, source and location.
        score: Between the two documents.
        evidence: What works out the highlights and the explanation.
        kind: What the new document is to this one: "identical", "copy", "contained" or "similar".
    """

    __slots__ = ("kind",)

    def __init__(self, entry: Entry, score: float, evidence: Evidence, kind: str) -> None:
        super().__init__(entry, score, evidence)
        self.kind = kind

    def to_dict(self) -> dict[str, Any]:
        """Return what `Hit.to_dict` does, and the `kind`."""
        return super().to_dict() | {"kind": self.kind}


class Tally(NamedTuple):
    """The grouped documents other than one of each group, whichever of them are dropped.

    Attributes:
        identical: How many `drop="copies"` records as identical.
        copies: How many it records as copies.
        similar: How many others there are.
    """

    identical: int
    copies: int
    similar: int


@dataclass(frozen=True, repr=False)
class Duplicates:
    """The result of `Index.duplicates`.

    Attributes:
        groups: The largest first.
        dropped: In the order of insertion.
        tally: How many of the grouped documents are identical, copies or merely similar.
        ladder: How many documents each step of `drop` would drop, for the steps that were worked out.
        conflicts: For each field of the metadata, how many dropped documents differ in it from their keepers.
        ids: Every document, in the order of insertion.
        left_out: The places in `ids` of the documents that `where` left out.
    """

    groups: list[Group]
    dropped: list[Dropped]
    tally: Tally
    ladder: dict[str, int]
    conflicts: dict[str, int]
    ids: list[str]
    left_out: list[int] = field(default_factory=list)

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        """For each document in the order of insertion, whether it stays: `frame[found.mask]` is the cleaned frame."""
        dropped = {each.id for each in self.dropped}
        return ~np.fromiter(map(dropped.__contains__, self.ids), bool, len(self.ids))

    @cached_property
    def keep(self) -> list[str]:
        """The ids of the compared documents that stay, in the order of insertion."""
        kept = self.mask.copy()
        kept[self.left_out] = False
        return list(compress(self.ids, kept.tolist()))

    @property
    def compared(self) -> int:
        """How many documents were looked at."""
        return len(self.ids) - len(self.left_out)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each document, in the order of insertion.

        Returns:
            The columns `id`, `keep` (the mask), `group` (the representative's id), and for a dropped document
            `kept_by`, `score` and `kind`.

        Raises:
            InputError: If pandas is not installed.
        """
        pandas = import_pandas()
        groups = {id: group.representative for group in self.groups for id in group.ids}
        frame = pandas.DataFrame({"id": self.ids, "keep": self.mask, "group": list(map(groups.get, self.ids))})
        dropped = pandas.DataFrame(self.dropped, np.flatnonzero(~self.mask), Dropped._fields)
        return frame.join(dropped.drop(columns="id").astype({"score": float}))

    def __repr__(self) -> str:
        dropped = len(self.dropped)
        return f"Duplicates({len(self.groups):,} groups, keep {self.compared - dropped:,}, dropped {dropped:,})"
