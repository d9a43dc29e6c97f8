"""The texts are model-written."""

import itertools
import random

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components

import textsim
from tests.cluster.reference import METRICS, scores
from textsim.choices import DROPS
from textsim.dedup import keepers
from textsim.engine.write import batches

NOTICE = (
    "주민 여러분께 알립니다. 단지 안의 지하 저수조를 청소하기 때문에 수돗물 공급을 멈춥니다. "
    "미리 생활용수를 받아 두시고, 공급이 다시 시작되면 잠시 물을 흘려 보낸 뒤에 사용해 주십시오. "
    "참고로 {} 안내를 드립니다. 청소 비용은 관리비에서 지출합니다. 궁금한 점은 관리사무소로 문의 바랍니다."
)
CHANGES = """예약이 확정되었습니다|예약이 취소되었습니다; 규모를 확대했다|규모를 축소했다; 국물이 좋았고|국물이 짰고;
식사 전에|식사 후에; 건물 앞|건물 뒤; 가격|품질; 원고가 피고를|원고를 피고가; 회원만|회원도; 및|또는;
엄정화 고객님|엄정희 고객님; RH+|RH-; C++|C#; 가능: ○|가능: ×; x > 5|x < 5; ==|!=; 👍|👎; ★★★★★|★☆☆☆☆; .5|5;
(500)|500; 5 MW|5 mW; bit.ly/AbCdEf|bit.ly/aBcDeF; approved|rejected; warfarin|aspirin; 4월 12일|4월 21일;
합니다|안 합니다; 공지|행사는 취소되었습니다. 공지"""


def index_of(documents, **options):
    index = textsim.Index(**options)
    index.add(documents)
    return index


def split_index(documents):
    return index_of(documents, analyzer=textsim.Analyzer("whitespace"))


def edited_texts(seed):
    """Lines of plain words, so that a canonical form is the text without its blanks."""
    chance, words = random.Random(seed), [letter * size for letter in "가나라마바사아자" for size in (1, 2, 3)]
    texts = []
    for _ in range(70):
        lines = chance.choice(texts).split("\n") if texts and chance.random() < 0.8 else []
        for _ in range(chance.choice([0, 0, 1, 2]) if lines else chance.randint(1, 4)):
            lines.insert(chance.randint(0, len(lines)), " ".join(chance.choices(words, k=chance.randint(1, 4))))
        if chance.random() < 0.2:
            chance.shuffle(lines)
        text = "\n".join(lines[chance.random() < 0.3 and len(lines) > 1 :])
        texts.append(text.replace(*chance.choice([("", ""), ("", ""), ("", ""), (" ", ""), ("\n", " ")]), 1))
    return texts


def plain_ladder(texts, near, priority, preferred, metric, parts):
    """For each step, each text's keeper."""
    forms = ["".join(text.split()) for text in texts]
    lines = [set(text.replace(" ", "").split("\n")) for text in texts]
    fullest = sorted(priority[preferred:], key=lambda row: (-len(lines[row]), -len(forms[row])))
    rules = {
        "identical": lambda kept, row: texts[kept] == texts[row],
        "copies": lambda kept, row: forms[kept] == forms[row],
        "contained": lambda kept, row: near[kept, row] and lines[row] <= lines[kept],
        "similar": lambda kept, row: near[kept, row] and (metric != "overlap" or len(forms[kept]) >= len(forms[row])),
    }
    keeper_of, ladder = list(range(len(texts))), {}
    for drop, replaces in rules.items():
        kept = []
        for row in priority[:preferred] + fullest if drop == "contained" else priority:
            if followers := [each for each, keeper in enumerate(keeper_of) if keeper == row]:
                able = (
                    each for each in kept if parts[each] == parts[row] and all(replaces(each, f) for f in followers)
                )
                keeper = next(able, row)
                kept += [row] if keeper == row else []
                keeper_of = [keeper if each == row else each for each in keeper_of]
        ladder[drop] = keeper_of
    return ladder


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("seed", "keep", "within", "prefer", "held"),
    [(0, "first", None, [], 10**6), (1, "longest", "part", [], 10**6), (5, "last", None, [9, 30, 4, 51, 17], 5)],
)
def test_groups_and_drops_equal_a_plain_greedy_pass(metric, seed, keep, within, prefer, held, monkeypatch):
    monkeypatch.setattr(keepers, "_MOST_PAIRS_HELD", held)
    texts, threshold = edited_texts(seed), 0.7
    index = split_index({"id": str(row), "text": text, "part": row % 2} for row, text in enumerate(texts))
    X = index.matrix(sublinear_tf=True, norm=None).toarray()
    table, rows, forms = scores(metric, X, X), np.arange(len(texts)), np.array(["".join(t.split()) for t in texts])
    parts = rows % 2 * (within is not None)
    near = table >= threshold - 1e-12
    order = {"first": rows, "last": rows[::-1], "longest": sorted(rows, key=lambda row: -len(texts[row]))}[keep]
    priority = list(dict.fromkeys([*prefer, *order]))
    ladder = plain_ladder(texts, near, priority, len(prefer), metric, parts)
    counts = {drop: int((rows != ladder[drop]).sum()) for drop in DROPS}
    assert 0 < counts["identical"] < counts["copies"] < counts["contained"] < counts["similar"]
    labels = connected_components((near | (forms[:, None] == forms)) & (parts[:, None] == parts))[1]
    groups = [np.flatnonzero(labels == label).tolist() for label in set(labels) if (labels == label).sum() > 1]

    for drop, keeper_of in ladder.items():
        found = index.duplicates(threshold, metric, drop, within, keep=keep, prefer=prefer, ladder=True)
        assert found.keep == [str(row) for row in rows[rows == keeper_of]]
        assert [each[:3] for each in found.dropped] == [
            (str(row), str(keeper), pytest.approx(table[keeper, row]))
            for row, keeper in enumerate(keeper_of)
            if row != keeper
        ]
        assert found.ladder == counts
        assert [list(map(int, group.ids)) for group in found.groups] == sorted(groups, key=lambda g: (-len(g), g))
        for group in found.groups:
            assert group.representative == next(
                str(row) for row in priority if str(row) in {*group.ids} & {*found.keep}
            )
            assert group.scores == pytest.approx(table[int(group.representative), list(map(int, group.ids))])
        assert sum(found.tally) == sum(len(group) - 1 for group in groups)
        assert found.tally == index.duplicates(threshold, metric, "copies", within, keep=keep, prefer=prefer).tally


