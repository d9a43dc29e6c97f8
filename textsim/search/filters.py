"""Conditions as people type them, such as label=경제 and rating>=8."""

import re
from collections.abc import Iterable
from typing import Any

from textsim.errors import InputError

_RELATION = re.compile(r"==?|!=|[<>]=?")


def parse_filters(filters: Iterable[str]) -> dict[str, Any] | None:
    """The `where` that they stand for. Several FIELD=VALUE for one field allow any of the values."""
    where: dict[str, dict[str, Any]] = {}
    for written in filters:
        if not (match := _RELATION.search(text := written.lstrip(), 1)):
            raise InputError(f"{written!r} is no condition. Write label=경제, or 'rating>=8' in quotes.")
        field, relation, value = text[: match.start()].rstrip(), match[0], text[match.end() :].lstrip()
        relations = where.setdefault(field, {})
        if relation in ("=", "==", "!="):
            relations.setdefault("!=" if relation == "!=" else "==", []).append(value)
        elif relations.setdefault(relation, value) != value:
            raise InputError(f"{field}{relation} is given twice.")
    return where or None
