import enum
import json
import pickle
import re
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim import Analyzer, Index, InputError, Okt, TextsimError
from textsim.analysis.bigrams import spell_bigram
from textsim.analysis.codepoints import decode, encode


def nfd(text):
    return unicodedata.normalize("NFD", text)


PIECES = [
    *[
        "사과",
        "먹었어요",
        "를",
        "가",
        nfd("계획서"),
        "\u11a8",
        "\u1161",
        "ㅋㅋ",
        "ﾻ",
        "ＡＢ",
        "iPhone",
        "ß",
        "İ",
        "ﬁ",
        "㈜",
        "㎡",
    ],
    *[
        "e\u0301",
        "\u0323",
        "ｶﾞ",
        "學",
        "1,000",
        "3.5",
        "원",
        "#",
        "@a",
        "a.com",
        "🍜",
        "\ud83d",
        "\x00",
        " ",
        " ",
        "\n",
        "\u3000",
    ],
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join)
quick = settings(deadline=None, derandomize=True, max_examples=60)

ANALYZERS = [
    Analyzer(),
    Analyzer(fold=False, stem=False),
    Analyzer(tags="all", user_words=["사과를", "ab"]),
    Analyzer(tags=["Noun"], stop_words=["사과"]),
    Analyzer(ngram_range=(1, 3), stop_words=["원"]),
    Analyzer("whitespace"),
    Analyzer("char", ngram_range=(2, 2)),
    Analyzer(str.split, fold=True),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("택배가 안 왔어요!", "택배 안 오다"),
        ("어제 먹었어요", "어제 먹다"),
        ("물 값", "물 값"),
        ("사과 \u00a0포도\u3000사과\x00포도", "사과 포도 사과 포도"),
        (nfd("여행 계획을"), "여행 계획"),
        ("#맛집 추천", "맛집 추천"),
        ("ＩＰＨＯＮＥ 15", "iphone 15"),
        ("iPhone15를 샀다", "iphone 15 사다"),
        ("ㅋㅋ ﾻﾻ", "ㅋㅋ ㅋㅋ"),
        (f"{nfd('Café')}에서 ἀρχή와 學校를", "café ἀρχή 學校"),
        ("맛집🍜🍜👍🏽 좋아요\ud83d", "맛집 좋다"),
        ("\U000f0854사과\U000e0067 \U00020bb7", "사과 \U00020bb7"),
        ("1,000원 3.5% 2019,2020", "1000 원 3.5 2019 2020"),
        ("[보고] #보고 업무/보고 '보고'", "보고 보고 업무 보고 보고"),
        ("C#을 (서울)은 '서울'은 ○○는", "c 서울 서울"),
        ("", ""),
    ],
)
def test_default_terms(text, expected):
    assert Analyzer()(text) == expected.split()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["tv", "사과", "먹다"]),
        ({"fold": False}, ["ＴV", "사과", "먹다"]),
        ({"stem": False}, ["tv", "사과", "먹었다"]),
        ({"tags": "all"}, ["tv", "사과", "를", "먹다", "!"]),
        ({"tags": ["Noun", "Josa"]}, ["사과", "를"]),
        ({"stop_words": ["TV", "먹다"]}, ["사과"]),
        ({"user_words": ["사과를"]}, ["tv", "사과를", "먹다"]),
        ({"ngram_range": (1, 2)}, ["tv", "사과", "먹다", "tv 사과", "사과 먹다"]),
        ({"ngram_range": (2, 2), "stop_words": ["사과"]}, ["tv 먹다"]),
        ({"tokenizer": "whitespace"}, ["ＴV", "사과를", "먹었다!"]),
        ({"tokenizer": "whitespace", "fold": True}, ["tv", "사과를", "먹었다!"]),
        ({"tokenizer": "char"}, list("tv사과를먹었다!")),
        ({"tokenizer": "char", "ngram_range": (8, 8)}, ["tv사과를먹었다", "v사과를먹었다!"]),
        ({"tokenizer": lambda text: iter(text.split("를"))}, ["ＴV 사과", " 먹었다!"]),
    ],
)
def test_options(options, expected):
    assert Analyzer(**options)("ＴV 사과를 먹었다!") == expected