@pytest.mark.parametrize("seed", range(10, 30))
def test_contained_leaves_every_sentence_in_a_kept_document(seed):
    texts = edited_texts(seed)
    found = split_index(texts).duplicates(0.3, drop="contained")
    assert any(each.kind == "contained" for each in found.dropped)
    kept = ["".join(texts[int(id)].split()) for id in found.keep]
    assert all(any("".join(line.split()) in each for each in kept) for text in texts for line in text.split("\n"))


def test_a_temporary_index_gives_the_same_answers(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 400)
    texts, index = edited_texts(0), textsim.Index.temporary(textsim.Analyzer("whitespace"))
    index.add(texts)
    assert index.duplicates(ladder=True) == split_index(texts).duplicates(ladder=True)
    assert index.search("가", k=70) == split_index(texts).search("가", k=70)


def test_fifty_thousand_copies_are_one_group():
    found = index_of(["잘 받았습니다"] * 50_000).duplicates()
    assert [group.ids for group in found.groups] == [[str(row) for row in range(50_000)]]
    assert (found.keep, found.tally) == (["0"], (49_999, 0, 0))


@pytest.mark.parametrize("drop", ["copies", "similar"])
def test_texts_without_terms_match_only_their_copies(drop):
    found = index_of(["", "!!!", "???", "!!!", "👍", " 👍."]).duplicates(drop=drop)
    assert found.groups == [(["1", "3"], "1", [1.0, 1.0]), (["4", "5"], "4", [1.0, 1.0])]
    assert found.dropped == [("3", "1", 1.0, "identical"), ("5", "4", 1.0, "copy")]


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


@pytest.mark.parametrize("change", CHANGES.split(";"))
def test_notices_that_say_something_else_are_listed_and_both_kept(change):
    index = index_of([NOTICE.format(words.strip()) for words in change.split("|")])
    found = index.duplicates(ladder=True)
    assert (len(found.groups), found.dropped, found.tally) == (1, [], (0, 0, 1))
    assert found.ladder == {"identical": 0, "copies": 0, "contained": 0, "similar": 1}


def test_reviews_above_one_long_footer_are_all_kept():
    reviews = ["".join(letters) + " 추천" for letters in itertools.product("가나라마바사아자", repeat=3)]
    found = index_of(f"{review}\n{NOTICE * 20}" for review in reviews).duplicates(drop="contained")
    assert (len(found.groups), found.dropped) == (1, [])


@pytest.mark.parametrize("options", [{}, {"threshold": 1}, {"min_samples": 5}])
def test_copies_share_a_group_whatever_their_terms_score(options):
    found = split_index(["멋진 영화", "다른 글", "멋진영화"]).duplicates(**options)
    assert (found.groups, found.dropped) == ([(["0", "2"], "0", [1, 0])], [("2", "0", 0, "copy")])


@pytest.mark.parametrize(
    ("field", "options"),
    [("title", {}), ("제목", {}), ("기사 제목", {}), ("Title", {}), ("법령", {"fields": {"법령": 2}})],
)
def test_a_title_is_part_of_the_text(field, options):
    titles = ["환불 문의", "배송 문의", "환불문의", "배송 문의"]
    found = index_of([{"text": "첨부 참고", field: title} for title in titles], **options).duplicates()
    assert found.dropped == [("2", "0", 1, "copy"), ("3", "1", 1, "identical")]


