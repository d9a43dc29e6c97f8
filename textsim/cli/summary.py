"""The summary that `textsim duplicates` prints."""

import json
import shlex
import statistics
from collections import Counter
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import click

from textsim.choices import DROPS
from textsim.cli.output import counted, line_width, print_table, printable, snippet, width
from textsim.dedup.defaults import KINDS

if TYPE_CHECKING:
    from textsim import Document, Index
    from textsim.dedup.results import Dropped, Duplicates, Group

_GROUPS_SHOWN, _MEMBERS_SHOWN, _CONFLICTS_SHOWN = 10, 4, 4
_LEAST_ROOM = 24  # cells for a text beside its id; with fewer it goes beneath
_CHAIN_SIZE = 10
_LOOKS_THE_SAME = 0.95  # from this score on, a reader wonders why both stay
_CONTEXT, _LONGEST_CHANGE = 6, 12  # characters
_STEPS = (
    "the same text",
    "also the same but for layout",
    "also held whole by another text, titles aside",
    "also merely similar",
)


def print_summary(index: "Index", found: "Duplicates", policy: Mapping[str, Any]) -> None:
    dropped, fields = {each.id: each for each in found.dropped}, index.info()["fields"]
    # As in the report, groups with drops come first: they are the ones to check.
    numbered = sorted(enumerate(found.groups, 1), key=lambda each: dropped.keys().isdisjoint(each[1].ids))
    for number, group in numbered[:_GROUPS_SHOWN]:
        to_drop = sum(id in dropped for id in group.ids)
        click.secho(f"Group {number}: {counted(len(group.ids), 'document')}, {to_drop:,} to drop", bold=True)
        _print_members(index, policy["against"], group, dropped, fields)
        if len(group.ids) >= _CHAIN_SIZE and statistics.median(group.scores) < policy["threshold"] / 2:
            click.echo("  Most are linked only through others. A higher --threshold parts them.")
    if len(found.groups) > _GROUPS_SHOWN:
        click.echo(f"and {counted(len(found.groups) - _GROUPS_SHOWN, 'more group')}; --json lists them all.")
    click.echo(nl=bool(found.groups))
    kinds = Counter(each.kind for each in found.dropped)
    print_totals(len(found.groups), found.compared, kinds, found.ladder, found.conflicts, policy)


def print_totals(
    groups: int,
    compared: int,
    kinds: Mapping[str, int],
    ladder: Mapping[str, int],
    conflicts: Mapping[str, int],
    policy: Mapping[str, Any],
) -> None:
    chosen, setting = policy["drop"], f"{policy['metric']} {policy['threshold']:g}"
    click.echo(f"{counted(groups, 'group')} in {counted(compared, 'document')}, at {setting}. Each step would drop:")
    steps = zip(DROPS, _STEPS, strict=True)
    print_table([["*" * (drop == chosen), f"--drop {drop}", f"{ladder[drop]:,}", what] for drop, what in steps], [2])
    names = {kind: "copied" if kind == "copy" else kind for kind in KINDS[: DROPS.index(chosen) + 1]}
    parts = ", ".join(f"{kinds.get(kind, 0):,} {name}" for kind, name in names.items())
    click.echo(f"With --drop {chosen}, {ladder[chosen]:,} to drop and {compared - ladder[chosen]:,} to keep ({parts}).")
    shown = [(printable(field), count) for field, count in conflicts.items()][:_CONFLICTS_SHOWN]
    if shown:
        listed = ", ".join(f"{count:,} in {field}" for field, count in shown) + ", …" * (len(conflicts) > len(shown))
        click.echo(f"Conflicts: some of the dropped differ from the one kept for them ({listed}).")
        field = shown[0][0] if shown[0][0].isidentifier() else shlex.quote(shown[0][0])
        click.echo(f"To keep those that differ in a field, name it: --within {field}")


def _members_to_show(
    group: "Group", dropped: Mapping[str, "Dropped"], is_against: bool
) -> list[tuple[str, float, str]]:
    """The fate, score and id of a few members: the representative, those dropped for it, and the nearest kept."""
    lost = [dropped[id] for id in group.ids if id in dropped and dropped[id].kept_by == group.representative]
    others = [
        ("keep", score, id)
        for id, score in zip(group.ids, group.scores, strict=True)
        if id not in dropped and (is_against or id != group.representative)
    ]
    others.sort(key=lambda row: -row[1])
    drops = [("drop", each.score, each.id) for each in lost[: _MEMBERS_SHOWN - 1 - bool(others)]]
    return [("held" if is_against else "keep", 1.0, group.representative), *drops, *others][:_MEMBERS_SHOWN]


def _print_members(
    index: "Index", against: "Index | None", group: "Group", dropped: Mapping[str, "Dropped"], fields: Collection[str]
) -> None:
    members = _members_to_show(group, dropped, against is not None)
    documents = [
        (index if against is None else against)[group.representative],
        *index.fetch(id for _, _, id in members[1:]),
    ]
    longest = max(width(printable(each.id)) for each in documents)
    room = line_width() - 17 - longest
    for (fate, score, id), document in zip(members, documents, strict=True):
        heading = f"  {fate}  {score:.3f}  {printable(id)}"
        if room >= _LEAST_ROOM:
            click.echo(f"{heading}{' ' * (longest - width(printable(id)))}  {snippet(document.text, [], room)}")
        else:
            click.echo(f"{heading}\n    {snippet(document.text, [], line_width() - 4)}")
        is_surprise = fate == "keep" and score >= _LOOKS_THE_SAME
        difference = _first_difference(documents[0], document, fields) if is_surprise else None
        if difference:
            click.secho(f"    {snippet(difference, [], line_width() - 4)}", dim=True)
    hidden = len(group.ids) + (against is not None) - len(members)
    if hidden:
        click.echo(f"  and {hidden:,} more")


def _first_difference(first: "Document", other: "Document", fields: Collection[str]) -> str | None:
    """Describe where `other` first differs from `first`, layout aside, to show why it is not a copy."""
    from textsim.analysis.canonical import canonical_forms, utf8
    from textsim.analysis.codepoints import decode
    from textsim.dedup.members import title_of

    parts = {
        "text": [each.text for each in (first, other)],
        "title": [title_of(each, fields) for each in (first, other)],
    }
    for name, texts in parts.items():
        forms = [decode(canonical_forms(utf8([text])).codes) for text in texts]
        if forms[0] != forms[1]:
            return f"{name} differs: {' → '.join(_around_change(*forms))}"
    if other.whole_row and first.metadata != other.metadata:
        rows = [json.dumps(each.metadata, ensure_ascii=False) for each in (first, other)]
        return f"row differs: {' → '.join(_around_change(*rows))}"
    return None


def _around_change(*texts: str) -> list[str]:
    from rapidfuzz.distance import Postfix, Prefix

    start = Prefix.similarity(texts[0], texts[1])
    tail = Postfix.similarity(texts[0][start:], texts[1][start:])
    before = texts[0][max(start - _CONTEXT, 0) : start]
    changes = [(text[start : len(text) - tail], text[len(text) - tail :][:_CONTEXT]) for text in texts]
    return [
        f"{before}[{change}]{after}" if len(change) <= _LONGEST_CHANGE else f"{before}[{change[:_LONGEST_CHANGE]}…"
        for change, after in changes
    ]
