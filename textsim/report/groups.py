"""One group of duplicates: the pairs to show, and their HTML. Every text is escaped here."""

from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from textsim.dedup.results import Dropped, Group
from textsim.report.differences import marked_sides
from textsim.report.snippets import Stretch

if TYPE_CHECKING:
    from textsim.index import Index

MEMBERS_SHOWN = 8
_FATES = {"identical": "dropped: identical", "copy": "dropped: a copy", "similar": "dropped: similar"}


class Pair(NamedTuple):
    """`kind` is that of a dropped document, or None for one that is kept too."""

    kept: str
    other: str
    score: float
    kind: str | None


def group_pairs(group: Group, dropped: Mapping[str, Dropped], limit: int = MEMBERS_SHOWN) -> list[Pair]:
    """A dropped document is set beside the one kept for it, and a kept one beside the representative.

    The riskiest decisions come first. Within the usual limit, one of the identical stands for them all.
    """
    pairs = [
        Pair(fate.kept_by, id, fate.score, fate.kind)
        if (fate := dropped.get(id))
        else Pair(group.representative, id, score, None)
        for id, score in zip(group.ids, group.scores, strict=True)
        if id != group.representative
    ]
    identical = [pair for pair in pairs if pair.kind == "identical"]
    shown = [pair for pair in pairs if pair.kind not in ("identical", None)] + identical[:1]
    shown += [pair for pair in pairs if pair.kind is None]
    return (shown + identical[1:] if limit > MEMBERS_SHOWN else shown)[:limit]


def _marked_html(stretches: list[Stretch], tag: str) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" if marked else escape(text) for text, marked in stretches)


def pair_html(old_heading: str, old: str, new_heading: str, new: str) -> str:
    """Two texts side by side, under headings that are HTML already."""
    sides = zip((old_heading, new_heading), map(_marked_html, marked_sides(old, new), ("del", "ins")), strict=True)
    cells = "".join(f'<div><p>{heading}</p><p class="text" lang="ko">{text}</p></div>' for heading, text in sides)
    return f'<div class="pair">{cells}</div>'


def label_html(id: str, *notes: str) -> str:
    return " ".join([f"<code>{escape(id)}</code>", *notes])


def group_html(index: "Index", group: Group, dropped: Mapping[str, Dropped]) -> str:
    parts = []
    for kept, id, score, kind in group_pairs(group, dropped):
        badge = f'<span class="badge dropped">{_FATES[kind]}</span>' if kind else '<span class="badge">kept</span>'
        left = label_html(kept, '<span class="badge">kept</span>')
        parts.append(pair_html(left, index[kept].text, label_html(id, badge, f"<b>{score:.3f}</b>"), index[id].text))
    if hidden := len(group.ids) - 1 - len(parts):
        parts.append(f'<p class="note">and {hidden:,} more</p>')
    lost = sum(id in dropped for id in group.ids)
    return f'<section class="card"><h3>{len(group.ids):,} documents, {lost:,} dropped</h3>{"".join(parts)}</section>'