def test_a_repost_goes_for_the_fuller_text():
    post = NOTICE.format("단수")
    bullets = "\n".join(f"- {sentence}" for sentence in reversed(post.split(". ")))
    index = index_of([post, bullets, f"[공지]\n{post}\n관리소장", post.replace("멈춥니다", "늘립니다")])
    assert index.duplicates().dropped == []
    found = index.duplicates(drop="contained")
    assert [(each.id, each.kept_by, each.kind) for each in found.dropped] == [(id, "2", "contained") for id in "01"]
    assert found.groups[0].representative == "2"
    assert index.duplicates(drop="contained", prefer=["0"]).keep == ["0", "2", "3"]


def test_the_sentences_of_a_weighted_field_must_be_held_too():
    answers = ["됩니다.", "안 됩니다.", "됩니다. 7일 안에 보내세요."]
    index = index_of([{"text": "환불 되나요?", "답변": each} for each in answers], fields={"답변": 2})
    assert index.duplicates(drop="contained").keep == ["1", "2"]


def test_a_title_without_a_text_is_contained_in_nothing():
    assert index_of([{"text": "", "title": title} for title in "가나"]).duplicates(drop="similar").dropped == []


def test_the_tally_counts_the_kinds_in_the_record():
    found = index_of(["멋진 영화", "멋진영화", "멋진영화", "멋진 영화"]).duplicates()
    assert [each.kind for each in found.dropped] == ["copy", "copy", "identical"]
    assert (found.tally, found.ladder) == ((1, 2, 0), {"identical": 2, "copies": 3})


def test_conflicts_count_the_dropped_that_differ_from_their_keepers():
    labels = ["긍정", "부정", "긍정"]
    index = index_of({"text": "볼만하다", "label": label, "day": row, "번호": row} for row, label in enumerate(labels))
    assert list(index.duplicates().conflicts.items()) == [("label", 1), ("day", 2)]
    assert index.duplicates(within="label").keep == ["0", "1"]


def test_retaining_changes_no_other_fate():
    index = index_of(["같은 글"] * 3)
    found = index.duplicates(retain=["1"])
    assert (found.keep, found.dropped) == (["0", "1"], [("2", "0", 1, "identical")])
    assert found.ladder == {"identical": 1, "copies": 1}
    with pytest.raises(KeyError, match="'7'"):
        index.duplicates(retain=["7"])


def test_the_mask_and_the_frame_have_a_row_for_each_document():
    frame = pd.DataFrame({"text": ["국", "국", "밥", "국!", "국"], "shop": list("aaaab"), "score": range(5)})
    index = index_of(frame)
    found = index.duplicates(where={"shop": "a"})
    assert (frame[found.mask].index.tolist(), found.keep) == ([0, 2, 4], ["0", "2"])
    assert found.to_pandas().fillna({"score": 0}).fillna("").to_numpy().tolist() == [
        ["0", True, "0", "", 0, ""],
        ["1", False, "0", "0", 1, "identical"],
        ["2", True, "", "", 0, ""],
        ["3", False, "0", "0", 1, "copy"],
        ["4", True, "", "", 0, ""],
    ]
    assert list(textsim.Index().duplicates().to_pandas()) == ["id", "keep", "group", "kept_by", "score", "kind"]
    hits = index.search("밥").to_pandas()
    assert hits[["id", "text", "shop", "metadata.score"]].to_numpy().tolist() == [["2", "밥", "a", 2]]


def test_hits_of_one_document_share_its_text():
    first, second = index_of([NOTICE]).matches([NOTICE, NOTICE])
    assert first[0].text is second[0].text


@pytest.mark.parametrize(
    ("keep", "kept"), [("max:rating", "1"), ("min:rating", "2"), ("max:date", "2"), ("min:date", "1")]
)
def test_keeping_by_a_field_reads_numbers_and_dates(keep, kept):
    values = [{}, {"rating": "10", "date": "2024.9.30"}, {"rating": "9", "date": "2024-10-01"}]
    assert index_of({"text": "같은 글"} | each for each in values).duplicates(keep=keep).keep == [kept]


def test_where_and_min_samples_narrow_the_groups():
    index = index_of({"text": text, "shop": shop} for text, shop in zip("국국국밥밥", "aabaa", strict=True))
    index.add([{"id": "4", "text": "밥은", "shop": "a"}])
    assert [group.ids for group in index.duplicates(min_samples=3).groups] == [["0", "1", "2"]]
    assert index.duplicates(min_samples=1).groups == index.duplicates().groups
    assert index.duplicates(where={"shop": "a"}).keep == ["0", "3", "4"]


@pytest.mark.parametrize("drop", DROPS)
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
