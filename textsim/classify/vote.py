"""The vote among neighbours, wherever they were found."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from textsim.validation import check_choice, check_number

VOTES = ("weighted", "majority")
DEFAULT_POWER = 1.5
_TIE = 1e-9  # shares this close differ by rounding alone


class Verdict(NamedTuple):
    label: Any  # None if there was no neighbour
    probabilities: dict[Any, float]  # the shares of the vote, the winner first


def check_vote(vote: Any, power: Any) -> float:
    """The power of its score that a neighbour's vote weighs."""
    check_choice(vote, "vote", VOTES)
    return check_number(power, "power", 0, 100) if vote == "weighted" else 0.0


def count_votes(labels: Sequence[Any], scores: Sequence[float], power: float = DEFAULT_POWER) -> Verdict:
    """Neighbours come nearest first, and each votes for its label with score ** power. A power of 0 is a majority vote.

    A tie goes to the tied label with the nearest neighbour. A negative score weighs nothing, and if no score is
    positive, the majority decides.
    """
    totals: dict[Any, float] = {}
    best = max(scores, default=0)
    for label, score in zip(labels, scores, strict=True):
        totals[label] = totals.get(label, 0.0) + ((max(score, 0.0) / best) ** power if best > 0 else 1.0)
    if not totals:
        return Verdict(None, {})
    whole, enough = sum(totals.values()), max(totals.values()) * (1 - _TIE)
    ranked = sorted(totals, key=lambda label: -min(totals[label], enough))
    return Verdict(ranked[0], {label: totals[label] / whole for label in ranked})
