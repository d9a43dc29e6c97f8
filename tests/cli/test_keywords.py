import pytest


@pytest.fixture
def table(write):
    return write(
        "기사.csv", "id,text,면\na,기준금리 동결 소식,경제\nb,기준금리 소식,경제\nc,프로야구 소식,체육\n", "cp949"
    )


def test_by_a_field_of_a_file(run, table):
    assert run("keywords", table, "--by", "면") == (0, "경제  기준금리, 동결\n체육  프로야구\n", "")
    records = run("keywords", table, "--by", "면", "-k", 1, "--json").records
    assert [(each["value"], each["term"]) for each in records] == [("경제", "기준금리"), ("체육", "프로야구")]


def test_of_chosen_documents_in_an_index(run, table):
    run("index", table)
    assert run("keywords", "--id", "c").out.split() == ["프로야구", "1.792"]
    assert run("keywords", "--where", "면=체육").out == run("keywords", "--id", "c").out
    assert run("keywords", "--where", "면=문화") == (0, "", "No keywords.\n")
    assert [run("keywords", *wrong).status for wrong in (["--by", "쪽"], ["--id", "z"], ["--by=면", "--id=a"])] == [
        1,
        1,
        2,
    ]


def test_the_built_in_stop_list_and_a_least_length(run):
    assert run("tokenize", "우리 집 고양이", "--stop-words", "korean").out == "집 고양이\n"
    assert run("tokenize", "우리 집 고양이", "--min-term-length", 2).out == "우리 고양이\n"
