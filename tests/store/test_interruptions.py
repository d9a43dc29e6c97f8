"""However a write ends, the old or the new state is whole."""

import contextlib
import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import time

import pytest

from tests.store.sample import answers, build
from textsim import Analyzer, Index, TextsimError
from textsim.store import database

CHANGES = {
    "add": lambda index: index.add([{"id": "a", "text": "물가 하락"}, "새 문서"]),
    "delete": lambda index: index.delete(["b", "c"]),
    "rebuild": lambda index: index.rebuild(Analyzer("whitespace")),
    "compact": Index.compact,
}


def exit_code(function, meanwhile=lambda child: None):
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    meanwhile(child)
    child.join()
    return child.exitcode


def kill_at_statement(last):
    """Have this process killed before one of the SQL statements to come."""
    steps, connect = itertools.count(), database.Connections.connect

    def traced(self, mode):
        connection = connect(self, mode)
        connection.set_trace_callback(lambda _: next(steps) == last and os.kill(os.getpid(), signal.SIGKILL))
        return connection

    database.Connections.connect = traced


def changed(path, change):
    with Index(path) as index:
        change(index)
    return path


@pytest.fixture(params=CHANGES)
def trial(request, path):
    """A change, the index before it, and the answers before and after it."""
    change, original = CHANGES[request.param], build(path.with_name("original.db"))
    return change, original, [answers(original), answers(changed(shutil.copy(original, path), change))]


def test_a_kill_before_any_statement(path, trial):
    change, original, states = trial

    def change_until(last):
        kill_at_statement(last)
        changed(path, change)

    outcomes = []
    for last in itertools.count(0, 3):
        shutil.copy(original, path)
        code = exit_code(lambda last=last: change_until(last))
        outcomes.append(states.index(answers(path)))
        if code != -signal.SIGKILL:
            break
    assert (code, len(outcomes) > 10, outcomes) == (0, True, sorted(outcomes))
    assert outcomes[-2] == states.index(states[1])


def test_a_kill_at_any_moment_of_many_writes(path):
    """This one also lands inside commits and checkpoints."""

    def rewrite_forever():
        for turn in itertools.count():
            changed(
                path, lambda index, turn=turn: index.add({"id": n, "text": f"{turn}판 문서 " * 50} for n in range(200))
            )

    changed(path, lambda index: index.add({"id": n, "text": "처음 문서"} for n in range(200)))
    for delay in range(10):
        assert (
            exit_code(rewrite_forever, lambda child, delay=delay: (time.sleep(0.02 + delay * 0.013), child.kill())) < 0
        )
        with Index(path) as index:
            assert (len(index), len({document.text for document in index})) == (200, 1)
            index.check()


def test_ctrl_c_at_any_call(path, trial):
    change, original, states = trial
    for last in itertools.count(0, 23):
        steps = itertools.count()

        def interrupt(frame, event, _, last=last, steps=steps):
            if event == "c_return" and "textsim" in frame.f_globals["__name__"] and next(steps) == last:
                raise KeyboardInterrupt

        with Index(shutil.copy(original, path), timeout=1) as index:
            try:
                sys.setprofile(interrupt)
                change(index)
                break
            except KeyboardInterrupt:
                pass
            finally:
                sys.setprofile(None)
            assert answers(path) in states
            index.add(["다음 문서"])
    assert last > 200


@pytest.mark.parametrize("room", [20_000, 250_000, 400_000])
def test_a_full_disk(path, room):
    """A limit on the size of files fails a write as a full disk does, in the log or in the checkpoint after it."""
    documents = ["긴 문서입니다 " * 5000] * 2
    before = answers(build(path))
    after = answers(changed(shutil.copy(path, path.with_name("after.db")), lambda index: index.add(documents)))

    def add_without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        with contextlib.suppress(TextsimError):
            changed(path, lambda index: index.add(documents))
            os._exit(0)
        os._exit(7)

    assert answers(path) == before
    assert {0: after, 7: before}[exit_code(add_without_room)] == answers(path)
    Index(path).check()


def test_a_full_database_says_so_and_recovers(path):
    before, index = answers(build(path)), Index(path)
    index.delete(index.add(["문서"]))
    index._session.database._connections.writer.execute("PRAGMA max_page_count = 1")
    with pytest.raises(TextsimError, match="disk is full"):
        index.add(["긴 문서입니다 " * 50_000])
    assert answers(path) == before
    index.close()
    assert index.add(["긴 문서입니다 " * 50_000]) == ["1"]
