import dataclasses
import os
import time

import dask.bag
import pytest
from distributed import Client, WorkerPlugin

from textsim.analysis.okt import lexicon
from textsim.distributed import duplicates, tasks
from textsim.errors import TextsimError
from textsim.runtime.threads import thread_count


def test_a_worker_with_another_lexicon_is_refused(client, records):
    def set_fingerprint(fingerprint):
        from textsim.analysis import analyzer
        from textsim.distributed import tasks

        analyzer.load_notes = lambda: lexicon.load_notes()._replace(fingerprint=fingerprint)
        tasks._version.cache_clear()

    job, worker = tasks.Job(client), min(client.nthreads())
    try:
        client.run(set_fingerprint, "other", workers=[worker])
        with pytest.raises(TextsimError, match=f"The worker {worker} has .*-other, but the client has"):
            duplicates(dask.bag.from_sequence(records, npartitions=2))
        client.run(set_fingerprint, "other")  # as if they had joined after the job began
        with pytest.raises(TextsimError, match=r"A worker has .*-other"):
            job.fetch(job.start(job.add(thread_count)))
    finally:
        client.run(set_fingerprint, lexicon.load_notes().fingerprint)


def test_a_worker_too_small_for_the_libraries_is_refused(client, monkeypatch):
    info = client.scheduler_info()
    info["workers"][min(info["workers"])]["memory_limit"] = 300_000_000
    monkeypatch.setattr(client, "scheduler_info", lambda n_workers: info)
    with pytest.raises(TextsimError, match="under 500 MB"):
        duplicates(dask.bag.from_sequence(["글"]))


def test_a_task_uses_one_thread(client):
    client.run(lambda: os.environ.update(TEXTSIM_THREADS="4"))
    job = tasks.Job(client)
    assert job.fetch(job.start(job.add(thread_count))) == [1]


def test_a_worker_that_dies_during_the_join_changes_nothing(client, records, on_one_machine, tmp_path):
    class DieOnce(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing" and key[0].startswith("join_rows"):
                try:
                    (tmp_path / "died").touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    before = set(client.run(os.getpid).values())
    client.register_plugin(DieOnce(), name="die-once")
    found = duplicates(dask.bag.from_sequence(records, npartitions=4))
    assert found.collect() == on_one_machine(records)
    client.wait_for_workers(2)
    client.unregister_worker_plugin("die-once")
    assert len(before - set(client.run(os.getpid).values())) == 1


def test_a_partition_that_comes_back_in_another_order_loses_no_row(client, tmp_path):
    """As a shuffled frame's does, once the worker that held it has gone."""
    texts = ["사과", "사과", "바다", "기차"]

    def unsteady():
        return texts[::-1] if (tmp_path / "again").exists() else texts

    found = duplicates(dask.bag.from_delayed([dask.delayed(unsteady)()]))
    assert found.cleaned().compute() == ["사과", "바다", "기차"]
    only_input_lost = dataclasses.replace(found, _partitions=found._partitions._replace(inputs=[texts[::-1]]))
    with pytest.raises(TextsimError, match="their order changed"):
        only_input_lost.cleaned().compute()
    (tmp_path / "again").touch()
    client.restart_workers(list(client.nthreads()))
    with pytest.raises(TextsimError, match="their order changed"):
        found.collect()


def test_a_client_that_cannot_work_is_named(client):
    with Client(client.scheduler.address, set_as_default=False) as own:
        found = duplicates(dask.bag.from_sequence(["글", "글"]), client=own)
        assert own.compute(found.cleaned()).result() == ["글"]  # it is left open
    for unfit in (own, "local"):
        with pytest.raises(TextsimError, match="open, synchronous"):
            duplicates(dask.bag.from_sequence(["글"]), client=unfit)


def test_a_failure_can_wait_for_the_other_tasks(client, tmp_path):
    def write(fails):
        if fails:
            raise TextsimError("full")
        time.sleep(0.3)
        (tmp_path / "late").touch()

    job = tasks.Job(client)
    with pytest.raises(TextsimError, match="full"):
        job.fetch(job.start(job.map(write, [True, False]))[0], await_all=True)
    assert (tmp_path / "late").exists()
