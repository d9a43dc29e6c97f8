import random

import numpy as np
import pytest
from rapidfuzz.distance import Indel
from scipy.sparse.csgraph import connected_components

import textsim
from tests.cluster.reference import METRICS, scores
from textsim.cluster import copies, keeping

NOTICE = (
    "주민 여러분께 알립니다. 단지 안의 지하 저수조를 청소하기 때문에 {}부터 수돗물 공급을 멈춥니다. "
    "미리 생활용수를 받아 두시고, 공급이 다시 시작되면 잠시 물을 흘려 보낸 뒤에 사용해 주십시오. "
    "청소 비용은 {}이며 관리비에서 지출합니다. 승강기는 평소처럼 이용{}. 궁금한 점은 관리사무소로 문의 바랍니다."
)
USUAL = ("4월 12일", "30만 원", "할 수 있습니다")


def index_of(documents, **options):
    index = textsim.Index(**options)
    index.add(documents)
    return index


def split_index(documents):
    return index_of(documents, analyzer=textsim.Analyzer("whitespace"))


def edited_texts(seed):
    """Words of plain letters, so that only the character similarity decides what is a copy."""
    chance, words = random.Random(seed), [letter * size for letter in "abcdefghij" for size in (1, 2, 5)]
    texts = []
    for _ in range(70):
        tokens = (
            chance.choice(texts).split()
            if texts and chance.random() < 0.75
            else chance.choices(words, k=chance.randint(1, 12))
        )
        for _ in range(chance.randint(0, 2)):
            tokens.insert(chance.randrange(len(tokens)), chance.choice(words))
        texts.append(" ".join(tokens[chance.randint(0, len(tokens) > 1) :]))
    return texts


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("drop", ["copies", "similar", "identical"])
@pytest.mark.parametrize(
    ("seed", "keep", "within", "held"), [(0, "first", None, 10**6), (1, "longest", "part", 10**6), (2, "last", None, 5)]
)
def test_groups_and_drops_equal_a_plain_greedy_pass(metric, drop, seed, keep, within, held, monkeypatch):
    monkeypatch.setattr(keeping, "_MOST_PAIRS_HELD", held)
    texts, threshold = edited_texts(seed), 0.75
    index = split_index({"id": str(row), "text": text, "part": row % 2} for row, text in enumerate(texts))
    X = index.matrix(sublinear_tf=True, norm=None).toarray()
    table, rows = scores(metric, X, X), np.arange(len(texts))
    near = (table >= threshold - 1e-12) & ((rows[:, None] % 2 == rows % 2) | (within is None))

    def replaces(keeper, row):
        one, other = texts[keeper].replace(" ", ""), texts[row].replace(" ", "")
        same_terms = np.array_equal(
            *(X[[keeper, row]] if metric in ("cosine", "weighted_jaccard") else X[[keeper, row]] > 0)
        )
        may_differ = max(len(one), len(other)) >= 30 or same_terms
        rules = {
            "identical": texts[keeper] == texts[row],
            "copies": Indel.distance(one, other) * 10 <= len(one + other) * may_differ,
            "similar": True,
        }
        return near[keeper, row] and rules[drop] and (metric != "overlap" or len(one) >= len(other))

    priority = {"first": rows, "last": rows[::-1], "longest": sorted(rows, key=lambda row: -len(texts[row]))}[keep]
    kept, dropped = [], {}
    for row in priority:
        if (keeper := next((each for each in kept if replaces(each, row)), None)) is None:
            kept.append(row)
        else:
            dropped[str(row)] = (str(keeper), pytest.approx(table[keeper, row]))

    found = index.duplicates(threshold, metric, drop, within, keep=keep)
    assert found.keep == [str(row) for row in sorted(kept)]
    assert {each.id: (each.kept_by, each.score) for each in found.dropped} == dropped
    labels = connected_components(near)[1]
    groups = [np.flatnonzero(labels == label).tolist() for label in set(labels) if (labels == label).sum() > 1]
    assert [list(map(int, group.ids)) for group in found.groups] == sorted(
        groups, key=lambda group: (-len(group), group)
    )
    for group in found.groups:
        assert group.representative == next(str(row) for row in priority if str(row) in group.ids)
        assert group.scores == pytest.approx(table[int(group.representative), list(map(int, group.ids))])
    assert sum(found.tally) == sum(len(group) - 1 for group in groups)
    assert found.tally == index.duplicates(threshold, metric, "copies", within, keep=keep).tally


def test_fifty_thousand_copies_are_one_group():
    found = index_of(["잘 받았습니다"] * 50_000).duplicates()
    assert [group.ids for group in found.groups] == [[str(row) for row in range(50_000)]]
    assert (found.keep, found.tally) == (["0"], (49_999, 0, 0))


@pytest.mark.parametrize("drop", ["copies", "similar"])
def test_texts_without_terms_match_only_when_identical(drop):
    found = index_of(["", "!!!", "???", "!!!", "👍"]).duplicates(drop=drop)
    assert found.groups == [(["1", "3"], "1", [1.0, 1.0])]
    assert found.dropped == [("3", "1", 1.0, "identical")]


