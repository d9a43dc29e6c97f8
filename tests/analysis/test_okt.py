import pickle
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim import Okt, TextsimError


def test_worked_values():
    okt = Okt()
    assert okt.morphs("나는 자연어 처리를 배운다") == ["나", "는", "자연어", "처리", "를", "배운다"]
    assert okt.pos("1,000원에") == [("1,000원", "Number"), ("에", "Foreign")]
    assert okt.pos("되나욬ㅋㅋ", norm=True, stem=True, join=True) == ["되다/Verb", "ㅋㅋ/KoreanParticle"]
    assert okt.normalize("소린가\n머구뮤ㅠㅠㅠㅠ aaaaa") == "소리인가\n먹음ㅠㅠㅠ aaaaa"


def test_every_space_separates_and_none_is_a_token():
    okt = Okt()
    for space in filter(str.isspace, map(chr, range(sys.maxunicode))):
        assert okt.morphs(f"{space}사과{space}포도{space}") == ["사과", "포도"]
    assert okt.pos("") == okt.nouns(" ") == okt.morphs("\n", norm=True) == []


@settings(deadline=None, derandomize=True)
@given(
    st.text("사과는가ㅋa.com@#$1,원/ \x00\ud83d🍜", max_size=30), st.sampled_from([(), ("사과", "a.com", "#", "1원")])
)
def test_no_character_is_lost(text, user_words):
    assert "".join(Okt(user_words).morphs(text)) == text.replace(" ", "")


@pytest.mark.parametrize("piece", ["가나다라마바사", "ㅎ", "a.", "@", "#a", "\u0301", "1,"])
def test_long_unspaced_text(piece):
    text = piece * 20_000
    assert "".join(Okt().morphs(text)) == text


@pytest.mark.parametrize("method", ["morphs", "pos", "nouns", "normalize"])
@pytest.mark.parametrize("text", [None, float("nan"), ["사과"], b"a"])
def test_only_strings(method, text):
    with pytest.raises(TextsimError, match="where a string belongs"):
        getattr(Okt(), method)(text)


@pytest.mark.parametrize(
    "word", ["갓생", "은전한닢", "초거대인공지능언어모델평가", "C++", "C#", "코로나19", "5G", "ASP.NET", "ㅇㅈ"]
)
@pytest.mark.parametrize(
    ("before", "after"), [("", ""), ("완전", "을"), ("(", ")"), ("나는 ", "에서는 좋다"), ("", "@abc")]
)
def test_a_user_word_comes_out_whole(word, before, after):
    if after == "@abc" and word[-1].isascii() and word[-1].isalnum():
        after = " @abc"  # glued, the two would be an e-mail address
    tagged = Okt([word]).pos(before + word + after)
    assert (word, "Noun") in tagged
    assert "".join(morph for morph, _ in tagged) == (before + word + after).replace(" ", "")


@pytest.mark.parametrize("particle", ["은", "는", "이", "가", "을", "를", "도", "에서", "으로", "까지"])
def test_a_particle_after_a_user_word(particle):
    assert Okt(["코로나19"]).pos("코로나19" + particle) == [("코로나19", "Noun"), (particle, "Josa")]


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        (["갓생", "갓생러"], "갓생러갓생", "갓생러/Noun 갓생/Noun"),
        (["AI"], "MAIN AI", "MAIN/Alpha AI/Noun"),
        (["코로나19"], "코로나195", "코로나/Noun 195/Number"),
        (["물"], "선물 물", "선물/Noun 물/Noun"),
        (["사과"], "회사과장", "회사/Noun 과장/Noun"),
        (["사과"], "풋사과즙", "풋/Noun 사과/Noun 즙/Noun"),
        (["사과"], "청사과도", "청/Noun 사과/Noun 도/Josa"),
        (["일본"], "3일본", "3/Number 일본/Noun"),
        (["5G"], "1.5G", "1/Number ./Punctuation 5G/Noun"),
        (["US$"], "US$5", "US$/Noun 5/Number"),
        (["naver"], "http://naver.com", "http://naver.com/URL"),
        (["갓생"], "#갓생 갓생#일기", "#갓생/Hashtag 갓생/Noun #/Punctuation 일기/Noun"),
        (["갓생"], "갓생naver.com", "갓생/Noun naver.com/URL"),
    ],
)
def test_where_user_words_are_cut(words, text, expected):
    assert Okt(words).pos(text, join=True) == expected.split()


def test_decomposed_user_words_and_texts():
    word = "은전한닢"
    decomposed = unicodedata.normalize("NFD", word)
    assert Okt([decomposed]).morphs(word) == Okt([word]).morphs(decomposed) == [word]


def test_user_words_belong_to_one_object_and_survive_pickling():
    own, plain = Okt(["은전한닢"]), Okt()
    assert own.morphs("은전한닢") == pickle.loads(pickle.dumps(own)).morphs("은전한닢") == ["은전한닢"]
    assert len(plain.morphs("은전한닢")) > 1
    assert len(pickle.dumps(own)) < 1000


@pytest.mark.parametrize(("words", "message"), [("사과", "one string"), (["사과 즙"], "space"), ([None], "missing")])
def test_bad_user_words(words, message):
    with pytest.raises(TextsimError, match=message):
        Okt(words)


def test_konlpy_s_arguments_are_accepted():
    for okt in (Okt(None, 2048), Okt("/jdk/lib/libjvm.so"), Okt(jvmpath="C:/jvm.dll", max_heap_size=64)):
        assert (okt.user_words, okt.nouns("사과를")) == ((), ["사과"])


def test_only_the_path_of_a_jvm_is_ignored():
    assert Okt(Path("/jdk/lib/libjli.dylib")).user_words == Okt("/jdk/lib/libjli.dylib").user_words == ()
    for wrong in (Path("words.txt"), "JVM"):
        with pytest.raises(TextsimError, match="user_words"):
            Okt(wrong)


def test_phrases_keep_user_words_and_stay_few_in_an_endless_run():
    assert Okt(["C++"]).phrases("C++ 입문을") == ["C++", "C++ 입문", "입문"]
    assert len(Okt().phrases("사과 " * 5000)) == 8
