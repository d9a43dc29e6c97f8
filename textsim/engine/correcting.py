"""What the words of a query may have been meant to be. Okt shreds a misspelt word, so this looks at words as typed."""

import functools
import re
import unicodedata
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from textsim.analysis.bigrams import find_bigrams
from textsim.analysis.codepoints import encode_lines
from textsim.analysis.hangul import is_syllable
from textsim.analysis.okt.lexicon import word_flags
from textsim.analysis.okt.tags import JOSA
from textsim.analysis.pipeline import Analysis
from textsim.engine.view import View
from textsim.fuzzy.keyboard import other_layout_readings
from textsim.search.conjunctions import documents_with_all
from textsim.search.evidence import QueryEvidence
from textsim.search.results import Expansion
from textsim.store.documents import fetch_rows
from textsim.vectors.keys import BIGRAMS, SPACE_SHIFT

MOST_WORDS = 64  # a longer query was pasted, not typed
_LONGEST_WORD = 24
_LONGEST_SUSPECT = 8  # syllables: a longer run is several words, which its sound bigrams find anyway
_LONGEST_PARTICLE = 3
_FUZZY_NEIGHBOURS = 3
_PAIR_WITNESSES = 32
_RARE_SHARE, _RARE_COUNT, _MUCH_MORE_FREQUENT = 10_000, 3, 10

# Laughter and tears at the end of a word are no part of it.
_WORD = re.compile(r"[가-힣]++(?=[ㅋㅎㅠㅜㅡㄷ]++(?![ㄱ-ㅣ]))|[가-힣ㄱ-ㅣ]+|[^\W\d_가-힣ㄱ-ㅣ]+")
_SYLLABLES = re.compile("[가-힣]+")


class _Word(NamedTuple):
    typed: str
    fewest_documents: int  # among its terms
    is_shredded: bool


