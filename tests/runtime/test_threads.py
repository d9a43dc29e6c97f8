import itertools

import numpy as np
import pytest

from textsim import TextsimError
from textsim.runtime.threads import map_threads, share_out, stream_threads, thread_count


@pytest.mark.parametrize("threads", [1, 4])
def test_results_keep_their_order_and_errors_reach_the_caller(threads):
    expected = list(map(str, range(50)))
    assert map_threads(str, range(50), threads) == list(stream_threads(str, range(50), threads)) == expected
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda number: 1 / number, [1, 0, 2], threads)


def test_the_first_error_stops_the_work_that_is_waiting():
    begun = []
    with pytest.raises(IndexError, match="list index"):
        map_threads(lambda place: begun.append(place) or [][place], range(1000), 3)
    assert len(begun) <= 3


def test_a_stream_reads_only_a_few_items_ahead():
    items = itertools.count()
    assert list(itertools.islice(stream_threads(str, items, 2), 3)) == ["0", "1", "2"]
    assert next(items) <= 6


@pytest.mark.parametrize("setting", ["0", "-1", "two"])
def test_a_bad_thread_count(setting, monkeypatch):
    monkeypatch.setenv("TEXTSIM_THREADS", setting)
    with pytest.raises(TextsimError, match="TEXTSIM_THREADS"):
        thread_count()


def test_work_is_shared_by_size(monkeypatch):
    monkeypatch.setenv("TEXTSIM_THREADS", "2")
    bounds = np.array([0, 30, 40, 50, 60])
    assert share_out(bounds, least=10) == [(0, 1), (1, 4)]
    assert share_out(bounds, least=40) == [(0, 4)]
