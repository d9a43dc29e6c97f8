import math
import pickle
from collections import Counter

import numpy as np
import pytest

import textsim
from textsim.engine.query import passages as ranking
from textsim.engine.read import passages as cache
from textsim.search import passages as scoring
from textsim.search.splitter import split_passages

FILLER = "입주자는 공동 현관을 깨끗이 써야 한다. " * 20
LEASE = f"# 입주\n{FILLER}\n# 퇴거\n보증금은 이사하는 날 돌려준다.\n# 주차\n{FILLER}"


def random_documents(seed, count):
    random = np.random.default_rng(seed)

    def text(words):
        return "".join(f"w{word % 60}" + random.choice([" "] * 20 + ["! ", "\n"]) for word in random.zipf(1.2, words))

    return [
        {"id": str(random.integers(10**6)), "text": text(random.choice([0, 3, 3, 40, 700])), "part": row % 3}
        for row in range(count)
    ]


def reference(index, query, where=None):
    """The manual's formula, for whitespace terms."""
    documents = [(each, Counter(index.analyzer(each.text))) for each in index]
    sizes = [max(math.ceil(counts.total() / 120), 1) for _, counts in documents]
    found = []
    for document, _ in documents:
        for start, end, _, _ in split_passages([document.text]).spans.tolist():
            terms, score = index.analyzer(document.text[start:end]), 0
            for term in query.split():
                df = sum(min(counts[term], size) for (_, counts), size in zip(documents, sizes, strict=True))
                idf, tf = math.log1p((sum(sizes) - df + 0.5) / (df + 0.5)), terms.count(term)
                score += idf * tf / (tf + 0.4 * (0.6 + 0.4 * (end - start) / 400))
            if score and (where is None or document.metadata["part"] == where["part"]):
                found.append((-round(score, 9), document.id, start, end))
    return sorted(found)


@pytest.mark.parametrize("mode", ["all at once", "in many tables", "by bounds"])
def test_passages_equal_the_reference_after_any_changes(mode, monkeypatch):
    if mode == "in many tables":
        monkeypatch.setattr(cache, "_TERMS_A_TABLE", 1)
    elif mode == "by bounds":
        monkeypatch.setattr(cache, "_CHEAP_TERMS", -(10**9))
        monkeypatch.setattr(ranking, "_FIRST_TERMS", 10)
    index = textsim.Index(analyzer=textsim.Analyzer("whitespace"))
    assert index.passages("w1") == []
    for seed, count in enumerate([30, 2, 3, 2, 12]):
        index.add(random_documents(seed, count))
        index.add([{"id": index.ids()[seed], "text": "w7 w1", "part": 1}])
        index.delete(index.ids()[7 :: 15 - seed])
        for query, where in (("w1", None), ("w7 w31 w2", None), ("w44 w3 w3 unseen", {"part": 1})):
            expected, found = reference(index, query, where)[2:8], index.passages(query, 6, where=where, offset=2)
            assert [(each.id, each.start, each.end) for each in found] == [each[1:] for each in expected]
            assert [each.score for each in found] == pytest.approx([-each[0] for each in expected])
            assert all(each.text == index[each.id].text[each.start : each.end] for each in found)


def test_a_new_process_cuts_few_documents_and_finds_the_same(monkeypatch):
    texts = [f"{FILLER}\n{row}호의 택배 보관함이 고장났다.\n{FILLER}" for row in range(60)]
    index = textsim.Index()
    index.add([{"text": text, "title": "임대 안내"} for text in [*texts, LEASE]])
    queries = ["보증금은 언제 돌려받나요", "7호 택배보관함", "임대"]
    expected, index = [index.passages(query, 1) for query in queries], pickle.loads(pickle.dumps(index))
    cut = []
    monkeypatch.setattr(cache, "_CHEAP_TERMS", -(10**9))
    monkeypatch.setattr(ranking, "_FIRST_TERMS", 10)
    monkeypatch.setattr(cache, "split_passages", lambda texts: cut.extend(texts) or split_passages(texts))
    assert (index.passages(queries[0], 1), cut) == (expected[0], [LEASE])
    assert [index.passages(query, 1) for query in queries] == expected


@pytest.fixture
def index():
    index = textsim.Index()
    page = textsim.Document("pdf", LEASE.replace("이사하는", "퇴거하는"), {"year": 2024}, None, "page 3")
    index.add([{"id": "lease", "text": LEASE, "title": "임대 계약"}, page, {"id": "short", "text": " 택배가 왔다\n"}])
    return index


def test_a_passage_has_offsets_highlights_and_its_page_or_section(index):
    first, second = index.passages("이사할 때 보증금은 언제 돌려받나요", 2)
    assert (first.id, first.text, first.location) == ("lease", "# 퇴거\n보증금은 이사하는 날 돌려준다.", "퇴거")
    assert (first.text, first.title) == (LEASE[first.start : first.end], "임대 계약")
    assert [first.text[start:end] for start, end in first.highlights] == ["보증금은", "이사"]
    assert sum(share.score for share in first.explain()) == pytest.approx(first.score)
    assert (second.location, second.section, second.metadata) == ("page 3", "퇴거", {"year": 2024})
    assert pickle.loads(pickle.dumps(first)).to_dict() == first.to_dict()


@pytest.mark.parametrize("metric", ["bm25", "cosine", "jaccard"])
def test_a_hit_knows_its_best_passage_also_after_pickling_and_deleting(index, metric):
    hit = index.search("입주자 보증금 이사", metric=metric)[0]
    copy = pickle.loads(pickle.dumps(index.search("입주자 보증금 이사", metric=metric)[0]))
    index.delete([hit.id])
    assert (hit.passage.section, hit.passage.score) == ("퇴거", hit.score)
    assert copy.passage.to_dict() == hit.passage.to_dict()


@pytest.mark.parametrize("query", ["입주자 보증금은 언제 돌려주나요", "CAFÉ", "대한민국"])
def test_a_shortlist_of_a_huge_texts_passages_has_the_best(query, monkeypatch):
    index = textsim.Index()
    index.add([f"{FILLER}\n" * 9 + f"{LEASE}\n# 상가\nCafé 大韓民國"])
    expected = index.search(query)[0].passage
    monkeypatch.setattr(scoring, "_MANY_PASSAGES", 5)
    monkeypatch.setattr(scoring, "_SHORTLIST", 2)
    assert (index.search(query)[0].passage, expected.section in ("퇴거", "상가")) == (expected, True)


def test_a_short_or_blank_text_is_its_own_passage(index):
    passage = index.search("택배")[0].passage
    assert (passage.text, passage.start, passage.highlights, passage.location) == ("택배가 왔다", 1, [(0, 2)], None)
    index.add([{"id": "blank", "text": " ", "title": "공지"}, {"id": "marks", "text": "!!"}])
    assert (index.search("공지")[0].passage.text, index.passages("공지")) == ("", [])
    assert index.matches(["!!"])[0][0].passage.text == "!!"


def test_titles_clauses_synonyms_and_corrections_apply(index):
    assert {each.id for each in index.passages("임대")} == {"lease"}
    assert [each.id for each in index.passages('보증금 -"이사하는 날"', syntax=True)] == ["pdf"]
    assert index.passages("소포", synonyms=[["소포", "택배"]])[0].id == "short"
    assert index.passages("텍배").corrections == {"텍배": "택배"}
    assert index.passages("보증금", 0) == index.passages("") == []
    with pytest.raises(textsim.InputError, match="bm25"):
        index.passages("보증금", metric="jaccard")
