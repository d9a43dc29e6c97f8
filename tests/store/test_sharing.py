"""Readers and writers in other threads and processes, read-only places, and what deleting leaves behind."""

import contextlib
import multiprocessing
import os
import random
import re
import shutil
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.store.sample import answers, build, stored_bytes, without_privileges
from textsim import Index, TextsimError
from textsim.analysis import analyzer
from textsim.engine import session
from textsim.engine.write import batches

FORK = multiprocessing.get_context("fork")
EDITIONS = 12


def edition(number):
    return [{"id": id, "text": f"문서 {number}", "edition": number} for id in range(20)]


def read_until_the_last_edition(index):
    seen = 0
    while seen < EDITIONS:
        for found in (
            index.search("문서", 99),
            index.search("문서", 99, "cosine", {"edition": {">=": 0}}),
            list(index),
        ):
            (number,) = {each.metadata["edition"] for each in found}
            assert (len(found), number >= seen) == (20, True)
            seen = number


@pytest.mark.parametrize("in_memory", [True, False])
def test_readers_see_whole_commits_and_notice_new_ones(path, monkeypatch, in_memory):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 50)
    index = Index(None if in_memory else path)
    index.add(edition(EDITIONS))
    read_until_the_last_edition(index)  # loads the kernels, once for all
    index.add(edition(0))
    children = [] if in_memory else [FORK.Process(target=read_until_the_last_edition, args=[index], daemon=True)]
    for child in children:
        child.start()
    with ThreadPoolExecutor() as pool:
        readers = [
            pool.submit(read_until_the_last_edition, each) for each in (index, index if in_memory else Index(path))
        ]
        for number in range(1, EDITIONS + 1):
            index.add(edition(number))
            if number % 4 == 0:
                index.close()
    assert [reader.result() for reader in readers] == [None, None]
    for child in children:
        child.join()
        assert child.exitcode == 0


@contextlib.contextmanager
def write_under_way(index):
    """Another thread is in the middle of adding two documents."""
    begun, may_end = threading.Event(), threading.Event()

    def documents():
        yield "첫 문서" + " " * batches.BATCH_CHARACTERS
        begun.set()
        may_end.wait()
        yield "끝 문서"

    with ThreadPoolExecutor(1) as pool:
        adding = pool.submit(index.add, documents())
        try:
            assert begun.wait(60)
            yield may_end
        finally:
            may_end.set()
        adding.result()


def test_a_second_writer_waits_and_then_gets_a_clear_error(path):
    before, index = answers(build(path)), Index(path, timeout=0.05)
    with write_under_way(index) as may_end:
        for other, message in ((index, "another thread"), (Index(path, timeout=0.05), "locked by another program")):
            with pytest.raises(TextsimError, match=message):
                other.add(["끼어든 문서"])
        assert answers(path) == before
        threading.Timer(0.1, may_end.set).start()
        assert Index(path).add(["기다린 문서"]) == ["2"]


def test_a_fork_does_not_wait_for_ever_on_a_write(path):
    with write_under_way(Index(path, timeout=0.05)):
        child = FORK.Process(target=int)
        child.start()
        child.join()
    assert len(Index(path)) == 2


def test_processes_that_create_one_index_together_lose_nothing(path):
    build(path.with_name("warm.db"))

    def add_some(number):
        with pytest.raises(TextsimError), Index(path) as index:
            index.add([{"id": "x", "text": ""}] * 2)
        for turn in range(4):
            with Index(path) as index:
                index.add([f"{number} {turn}"])

    children = [FORK.Process(target=add_some, args=[number]) for number in range(4)]
    for step in ("start", "join"):
        for child in children:
            getattr(child, step)()
    assert ([child.exitcode for child in children], len(Index(path))) == ([0] * 4, 16)


@pytest.mark.parametrize("put_in_place", [os.replace, shutil.copyfile])
@pytest.mark.parametrize("has_written", [True, False])
def test_a_file_replaced_under_an_open_index(path, put_in_place, has_written):
    index = Index(path)
    index.add(["옛 문서"])
    if not has_written:
        index.close()
    assert index.search("문서")
    put_in_place(build(path.with_name("new.db")), path)
    assert index.ids() == ["a", "b", "c"]
    index.add(["새 문서"])
    index.close()
    assert Index(path).ids() == ["a", "b", "c", "0"]
    Index(path).check()


def test_a_file_deleted_under_an_open_index(path):
    index = Index(path)
    index.add(["옛 문서"])
    path.unlink()
    index.add(["새 문서"])
    assert [document.text for document in Index(path)] == ["새 문서"]
    with pytest.raises(TextsimError, match="deleted during a write"), write_under_way(index):
        path.unlink()
    assert (index.search("문서"), path.exists()) == ([], False)


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o444, 0o555), (0o444, 0o777), (0o666, 0o555)])
def test_a_read_only_index_can_be_searched(monkeypatch, file_mode, folder_mode):
    monkeypatch.setattr(session, "_SMALL_BYTES", 0)
    with tempfile.TemporaryDirectory() as folder:  # others cannot reach pytest's own folders
        expected = answers(path := build(Path(folder, "index.db")))
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)
        with without_privileges():
            assert answers(path) == expected
            with pytest.raises(TextsimError, match="cannot be written"), Index(path) as index:
                index.add(["새 문서"])
            monkeypatch.setattr(analyzer, "ANALYZER_VERSION", 999)
            assert Index(path).search("물가")  # from a private copy, which is rebuilt
        assert os.listdir(folder) == ["index.db"]


def test_deleted_text_leaves_the_file_and_compact_gives_its_room_back(path):
    generator, index = random.Random(0), Index(path)
    texts = {
        str(n): f"금고 번호는 {n}번 zq{'xyz'[n % 3]}secret " + "여백 " * generator.randrange(300) for n in range(3000)
    }
    for start in range(0, 3000, 500):
        index.add(list(texts.values())[start : start + 500])
    for turn in range(2):  # rows that grow and go make SQLite move their neighbours about
        index.add({"id": id, "text": texts[id] + "여백 " * 99 * turn} for id in generator.sample(list(texts), 500))
    doomed = [id for id in texts if int(id) % 3]
    generator.shuffle(doomed)
    for start in range(0, 2000, 100):
        index.delete(doomed[start : start + 100])
        if start % 400 == 0:
            left = set(re.findall(r"는 (\d+)번 zq", stored_bytes(path).decode(errors="replace")))
            assert left.isdisjoint(doomed[: start + 100])
    index.add([{"id": "0", "text": "바뀐 글"}])
    content = stored_bytes(path)
    assert "번호는 3번".encode() in content
    assert (content.count("번 zqy".encode()), content.count("번 zqz".encode()), "는 0번".encode() in content) == (
        0,
        0,
        False,
    )
    size = index.info()["bytes"]
    index.compact()
    assert index.info()["bytes"] < size / 2


def test_the_words_of_a_deleted_text_do_not_spell_it_out(path):
    index = Index(path)
    index.add(["the key lies under my mat", "사과", "포도"])
    index.delete(["0"])
    assert b"key lies under" not in stored_bytes(path).replace(b"\n", b" ")


def test_deleted_text_stays_only_until_readers_finish(path, monkeypatch):
    monkeypatch.setattr(session, "_SMALL_BYTES", 0)
    index = Index(path)
    index.add(["사과", "포도", "수박", "금고 번호는 비밀"])
    reader = iter(index)
    next(reader)
    index.delete(["3"])
    assert [document.text for document in reader][-1] == "금고 번호는 비밀"
    assert "금고 번호는 비밀".encode() not in stored_bytes(path)
