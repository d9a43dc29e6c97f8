from pathlib import Path

import pytest


@pytest.fixture
def join(run, write):
    write("left.csv", "거래처,지역,메모\n(주)한빛 전쟈,수원,=1+1\n없는\x1b[2J상사,부산,\n", "cp949")
    write("right.csv", "상호,지역\n한빛전자,성남\n한빛전자,수원\n")
    return lambda *arguments: run("join", "left.csv", "right.csv", *arguments)


def test_preview(join):
    status, out, err = join("--on", "거래처=상호")
    assert (status, err.splitlines()[0]) == (0, "Matched 1 of 2 rows, 1 with a near tie.")
    assert "--threshold 0" in err
    assert out.split()[3:] == ["(주)한빛", "전쟈", "한빛전자", "0.905", "tie", "없는\ufffd[2J상사", "-"]


def test_weights_json_and_output(join):
    outcome = join("--on", "거래처=상호:2", "--on", "지역", "--json", "-o", "out.csv")
    assert [(row["메모"], row["지역_right"], row["tie"]) for row in outcome.records] == [
        ("=1+1", "수원", False),
        ("", None, False),
    ]
    header, first, second = Path("out.csv").read_text("utf-8-sig").splitlines()
    assert header == "거래처,지역,메모,상호,지역_right,score,tie"
    assert first.startswith("(주)한빛 전쟈,수원,'=1+1,한빛전자,수원,0.9")
    assert second.startswith("없는\x1b[2J상사,부산,,,,,")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "several columns"),
        (["--on", "상호"], "left.csv has no column '상호'"),
        (["--on", "거래처"], "--on 거래처=COLUMN"),
        (["--on", "지역:0"], "weight"),
        (["--on", "지역", "--on", "지역=상호"], "twice"),
        (["--on", "지역", "-o", "right.csv"], "never overwritten"),
        (["--on", "지역", "-o", "out.txt"], "must end in"),
        (["--on", "지역", "-k", "2", "--one-to-one"], "leave out -k"),
    ],
)
def test_mistakes(join, arguments, message):
    status, _, err = join(*arguments)
    assert status
    assert message in err
