"""Reading files, and adding, getting, deleting and keeping up the documents of an index."""

import contextlib
import json
import sqlite3
from functools import partial

import textsim
from benchmarks.everywhere.timing import Inputs, Timing, best, race_each, race_whole
from benchmarks.rivals.engine import Engine

CHANGES = Inputs([0, 1], list(range(2, 8)))
_SELECT = "SELECT id, text, metadata FROM documents"


def _table(trial):
    """For getting documents, a plain table is quicker than tantivy."""
    table = trial.enter_context(contextlib.closing(sqlite3.connect(trial.new_path(".db"))))
    table.execute("CREATE TABLE documents (id TEXT PRIMARY KEY, text TEXT, metadata TEXT)")
    with table:
        rows = ((str(row), text, f'{{"label": {trial.labels[row]}}}') for row, text in enumerate(trial.texts))
        table.executemany("INSERT INTO documents VALUES (?, ?, ?)", rows)
    return table


def _selected(table, condition="", ids=()):
    return [(id, text, json.loads(metadata)) for id, text, metadata in table.execute(f"{_SELECT} {condition}", ids)]


def _changing(trial):
    """Copies, so that the other jobs find the indexes as they were built."""
    return trial.enter_context(textsim.Index(trial.copy(trial.path))), Engine(
        trial.copy(trial.their_path), trial.tokenise
    )


def _read(trial):
    def theirs():
        """The whole file as one array, and then, as in ours, documents that have distinct ids."""
        rows = json.loads(f"[{trial.source.read_text('utf-8')[:-1].replace(chr(10), ',')}]")
        return {(id := row.pop("id")): (id, row.pop("text"), row, line) for line, row in enumerate(rows, 1)}

    return race_whole(lambda source=trial.source: list(textsim.read(source)), "json", theirs)


def _add(trial):
    def ours():
        with textsim.Index(trial.new_path(".db")) as index:
            index.add(trial.texts)

    return Timing(best(ours)[0], "tantivy", trial.their_building)


def _sync(trial):
    return Timing(trial.syncing[0], "tantivy", trial.their_reading + trial.their_building)


def _sync_unchanged(trial):
    return race_whole(partial(trial.shared(_changing)[0].sync, trial.source))


def _add_one(trial):
    index, engine = trial.shared(_changing)
    inputs = CHANGES.map(lambda row: {"id": f"new{row}", "text": trial.texts[row]})
    with contextlib.closing(engine):
        return race_each(inputs, lambda new: index.add([new]), "tantivy", lambda new: engine.add(**new))


def _delete(trial):
    index, engine = trial.shared(_changing)
    with contextlib.closing(engine):
        return race_each(CHANGES.map(str), lambda id: index.delete([id]), "tantivy", engine.delete)


def _get(trial):
    table, inputs = trial.shared(_table), trial.rows(0, 80).map(str)
    return race_each(inputs, trial.index.__getitem__, "sqlite3", lambda id: _selected(table, "WHERE id = ?", [id]))


def _contains(trial):
    table = trial.shared(_table)

    def theirs(id):
        return table.execute("SELECT 1 FROM documents WHERE id = ?", [id]).fetchone()

    return race_each(trial.rows(0, 80).map(str), trial.index.__contains__, "sqlite3", theirs)


def _fetch(trial):
    ids = [str(row * len(trial.texts) // 100) for row in range(100)]
    theirs = partial(_selected, trial.shared(_table), f"WHERE id IN ({','.join('?' * len(ids))})", ids)
    return race_whole(partial(trial.index.fetch, ids), "sqlite3", theirs)


def _iterate(trial):
    return race_whole(partial(list, trial.index), "sqlite3", partial(_selected, trial.shared(_table)))


def _ids(trial):
    table = trial.shared(_table)
    return race_whole(trial.index.ids, "sqlite3", lambda: [id for (id,) in table.execute("SELECT id FROM documents")])


def _facets(trial):
    return race_whole(trial.index.facets, "tantivy", trial.engine.facets)


def _alone(method, trial):
    return race_whole(getattr(trial.index, method))


def _upkeep(method, trial):
    return race_whole(getattr(trial.shared(_changing)[0], method))


def _rebuild(trial):
    return Timing(_upkeep("rebuild", trial).ours, "tantivy", trial.their_building)


JOBS = {
    "read, JSON Lines": _read,
    "Index.add": _add,
    "Index.sync": _sync,
    "Index.sync, nothing changed": _sync_unchanged,
    "Index.add, one document": _add_one,
    "Index.delete, one document": _delete,
    "Index.__getitem__": _get,
    "Index.__contains__": _contains,
    "Index.fetch, 100 documents": _fetch,
    "Index.__iter__": _iterate,
    "Index.ids": _ids,
    "Index.facets": _facets,
    **{f"Index.{method}": partial(_alone, method) for method in ("__len__", "info", "files", "revision", "exists")},
    "Index.compact": partial(_upkeep, "compact"),
    "Index.rebuild": _rebuild,
    "Index.check": partial(_upkeep, "check"),
}
