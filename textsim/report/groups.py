"""One group of duplicates as HTML. Every text is escaped here."""

from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING

from textsim.cluster.results import Dropped, Group
from textsim.report.differences import marked_html

if TYPE_CHECKING:
    from textsim.index import Index

MEMBERS_SHOWN = 8
_FATES = {"identical": "dropped: identical", "copy": "dropped: a copy", "similar": "dropped: similar"}


def pair_html(old_heading: str, old: str, new_heading: str, new: str) -> str:
    """Two texts side by side, under headings that are HTML already."""
    sides = zip((old_heading, new_heading), marked_html(old, new), strict=True)
    cells = "".join(f'<div><p>{heading}</p><p class="text" lang="ko">{text}</p></div>' for heading, text in sides)
    return f'<div class="pair">{cells}</div>'


def label_html(id: str, *notes: str) -> str:
    return " ".join([f"<code>{escape(id)}</code>", *notes])


def group_html(index: "Index", group: Group, dropped: Mapping[str, Dropped]) -> str:
    """A dropped document is set beside the one kept for it, and a kept one beside the representative."""
    others = [(id, score) for id, score in zip(group.ids, group.scores, strict=True) if id != group.representative]
    identical = [id for id, _ in others if id in dropped and dropped[id].kind == "identical"]
    # The riskiest decisions first; one of the identical stands for them all.
    repeats = set(identical[1:])
    shown = sorted(
        (each for each in others if each[0] not in repeats),
        key=lambda each: (each[0] not in dropped, each[0] in identical[:1]),
    )
    parts = []
    for id, score in shown[:MEMBERS_SHOWN]:
        fate = dropped.get(id)
        other, score = (fate.kept_by, fate.score) if fate else (group.representative, score)
        badge = f'<span class="badge dropped">{_FATES[fate.kind]}</span>' if fate else '<span class="badge">kept</span>'
        left = label_html(other, '<span class="badge">kept</span>')
        parts.append(pair_html(left, index[other].text, label_html(id, badge, f"<b>{score:.3f}</b>"), index[id].text))
    if hidden := len(others) - len(parts):
        parts.append(f'<p class="note">and {hidden:,} more</p>')
    lost = sum(id in dropped for id in group.ids)
    return f'<section class="card"><h3>{len(group.ids):,} documents, {lost:,} dropped</h3>{"".join(parts)}</section>'
