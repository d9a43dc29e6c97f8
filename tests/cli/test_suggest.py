import pytest


@pytest.fixture(autouse=True)
def indexed(run, write):
    run(
        "index",
        write("a.txt", "떡볶이가 맵다\n강아지와 걷는다\n김치찌게 맛집\n" + "김치찌개 맛집\n" * 10),
        "--split",
        "line",
    )


def test_suggest_and_complete(run):
    assert run("suggest", "떡복이", "--json").records == [{"term": "떡볶이", "distance": 1, "frequency": 1}]
    assert run("suggest", "ㄱㅊ", "--complete").out.splitlines()[1].split() == ["김치찌개", "0", "10"]
    assert run("suggest", "쀍쀍쀍") == (0, "", "No results.\n")


def test_search_says_what_it_added(run):
    found = run("search", "떡복이", "--json")
    assert [hit["text"] for hit in found.records] == ["떡볶이가 맵다"]
    assert found.err == "떡복이 occurs nowhere: also searched for 떡볶이.\n"
    assert run("search", "떡복이", "--no-fuzzy").out == ""
    assert run("search", "김치찌게").err == "Did you mean: 김치찌개\n"
    assert "also searched for 김치찌게" in run("search", "김치찌개", "--fuzzy").err


def test_synonyms_come_from_a_file(run, write):
    found = run("search", "반려 동물", "--synonyms", write("syn.txt", "개, 강아지, 반려 동물\n\n", "cp949"), "--json")
    assert [hit["text"] for hit in found.records] == ["강아지와 걷는다"]


def test_synonyms_are_stored_shown_and_cleared(run, write):
    assert run("synonyms", write("syn.txt", "개, 강아지,\n")).out == "The index holds 1 group of synonyms.\n"
    assert run("search", "개", "--json").records[0]["text"] == "강아지와 걷는다"
    refused = run("synonyms", write("spaces.txt", "개 강아지\n"))
    assert (refused.status, "--clear" in refused.err) == (1, True)
    assert run("synonyms", "syn.txt", "--clear").status == 2
    assert run("synonyms").out == "개, 강아지\n"
    assert run("synonyms", "--json").records == [{"synonyms": [["개", "강아지"]]}]
    assert run("synonyms", "--clear", "--json").records == [{"synonyms": []}]
    assert run("synonyms") == (0, "", "No synonyms are stored.\n")