class Corrector:
    def __init__(self, query: str, analysis: Analysis, evidence: QueryEvidence) -> None:
        self._query, self._analysis, self._evidence = query, analysis, evidence

    @functools.cached_property
    def _words(self) -> list[_Word]:
        """The typed words that give terms, and are long enough to have a meaningful neighbour."""
        analyzer, _, lists, questions, queries, _ = self._evidence
        found = lists.postings.bounds[queries.terms + 1] - lists.postings.bounds[queries.terms]
        documents = dict(zip(questions.counted.members[queries.origins].tolist(), found.tolist(), strict=True))
        # Offsets count in the folded query. Where the typed one fits them, it says which keys were shifted.
        starts, folded = self._analysis.spans()[0], analyzer.folding(self._query)
        text = self._query if len(folded) == len(self._query) else folded
        tokens = sorted(zip(starts.tolist(), questions.terms.numbers.tolist(), strict=True), reverse=True)
        words = []
        for match in _WORD.finditer(text):
            counts, has_fragment, (first, last), typed = [], False, match.span(), match[0]
            while tokens and tokens[-1][0] < last:
                start, number = tokens.pop()
                if start >= first:
                    counts.append(documents.get(number, 0))
                    has_fragment |= len(questions.terms.vocabulary[number]) == 1
            if counts and 2 + typed.isascii() <= len(typed) <= _LONGEST_WORD:
                words.append(_Word(typed, min(counts), has_fragment and len(counts) > 1))
        return words if len(words) <= MOST_WORDS else []

    def expansions(self, connection: Connection, view: View, always: bool) -> list[Expansion]:
        """A correction for each word that occurs nowhere and, if `always`, neighbours for every word."""
        found, (_, _, _, questions, queries, _) = list[Expansion](), self._evidence
        terms = questions.terms.vocabulary
        all_known = set(range(len(terms))) <= set(queries.origins.tolist())  # morphs are counted before bigrams
        if not always and all_known and all(len(term) > 1 for term in terms):
            return found
        absent = [
            word.typed
            for word in self._words
            if (word.is_shredded or word.fewest_documents == 0)
            and (always or len(word.typed) <= _LONGEST_SUSPECT or not is_syllable(word.typed[0]))
            and not self._occurs(connection, view, word.typed)
        ]
        for typed in [word.typed for word in self._words] if always else _promising(connection, view, absent):
            near = _neighbours(connection, view, typed, *((_FUZZY_NEIGHBOURS, None) if always else (1, 1)))
            reasons = ["spelling" if typed in absent else "fuzzy", *["fuzzy"] * _FUZZY_NEIGHBOURS]
            found += [Expansion(typed, term, reason) for (_, term, _), reason in zip(near, reasons, strict=False)]
        return list(dict.fromkeys(found))

    def did_you_mean(self, connection: Connection, view: View, typed_query: str) -> str | None:
        """The query with each rare word replaced by a far more frequent neighbour, if there is any."""
        better, rare = {}, max(_RARE_COUNT, view.snapshot.live_count // _RARE_SHARE)
        for word in self._words:
            if word.is_shredded or word.fewest_documents <= rare:
                count = max(map(view.spellings(connection).frequency, _forms(word.typed)))
                near = _neighbours(connection, view, word.typed, _FUZZY_NEIGHBOURS, 1) if 0 < count <= rare else []
                for form, term, _ in [each for each in near if each[2] >= count * _MUCH_MORE_FREQUENT][:1]:
                    better[word.typed] = term + word.typed[len(form) :]
        return _WORD.sub(lambda word: better.get(word[0], word[0]), typed_query) if better else None

    def _occurs(self, connection: Connection, view: View, typed: str) -> bool:
        """As a word, inside a compound, or spaced otherwise."""
        forms = _forms(typed)
        if not (view.analyzer.bigrams and _SYLLABLES.fullmatch(typed)):
            return any(view.spellings(connection).frequency(form) > 0 for form in forms)
        # Each form begins the next longer one, so if any occurs, the shortest does.
        keys = find_bigrams(*encode_lines(forms[-1:])).numbers + np.int64(BIGRAMS << SPACE_SHIFT)
        has_bigrams = view.uses_bigrams(self._evidence.queries.measure)
        postings = self._evidence.lists.postings if has_bigrams else view.snapshot.postings(connection, np.unique(keys))
        is_pair = len(forms[-1]) == 2
        found = documents_with_all(postings, keys, _PAIR_WITNESSES if is_pair else 1)
        if len(found) and not is_pair:
            return True
        # Two syllables may meet across a space by mere chance, which only the text can tell.
        for row in view.snapshot.rows[found].tolist():
            if forms[-1] in unicodedata.normalize("NFC", fetch_rows(connection, [row])[0].text):
                return True
        unseen_places = len(found) == _PAIR_WITNESSES or view.state.fields
        return bool(unseen_places) and any(view.spellings(connection).frequency(form) > 0 for form in forms)


def _forms(typed: str) -> list[str]:
    """The word, and the two or more letters left of it without each ending that could be a particle."""
    sizes = range(1, min(_LONGEST_PARTICLE, len(typed) - 2) + 1)
    return [typed, *(typed[:-size] for size in sizes if _is_particle(typed[-size:]))]


@functools.lru_cache(maxsize=1 << 14)
def _is_particle(ending: str) -> bool:
    return bool(word_flags(ending) >> JOSA & 1)


def _promising(connection: Connection, view: View, words: list[str]) -> list[str]:
    """Most words that occur nowhere have no neighbour either, and one batch shows that for all whole syllables."""
    spellings = {
        word: [each for form in _forms(word) for each in (form, *other_layout_readings(form, form))]
        for word in words
        if _SYLLABLES.fullmatch(word)
    }
    asked = [each for forms in spellings.values() for each in forms]
    near = view.spellings(connection).with_neighbours(asked) if asked else set()
    return [word for word in words if word not in spellings or not near.isdisjoint(spellings[word])]


def _neighbours(
    connection: Connection, view: View, typed: str, limit: int, distance: int | None
) -> list[tuple[str, str, int]]:
    """The nearest other words, each after the form of the typed word that it is near and before its frequency."""
    spellings, forms = view.spellings(connection), _forms(typed)
    matches = [(form, match) for form in forms for match in spellings.suggest(form, limit + 1, distance)]
    matches.sort(key=lambda each: each[1].distance)
    own = {form.casefold() for form in forms}
    found = {
        match.term: (form, match.term, match.frequency)
        for form, match in reversed(matches)
        if match.term.casefold() not in own
    }
    return [found[term] for term in dict.fromkeys(match.term for _, match in matches) if term in found][:limit]
