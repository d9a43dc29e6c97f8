"""Query-time synonyms. They are matched by their terms, so particles, endings and spacing make no difference."""

import functools
from collections.abc import Iterable, Mapping, Sequence

from textsim.analysis.analyzer import Analyzer
from textsim.search.results import Expansion
from textsim.validation import check_collection, check_text

GivenSynonyms = Mapping[str, str | Iterable[str]] | Iterable[Iterable[str]] | None
Synonyms = list[list[str]] | dict[str, list[str]]  # groups that stand for each other, or what each key adds

_Rule = tuple[tuple[str, ...], tuple[str, ...]]  # some phrases, and those that each of them adds


def _phrases(values: Iterable[str]) -> list[str]:
    """The distinct phrases that are not blank."""
    check_collection(values, "A group of synonyms")
    return list(dict.fromkeys(value for value in values if check_text(value, "A synonym").strip()))


def check_synonyms(synonyms: GivenSynonyms) -> Synonyms:
    """The caller's synonyms as JSON values, without the entries that would add nothing."""
    if synonyms is None:
        return []
    check_collection(synonyms, "synonyms")
    if not isinstance(synonyms, Mapping):
        return [group for group in map(_phrases, synonyms) if len(group) > 1]
    added = {
        check_text(key, "A synonym"): _phrases([value] if isinstance(value, str) else value)
        for key, value in synonyms.items()
    }
    return {key: phrases for key, phrases in added.items() if phrases and key.strip()} or []


class SynonymTable:
    """Finds the phrases that have synonyms among a query's terms."""

    def __init__(self, analyzer: Analyzer, rules: Sequence[_Rule]) -> None:
        entries = [(phrase, added) for phrases, added in rules for phrase in phrases]
        self._by_terms: dict[str, list[tuple[str, tuple[str, ...]]]] = {}
        for terms, entry in zip(analyzer.many([phrase for phrase, _ in entries]), entries, strict=True):
            self._by_terms.setdefault("".join(terms), []).append(entry)
        self._longest = max(map(len, self._by_terms), default=0)

    def find(self, terms: Sequence[str]) -> list[Expansion]:
        """What to search for beside a query with these terms."""
        found: dict[str, list[tuple[str, tuple[str, ...]]]] = {}
        for start in range(len(terms)):
            joined = ""
            for term in terms[start : start + self._longest]:
                joined += term
                if len(joined) > self._longest:
                    break
                if joined in self._by_terms:
                    found[joined] = self._by_terms[joined]
        pairs = ((phrase, other) for entries in found.values() for phrase, added in entries for other in added)
        return [Expansion(phrase, other, "synonym") for phrase, other in dict.fromkeys(pairs) if other != phrase]


_cached_table = functools.lru_cache(maxsize=8)(SynonymTable)


def synonym_table(analyzer: Analyzer, synonyms: Synonyms) -> SynonymTable:
    """The last few tables are kept, since the same synonyms come with query after query and commit after commit."""
    if isinstance(synonyms, dict):
        return _cached_table(analyzer, tuple(((key,), tuple(added)) for key, added in synonyms.items()))
    return _cached_table(analyzer, tuple((group, group) for group in map(tuple, synonyms)))
