import sqlite3

from textsim import Index


def test_options_go_to_sqlite_by_name_as_python_3_15_requires(monkeypatch, tmp_path):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda database, /, **options: connect(database, **options))
    with Index(tmp_path / "a.db") as index:
        assert index.add(["사과"]) == ["0"]
