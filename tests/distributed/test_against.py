"""`against` on a cluster gives the result of one machine, to the last bit."""

import json

import dask.bag
import pytest
from click.testing import CliRunner

import textsim
from tests.dedup.test_against import sides
from textsim.cli import cli
from textsim.distributed import duplicates


@pytest.mark.parametrize(
    "options",
    [
        {"drop": "contained", "retain": ["1", "40"], "where": {"label": [0, 1]}},
        {"drop": "similar", "metric": "overlap", "within": "label"},
    ],
)
def test_every_step_is_as_on_one_machine(client, options):
    own, sources = (
        [{"text": text, "제목": "가나"[row % 7 == 0], "label": row % 3} for row, text in enumerate([*texts * 3, "👍"])]
        for texts in sides(0)
    )
    analyzer = textsim.Analyzer("whitespace")
    index = textsim.Index(analyzer=analyzer)
    index.add(own)
    expected = index.duplicates(0.5, against=sources, ladder=True, **options)
    assert len(set(expected.ladder.values())) == 4
    bags = dask.bag.from_sequence(own, npartitions=3), dask.bag.from_sequence(sources, npartitions=2)
    found = duplicates(bags[0], 0.5, against=bags[1], ladder=True, analyzer=analyzer, **options)
    assert (found.collect(), found.group_count) == (expected, len(expected.groups))


def test_only_the_first_side_is_written(client, records, write_lines, on_one_machine, tmp_path):
    own, sources = write_lines("new.jsonl", records[300:]), write_lines("old.jsonl", records[:300])
    found = duplicates(own, drop="similar", against=sources, partition_bytes=12_000)
    expected = on_one_machine(records[300:], drop="similar", against=records[:300])
    assert found.collect() == expected
    found.write(tmp_path / "out")
    lines = [line for part in sorted(tmp_path.glob("out/cleaned/*")) for line in part.read_text("utf-8").splitlines()]
    assert [json.loads(line)["id"] for line in lines] == expected.keep
    assert duplicates(own, against=write_lines("none.jsonl", [])).dropped_count == 0
    with pytest.raises(textsim.InputError, match="jsonl is on both sides"):
        duplicates(own, against=[sources, own])


def test_the_command_sends_an_index_to_the_cluster(client, records, write_lines, tmp_path):
    with textsim.Index(tmp_path / "old.db") as index:
        index.add(records[:300])
    command = ["duplicates", str(write_lines("new.jsonl", records[300:])), "--against", str(index.path), "--json"]
    here, there = (CliRunner().invoke(cli, command + more) for more in ([], ["--scheduler", client.scheduler.address]))
    assert '"kept_by"' in here.stdout
    assert there.stdout == here.stdout
