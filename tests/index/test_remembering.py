"""What an index keeps in memory between searches must never show in an answer."""

import sqlite3

import pytest

from textsim import Index, TextsimError

DOCUMENTS = [{"id": str(number), "text": f"사과 {'포도 ' * number}", "lot": [number]} for number in range(30)]


def use(index, query="사과"):
    """Enough searches for all to be loaded and kept."""
    return [index.search(query, 20) for _ in range(40)]


def test_kept_documents_are_those_of_the_file_and_nobody_can_change_them(tmp_path):
    with Index(tmp_path / "index.db") as index:
        index.add(DOCUMENTS)
        first, *later = use(index)
        assert all(hits == first for hits in later)
        later[-1][0].metadata["lot"].append(99)
        assert later[-1][0].metadata == {"lot": [0, 99]}
        assert index.search("사과", 1)[0].metadata == {"lot": [0]}


def test_another_writer_outdates_kept_documents_ids_and_corrections(tmp_path):
    with Index(tmp_path / "index.db") as index, Index(tmp_path / "index.db") as other:
        index.add([*DOCUMENTS, {"id": "snack", "text": "떡볶이"}])
        use(index)
        assert index.search_many(["사과"] * 40, 1).ids == [["0"]] * 40
        assert [hits.corrections for hits in use(index, "떡복이")] == [{"떡복이": "떡볶이"}] * 40
        other.delete(["0"])
        other.add([{"id": "1", "text": "사과"}, {"id": "shop", "text": "떡복이"}])
        assert [(hit.id, hit.text, hit.metadata) for hit in index.search("사과", 1)] == [("1", "사과", {})]
        assert index.search_many(["사과"] * 40, 1).ids == [["1"]] * 40
        assert index.search("떡복이").corrections == {}


def test_facets_follow_the_limit_and_the_latest_commit():
    index = Index()
    index.add(DOCUMENTS)
    index.facets(3)["lot"].values.clear()
    assert [len(index.facets(limit)["lot"].values) for limit in (3, 0, 5, 1)] == [3, 0, 5, 1]
    index.add([{"id": "0", "text": "사과", "lot": 7}])
    assert index.facets(1) == {"lot": ("number", 29, [(7, 2)])}


def test_a_damaged_document_fails_only_the_searches_that_find_it(tmp_path):
    with Index(tmp_path / "index.db") as index:
        index.add([*DOCUMENTS, {"id": "snack", "text": "떡볶이"}])
    with sqlite3.connect(tmp_path / "index.db") as outsider:
        outsider.execute("UPDATE documents SET text = '라면' WHERE id = 'snack'")
    outsider.close()
    with Index(tmp_path / "index.db") as index:
        assert all(len(hits) == 20 for hits in use(index))
        with pytest.raises(TextsimError, match="altered"):
            index.search("떡볶이")