def test_a_chain_is_one_group_but_loses_nothing():
    found = split_index(["a b c d", "b c d e", "c d e f"]).duplicates(0.6, "jaccard", "similar")
    assert found.groups == [(["0", "1", "2"], "0", [1.0, 0.6, 2 / 6])]
    assert (found.keep, found.dropped) == (["0", "2"], [("1", "0", 0.6, "similar")])


@pytest.mark.parametrize("texts", [[], ["하나"], ["사과", "자동차", "바다"], ["회원 주문", "비회원 주문"]])
def test_nothing_to_group(texts):
    found = index_of(texts).duplicates(threshold=1)
    assert (found.groups, len(found.keep), found.dropped) == ([], len(texts), [])


def test_an_index_never_written_has_no_duplicates():
    index = textsim.Index()
    assert (index.duplicates().keep, index.matches(["가"]), index.k_distances().elbow) == ([], [[]], 0)


def test_history_and_thread_count_change_nothing(monkeypatch):
    texts = edited_texts(3)
    changed = split_index(["zz j jj"] * len(texts) + ["gone"])
    changed.delete([str(len(texts))])
    for row in reversed(range(len(texts))):
        changed.add([{"id": str(row), "text": texts[row]}])
    fresh = split_index(texts).duplicates()
    monkeypatch.setenv("TEXTSIM_THREADS", "3")
    assert changed.duplicates() == fresh


@pytest.mark.parametrize("drop", ["copies", "similar"])
def test_overlap_never_drops_the_longer_text_for_the_shorter(drop):
    found = index_of(["환불 되나요", "어제 산 신발이 너무 작은데 환불 되나요 답변 부탁드립니다"]).duplicates(
        metric="overlap", drop=drop
    )
    assert (len(found.groups), found.keep) == (1, ["0", "1"])


@pytest.mark.parametrize(
    "texts", [("배송 받았어요", "배송 받을까요?"), ("C++ 개발자", "C# 개발자"), ("-5도", "5도"), ("3.5", "35")]
)
def test_short_texts_with_equal_terms_are_not_copies(texts):
    assert index_of(texts).duplicates().dropped == []


@pytest.mark.parametrize(
    ("place", "one", "other"),
    [
        (0, "4월 12일", "4월 21일"),
        (0, "월요일", "화요일"),
        (0, "오전 9시", "오후 9시"),
        (0, "이번 주", "다음 주"),
        (0, "첫째 주", "둘째 주"),
        (0, "5일까지", "5일부터"),
        (0, "January 5", "March 5"),
        (0, "two days", "ten days"),
        (0, "1,2,3호", "12,3호"),
        (0, "영하 5도", "영상 5도"),
        (1, "30kg", "30g"),
        (1, "30%", "30%p"),
        (1, "3톤", "3킬로"),
        (1, "▲3", "▼3"),
        (1, "½", "¼"),
        (1, "삼천", "오천"),
        (2, "료를 내도 됩니다", "료를 안 내도 됩니다"),
        (2, "하세요", "하지는 마세요"),
        (2, "이 가능합니다", "은 불가능합니다"),
        (2, "이 공개됩니다", "은 비공개됩니다"),
        (2, " possible", " impossible"),
        (1, "30만 원", "30억 원"),
        (1, "30만 원", "30만 달러"),
        (1, "삼십만 원", "오십만 원"),
        (1, "두 달 치", "세 달 치"),
        (2, "할 수 있습니다", "할 수 없습니다"),
        (2, "합니다", " 안 합니다"),
        (2, "할 수 있습니다", "합니다"),
        (2, " we do", " we don't"),
        (1, "$30", "€30"),
        (2, "합니다", "못합니다"),
        (2, "합니다", "하지 않습니다"),
        (2, "하세요", "하지 마세요"),
        (2, "료가 인상됩니다", "료가 인하됩니다"),
        (2, " 가능합니다", " 불가능합니다"),
        (2, " 안 되고 계단은 이용 되고 있습니다", " 되고 계단은 이용 안 되고 있습니다"),
    ],
)
def test_notices_that_differ_in_a_fact_are_listed_and_both_kept(place, one, other):
    index = index_of([NOTICE.format(*USUAL[:place], words, *USUAL[place + 1 :]) for words in (one, other)])
    found = index.duplicates()
    assert (len(found.groups), found.dropped, found.tally) == (1, [], (0, 0, 1))
    assert [each.kind for each in index.duplicates(drop="similar").dropped] == ["similar"]


@pytest.mark.parametrize(
    "change", [("멈춥니다", "중단합니다"), ("알립니다", "안내합니다"), ("궁금한 점", "궁금한 사항")]
)
def test_a_repost_is_dropped_for_the_original(change):
    post = NOTICE.format(*USUAL)
    repost = post.replace(*change).replace("30만 원", "30만원").replace("받아 두", "받아두").replace(". ", "!\n")
    index = index_of([post, repost])
    assert [(each.id, each.kept_by, each.kind) for each in index.duplicates().dropped] == [("1", "0", "copy")]
    assert index.duplicates(drop="identical").dropped == []


