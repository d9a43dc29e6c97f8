"""Encode an index's passages in steps. Each step is committed, and the encoder runs outside any transaction.

So an interrupted run keeps its work, and other writers and readers go on meanwhile.
"""

import logging
import os
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textsim.engine.session import Session
from textsim.engine.write.passage_vectors import MOST_AT_ONCE, encode_missing, passage_batches, without_vectors
from textsim.engine.write.vectors import start_vectors
from textsim.errors import InputError
from textsim.store.passage_vectors import PassageKey, find_vectors, write_passage_vectors
from textsim.store.vectors import live_rows

if TYPE_CHECKING:
    from textsim.dense.encoder import EncoderLike

Progress = Callable[[int, int], object]

_FIRST_STEP = 64  # passages
_SECONDS_A_STEP = 4.0  # about what an interruption loses


def embed(
    session: Session, encoder: "EncoderLike | str | os.PathLike[str] | None", progress: Progress | None, download: bool
) -> None:
    """Make an encoder the index's own, and encode what lacks a vector. Those that it has made before are kept."""
    from textsim.dense.neural import model_name

    encoders = session.settings.encoders
    previous = encoders.given
    if isinstance(encoder, str | os.PathLike):
        encoder, encoders.given = encoders.model(model_name(encoder), download), None
    else:
        encoders.given = encoder
    try:
        with session.writing() as writer:
            start_vectors(writer.connection, writer.state, encoder, was_given=encoder == previous)
    except BaseException:
        encoders.given = previous
        raise
    _embed_waiting(session, progress)


def embed_after_change(session: Session, first_row: int = 0) -> None:
    """Encode a semantic index's new passages. Their change is committed, so a missing model only gives a warning."""
    try:
        _embed_waiting(session, None, first_row)
    except InputError as error:
        logging.getLogger("textsim").warning("%s Until then, new documents are found by their words alone.", error)


def _embed_waiting(session: Session, progress: Progress | None, first_row: int = 0) -> None:
    """Encode the passages that have no vector, of the documents from a row on."""
    state = session.state()
    if state and state.vectors and state.vectors.get("by_passage"):
        _Run(session, state.vectors["stamp"], progress).run(max(first_row, state.vectors["next_row"]), state.next_row)


class _Run:
    """One pass over the passages that lack vectors. It ends early if another process changes the encoder."""

    def __init__(self, session: Session, stamp: str, progress: Progress | None) -> None:
        self._session, self._stamp, self._progress = session, stamp, progress
        self._step, self._done, self._total = _FIRST_STEP, 0, 0

    def run(self, first_row: int, end_row: int) -> None:
        if self._progress:
            with self._session.reading() as reader:
                batches = passage_batches(reader.connection, reader.state, first_row)
                self._total = sum(len(without_vectors(reader.connection, batch)) for batch in batches)
            self._progress(0, self._total)
        row = first_row
        while row < end_row:
            with self._session.reading() as reader:
                if not reader.state.vectors or reader.state.vectors["stamp"] != self._stamp:
                    return
                batch = next(passage_batches(reader.connection, reader.state, row), None)
                due = without_vectors(reader.connection, batch) if batch else []
                row = batch.rows[-1] + 1 if batch else reader.state.next_row
            while True:
                keys, due = due[: self._step], due[self._step :]
                texts = {key.digest: batch.passages[key] for key in keys} if batch else {}
                if not self._take_step(keys, texts, range(first_row, due[0].row if due else row)):
                    return
                if not due:
                    break

    def _take_step(self, keys: Sequence[PassageKey], texts: dict[bytes, str], finished: range) -> bool:
        """Store the vectors of some passages, after which the documents in the `finished` rows have all theirs."""
        session, encoders = self._session, self._session.settings.encoders
        with session.reading() as reader:
            about = reader.state.vectors
            if not about or about["stamp"] != self._stamp:
                return False
            vectors = find_vectors(reader.connection, list(texts), about["dimensions"])
            encoder = (
                encoders.encoder(reader.connection, reader.state, reader.analyzer) if texts.keys() - vectors else None
            )
        if encoder:
            start, count = time.monotonic(), len(texts) - len(vectors)
            encode_missing(lambda: encoder, texts, vectors)
            fitting = count * _SECONDS_A_STEP / max(time.monotonic() - start, 1e-6)
            self._step = int(min(max(fitting, _FIRST_STEP / 4), 2 * self._step, MOST_AT_ONCE))
        with session.writing() as writer:
            about = writer.state.vectors
            if not about or about["stamp"] != self._stamp:
                return False
            live = live_rows(writer.connection, list({key.row for key in keys}))
            write_passage_vectors(writer.connection, [key for key in keys if key.row in live], vectors)
            if about["next_row"] in finished:
                about["next_row"] = finished.stop
        self._done += len(keys)
        if self._progress:
            self._progress(self._done, max(self._done, self._total))
        return True
