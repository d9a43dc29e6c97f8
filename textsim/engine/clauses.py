"""Which documents meet a query's clauses. Postings rule most in or out; the text decides the rest."""

import re
from collections.abc import Callable, Mapping, Sequence
from sqlite3 import Connection

import numpy as np

from textsim.engine.correcting import replace_words
from textsim.engine.intake import field_text
from textsim.engine.view import View
from textsim.runtime.compiler import Array
from textsim.search.results import Hit
from textsim.search.syntax import Clause
from textsim.store.terms import find_terms
from textsim.vectors.keys import BIGRAMS, SPACE_SHIFT, SPACES_PER_FIELD


def _having_all(connection: Connection, view: View, keys: Array) -> Array:
    """The documents that have every one of some distinct keys, in one field."""
    flags = np.zeros(len(view.snapshot.live), bool)
    for field in range(len(view.fields)):
        postings = view.snapshot.postings(connection, keys=np.sort(keys) + (field * SPACES_PER_FIELD << SPACE_SHIFT))
        flags |= np.bincount(postings.members, minlength=len(flags)) == len(keys)
    return flags


class _Test:
    """A phrase is its characters in order, however they are spaced.

    A word is all its terms or, since Okt misreads some (문서일까), two or more syllables that open a written word.
    """

    def __init__(self, connection: Connection, view: View, clause: Clause) -> None:
        self.clause, analysis = clause, view.analyzer.analyze([clause.text])
        folded, terms = view.analyzer.folding(clause.text), analysis.terms.vocabulary
        self.surely = np.zeros(len(view.snapshot.live), bool)
        if terms and not clause.is_phrase and len(numbers := find_terms(connection, terms)) == len(terms):
            self.surely = _having_all(connection, view, np.array(list(numbers.values())))
        self._letters = "".join(folded.split())
        self._opening = re.compile(rf"(?<!\w){re.escape(folded)}")
        self.possibly = self.surely
        if clause.is_phrase or not terms or (view.analyzer.bigrams and re.fullmatch("[가-힣]{2,}", folded)):
            # A stop word hides its syllables from the postings, though the text has them.
            usable = view.analyzer.bigrams and not view.analyzer.stop_words
            pairs = np.unique(analysis.bigrams().numbers).astype(np.int64) if usable else np.zeros(0, np.int64)
            self.possibly = self.surely | _having_all(connection, view, pairs | BIGRAMS << SPACE_SHIFT)

    def is_met(self, number: int, folded_texts: Callable[[], list[str]]) -> bool:
        found = bool(self.surely[number])
        if not found and self.possibly[number]:
            if self.clause.is_phrase:
                found = any(self._letters in "".join(text.split()) for text in folded_texts())
            else:
                found = any(map(self._opening.search, folded_texts()))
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
