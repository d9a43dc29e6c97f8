import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import textsim
from textsim.cli import cli
from textsim.distributed import duplicates
from textsim.errors import InputError


def test_json_lines_are_cut_by_bytes_and_copied_line_for_line(client, records, write, on_one_machine):
    lines = [json.dumps(each, ensure_ascii=False) + "\r\n" for each in records]
    lines[100:100] = ["\r\n", '{"id": "blank", "text": ""}\r\n']
    write("in.jsonl", "".join(lines), "cp949")
    found, expected = duplicates("in.jsonl", partition_bytes=12_000), on_one_machine(textsim.read("in.jsonl"))
    assert found.collect() == expected
    found.write("out")
    parts, dropped = sorted(Path("out/cleaned").iterdir()), {each.id for each in expected.dropped}
    assert len(parts) > 3
    assert b"".join(map(Path.read_bytes, parts)).decode() == "".join(
        line for line in lines if not line.strip() or json.loads(line)["id"] not in dropped
    )
    labels = [json.loads(line) for path in sorted(Path("out/groups").iterdir()) for line in path.open("rb")]
    assert [(each["id"], each["kept_by"], each["kept_score"], each["kind"]) for each in labels if each["kind"]] == (
        expected.dropped
    )
    assert all(json.loads(lines[int(each["location"][5:]) - 1])["id"] == each["id"] for each in labels)


def test_parquet_is_cut_by_row_groups(client, records, write, on_one_machine):
    frame = pd.DataFrame(records)
    frame.to_parquet("in.parquet", row_group_size=130)
    found, expected = duplicates("in.parquet", partition_bytes=1), on_one_machine(textsim.read("in.parquet"))
    assert found.collect() == expected
    found.write("out")
    assert len(list(Path("out/cleaned").iterdir())) == 4
    kept = frame[frame["id"].isin(expected.keep)].reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_parquet("out/cleaned"), kept)


def test_ids_follow_the_rules_of_reading(client, records, write, write_lines, on_one_machine):
    """Rows with no id and no text column, prefixed ids, and files that cannot be cut."""
    write_lines("in/a-b.jsonl", [{"글": each["text"], "odd": each["stars"] % 2} for each in records])
    write_lines("in/c.jsonl", records[:50], "utf-16")
    write("in/d.jsonl.gz", gzip.compress(Path("in/c.jsonl").read_text("utf-16").encode()))
    write("in/empty.jsonl", "")
    expected = on_one_machine(textsim.read("in", prefix_ids=True))
    assert any(each.id.endswith("-3") for each in expected.dropped)
    assert duplicates("in", prefix_ids=True, partition_bytes=12_000).collect() == expected


@pytest.mark.parametrize(
    ("last_line", "options", "message"),
    [
        ("{broken", {}, "in.jsonl: line 1501 is not JSON"),
        ('{"id": 7, "text": "또"}', {}, "the id '7' in line 1501 is that of an earlier document"),
        ("", {"within": "shops"}, "No document has the field 'shops'"),
        ("", {"text_column": "body"}, "there is no column 'body'"),
    ],
)
def test_bad_input_is_named(client, write, last_line, options, message):
    write("in.jsonl", "".join(f'{{"id": {row}, "text": "글"}}\n' for row in range(1500)) + last_line)
    with pytest.raises(InputError, match=message):
        duplicates("in.jsonl", partition_bytes=25_000, **options)


def test_other_formats_are_refused(client, write):
    with pytest.raises(InputError, match="only JSON Lines and Parquet"):
        duplicates(write("in.csv", "text\n글\n"))


def test_a_failed_write_leaves_nothing(client, records, write_lines):
    paths = [write_lines("a.jsonl", records[:250]), write_lines("b.jsonl", records[250:])]
    found = duplicates(paths)
    with pytest.raises(InputError, match="never overwritten"):
        found.write("a.jsonl")
    write_lines("b.jsonl", records[251:])
    with pytest.raises(InputError, match="has changed since the run began"):
        found.write("out")
    assert sorted(Path().iterdir()) == paths


@pytest.mark.parametrize("is_local", [False, True])
def test_the_command_prints_what_it_does_on_one_machine(client, records, write_lines, monkeypatch, is_local):
    monkeypatch.setenv("TEXTSIM_THREADS", "1")
    command = ["duplicates", str(write_lines("in.jsonl", records)), "--keep", "min:stars", *["--json"] * is_local]
    scheduler = "local" if is_local else client.scheduler.address
    result = CliRunner().invoke(cli, [*command, "--scheduler", scheduler, "-o", "out"], catch_exceptions=False)
    expected = CliRunner().invoke(cli, [*command, "-o", "clean.jsonl"]).stdout
    assert result.stdout.splitlines() == expected.rpartition("\n\n")[2].splitlines()  # the totals alone
    assert b"".join(map(Path.read_bytes, sorted(Path("out/cleaned").iterdir()))) == Path("clean.jsonl").read_bytes()
