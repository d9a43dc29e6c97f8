import pickle
import random
import unicodedata

import pytest

import textsim
from textsim.engine.read import word_list
from textsim.store import words as stored_words

TEXTS = [
    "떡볶이가 정말 맵다",
    "김치를 담갔다",
    "멸치 국물을 냈다",
    "김치찌개 한 그릇",
    "고구마를 구웠다",
    "대통령이 물가 상승을 걱정했다",
    "hello world",
    "결제취소내역을 보냈다",
    "내억 없는 말",
    "강아지와 산책했다",
    "휴대용 컴퓨터를 샀다",
    "우리 개가 짖는다",
]


def index_of(texts, **options):
    index = textsim.Index(**options)
    index.add(texts)
    return index


@pytest.fixture(scope="module")
def index():
    return index_of(TEXTS)


def terms(matches):
    return [match.term for match in matches]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("감치", "김치"),
        ("떡복이", "떡볶이"),
        ("ㄱㅊㅉㄱ", "김치찌개"),
        ("rlacl", "김치"),
        ("rLacL", "김치"),
        ("ㅗ디ㅣㅐ", "hello"),
    ],
)
def test_suggestions_are_words_without_their_particles(index, typed, meant):
    assert index.suggest(typed)[0].term == meant


@pytest.mark.parametrize("keys", ["ㄱ", "고", "곡", "고구", "고굼"])
def test_every_keystroke_keeps_the_word(index, keys):
    assert "고구마" in terms(index.complete(keys))


def test_completions_are_written_words_and_never_bigrams_or_stems(index):
    assert terms(index.complete("구웠")) == ["구웠다"]
    assert index.complete("가상") == index.complete("굽") == []


@pytest.mark.parametrize("few", [0, 4, 10**9])
def test_words_follow_adds_replacements_and_deletes(few, monkeypatch):
    monkeypatch.setattr(word_list, "_FEW_CHANGES", few)
    monkeypatch.setattr(stored_words, "_PART_BYTES", 30)
    monkeypatch.setattr(stored_words, "_WORDS_A_SHARE", 4)
    chance, words = random.Random(0), ["김치", "감자", "김밥", "김장", "기차", "가지", "고기", "구두", "김치전"]
    live = {str(row): " ".join(chance.choices(words, k=3)) for row in range(20)}
    index = index_of(live.values())
    for _ in range(25):
        id = chance.choice(list(live))
        if chance.random() < 0.6:
            del live[id]
            index.delete([id])
        else:
            live[id] = " ".join(chance.choices(words, k=2))
            index.add([{"id": id, "text": live[id]}])
        fresh = textsim.TermLookup(" ".join(live.values()).split())
        assert index.complete("ㄱ", 3) == fresh.complete("ㄱ", 3)
        assert index.suggest("감치", 2) == fresh.suggest("감치", 2)
        assert index.complete("구", 1) == fresh.complete("구", 1)


@pytest.mark.parametrize("tokenizer", ["okt", "whitespace"])
def test_lookups_after_another_handles_changes_are_a_fresh_builds_with_no_new_base(path, tokenizer, monkeypatch):
    """The words differ in case, and some are others in the wrong keyboard layout."""
    words = ["김치", "rlacl", "rlaclx", "김밥", "Apple", "apple", "APPLE", "apply", "메ㅔㅣㄷ", "기차", "rl"]
    analyzer, chance, live = textsim.Analyzer(tokenizer), random.Random(1), {}
    with textsim.Index(path, analyzer) as writer, textsim.Index(path) as index:
        writer.add(["바다"] * 30 + words)
        index.suggest("바다")
        base = index._session._commit.spellings._base
        live = {document.id: document.text for document in writer}
        for _ in range(60):
            id = str(chance.randrange(30, 30 + len(words)))
            if id in live and chance.random() < 0.7:
                writer.delete([id])
                del live[id]
            else:
                live[id] = " ".join(chance.choices(words, k=2))
                writer.add([{"id": id, "text": live[id]}])
            fresh = index_of(live.values(), analyzer=analyzer)
            for typed in ["rlacl", "김치", "rla", "ㄱ", "aple", "app", "메ㅔ"]:
                assert index.suggest(typed, 2) == fresh.suggest(typed, 2)
                assert index.complete(typed, 2) == fresh.complete(typed, 2)
        assert index._session._commit.spellings._base is base


@pytest.mark.parametrize("metric", ["bm25", "cosine", "jaccard", "weighted_jaccard"])
@pytest.mark.parametrize(
    ("query", "typed", "meant", "id"),
    [
        ("떡복이", "떡복이", "떡볶이", "0"),
        ("대통렁이", "대통렁이", "대통령", "5"),
        ("rlacl", "rlacl", "김치", "1"),
        ("helo", "helo", "hello", "6"),
    ],
)
def test_a_word_that_occurs_nowhere_is_joined_by_its_neighbour(index, metric, query, typed, meant, id):
    hits = index.search(unicodedata.normalize("NFD", query), metric=metric)
    assert hits.corrections == {typed: meant}
    assert hits[0].id == id
    assert [hits[0].text[slice(*span)] for span in hits[0].highlights] == [meant]
    assert sum(share.score for share in hits[0].explain()) == pytest.approx(hits[0].score)
    assert index.search(query, metric=metric, fuzzy=False).expansions == []