@pytest.mark.parametrize("dates", [("2024. 1. 5.", "2024.1.5"), ("10 ~ 20일", "10~20일"), ("1일 - 3일", "1일-3일")])
def test_the_spacing_of_a_figure_does_not_matter(dates):
    assert index_of([NOTICE.format(date, *USUAL[1:]) for date in dates]).duplicates(0.7).keep == ["0"]


@pytest.mark.parametrize(("insertion", "is_copy"), [("강", True), ("불", False), ("강" * 6000, False)], ids=range(3))
def test_huge_texts_are_compared_in_time_that_follows_their_changes(insertion, is_copy):
    """A quadratic alignment of these takes minutes."""
    text = "".join(random.Random(0).choices("가나다라바자차카타파", k=1_000_000 if len(insertion) == 1 else 20_000))
    other = f"강{text[:9000]}{insertion}{text[9000:]}강"
    changes = copies.few_changes(text, other)
    assert (changes is not None and not copies.are_telling(text, other, changes)) == is_copy


def test_hits_of_one_document_share_its_text():
    first, second = index_of([NOTICE]).matches([NOTICE, NOTICE])
    assert first[0].text is second[0].text


@pytest.mark.parametrize(
    ("keep", "kept"), [("max:rating", "1"), ("min:rating", "2"), ("max:date", "2"), ("min:date", "1")]
)
def test_keeping_by_a_field_reads_numbers_and_dates(keep, kept):
    values = [{}, {"rating": "10", "date": "2024.9.30"}, {"rating": "9", "date": "2024-10-01"}]
    assert index_of({"text": "같은 글"} | each for each in values).duplicates(keep=keep).keep == [kept]


def test_in_a_short_text_one_word_is_the_message():
    texts = [
        "가장 기억에 남는 공포영화",
        "가장 기억에 남는 영화~~~",
        "가장 기억에 남는 영화다",
        "가장 기억에남는 공포영화",
    ]
    assert [each[:2] for each in index_of(texts).duplicates(0.5).dropped] == [("2", "1"), ("3", "0")]


def test_where_and_min_samples_narrow_the_groups():
    index = index_of({"text": text, "shop": shop} for text, shop in zip("국국국밥밥", "aabaa", strict=True))
    assert [group.ids for group in index.duplicates(min_samples=3).groups] == [["0", "1", "2"]]
    assert index.duplicates(min_samples=1).groups == index.duplicates().groups
    assert index.duplicates(where={"shop": "a"}).keep == ["0", "3"]


@pytest.mark.parametrize("drop", ["copies", "similar", "identical"])
def test_a_row_without_a_text_column_goes_only_for_an_identical_row(drop):
    rows = [
        textsim.Document(str(row), "사과 한 상자", {"수량": count}, whole_row=True) for row, count in enumerate("121")
    ]
    assert index_of(rows).duplicates(drop=drop).keep == ["0", "1"]


@pytest.mark.parametrize(
    "options",
    [
        {"within": "Shop"},
        {"keep": "max:Shop"},
        {"keep": "best"},
        {"drop": "all"},
        {"threshold": 80},
        {"metric": "bm25"},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(textsim.TextsimError, match=str(next(iter(options.values()))).removeprefix("max:")):
        index_of([{"text": "글", "shop": "a"}]).duplicates(**options)


@pytest.mark.parametrize("metric", METRICS)
def test_matches_equal_brute_force_and_count_unseen_terms(metric):
    stored, new = (
        edited_texts(4)[:50],
        [f"{text} {'new ' * (row % 3)}" for row, text in enumerate(edited_texts(4)[30:])],
    )
    counts = textsim.Vectorizer(textsim.Analyzer("whitespace"), weighting="count").fit_transform(stored + new).toarray()
    X = np.where(counts > 0, 1 + np.log(counts.clip(1)), 0) * (np.log(51 / (1 + (counts[:50] > 0).sum(axis=0))) + 1)
    index = split_index(stored)
    for hits, row in zip(index.matches(new, 0.6, metric), scores(metric, X[50:], X[:50]), strict=True):
        assert {hit.id: hit.score for hit in hits} == pytest.approx(
            {str(id): row[id] for id in np.flatnonzero(row >= 0.6 - 1e-12)}
        )
    assert len(index) == 50


def test_within_is_one_name():
    with pytest.raises(textsim.TextsimError, match="name of a field"):
        index_of(["글"]).duplicates(within=["shop"])


def test_matches_of_identical_and_termless_texts():
    index = index_of([NOTICE, "!!!", "???"])
    hits = index.matches([{"id": "x", "text": NOTICE}, "!!!", "…"], threshold=1)
    assert [[hit.id for hit in each] for each in hits] == [["0"], ["1"], []]


def test_an_index_gives_its_k_distances_by_id():
    graph = split_index(["a b", "a b", "a c", "z", ""]).k_distances(metric="jaccard")
    assert dict(zip(graph.points, graph.distances, strict=True)) == pytest.approx({"3": 1, "2": 2 / 3, "0": 0, "1": 0})
