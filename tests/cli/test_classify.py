import pytest

TABLE = "text,분류\n강아지가 공원에서 짖는다,동물\n개가 공원 짖는다,동물\n은행이 금리를,경제\n은행 대출 금리,경제\n"


@pytest.fixture(autouse=True)
def indexed(run, write):
    run("index", write("a.csv", TABLE))


def test_classify(run):
    assert run("classify", "대출 금리", "--label", "분류").out.split() == ["경제", "100.0%"]
    (found,) = run("classify", "공원", "--label", "분류", "--json").records
    assert (found["label"], found["probabilities"], len(found["neighbours"])) == ("동물", {"동물": 1}, 2)
    assert run("classify", "--label", "분류", "--accuracy", "--json").records == [
        {"accuracy": 1, "documents": 4, "baseline": 0.5}
    ]
    assert "'label'" in run("classify", "공원", "--label", "label").err


def test_embed_lets_a_word_find_its_kin(run, write):
    assert "textsim embed" in run("search", "강아지", "--metric", "dense").err
    assert run("embed", "--dimensions", "2").status == 0
    assert {
        hit["metadata"]["분류"] for hit in run("search", "강아지", "--metric", "hybrid", "-k", 2, "--json").records
    } == {"동물"}
    run("embed", "--vectors", write("v.txt", "고양이 1 0\n강아지 1 0.1\n금리 0 1\n"))
    assert run("search", "고양이", "--metric", "dense", "--json").records[0]["text"].startswith("강아지")
    assert run("embed", "--model", "none", "--json").records[0]["vectors"] is None