def test_user_words_are_folded_like_the_text():
    assert Analyzer(user_words=["C++", "코로나１９"])("c++로 코로나19를") == ["c++", "코로나19"]


def test_ready_made_tokens_are_kept_as_given():
    analyzer = Analyzer(stop_words=["를"], ngram_range=(1, 2))
    assert analyzer(["A\nb", "를", "먹었다"]) == ["A\nb", "먹었다", "A\nb 먹었다"]
    assert Analyzer().many([np.array(["가", "나"]), (), ["가"]]) == [["가", "나"], [], ["가"]]


@quick
@given(texts)
def test_all_tags_are_okts_morphs(text):
    tokens = Analyzer(tags="all", fold=False, stem=False).tokens(text)
    assert [(token.term, token.tag) for token in tokens] == Okt().pos(text)


@pytest.mark.parametrize("analyzer", ANALYZERS)
@quick
@given(st.lists(texts, max_size=4))
def test_one_text_and_a_batch_agree(analyzer, batch):
    one_by_one = [analyzer(text) for text in batch]
    assert analyzer.many(batch) == one_by_one
    assert [[token.term for token in analyzer.tokens(text)] for text in batch] == one_by_one


@pytest.mark.parametrize("fold", [True, False])
@pytest.mark.parametrize("options", [{"tags": "all", "stem": False}, {"tokenizer": "char"}, {"tokenizer": str.split}])
@quick
@given(texts)
def test_offsets_slice_the_original_text(fold, options, text):
    analyzer = Analyzer(fold=fold, **options)
    tokens = analyzer.tokens(text)
    for term, start, end, _ in tokens:
        assert 0 <= start < end <= len(text)
        # A token may be part of what one character folds to, as 주 is of ㈜.
        assert term in analyzer.folding(text[start:end])
    assert all(one.start <= other.start and one.end <= other.end for one, other in pairwise(tokens))
    covered = {position for token in tokens for position in range(token.start, token.end)}
    assert covered == {position for position, character in enumerate(text) if not character.isspace()}


@pytest.mark.parametrize("options", [{}, {"tags": "all"}, {"stop_words": ["사과"]}])
@given(texts)
def test_a_sentence_alone_has_the_spans_tags_and_words_that_it_has_in_a_batch(options, text):
    alone, batch = (Analyzer(**options).analyze(texts) for texts in ([text], [text, ""]))
    np.testing.assert_equal((alone.spans(), alone.tags(), alone.words()), (batch.spans(), batch.tags(), batch.words()))


def test_a_subclass_of_str_is_read_by_its_characters():
    member = enum.Enum("Fruit", {"APPLE": "사과를"}, type=str).APPLE
    assert Analyzer()(member) == Analyzer().many([member])[0] == Analyzer().many([member, member])[1] == ["사과"]
    assert decode(encode(member)) == "사과를"


def test_offsets_are_tight():
    text = f"㈜ Straße {nfd('사과를 먹었다')} 1,000"
    found = [(token.term, text[token.start : token.end], token.tag) for token in Analyzer().tokens(text)]
    assert found == [
        ("주", "㈜", "Noun"),
        ("strasse", "Straße", "Alpha"),
        ("사과", nfd("사과"), "Noun"),
        ("먹다", nfd("먹었다"), "Verb"),
        ("1000", "1,000", "Number"),
    ]
    assert Analyzer(ngram_range=(2, 2)).tokens("ß 사과를") == [("ss 사과", 0, 4, None)]


def test_a_token_that_is_not_in_the_text_has_an_empty_span():
    text = nfd("사과")
    assert Analyzer(lambda _: ["앞", "사과", "뒤"]).tokens(text) == [
        ("앞", 0, 0, None),
        ("사과", 0, 4, None),
        ("뒤", 4, 4, None),
    ]


@quick
@given(st.lists(texts, min_size=1, max_size=4))
def test_bigrams_are_neighbouring_syllables_across_spaces(batch):
    analyzer = Analyzer()
    folded = "".join(analyzer.folding(text) + "\n" for text in batch)
    bigrams = analyzer.analyze(batch).bigrams(with_spans=True)
    spelt = [spell_bigram(number) for number in bigrams.numbers.tolist()]
    expected = [re.findall("(?=([가-힣]{2}))", "".join(analyzer.folding(text).split())) for text in batch]
    assert [spelt[start:end] for start, end in pairwise(bigrams.bounds)] == expected
    assert ["".join(folded[start:end].split()) for start, end in zip(*bigrams[2:], strict=True)] == spelt
    assert analyzer.analyze(batch).bigrams().numbers.tolist() == bigrams.numbers.tolist()


