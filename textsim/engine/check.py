"""Verify an index: its pages, its checksums, and that every count follows from the stored text."""

import numpy as np

from textsim.engine.read.reader import Reader
from textsim.engine.read.vectors import Encoders
from textsim.engine.write.batches import field_texts, rows_of
from textsim.engine.write.columns import check_columns
from textsim.engine.write.passage_vectors import check_vectors
from textsim.errors import DamagedIndexError
from textsim.store.database import first_page_fault
from textsim.store.documents import fetch_rows, find_rows, rows_in_order
from textsim.store.schema import SegmentEntry
from textsim.store.vectors import read_model
from textsim.store.words import join_words, read_words, sum_words
from textsim.vectors.counts import CHANNEL_SHIFT, channel_tokens, count_tokens


def check_index(reader: Reader) -> None:
    """Raise DamagedIndexError for the first fault."""
    connection, directory = reader.connection, reader.directory
    if fault := first_page_fault(connection):
        raise DamagedIndexError(f"SQLite reports: {fault}", repairable=False)
    reader.postings.vocabulary(connection)
    listed = np.column_stack([directory.rows, directory.places()])[directory.in_order()]
    if not np.array_equal(listed, rows_in_order(connection)):
        raise DamagedIndexError("its segments do not list its documents")
    for segment in reader.snapshot.segments:
        _check_segment(reader, segment)
    if reader.state.vectors:
        read_model(connection)
        if reader.state.vectors.get("by_passage"):
            check_vectors(connection, reader.state)
        else:
            Encoders().vectors(connection, reader.state, reader.snapshot)


def _check_segment(reader: Reader, segment: SegmentEntry) -> None:
    connection = reader.connection
    snapshot = reader.snapshot.part(connection, [segment])
    directory = snapshot.directory(connection)
    live = np.flatnonzero(snapshot.live).astype(np.int32)
    documents = fetch_rows(connection, directory.rows[live].tolist())
    channels, words = [], []
    for texts in field_texts(rows_of(documents), reader.state):
        analysis, known = reader.analyzer.analyze(texts), reader.postings.vocabulary(connection)
        vocabulary, numbers, bounds = analysis.terms
        words.append(analysis.words())
        if any(term not in known for term in vocabulary):
            raise DamagedIndexError("a term is missing from its table")
        channels.append((np.array([known[term] for term in vocabulary], np.int32)[numbers], bounds))
        channels += channel_tokens(reader.analyzer, analysis)[1:]
    expected = [count_tokens(numbers, bounds, live, by_text=False) for numbers, bounds in channels]
    keys = [each.keys | channel << CHANNEL_SHIFT for channel, each in enumerate(expected)]
    found, ids = snapshot.postings(connection), [document.id for document in documents]
    agreements = (
        directory.ids_of(live) == ids,
        list(find_rows(connection, ids).values()) == directory.rows[live].tolist(),
        snapshot.count_tokens(connection).tolist() == [len(numbers) for numbers, _ in channels],
        not sum_words(join_words(words, [read_words(connection, [segment])])).lines,
        np.array_equal(snapshot.lengths(connection)[:, live], [np.diff(bounds) for _, bounds in channels]),
        np.array_equal(
            np.repeat(found.keys, np.diff(found.bounds)),
            np.concatenate([np.repeat(own, np.diff(each.bounds)) for own, each in zip(keys, expected, strict=True)]),
        ),
        np.array_equal(found.members, np.concatenate([each.members for each in expected])),
        np.array_equal(found.counts, np.concatenate([each.counts for each in expected])),
    )
    if not all(agreements):
        raise DamagedIndexError(f"segment {segment.number} does not match the stored text")
    check_columns(connection, snapshot)
