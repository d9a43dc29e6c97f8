import asyncio
import csv
import io
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from fastapi import HTTPException
from fastapi.testclient import TestClient
from markupsafe import escape

import textsim
from textsim.errors import InputError
from textsim.report.html import report_html
from textsim.web import create_app, duplicates, executors


def review(client, **options):
    response = client.post("/api/duplicates", json={"k": 50, "pairs": 200} | options)
    assert response.status_code == 200, response.text
    return response.json()


def fates(found):
    pairs = (pair for group in found["groups"] for pair in group["pairs"] if pair["dropped_as"])
    return {(pair["other"]["id"], pair["kept"]["id"], pair["score"], pair["dropped_as"]) for pair in pairs}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"threshold": 0.6, "drop": "similar", "metric": "dice", "keep": "last"},
        {"prefer": ["same-7", "review-101"]},
        {"drop": "contained", "retain": ["same-7"]},
    ],
)
def test_the_review_is_the_library_s(client, index, options):
    found, expected = review(client, **options), index.duplicates(**options, ladder=True)
    assert fates(found) == set(expected.dropped)
    assert (found["ladder"], found["conflicts"]) == (expected.ladder, expected.conflicts)
    assert (found["counts"]["groups"], found["counts"]["kept"]) == (len(expected.groups), len(expected.keep))


def test_a_preferred_document_replaces_only_those_near_it():
    index = textsim.Index(analyzer=textsim.Analyzer("whitespace"))
    index.add(["a b c d", "b c d e", "c d e f"])  # a chain
    options = {"threshold": 0.6, "metric": "jaccard", "drop": "similar"}
    kept = [index.duplicates(prefer=prefer, **options).keep for prefer in ([], ["1"], ["2"], ["2", "1"], ["1", "2"])]
    assert kept == [["0", "2"], ["1"], ["0", "2"], ["0", "2"], ["1"]]
    assert index.duplicates(0.6, "jaccard", prefer=["1"]).dropped == []  # near, but no copies
    with pytest.raises(KeyError, match="'9'"):
        index.duplicates(prefer=["9"])


def test_any_preference_drops_only_for_a_kept_copy_within_the_threshold(index):
    prefer = random.Random(0).sample(index.ids(), len(index))
    found = index.duplicates(0.5, prefer=prefer)
    assert len(found.dropped) > 12
    for id, kept_by, score, kind in found.dropped:
        assert (kept_by in found.keep, score >= 0.5, kind != "similar") == (True, True, True)
        assert prefer.index(kept_by) < prefer.index(id)


def test_downloads_follow_the_choices(client, index):
    choices = {"prefer": ["review-101", "deleted since"], "retain": ["same-3", "deleted since"]}
    expected = index.duplicates(prefer=["review-101"], retain=["same-3"])
    kept = client.post("/api/duplicates/download", json=choices).content.decode("utf-8-sig")
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(kept))}
    assert list(rows) == expected.keep
    assert (rows["review-101"]["category"], rows["formula"]["text"]) == ("음식점", "'=1+1")
    dropped = client.post("/api/duplicates/download", json=choices | {"part": "dropped", "format": "jsonl"})
    assert [tuple(json.loads(line).values())[:4] for line in dropped.text.splitlines()] == expected.dropped


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "xlsx"])
def test_the_record_comes_in_every_format_and_names_no_folder(client, index, tmp_path, format):
    response = client.post("/api/duplicates/download", json={"part": "dropped", "format": format})
    (record := tmp_path / f"record.{format}").write_bytes(response.content)
    rows = list(textsim.read(record, id_column=""))
    assert len(rows) == len(index.duplicates().dropped)
    assert {row.metadata.get("source") or None for row in rows} <= {"reviews.csv", "news.jsonl", None}


def test_a_failed_download_names_no_folder(client, index, monkeypatch):
    def fail(index, dropped, output, **_):
        raise InputError(f"Cannot copy {index.files()[0]} to {output}.")

    monkeypatch.setattr(duplicates, "write_cleaned", fail)
    assert client.post("/api/duplicates/download", json={}).json() == {"detail": "Cannot copy news.jsonl to clean.csv."}
    assert client.post("/api/duplicates/download", json={"format": "source"}).status_code == 410


def test_a_source_that_has_changed_or_gone_is_named(tmp_path):
    (table := tmp_path / "표.csv").write_text("text\n사과\n사과\n", "utf-8")
    with textsim.Index() as index:
        index.sync([table])
        with TestClient(create_app(index), "http://localhost:8000", client=("127.0.0.1", 50000)) as client:
            for change, said in ((lambda: table.write_text("text\nx\n"), "has changed"), (table.unlink, "is gone")):
                change()
                response = client.post("/api/duplicates/download", json={"format": "source"})
                assert response.status_code == 410
                assert response.json()["detail"].startswith(f"표.csv {said}")
                assert "stored documents" in response.json()["detail"]
                assert "사과" in client.post("/api/duplicates/download", json={"format": "csv"}).text


def test_nothing_is_downloaded_from_another_commit_than_was_reviewed(client, index):
    revision = review(client)["revision"]
    assert client.post("/api/duplicates/download", json={"revision": revision}).status_code == 200
    index.delete(["review-001"])
    assert client.post("/api/duplicates/download", json={"revision": revision}).status_code == 409


@pytest.mark.parametrize("route", ["", "/download"])
def test_long_work_holds_up_no_search_and_notices_a_commit_meanwhile(client, index, monkeypatch, route):
    found, begun, released = index.duplicates(), threading.Event(), threading.Event()
    monkeypatch.setattr(index, "duplicates", lambda *_, **__: begun.set() or (released.wait(30) and found))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.post, f"/api/duplicates{route}", json={})
        assert begun.wait(30)
        assert client.get("/api/search?q=김치").json()["hits"]
        assert not waiting.done()
        index.delete(["same-0"])  # the one that eleven others are dropped for
        released.set()
    assert waiting.result().status_code == 409 if route else waiting.result().json()["stale"]


def test_a_lane_keeps_a_bounded_number_of_results_and_skips_abandoned_work(index, monkeypatch):
    monkeypatch.setattr(executors, "_MOST_WEIGHT", 10)
    worked, one = [], executors.SlowJobQueue(index)

    async def ask(key, has_left=False):
        request = SimpleNamespace(is_disconnected=lambda: asyncio.sleep(0, has_left))
        await one.run(request, lambda: worked.append(key), key, lambda _: 4)

    async def history():
        await asyncio.gather(ask("a"), ask("a"))
        for key in "bacab":
            await ask(key)
        with pytest.raises(HTTPException):
            await ask("d", has_left=True)
        index.add(["새 글"])
        await ask("b")

    asyncio.run(history())
    assert "".join(worked) == "abcbb"


def test_the_report_marks_what_the_page_marks(client, index, markup):
    options = {"threshold": 0.8, "metric": "cosine", "drop": "copies", "where": None}
    report = report_html(index, index.duplicates(**options), options)
    pairs = [pair for group in review(client)["groups"] for pair in group["pairs"]]
    marked = [piece["text"] for pair in pairs for piece in pair["other"]["text"] if piece["marked"]]
    assert "강조" in marked
    assert all(f"<ins>{escape(text)}</ins>" in report for text in marked)
    assert markup not in report
