import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsim.search.splitter import split_passages

SENTENCE = "관리비는 매달 말일까지 관리실에 내야 합니다."
PARAGRAPH = " ".join([SENTENCE] * 12)


def passages(text):
    return split_passages([text]).texts([text])


def sections(text):
    return [text[start:end] for _, _, start, end in split_passages([text]).spans.tolist()]


parts = [
    SENTENCE,
    PARAGRAPH,
    "# 제목",
    "제3조 임대료",
    "- 항목",
    " ",
    "\n",
    "\r\n",
    "\n\n",
    " " * 600,
    "가" * 333,
    "?",
    "\ud800",
]
texts = st.lists(st.sampled_from(parts), max_size=30).map("".join)


@settings(max_examples=300)
@given(st.lists(texts, max_size=3))
def test_short_rising_passages_cover_every_text_whatever_its_neighbours(batch):
    split = split_passages(batch)
    for owner, text in enumerate(batch):
        spans = split.spans[split.owners == owner].tolist()
        assert spans == split_passages([text]).spans.tolist()
        pieces = [text[start:end] for start, end, _, _ in spans]
        assert all(0 < len(piece) <= 500 and piece == piece.strip() for piece in pieces)
        assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(spans))
        ends, starts = [0, *(span[1] for span in spans)], [*(span[0] for span in spans), len(text)]
        assert not "".join(text[end:start] for end, start in zip(ends, starts, strict=True)).strip()


def test_a_text_that_fits_is_one_passage():
    assert passages(" # 하나\n\n짧다.\n# 둘\n\n짧다.\n") == ["# 하나\n\n짧다.\n# 둘\n\n짧다."]


def test_paragraphs_stay_whole_and_short_ones_are_joined():
    assert passages("\n".join([PARAGRAPH] * 3)) == [PARAGRAPH] * 3
    assert passages("\n".join([SENTENCE] * 38)) == ["\n".join([SENTENCE] * 19)] * 2


@pytest.mark.parametrize(
    "sentence",
    [
        "계약은 2024. 3. 5. 기준으로 연 1.5%를 적용합니다.",
        "Mr. Kim paid 3.50 dollars on www.example.com today.",
        "정말 돌려받을 수 있을까요?",
        unicodedata.normalize("NFD", SENTENCE),
    ],
)
def test_a_long_paragraph_is_cut_between_sentences_with_an_overlap(sentence):
    text = " ".join([sentence] * 60)
    assert all(not piece.replace(sentence, "").strip() for piece in passages(text))
    assert all(b[0] < a[1] for a, b in pairwise(split_passages([text]).spans.tolist()))


@pytest.mark.parametrize("heading", ["## 보증금", "제5조(보증금)", "보증금은 언제 받나요?", "제2장 퇴거\n1. 보증금"])
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n"])
def test_a_heading_stays_with_what_follows_and_names_its_section(heading, gap):
    text = gap.join([PARAGRAPH, heading, f"{PARAGRAPH} {PARAGRAPH}"])
    first, second, *_ = passages(text)
    assert (first, second.startswith(heading + gap + SENTENCE)) == (PARAGRAPH, True)
    assert sections(text) == ["", *[heading.splitlines()[-1]] * (len(passages(text)) - 1)]


def test_cells_of_a_table_and_wrapped_lines_are_no_headings():
    table = "\n".join([PARAGRAPH, *["구분", "금액", "월세", "50만 원"] * 3, PARAGRAPH])
    wrapped = "관리비는 매달 말일까지 관리실에 내야\n하며 늦으면 연체료가 더 붙습니다.\n" * 40
    assert set(sections(table) + sections(wrapped)) == {""}
    assert all(piece.endswith(".") for piece in passages(wrapped))
