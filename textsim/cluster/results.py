"""What a search for duplicates returns."""

from dataclasses import dataclass
from typing import NamedTuple


class Group(NamedTuple):
    """Documents connected by scores at or above the threshold, in the order of insertion.

    `scores` are against the representative, so in a chain they can be below the threshold.
    """

    ids: list[str]
    representative: str
    scores: list[float]


class Dropped(NamedTuple):
    """`kind` says what the document is to the one kept for it: "identical", "copy" or "similar"."""

    id: str
    kept_by: str
    score: float
    kind: str


class Tally(NamedTuple):
    """The grouped documents other than representatives, whichever of them are dropped."""

    identical: int
    copies: int
    similar: int


@dataclass(frozen=True, repr=False)
class Duplicates:
    """`groups` are in falling order of size. `keep` and `dropped` divide the compared documents between them."""

    groups: list[Group]
    keep: list[str]
    dropped: list[Dropped]
    tally: Tally

    def __repr__(self) -> str:
        return f"Duplicates({len(self.groups):,} groups, keep {len(self.keep):,}, dropped {len(self.dropped):,})"
