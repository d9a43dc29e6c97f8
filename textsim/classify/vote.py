"""Choose a label by the vote of a point's nearest neighbours."""

from collections.abc import Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

from textsim.choices import VOTES
from textsim.validation import check_choice, check_number

Label = TypeVar("Label", bound=Hashable)

DEFAULT_POWER = 1.5
_TIE = 1e-9  # shares this close differ by rounding alone


class Verdict(NamedTuple, Generic[Label]):
    label: Label | None  # None if there was no neighbour
    probabilities: dict[Label, float]  # the shares of the vote, the winner first


def check_vote(vote: object, power: object) -> float:
    """Check the options of a vote. Returns the power for `count_votes`, which is 0 for a majority vote."""
    check_choice(vote, "vote", VOTES)
    return check_number(power, "power", 0, 100) if vote == "weighted" else 0.0


def count_votes(labels: Sequence[Label], scores: Sequence[float], power: float = DEFAULT_POWER) -> Verdict[Label]:
    """Count the votes of neighbours, given nearest first. Each weighs score ** power, so power 0 is a majority vote.

    A tie goes to the tied label with the nearest neighbour. A negative score counts as 0. If no score is positive, the
    majority decides.
    """
    totals: dict[Label, float] = {}
    best = max(scores, default=0)
    for label, score in zip(labels, scores, strict=True):
        totals[label] = totals.get(label, 0.0) + ((max(score, 0.0) / best) ** power if best > 0 else 1.0)
    if not totals:
        return Verdict(None, {})
    whole, enough = sum(totals.values()), max(totals.values()) * (1 - _TIE)
    ranked = sorted(totals, key=lambda label: -min(totals[label], enough))
    return Verdict(ranked[0], {label: totals[label] / whole for label in ranked})
