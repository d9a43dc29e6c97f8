import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.store.sample import build
from textsim.store import schema


def test_sqlite_utils_defines_the_tables_of_the_first_format():
    fixture = Path(__file__).with_name("format-1.db")
    with closing(sqlite3.connect(f"{fixture.as_uri()}?immutable=1", uri=True)) as old:
        expected = {sql for (sql,) in old.execute("SELECT sql FROM sqlite_schema WHERE sql NOT LIKE '%WHERE%'")}
    assert {statement.strip() for statement in schema._define_tables()["statements"]} - {""} == expected


def test_later_indexes_are_made_without_importing_sqlite_utils(path):
    build(path)
    code = "import sys, textsim; textsim.Index().add(['사과']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sqlite_utils", "pandas"} & set(loaded)