def test_stop_words_leave_no_bigrams():
    bigrams = Analyzer(stop_words=["사과"]).analyze(["포도 사과 수박"]).bigrams()
    assert list(map(spell_bigram, bigrams.numbers)) == ["포도", "수박"]


def test_bigrams_are_on_only_for_content_morphs():
    analyzers = [
        Analyzer(),
        Analyzer(bigrams=False),
        Analyzer(tags="all"),
        Analyzer("char"),
        Analyzer("char", bigrams=True),
    ]
    assert [analyzer.bigrams for analyzer in analyzers] == [True, False, False, False, True]


def test_words_as_written_lose_only_their_particles():
    words = Analyzer().analyze(["사과를 먹었어요 ㅋㅋ", "사과 3"]).words()
    assert dict(zip(words.lines.split(), words.counts, strict=True)) == {"사과": 2, "먹었어요": 1}


@pytest.mark.parametrize("analyzer", ANALYZERS)
def test_a_used_analyzer_pickles_as_its_settings(analyzer):
    terms = analyzer("사과를 먹었다")
    copy = pickle.loads(pickle.dumps(analyzer))
    assert (copy, hash(copy), copy("사과를 먹었다")) == (analyzer, hash(analyzer), terms)
    assert len(pickle.dumps(analyzer)) < 1000
    if not callable(analyzer.tokenizer):
        assert Analyzer(**json.loads(json.dumps(analyzer.settings()))) == analyzer


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokenizer": "mecab"}, "Unknown tokenizer"),
        ({"tags": ["NNG"]}, "Unknown tag 'NNG'"),
        ({"tags": "Noun"}, "one string"),
        ({"stop_words": "english"}, "one string"),
        ({"ngram_range": (2, 1)}, "ngram_range"),
        ({"ngram_range": 2}, "ngram_range"),
        ({"tokenizer": "char", "user_words": ["사과"]}, "only with"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(TextsimError, match=message):
        Analyzer(**options)


@pytest.mark.parametrize(
    ("analyzer", "text", "message"),
    [
        (Analyzer(), None, "missing"),
        (Analyzer(), ["사과", None], "A token is missing"),
        (Analyzer(), [["사과"]], "A token is of type list"),
        (Analyzer(str.lower), "사과", "tokenizer returned is one string"),
        (Analyzer(lambda text: [(text, "Noun")]), "사과", "A token is of type tuple"),
    ],
)
def test_bad_input(analyzer, text, message):
    with pytest.raises(TextsimError, match=message):
        analyzer(text)


def test_the_korean_stop_list_is_stored_as_its_words():
    analyzer = Analyzer(stop_words="korean")
    assert analyzer("그리고 우리는 집 및 학교 등을 만들 수 있다") == ["집", "학교", "만들다"]
    assert analyzer == Analyzer(stop_words=analyzer.stop_words) == Analyzer(**analyzer.settings())


def test_short_terms_go_before_ngrams_are_made():
    analyzer = Analyzer(min_length=2, ngram_range=(1, 2))
    assert analyzer("사과 배 포도") == analyzer(["사과", "배", "포도"]) == ["사과", "포도", "사과 포도"]
    assert Analyzer(min_length=2).tokens("배 포도") == [("포도", 2, 4, "Noun")]


def test_an_index_stores_a_least_length_only_if_it_has_one(tmp_path):
    assert "min_length" not in Analyzer().settings()
    for built, other in ((1, 2), (2, 1)):
        path = tmp_path / f"{built}.db"
        with Index(path, Analyzer(min_length=built)) as index:
            index.add(["전기 차 충전"])
        with Index(path) as index:
            assert index.analyzer.min_length == built
            assert len(index.search('"전기 차"')) == 1
        with pytest.raises(InputError, match="min_length"):
            Index(path, Analyzer(min_length=other))
