"""Erase from a stored model the words that leave the index.

A model that was fitted on the documents lists their words. Once no document has a word, the model forgets it: the word
gives way to a placeholder that no text contains. The vectors of the other documents stay right, since none has it.
"""

from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection
from typing import Any

from textsim.analysis.analyzer import Analyzer
from textsim.engine.write.batches import whole_batches
from textsim.store.documents import stream_texts
from textsim.store.schema import State
from textsim.store.terms import find_terms
from textsim.store.vectors import read_model_settings, rows_from, write_model_settings


def _placeholder(place: int) -> str:
    return f"\0{place}"


class ModelWords:
    """Collects, during one transaction, the words that the model may have to forget."""

    def __init__(self, connection: Connection, state: State) -> None:
        self._connection, self._state = connection, state
        self._suspects: set[str] = set()

    def note_terms(self, terms: Iterable[str]) -> None:
        """Note terms that the index has lost."""
        if self._state.vectors and self._state.vectors["fitted_with"]:
            self._suspects.update(terms)

    def note_documents(self, rows: Sequence[int]) -> None:
        """Note documents that are about to go. Only a model with other terms than the index's needs them read."""
        analyzer = self._own_analyzer()
        for terms in self._terms_of(analyzer, rows) if analyzer else ():
            self._suspects.update(terms)

    def erase(self) -> None:
        """Erase those of the noted words that no document has."""
        about = self._state.vectors
        if not (about and self._suspects):
            return
        settings = read_model_settings(self._connection)
        name = "terms" if "terms" in settings else "words"
        gone = self._unused(self._suspects.intersection(settings[name]))
        if gone:
            settings[name] = [_placeholder(n) if word in gone else word for n, word in enumerate(settings[name])]
            if settings.get("pieces"):
                settings["pieces"] = _without_pieces_of(gone, settings)
            write_model_settings(self._connection, settings)
            about["erased_words"] += len(gone)

    def _own_analyzer(self) -> Analyzer | None:
        """The model's, unless it gives the index's terms. A tokenizer function can only be the index's own."""
        settings = self._state.vectors and self._state.vectors["fitted_with"]
        if not settings or settings | {"bigrams": 0} == self._state.analyzer | {"bigrams": 0}:
            return None
        return Analyzer(**settings) if isinstance(settings["tokenizer"], str) else None

    def _terms_of(self, analyzer: Analyzer, rows: Sequence[int]) -> Iterable[list[str]]:
        batches = whole_batches(stream_texts(self._connection, rows, None), share=0.1)
        return (analyzer.analyze(batch.texts).terms.vocabulary for batch in batches)

    def _unused(self, words: set[str]) -> set[str]:
        words -= find_terms(self._connection, list(words)).keys()
        analyzer = self._own_analyzer()
        for terms in self._terms_of(analyzer, rows_from(self._connection, 0)) if analyzer and words else ():
            words.difference_update(terms)
            if not words:
                break
        return words


def _without_pieces_of(gone: set[str], settings: Mapping[str, Any]) -> list[str]:
    """FastText's pieces spell words out too. Those that a remaining word has stay."""
    from textsim.dense.word2vec import pieces_of

    lost = {piece for word in gone for piece in pieces_of(word)}
    letters = set("".join(gone))
    for word in settings["words"]:
        if not letters.isdisjoint(word):
            lost.difference_update(pieces_of(word))
    return [_placeholder(n) if piece in lost else piece for n, piece in enumerate(settings["pieces"])]
