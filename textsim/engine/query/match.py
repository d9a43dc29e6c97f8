"""Match: the documents that a query may find, by its metadata filter and its clauses.

Clauses come from the opt-in query syntax: +required, -excluded, "a phrase", -"a phrase" and this AND that. Nothing is a
syntax error. Postings rule most documents in or out, and the text decides the rest.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textsim.document import weighted_text
from textsim.engine.read.reader import Reader
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.search.docsets import has_bit, no_bits, set_bits
from textsim.search.ranker import find_with_all
from textsim.search.results import Hit
from textsim.where.conditions import Condition

MOST_CLAUSES = 64
_SYLLABLES = re.compile("[가-힣]{2,}")
_CLAUSE = re.compile(r"""(?P<sign>[+-]?)(?:["“](?P<phrase>[^"“”]*)["”]|(?P<word>\S+))""")


class Clause(NamedTuple):
    text: str
    is_phrase: bool
    wanted: bool  # or else excluded


class Match(NamedTuple):
    """A set of documents. Some candidates may be in it only if `confirm`, given a hit and its number, says so."""

    candidates: Array  # a bit mask
    confirm: Callable[[int, Hit], bool] | None = None


def parse_query(query: str) -> tuple[str, list[Clause]]:
    """The text to rank by, and the clauses that every hit must meet."""
    ranked, clauses = [], []
    matches = list(_CLAUSE.finditer(query))
    # At either end of the query, AND has nothing to join and is a word.
    operators = {place for place in range(1, len(matches) - 1) if matches[place][0] == "AND"}
    for place, match in enumerate(matches):
        if place in operators:
            continue
        is_phrase, wanted = match["phrase"] is not None, match["sign"] != "-"
        text = match["phrase"] if is_phrase else match["word"]
        if wanted:
            ranked.append(text)
        is_joined = place - 1 in operators or place + 1 in operators
        if text.strip() and (is_phrase or match["sign"] or is_joined):
            clauses.append(Clause(text, is_phrase, wanted))
    if len(clauses) > MOST_CLAUSES:
        raise InputError(f"A query can require or exclude at most {MOST_CLAUSES} words and phrases.")
    return " ".join(ranked), clauses


def having_all(reader: Reader, terms: Sequence[str], pairs: Sequence[int], fields: int) -> Array:
    """The bit mask of the documents that have all of some morphs and bigrams, in one of the first so many fields."""
    if not terms and not pairs:
        return reader.allowed(())
    runs, slots = reader.runs_with(terms, pairs), len(reader.snapshot.live)
    bits = no_bits(slots)
    for field in range(fields):
        set_bits(bits, find_with_all(runs, terms, pairs, field, slots))
    return bits


class _Test:
    """A phrase is its characters in order, however they are spaced.

    A word is all its terms or, since Okt misreads some (문서일까), two or more syllables that open a written word.
    """

    def __init__(self, reader: Reader, clause: Clause) -> None:
        analyzer, fields = reader.analyzer, len(reader.fields)
        analysis = analyzer.analyze([clause.text])
        self._clause, self._folded, terms = clause, analyzer.folding(clause.text), analysis.terms.vocabulary
        is_by_terms = terms and not clause.is_phrase
        self.surely = having_all(reader, terms, (), fields) if is_by_terms else no_bits(len(reader.snapshot.live))
        self.possibly = self.surely
        if not is_by_terms or (analyzer.bigrams and _SYLLABLES.fullmatch(self._folded)):
            # A stop word hides its syllables from the postings, though the text has them.
            pairs = analysis.bigrams().numbers.tolist() if analyzer.bigrams and not analyzer.stop_words else []
            self.possibly = self.surely | having_all(reader, (), pairs, fields)

    def is_met(self, number: int, folded_texts: Callable[[], list[str]]) -> bool:
        found = has_bit(self.surely, number) or (
            has_bit(self.possibly, number) and any(map(self._is_in, folded_texts()))
        )
        return found == self._clause.wanted

    def _is_in(self, text: str) -> bool:
        if self._clause.is_phrase:
            return "".join(self._folded.split()) in "".join(text.split())
        start = text.find(self._folded)  # compiling a pattern would take longer than most searches
        while start > 0 and (text[start - 1].isalnum() or text[start - 1] == "_"):
            start = text.find(self._folded, start + 1)
        return start >= 0


def match_documents(reader: Reader, conditions: tuple[Condition, ...], clauses: Sequence[Clause]) -> Match:
    candidates = sure = reader.allowed(conditions)
    tests = []
    for clause in dict.fromkeys(clauses):
        test = _Test(reader, clause)
        candidates = candidates & (test.possibly if clause.wanted else ~test.surely)
        sure = sure & (test.surely if clause.wanted else ~test.possibly)
        tests.append(test)

    def confirm(number: int, hit: Hit) -> bool:
        def folded_texts() -> list[str]:
            state = reader.state
            fields = (weighted_text(hit.text, hit.metadata, name, state.finds_titles) for name in state.fields)
            return list(map(reader.analyzer.folding, [hit.text, *fields]))

        return has_bit(sure, number) or all(test.is_met(number, folded_texts) for test in tests)

    return Match(candidates, confirm if tests and (candidates != sure).any() else None)
