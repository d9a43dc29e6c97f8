import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from textsim.runtime.cache import cached_arrays, loaded_once

ARRAYS = {"numbers": np.arange(9000, dtype=np.int32), "flags": np.ones((2, 3), np.uint8)}


@pytest.fixture
def builds(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTSIM_CACHE", str(tmp_path))
    return []


def load(builds):
    np.testing.assert_equal(cached_arrays("sample", lambda: builds.append(1) or ARRAYS), ARRAYS)


def test_built_once(builds, tmp_path):
    load(builds)
    load(builds)
    assert len(builds) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["locks", "sample.npz"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1],
        lambda data: data[:9000] + b"\xff" + data[9001:],
        lambda data: data.replace(b"(9000,)", b"(1000,)"),
        lambda data: data.replace(b"flags.npy", b"flagz.npy"),
    ],
    ids=["empty", "half", "last byte", "value", "shape", "name"],
)
def test_a_damaged_file_is_rebuilt(builds, tmp_path, damage):
    load(builds)
    path = tmp_path / "sample.npz"
    path.write_bytes(damage(path.read_bytes()))
    load(builds)
    load(builds)
    assert len(builds) == 2


def test_an_unwritable_folder_costs_only_time(builds, tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # a folder below a file stops even root
    monkeypatch.setenv("TEXTSIM_CACHE", str(tmp_path / "file" / "cache"))
    load(builds)
    load(builds)
    assert len(builds) == 2


def test_a_full_disk_leaves_no_draft(builds, tmp_path, monkeypatch):
    def save_a_part(path, **_):
        path.write_bytes(b"PK")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "savez", save_a_part)
    load(builds)
    assert [path.name for path in tmp_path.iterdir()] == ["locks"]


def test_threads_that_arrive_together_share_one_load():
    loads = []

    @loaded_once
    def slow():
        loads.append(1)
        threading.Event().wait(0.05)
        return ARRAYS

    with ThreadPoolExecutor(8) as pool:
        assert all(arrays is ARRAYS for arrays in pool.map(lambda _: slow(), range(8)))
    assert len(loads) == 1
