"""The opt-in query syntax (+required, -excluded, "a phrase"), and the documents that meet its clauses."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.engine.query.spellcheck import replace_words
from textsim.engine.read.reader import View
from textsim.engine.write.batches import field_text
from textsim.runtime.compiler import Array
from textsim.search.docsets import documents_with_all
from textsim.search.results import Hit
from textsim.vectors.counts import BIGRAMS, CHANNEL_SHIFT, CHANNELS_PER_FIELD

_CLAUSE = re.compile(r"""(?P<sign>[+-]?)(?:["“](?P<phrase>[^"“”]*)["”]|(?P<word>\S+))""")


class Clause(NamedTuple):
    text: str
    is_phrase: bool
    wanted: bool  # or else excluded


def parse_query(query: str) -> tuple[str, list[Clause]]:
    """The text to rank by, and the clauses that every hit must meet."""
    ranked, clauses = [], []
    for match in _CLAUSE.finditer(query):
        is_phrase, wanted = match["phrase"] is not None, match["sign"] != "-"
        text = match["phrase"] if is_phrase else match["word"]
        if wanted:
            ranked.append(text)
        if text.strip() and (is_phrase or match["sign"]):
            clauses.append(Clause(text, is_phrase, wanted))
    return " ".join(ranked), clauses


def _having_all(connection: Connection, view: View, keys: Collection[int]) -> Array:
    """The documents that have every one of some distinct keys, in one field."""
    flags = np.full(len(view.snapshot.live), not keys)
    for field in range(len(view.fields) if keys else 0):
        shifted = np.array(sorted(keys), np.int64) + (field * CHANNELS_PER_FIELD << CHANNEL_SHIFT)
        flags[documents_with_all(view.postings_with(connection, shifted), shifted, len(flags))] = True
    return flags


class _Test:
    """A phrase is its characters in order, however they are spaced.

    A word is all its terms or, since Okt misreads some (문서일까), two or more syllables that open a written word.
    """

    def __init__(self, connection: Connection, view: View, clause: Clause) -> None:
        self.clause, analysis = clause, view.analyzer.analyze([clause.text])
        folded, terms = view.analyzer.folding(clause.text), analysis.terms.vocabulary
        self.surely = np.zeros(len(view.snapshot.live), bool)
        numbers = {} if clause.is_phrase else view.term_numbers(connection, terms)
        if terms and all(term in numbers for term in terms):
            self.surely = _having_all(connection, view, [numbers[term] for term in terms])
        self._letters = "".join(folded.split())
        self._opening = rf"(?<!\w){re.escape(folded)}"  # compiling it would take longer than most searches
        self.possibly = self.surely
        if clause.is_phrase or not terms or (view.analyzer.bigrams and re.fullmatch("[가-힣]{2,}", folded)):
            # A stop word hides its syllables from the postings, though the text has them.
            usable = view.analyzer.bigrams and not view.analyzer.stop_words
            pairs = set((analysis.bigrams().numbers | BIGRAMS << CHANNEL_SHIFT).tolist()) if usable else ()
            self.possibly = self.surely | _having_all(connection, view, pairs)

    def is_met(self, number: int, folded_texts: Callable[[], list[str]]) -> bool:
        found = bool(self.surely[number])
        if not found and self.possibly[number]:
            if self.clause.is_phrase:
                found = any(self._letters in "".join(text.split()) for text in folded_texts())
            else:
                found = any(re.search(self._opening, text) for text in folded_texts())
        return found == self.clause.wanted


def narrow(
    connection: Connection, view: View, clauses: Sequence[Clause], corrections: Mapping[str, str]
) -> tuple[Array, Callable[[int, Hit], bool]]:
    """The documents that may meet the clauses, and the final test for one of them.

    What is required is also met with its misspelt words corrected.
    """
    flags, choices = view.snapshot.live.copy(), []
    for clause in dict.fromkeys(clauses):
        corrected = replace_words(clause.text, corrections)
        texts = dict.fromkeys([clause.text, corrected] if clause.wanted else [clause.text])
        choices.append([_Test(connection, view, clause._replace(text=text)) for text in texts])
        flags &= np.any([test.possibly if clause.wanted else ~test.surely for test in choices[-1]], axis=0)

    def accepts(number: int, hit: Hit) -> bool:
        def folded_texts() -> list[str]:
            texts = [hit.text, *(field_text(hit.metadata.get(name)) for name in view.state.fields)]
            return list(map(view.analyzer.folding, texts))

        return all(any(test.is_met(number, folded_texts) for test in tests) for tests in choices)

    return flags, accepts
