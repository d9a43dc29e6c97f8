"""Layout never tells two texts apart, and everything else does. The texts are model-written."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim.analysis.canonical import canonical_forms, utf8
from textsim.analysis.codepoints import decode


def form(text):
    return decode(canonical_forms(utf8([text])).codes)


def sentences(text):
    forms = canonical_forms(utf8([text]))
    marked = (chr(code) + "\n" * end for code, end in zip(forms.codes.tolist(), forms.ends.tolist(), strict=True))
    return [each.strip() for each in "".join(marked).splitlines()]


@pytest.mark.parametrize(
    "texts",
    [
        ("멋진 영화", "멋진영화", " 멋진\n\t영화 ", "멋진\u3000영화", "멋진\u3164영화"),
        ("사과", "사\u200b과", "\ufeff사과", "사\u00ad과", "사\u2060과\u202c", "\u1109\u200b\u1161과"),
        ("café 한글", unicodedata.normalize("NFD", "café 한글")),
        ("ABC 123!", "ＡＢＣ　１２３！"),
        ("ガス ㄱ", "ｶﾞｽ ﾡ"),
        ("\uf914", "樂"),
        ("❤", "❤\ufe0f"),
        ("▷ 2030년", "- 2030년", "2030년", "  ○ 2030년", "•2030년", "ㅇ 2030년", "* 2030년", "※ 2030년"),
        ("안내\n-준비물", "안내\n□ 준비물", "● 안내\nㅇ준비물", "안내 준비물"),
        ('"좋다"', "“좋다”", "'좋다'", "‘좋다’", "「좋다」", "《좋다》"),
        ('"제1"이다', "'제1'이다"),
        ("don't", "Don’t", "DON'T"),
        ("가-나", "가–나", "가 — 나"),
        ("시·도", "시ㆍ도", "시․도", "시・도"),
        ("좋다", "좋다.", "좋다!!", "좋다~", "좋다…", "좋다 ...", "좋다,"),
        ("최고 정말", "최고.정말", "최고,정말", "최고 ...정말", "최고~ 정말", "최고~~정말"),
        ("좋아요~정말", "좋아요 정말"),
        ("끝났다. 3명이 왔다", "끝났다.3명이 왔다"),
        ("뭐?", "뭐?!", "뭐!?"),
        ('"좋다."', '"좋다"'),
        ("yes, sir.", "yes sir", "yes,sir", "yes...sir", "Yes\nSIR"),
        ("1 2", "1  2", "1, 2", "1\n2"),
        ("10 ~ 20일", "10~20일", "10∼ 20일"),
        ("ㅋ", "ㅋㅋㅋㅋ", "ㅋㅋ ㅋㅋ"),
        ("슬퍼ㅠ", "슬퍼 ㅠㅠ", "슬퍼ㅠ.ㅠ"),
        ("Привет", "ПРИВЕТ", "привет"),
        ("see bit.ly/abc", "See bit.ly/abc."),
    ],
)
def test_layout_is_ignored(texts):
    assert len(set(map(form, texts))) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ("10²", "102", "10₂"),
        ("■ 동의\n□ 미동의", "□ 동의\n■ 미동의", "□ 동의\n□ 미동의"),
        ("질문\n● 찬성\n\n○ 반대", "질문\n○ 찬성\n\n● 반대"),
        ("이익\n− 500억", "이익\n500억"),
        ("△₩500", "₩500"),
        ("1월~ 3월 휴무", "1월, 3월 휴무"),
        ("다~마 항목", "다, 마 항목"),
        ("x = !$a", "x = ~$a", "x = $a"),
        ("abc123XYZ", "ABC123xyz"),
        *((f"{host}ABC", f"{host}abc") for host in ("localhost:80/", "10.0.0.1/", "x.com?id=", "한글.kr/")),
        ("①", "1"),
        ("1 2", "12", "1.2", "1,2", "1~2"),
        ("a part", "apart"),
        ("-5", "5", "+5", "▲5", "▼5", "△ 5"),
        ("-v", "v"),
        ("가능: ○", "가능: ×", "가능:", "가능: △"),
        ("주차\n○", "주차\n●", "주차"),
        ("○○ 고객님", "○ 고객님"),
        ("된다?", "된다"),
        ("농도 .5", "농도 5"),
        ("농도는.5", "농도는5"),
        ("(.5)", "(5)"),
        ("(500)", "500"),
        ("x != y", "x = y", "x == y", "x ~= y"),
        ("x!=y", "x=y"),
        ("if !valid", "if valid"),
        ("(!valid)", "(valid)"),
        (".NET", "NET"),
        ("cd ../a", "cd ./a", "cd /a"),
        ("node.js", "node js", "nodejs"),
        ("월요일~금요일", "월요일, 금요일"),
        ("월 ~ 금", "월, 금"),
        ("5' 높이", '5" 높이'),
        ("ㅋ", "ㅎ", "ㅠ", "ㅜ", "", "ㅋㅎㅋ"),
        ("ㅇㅇ", "ㅇ"),
        ("★★★★★", "★★★★", "★☆☆☆☆", "★ 별로", "별로"),
        ("👍", "👍👍", "👎", "👍🏿"),
        ("🏴\U000e0067\U000e0062\U000e007f", "🏴\U000e0067\U000e0063\U000e007f"),
        ("5 MW", "5 mW", "5 mw"),
        ("US", "us", "Us"),
        ("MPa", "mPa", "mpa"),
        ("bit.ly/abcdef", "bit.ly/ABCDEF", "bit.ly/Abcdef", "bit.ly/AbCdEf"),
        ("http://host/?q=abc", "http://host/?q=ABC"),
        ("www.example.kr?k=abc", "www.example.kr?k=Abc"),
        ("a.com/x,y", "a.com/x.y", "a.com/xy"),
        ("!!!", "...", "???"),
        ("가".encode().decode("latin-1"), "각".encode().decode("latin-1")),
        ("\ud83d", "\ud83e"),
    ],
)
def test_everything_else_counts(texts):
    assert len(set(map(form, texts))) == len(texts)


@pytest.mark.parametrize("text", ["- 오늘 회의", "=_= 졸려요", " @kim 안녕", "+82 10", "'-10도' 한파"])
def test_the_guard_of_a_written_csv_cell_is_layout(text):
    assert form(f"'{text}") == form(text)
    assert form(f"제목\n'{text}") == form(f"제목\n{text}")
    assert form(f"'가{text}") != form(f"가{text}")


WORDS = st.sampled_from(
    ["예약이", "확정", "규모를", "늘렸다", "오후", "서울", "approved", "Seoul", "2030년", "A4", "5%", "👍"]
)
SENTENCES = st.lists(WORDS, min_size=2, max_size=6)
LAYOUT = set(".,!~…⋯﹒﹐﹗∼〜．，！～ㅋㅎㅠㅜﾻﾾￗￓ\u3164\uffa0\u115f\u1160")
SIGNS = st.one_of(
    st.sampled_from("가각ㄱaZ09?-+=<>()%★○×²漢👎"),
    st.characters(categories=["L", "N", "P", "S"]),
).filter(lambda sign: sign not in LAYOUT)


def are_styles(one, other):
    quotes, dashes, dots = "'\"‘’‚‛‹›“”„‟«»「」『』〈〉《》〝〞", "-‐‑‒–—―−", "·ㆍ‧∙•・⋅․"
    pair = {unicodedata.normalize("NFKC", each).lower() for each in (one, other)}
    return len(pair) == 1 or any({one, other} <= set(each) or pair <= set(each) for each in (quotes, dashes, dots))


@settings(max_examples=1500)
@given(SENTENCES, SIGNS, st.data())
def test_one_sign_more_less_or_changed_is_never_a_copy(words, sign, data):
    text = " ".join(words)
    place = data.draw(st.integers(1, len(text) - 1))
    assert form(text[:place] + sign + text[place:]) != form(text)
    if text[place] != " ":
        assert form(text[:place] + text[place + 1 :]) != form(text)
        assert are_styles(text[place], sign) or form(text[:place] + sign + text[place + 1 :]) != form(text)


def widen(word):
    return "".join(chr(ord(each) + 0xFEE0) if "!" <= each <= "~" else each for each in word)


@st.composite
def laid_out(draw, lines):
    """The words of some lines, in any layout."""
    text = ""
    for words in lines:
        text += draw(st.sampled_from(["", "", "- ", "▷ ", " • ", "○ "]))
        for word, following in zip(words, [*words[1:], ""], strict=True):
            if word.isascii() and word.isalpha():
                word = draw(st.sampled_from([word.lower(), word.upper(), word.capitalize()]))
            is_apart = word[-1].isascii() and following[:1].isascii()
            word = draw(st.sampled_from([word, widen(word), unicodedata.normalize("NFD", word)]))
            text += draw(st.sampled_from(["", "", "\u200b", "\u00ad"])).join(word)
            text += draw(st.sampled_from([" ", "  ", "\n", "\u00a0", ". ", ", ", "!! ", "… ", "~~ ", " " * is_apart]))
        text += "ㅋ" * draw(st.integers(1, 4)) + draw(st.sampled_from(["\n", "\r\n", "\n\n"]))
    return text


@settings(max_examples=500)
@given(st.lists(SENTENCES, min_size=1, max_size=3).flatmap(lambda lines: st.tuples(laid_out(lines), laid_out(lines))))
def test_any_change_of_layout_is_a_copy(texts):
    assert form(texts[0]) == form(texts[1])


@given(st.lists(st.text(st.one_of(st.characters(), st.sampled_from("가 \n.!-a1/'\u0301")))))
def test_a_form_does_not_depend_on_its_batch(texts):
    forms = canonical_forms(utf8(texts))
    assert [decode(forms.codes[a:b]) for a, b in zip(forms.bounds, forms.bounds[1:], strict=False)] == list(
        map(form, texts)
    )
    assert len(set(forms.hashes().tolist())) == len(set(map(form, texts)))
    assert forms.sentences()[1].tolist() == [int(canonical_forms(utf8([each])).ends.sum()) for each in texts]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("비가 온다. 우산을 챙겨라! 알겠나? 네", ["비가온다", "우산을챙겨라", "알겠나?", "네"]),
        ("제목\n\n- 첫째, 둘째\n", ["제목", "첫째둘째"]),
        ("왔다.갔다", ["왔다", "갔다"]),
        ("시행일은 2024. 3. 5. 부터", ["시행일은2024 3 5부터"]),
        ("가. 목적 1.5배", ["가목적1.5배"]),
        ("문항 12. 찬성 (1). 반대", ["문항12찬성(1)반대"]),
        ("Dr. Kim is No. 5 in the U.S. Army", ["Dr kim is No5in the U.S army"]),
        ("환불 가능... 하지 않다... 끝", ["환불가능하지않다", "끝"]),
        ('"간다."라고 했다', ["'간다'라고했다"]),
        ("It works. Try it.", ["It works", "try it"]),
    ],
)
def test_sentences_end_at_stops_and_line_breaks(text, expected):
    assert sentences(text) == expected


def test_a_pile_of_accents_and_bytes_that_are_no_text_do_no_harm():
    assert len(form("a" + "\u0301\u0316" * 500_000)) == 1_000_001
    assert len(canonical_forms([b"\xff\xff\xff\xff", b"\xea", b"\xf0\x9f"]).bounds) == 4
