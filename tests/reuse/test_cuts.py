"""What is cut, and what a summary says. The texts are model-written or random."""

import random

import pytest

from tests.reuse.reference import form, pasted_texts
from tests.reuse.test_find import syllables
from textsim.reuse.cuts import find_cuts, reused_sentences, without
from textsim.reuse.find import scan
from textsim.reuse.overview import overview

FOOTER = "무단 전재와 재배포를 금합니다."


def cut(texts, against=None, min_length=10):
    left = list(texts)
    for id, sentences in reused_sentences(scan(texts, against, min_length, with_sentences=True)):
        left[int(id)] = without(texts[int(id)], find_cuts(texts[int(id)], sentences))
    return left


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("{}", ""),
        ("○ {}\n", ""),
        ("비가 온다. {}", "비가 온다."),
        ("{} 비가 온다.", "비가 온다."),
        ("비가 온다. {} 눈도 온다.", "비가 온다. 눈도 온다."),
        ("비가 온다. {}\n눈도 온다.", "비가 온다.\n눈도 온다."),
        ("비가 온다.\r\n※ {}\r\n- 눈도 온다.", "비가 온다.\r\n- 눈도 온다."),
        ("비가 온다.\n\n{}\n", "비가 온다.\n"),
        ("사진은 {}", "사진은 {}"),
        ("\u200b비가 온다. {} {} 끝", "\u200b비가 온다. 끝"),
    ],
)
def test_only_whole_sentences_go_with_their_layout(text, left):
    assert cut([FOOTER, text.replace("{}", FOOTER)]) == [FOOTER, left.replace("{}", FOOTER)]


def test_an_edited_sentence_stays_though_a_span_runs_across_it():
    notice = "저수조를 청소하므로 물이 끊깁니다. 날짜는 {}일입니다. 생활용수를 미리 받아 두십시오."
    assert cut([notice.format(3), notice.format(4)])[1] == "날짜는 4일입니다."


def test_a_sentence_pieced_from_two_sources_goes_only_when_it_repeats():
    line = syllables(40, 0)
    assert cut([line[:30], line[10:], line, line]) == [line[:30], line[10:], line, ""]
    assert cut([line, line], against=[line[:30], line[10:]]) == [line, line]
    assert cut([line], against=[line[:30], line[10:], line]) == [""]


@pytest.mark.parametrize("seed", range(10))
def test_a_cut_line_stands_in_an_earlier_text_and_a_long_repeated_one_is_cut(seed):
    texts = pasted_texts(seed)
    for id, sentences in reused_sentences(scan(texts, None, 6, with_sentences=True)):
        text = texts[int(id)]
        assert [form(text[start:end]) for start, end, _ in sentences] == list(filter(None, map(form, text.split("\n"))))
        for start, end, source in sentences:
            assert source is None or (int(source) < int(id) and form(text[start:end]) in form(texts[int(source)]))
    for row, left in enumerate(cut(texts, min_length=6)):
        earlier = {form(line) for text in texts[:row] for line in text.split("\n")}
        assert [line for line in map(form, left.split("\n")) if len(line) >= 6 and line in earlier] == []


def test_the_overview_counts_letters_once_and_finds_the_footer_whatever_precedes_it():
    chance, footer, quote = random.Random(0), syllables(70, 1), syllables(90, 2)
    texts = [f"{syllables(29, seed)}{''.join(chance.choices('가나', k=4))}\n{footer}" for seed in range(10, 40)]
    texts += [quote, quote + footer, quote + "x"]
    seen = overview(scan(texts, None, 50))
    assert [(texts[int(id)][start:end], count) for id, start, end, count in seen.repeated] == [(footer, 30), (quote, 2)]
    assert seen.reusers[:2] == [("31", 160, 160, [("30", 90), ("0", 70)]), ("32", 91, 90, [("30", 90)])]
    assert (seen.documents, seen.letters, len(seen.reusers)) == (33, 30 * 103 + 341, 31)
    assert overview(scan([], None, 50)) == (50, 0, 0, 0, [], [])
