"""Give passages their vectors: from another passage with the same text if there is one, and else from the encoder."""

from collections.abc import Callable, Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from textsim.engine.read.vectors import CheckedEncoder, vector_state
from textsim.search.splitter import split_passages
from textsim.store import passage_vectors as table
from textsim.store.blanking import blank_rows
from textsim.store.documents import fetch_entries
from textsim.store.passage_vectors import PassageKey
from textsim.store.schema import State
from textsim.store.vectors import rows_from

MOST_AT_ONCE = 4096  # passages
_DOCUMENTS_AT_ONCE = 200


class Batch(NamedTuple):
    """The passages of the documents in some rows, with their texts."""

    rows: list[int]
    passages: dict[PassageKey, str]


def passage_batches(connection: Connection, state: State, first_row: int) -> Iterator[Batch]:
    """The passages of all documents from a row on, in order."""
    batch = Batch([], {})
    while rows := rows_from(connection, first_row, _DOCUMENTS_AT_ONCE):
        texts = [entry[1] for entry in fetch_entries(connection, rows)]
        split, first_row = split_passages(texts), rows[-1] + 1
        batch.rows.extend(rows)
        for owner, start, text in zip(
            split.owners.tolist(), split.spans[:, 0].tolist(), split.texts(texts), strict=True
        ):
            batch.passages[PassageKey(rows[owner], start, table.digest_of(text, state.salt))] = text
        if len(batch.passages) >= MOST_AT_ONCE:
            yield batch
            batch = Batch([], {})
    if batch.rows:
        yield batch


def without_vectors(connection: Connection, batch: Batch) -> list[PassageKey]:
    stored = table.stored_places(connection, batch.rows)
    return [key for key in batch.passages if key[:2] not in stored]


def encode_missing(encoder: Callable[[], CheckedEncoder], texts: dict[bytes, str], known: dict[bytes, bytes]) -> None:
    """Add to `known` the vectors of the `texts` that it lacks, by digest. If it lacks none, no encoder is loaded."""
    new = [digest for digest in texts if digest not in known]
    if new:
        vectors = encoder().encode_passages([texts[digest] for digest in new]).astype("<f4", copy=False)
        known.update(zip(new, (vector.tobytes() for vector in vectors), strict=True))


def fill_vectors(
    connection: Connection, state: State, first_row: int, encoder: Callable[[], CheckedEncoder] | None
) -> None:
    """For the documents from a row on, within this transaction. Without an encoder, only known texts get a vector."""
    for batch in passage_batches(connection, state, first_row):
        due = without_vectors(connection, batch)
        for start in range(0, len(due), MOST_AT_ONCE):
            keys = due[start : start + MOST_AT_ONCE]
            texts = {key.digest: batch.passages[key] for key in keys}
            known = table.find_vectors(connection, list(texts), vector_state(state)["dimensions"])
            if encoder:
                encode_missing(encoder, texts, known)
            table.write_passage_vectors(connection, [key for key in keys if key.digest in known], known)


def _faults(connection: Connection, state: State) -> Iterator[tuple[list[int], Sequence[PassageKey]]]:
    """By batch: the records that are altered or of no passage, and the passages that have no sound record."""
    for batch in passage_batches(connection, state, 0):
        stored = table.sound_keys(connection, batch.rows, vector_state(state)["dimensions"])
        wrong = [number for number, key in stored.items() if key not in batch.passages]
        yield wrong, list(batch.passages.keys() - stored.values())


def check_vectors(connection: Connection, state: State) -> None:
    """Raise DamagedIndexError unless each vector is of its passage, and only waiting documents lack any."""
    for wrong, missing in _faults(connection, state):
        if wrong or any(key.row < vector_state(state)["next_row"] for key in missing):
            raise table.altered_vector()


def repair_vectors(connection: Connection, state: State) -> None:
    """Erase the vectors that are wrong, and mark the passages without one as waiting."""
    about = vector_state(state)
    table.erase_orphans(connection)
    for wrong, missing in _faults(connection, state):
        blank_rows(connection, table.TABLE, wrong)
        about["next_row"] = min([about["next_row"], *(key.row for key in missing)])
