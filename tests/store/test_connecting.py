import os
import sqlite3

import pytest

from textsim import Index
from textsim.store.database import Database


def test_options_go_to_sqlite_by_name_as_python_3_15_requires(monkeypatch, tmp_path):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda database, /, **options: connect(database, **options))
    with Index(tmp_path / "a.db") as index:
        assert index.add(["사과"]) == ["0"]


@pytest.mark.parametrize("name", ["a?mode=ro#b", "100%41 한글"])
def test_no_part_of_a_path_is_taken_for_part_of_a_uri(tmp_path, name):
    # Two slashes start a UNC path on Windows, and a host in a URI.
    start, name = ("\\\\?\\", name.replace("?", "")) if os.name == "nt" else ("/", name)
    with Index(f"{start}{tmp_path / name}") as index:
        index.add(["사과"])
    assert os.listdir(tmp_path) == [name]


def test_a_database_from_an_image_grows_past_a_gibibyte():
    original = Database(None, 1)
    with original.writing() as connection:
        connection.execute("CREATE TABLE t AS SELECT 'first' AS x")
    with Database(None, 1, original.image()).writing() as connection:
        connection.executemany("INSERT INTO t VALUES (zeroblob(?))", [(1 << 24,)] * 65)
        assert connection.execute("SELECT count(*), min(x) FROM t").fetchone() == (66, "first")


def test_every_checkpoint_runs_under_a_read_which_rules_out_the_wal_reset_fault(tmp_path):
    database, was_reading = Database(tmp_path / "a.db", 1), []
    with database.writing() as connection:
        assert connection.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
        connection.execute("CREATE TABLE t (x)")
        connection.set_trace_callback(
            lambda sql: "checkpoint" in sql and was_reading.append(connection.witness.in_transaction)
        )
    assert set(was_reading) == {True}
    assert (tmp_path / "a.db-wal").stat().st_size == 0
    database.close()
    assert os.listdir(tmp_path) == ["a.db"]
