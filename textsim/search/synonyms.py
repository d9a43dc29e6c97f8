"""Query-time synonyms. They are matched by their terms, so particles, endings and spacing make no difference."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from textsim.analysis.analyzer import Analyzer
from textsim.search.results import Expansion
from textsim.validation import check_collection, check_text

Synonyms = tuple[tuple[str, tuple[str, ...]], ...]


def _phrases(values: Any) -> tuple[str, ...]:
    check_collection(values, "A group of synonyms")
    return tuple(check_text(value, "A synonym") for value in values)


def check_synonyms(synonyms: Any) -> Synonyms:
    """From groups whose members all stand for each other, or from a mapping, which works from key to values only."""
    if synonyms is None:
        return ()
    check_collection(synonyms, "synonyms")
    if isinstance(synonyms, Mapping):
        return tuple(
            (check_text(key, "A synonym"), _phrases([value] if isinstance(value, str) else value))
            for key, value in synonyms.items()
        )
    return tuple((phrase, group) for group in map(_phrases, synonyms) for phrase in group)


@functools.lru_cache(maxsize=8)
def _table(analyzer: Analyzer, synonyms: Synonyms) -> tuple[dict[str, list[Expansion]], int]:
    table: dict[str, list[Expansion]] = {}
    for terms, (phrase, others) in zip(analyzer.many([phrase for phrase, _ in synonyms]), synonyms, strict=True):
        table.setdefault("".join(terms), []).extend(
            Expansion(phrase, other, "synonym") for other in others if other != phrase
        )
    return table, max(map(len, table))


def find_synonyms(analyzer: Analyzer, synonyms: Synonyms, terms: Sequence[str]) -> list[Expansion]:
    table, longest = _table(analyzer, synonyms)
    found: list[Expansion] = []
    for start in range(len(terms)):
        joined = ""
        for term in terms[start : start + longest]:
            if len(joined := joined + term) > longest:
                break
            found += table.get(joined, ())
    return list(dict.fromkeys(found))