def test_a_stray_bigram_across_a_space_is_no_occurrence():
    assert index_of(["튀김 취향", "김치를 먹다"]).search("김취").corrections == {"김취": "김치"}


@pytest.mark.parametrize(
    ("real", "offered"),
    [("아빠", "나빠"), ("며칠", "미칠"), ("맛집", "찻집"), ("맛집에서", "찻집에서"), ("웃었다", "울었다")],
)
def test_a_real_word_is_not_corrected_and_gets_a_suggestion(real, offered):
    index = index_of(["질이 나빠", "영향을 미칠 때", "찻집을 열다", "울었다"])
    hits = index.search(real)
    assert (hits.expansions, hits.did_you_mean) == ([], offered)
    assert hits == index.search(real, fuzzy=False)
    assert {each.reason for each in index.search(real, fuzzy=True).expansions} == {"fuzzy"}
    assert index.search(real, synonyms={real: "낱말"}).did_you_mean is None


@pytest.mark.parametrize(("typed", "meant"), [("감호화폐", "암호화폐"), ("댓가", "대가"), ("믈가", "물가")])
def test_a_listed_typo_or_a_slip_made_of_known_nouns_is_corrected(typed, meant):
    assert index_of(["암호화폐", "노동의 대가", "물가"]).search(typed).corrections == {typed: meant}


def test_a_user_word_is_a_real_word():
    assert index_of(["상승"], analyzer=textsim.Analyzer(user_words=["상숭"])).search("상숭이").corrections == {}


@pytest.mark.parametrize("query", ["김치", "김치는", "굽다", "물가상승", "내역", "물", "떡볶이ㅋㅋ", "쀍쀍쀍", "HELLO"])
def test_a_correct_query_is_left_as_it_is(index, query):
    hits = index.search(query)
    assert (hits.expansions, hits.did_you_mean) == ([], None)
    assert hits == index.search(query, fuzzy=False)


def test_a_rare_word_is_searched_as_typed_and_a_frequent_one_offered():
    index = index_of(["김치찌게 맛집"] + ["김치찌개 맛집"] * 12)
    hits = index.search("김치찌게가 맛있는 집")
    assert (hits[0].id, hits.expansions, hits.did_you_mean) == ("0", [], "김치찌개가 맛있는 집")
    copy = pickle.loads(pickle.dumps(hits))
    assert (copy, copy.did_you_mean) == (hits, hits.did_you_mean)
    assert index.search("김치찌개").did_you_mean is None


@pytest.mark.parametrize("metric", ["bm25", "cosine", "dice"])
def test_fuzzy_ranks_exact_matches_first_on_every_page(metric):
    index = index_of(["감자"] + ["사과 " * 200 + "감사 " + " ".join(map(str, range(300)))] * 6 + ["바다"])
    hits = index.search("감사", fuzzy=True, metric=metric)
    assert [hit.id for hit in hits] == ["1", "2", "3", "4", "5", "6", "0"]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert index.search("감사", 2, metric, fuzzy=True, offset=5) == hits[5:]
    assert (hits.expansions, hits.corrections) == ([("감사", "감자", "fuzzy")], {})


def test_split_only_indexes_correct_only_when_asked():
    index = index_of(["Apple pie"], analyzer=textsim.Analyzer("whitespace"))
    assert index.search("Aple") == []
    assert index.search("Aple", fuzzy=True).corrections == {"Aple": "Apple"}


def test_synonyms_in_groups_and_one_way(index):
    def found(query, synonyms):
        return [hit.id for hit in index.search(query, synonyms=synonyms)]

    groups = [["강아지", "개"], ["노트북", "휴대용 컴퓨터", "랩톱 피시"]]
    assert found("강아지를", groups) == ["9", "11"]
    assert found("개", groups) == ["11", "9"]
    assert found("노트북", groups) == found("랩톱 피시가", groups) == ["10"]
    assert found("랩톱", groups) == []
    assert found("개", {"강아지": "개"}) == ["11"]
    assert index.search("강아지", synonyms={"강아지": ["개"]}).expansions == [("강아지", "개", "synonym")]
    with pytest.raises(textsim.TextsimError, match="one string"):
        found("개", ["강아지", "개"])


def test_an_empty_index_suggests_nothing():
    for index in (textsim.Index(), index_of([]), index_of(["!!!"])):
        assert index.suggest("김치") == index.complete("김") == index.search("김치", fuzzy=True) == []
        assert index.search("김치").did_you_mean is None
