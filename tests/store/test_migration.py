"""Files of every format open whole. The fixtures are never made again: each is what its release wrote."""

import contextlib
import itertools
import multiprocessing
import os
import pickle
import shutil
import signal
import sqlite3
import tempfile
from pathlib import Path

import pytest

from tests.store.sample import answers, build, stored_bytes, without_privileges
from tests.store.test_damage import run_sql
from tests.store.test_interruptions import exit_code, kill_at_statement
from textsim import Analyzer, Index, TextsimError
from textsim.store import schema

FORMAT_1 = Path(__file__).with_name("format-1.db")
FORMAT_2 = Path(__file__).with_name("format-2.db")
FORMAT_3 = Path(__file__).with_name("format-3.db")
# From a folder and `add`, with `str.split` as its tokenizer and an LSA. The documents with TRACES were then deleted.
FULL_FORMAT_1 = Path(__file__).with_name("format-1-full.db")
TRACES = [b"zqword", b"zqfolder", b"821012345678"]


def format_of(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


@pytest.fixture
def expected(tmp_path):
    return answers(build(tmp_path / "new.db"))


def test_an_index_of_format_3_is_read_as_it_is(path, expected, monkeypatch):
    shutil.copy(FORMAT_3, path)
    state = Index(path)._session.state()  # with another Python or stemmer, its terms would be made again
    monkeypatch.setattr(Analyzer, "version", lambda _: state.analyzer_version)
    monkeypatch.setattr("textsim.engine.session.CHANNEL_KINDS", tuple(state.channel_kinds))
    assert answers(path) == expected
    assert path.read_bytes() == FORMAT_3.read_bytes()
    Index(path).check()


def test_the_first_search_migrates_format_2(path, expected):
    shutil.copy(FORMAT_2, path)
    assert (answers(path), format_of(path)) == (expected, 3)
    with Index(path) as index:
        index.add(["새 문서"])
        index.delete(["a"])
        index.check()


def test_the_first_search_migrates_format_1(path, expected):
    shutil.copy(FORMAT_1, path)
    with Index(path) as index:
        assert (index.info()["format"], len(index), path.read_bytes()) == (1, 3, FORMAT_1.read_bytes())
    assert "지울".encode() in stored_bytes(path)
    assert (answers(path), format_of(path)) == (expected, 3)
    assert "지울".encode() not in stored_bytes(path)
    Index(path).check()


@pytest.mark.parametrize("change", [lambda index: index.delete(["a"]), Index.rebuild, Index.compact])
def test_so_does_the_first_write(path, change):
    shutil.copy(FORMAT_1, path)
    with Index(path) as index, Index(build(path.with_name("new.db"))) as new:
        change(index)
        change(new)
        assert (format_of(path), list(index), index.search("상승")) == (3, list(new), new.search("상승"))
        index.check()


def test_everything_is_carried_over_but_the_traces(path):
    shutil.copy(FULL_FORMAT_1, path)
    with contextlib.closing(sqlite3.connect(path)) as old:
        select = "SELECT row, id, text, metadata, path, fingerprint, complete, location, place, vector FROM documents"
        select += " LEFT JOIN sources USING (source) JOIN vectors USING (row) WHERE id IS NOT NULL"
        rows = old.execute(select).fetchall()
    with pytest.raises(TextsimError, match=r"str\.split"):
        Index(path).search("사과를")
    assert path.read_bytes() == FULL_FORMAT_1.read_bytes()
    assert all(trace in stored_bytes(path) for trace in TRACES)
    with Index(path, Analyzer(str.split)) as index:
        assert index.ids() == ["a", "b", "0", "1"]
        assert [hit.id for hit in index.search("사과를", metric="dense")][:1] == ["a"]
        assert not any(trace in stored_bytes(path) for trace in TRACES)
        with contextlib.closing(sqlite3.connect(path)) as new:
            assert new.execute(select).fetchall() == rows
        assert list(index._session.state().reading_options.values()) == ['{"text_column": ["body"]}']
        assert index.add(["가", "나"]) == ["2", "4"]
        index.check()


def test_a_kill_at_any_point_leaves_one_format_or_the_other(path, expected):
    formats = []
    for last in itertools.count(0, 7):
        shutil.copy(FORMAT_1, path)
        code = exit_code(lambda last=last: (kill_at_statement(last), Index(path).ids()))
        formats.append(format_of(path))
        assert answers(path) == expected
        if code != -signal.SIGKILL:
            break
    assert (code, formats[0], formats[-1], len(formats) > 10, formats) == (0, 1, 3, True, sorted(formats))


def test_processes_that_migrate_at_once(path, expected):
    shutil.copy(FORMAT_1, path)
    context = multiprocessing.get_context("fork")
    start = context.Barrier(3)

    def work(number):
        with Index(path) as index:
            start.wait()
            assert index.search("물가")[0].id == "a"
            index.add([{"id": f"new{number}", "text": "새 문서"}])

    children = [context.Process(target=work, args=[number]) for number in range(3)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    with Index(path) as index:
        assert ([child.exitcode for child in children], len(index)) == ([0, 0, 0], 6)
        index.check()


def test_a_reader_does_not_fail_while_another_program_holds_the_lock(path, expected):
    shutil.copy(FORMAT_1, path)
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as other, Index(path, timeout=0.05) as index:
        other.execute("BEGIN IMMEDIATE")
        assert (index.ids(), format_of(path)) == (["a", "b", "c"], 1)
        other.execute("ROLLBACK")
        index.delete(["a"])
        assert (index.ids(), format_of(path)) == (["b", "c"], 3)


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o444, 0o555), (0o444, 0o777), (0o666, 0o555)])
def test_a_read_only_file_is_served_from_a_copy(expected, file_mode, folder_mode):
    with tempfile.TemporaryDirectory() as folder:  # others cannot reach pytest's own folders
        path = Path(shutil.copy(FORMAT_1, folder))
        answers(shutil.copy(FORMAT_1, Path(folder, "warm.db")))  # imports need privileges
        Path(folder, "warm.db").unlink()
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)
        with without_privileges(), Index(path) as index:
            assert answers(path) == expected
            assert index.ids() == pickle.loads(pickle.dumps(index)).ids() == ["a", "b", "c"]
            for write in (lambda: index.add(["새 문서"]), lambda: index.delete(["a"]), index.compact):
                with pytest.raises(TextsimError, match="cannot be written"):
                    write()
            assert index.search("물가")[0].id == "a"
        assert (os.listdir(folder), path.read_bytes()) == ([path.name], FORMAT_1.read_bytes())


@pytest.mark.parametrize("change", ["UPDATE documents SET text = '바뀐 글' WHERE id = 'a'", "DELETE FROM documents"])
def test_migrating_accepts_no_edit_that_a_rebuild_was_not_asked_to(path, change):
    run_sql(shutil.copy(FORMAT_1, path), change)
    with Index(path) as index:
        with pytest.raises(TextsimError, match="rebuild"):
            index.search("물가")
        assert format_of(path) == 1
        index.rebuild()
        index.check()


def rewrite_state(path, **changes):
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        state = schema.read_state(connection, "")
        vars(state).update(changes)
        schema.write_state(connection, state)


def test_an_unknown_feature_is_refused_by_name(path):
    rewrite_state(build(path), features=["telepathy"])
    with pytest.raises(TextsimError, match=r"uses telepathy.*Upgrade"):
        Index(path)


@pytest.mark.parametrize("changes", [{"channel_kinds": ["morphs", "pairs", "stems"]}, {"later_note": 1}])
def test_what_follows_from_the_text_needs_no_feature(path, changes, expected):
    rewrite_state(build(path), **changes)
    assert answers(path) == expected
