"""A file that is not what textsim wrote gets a clear error: never a crash, a wrong answer or a new file."""

import contextlib
import random
import sqlite3

import numpy as np
import pytest

from tests.store.sample import READINGS, answers, build
from textsim import Index, TextsimError


def run_sql(path, script):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def refusals(path, expected):
    """How many readings are refused. The others must be right."""
    count = 0
    for read, answer in zip(READINGS, expected, strict=True):
        try:
            with Index(path) as index:
                assert read(index) == answer
        except TextsimError:
            count += 1
    return count


def test_flipped_bytes(path):
    expected, original = answers(build(path)), path.read_bytes()
    generator, used, refused = random.Random(0), np.flatnonzero(np.frombuffer(original, np.uint8)).tolist(), 0
    for _ in range(150):
        altered, place = bytearray(original), generator.choice(used)
        altered[place] ^= generator.choice([1, 2, 4, 16, 128, 255])
        path.write_bytes(altered)
        if refusals(path, expected):
            refused += 1
            with pytest.raises(TextsimError), Index(path) as index:
                index.check()
    assert refused > 50


@pytest.mark.parametrize("kept", [1, 50, 100, 16384, 100_000, -16384, -4096, -1])
def test_a_truncated_file(path, kept):
    path.write_bytes(cut := build(path).read_bytes()[:kept])
    for call in (lambda: Index(path).search("물가"), lambda: Index(path).add(["물가"])):
        with pytest.raises(TextsimError, match=r"damaged|not a textsim index"):
            call()
    assert path.read_bytes() == cut


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE arrays SET data = zeroblob(length(data)) WHERE name = 'postings'",
        "DELETE FROM arrays WHERE name = 'lengths'",
        "DELETE FROM arrays",
        "UPDATE terms SET term = '다른말' WHERE term = '물가'",
        "DELETE FROM terms WHERE term = '물가'",
        "DELETE FROM terms",
        "UPDATE documents SET checksum = 0",
    ],
)
def test_a_rebuild_repairs_what_follows_from_the_text(path, change):
    expected = answers(build(path))
    run_sql(path, change)
    assert refusals(path, expected)
    with pytest.raises(TextsimError, match="rebuild"):
        Index(path).check()
    Index(path).rebuild()
    assert answers(path) == expected


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE documents SET text = '바뀐 글' WHERE id = 'a'",
        "UPDATE documents SET metadata = json_set(metadata, '$.lot', 2) WHERE id = 'c'",
        "UPDATE documents SET location = 'row 9' WHERE id = 'a'",
        "DELETE FROM documents WHERE id = 'c'",
        "INSERT INTO documents (id, text) VALUES ('e', '끼운 글')",
    ],
)
def test_edited_documents_are_refused_until_a_rebuild_accepts_them(path, change):
    expected = answers(build(path))
    run_sql(path, change)
    assert refusals(path, expected) or change.startswith("INSERT")
    with Index(path) as index:
        for call in (index.check, index.compact):
            with pytest.raises(TextsimError, match="rebuild"):
                call()
        index.rebuild()
        index.check()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 4", "format 4.*Upgrade"),
        ("PRAGMA user_version = 1", "settings were altered"),
        ("UPDATE state SET salt = 1", "settings were altered"),
        ("UPDATE state SET content = replace(content, 'okt', 'char')", "settings were altered"),
        ("PRAGMA application_id = 0; PRAGMA journal_mode = WAL", "another program's database"),
        ("PRAGMA application_id = 7", "another program's database"),
    ],
)
def test_a_file_that_is_not_ours_to_read_is_left_untouched(path, change, message):
    index = Index(path)
    run_sql(build(path), change)
    before = path.read_bytes()
    for call in (lambda: index.search("물가"), lambda: index.add(["물가"]), index.rebuild, index.compact, index.check):
        with pytest.raises(TextsimError, match=message):
            call()
    index.close()
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_paths_that_are_no_database(write):
    text = write("notes.txt", "소중한 메모 " * 100)
    for path in (text, text.parent, text / "index.db", "a\0b"):
        with pytest.raises(TextsimError):
            Index(path).add(["물가"])
    assert text.read_text(encoding="utf-8") == "소중한 메모 " * 100


def test_only_a_write_creates_the_file(tmp_path):
    with Index(tmp_path / "새 폴더" / "a?b#c%41.db") as index:
        assert (index.search("물가"), len(index), list(index), index.exists()) == ([], 0, [], False)
        for call in (index.check, index.rebuild, index.compact, lambda: index.delete(["a"])):
            with pytest.raises(TextsimError, match=r"no index|no document"):
                call()
        assert list(tmp_path.iterdir()) == []
        index.add(["물가"])
    assert list(index.path.parent.iterdir()) == [index.path]
