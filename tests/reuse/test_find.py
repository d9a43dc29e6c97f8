"""`find_reuse` equals brute force. The texts are model-written or random."""

import random
import unicodedata

import pandas as pd
import pytest

import textsim
from tests.analysis.test_canonical import form as canonical
from tests.reuse.reference import first_occurrence, form, pasted_texts, plain_reuse
from textsim import find_reuse
from textsim.reuse import find, letters, spool, windows


def syllables(count, seed):
    return "".join(chr(0xAC00 + code) for code in random.Random(seed).choices(range(11172), k=count))


@pytest.fixture(params=[False, True], ids=["whole", "in small pieces"])
def pieces(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(spool, "_CHUNK_BYTES", 64)
        monkeypatch.setattr(windows, "_BLOCK", 97)
        monkeypatch.setattr(windows, "_RUNS_A_TASK", 50)
        monkeypatch.setattr(find, "_BATCH_SHARE", 1e-5)


@pytest.mark.parametrize("length", [1, 2, 3, 7, 16, 25, 50])
def test_spans_equal_brute_force(length, pieces):
    total = 0
    for seed in range(8):
        texts = pasted_texts(seed, ["가나라", "가나라마바사아자차😀𠀀"][seed % 2])
        for own, against in ((texts, None), (texts[6:], texts[:6])):
            found = find_reuse(own, against, length, max_gap=0)
            assert [each[:6] for each in found] == plain_reuse(own, against, length)
            total += len(found)
    assert total > 10


@pytest.mark.parametrize("seed", range(6))
def test_every_repeated_window_is_in_a_span_whose_source_is_its_first_occurrence(seed):
    texts = pasted_texts(seed)
    forms, found = list(map(form, texts)), find_reuse(texts, min_length=8, max_gap=0)
    for row, text in enumerate(texts):
        own = [each for each in found if each.id == str(row)]
        ranges = [(len(form(text[: each.start])), len(form(text[: each.end]))) for each in own]
        for start in range(len(forms[row]) - 7):
            is_repeated = first_occurrence(forms[row][start : start + 8], forms[:row]) is not None
            assert any(first <= start <= last - 8 for first, last in ranges) == is_repeated
        for each in own:
            first = int(each.source_id), len(form(texts[int(each.source_id)][: each.source_start]))
            assert first_occurrence(form(text[each.start : each.end]), forms) == first


@pytest.mark.parametrize("length", [5, 49, 50, 64, 300, 5000])
def test_a_run_of_exactly_the_least_length_is_found_and_a_shorter_one_is_not(length):
    source = syllables(length + 80, 0)
    for size, expected in ((length, 80), (length - 1, 0)):
        texts = [f"{'a' * (start % 3)}{source[start : start + size]}{'b' * (start % 2)}" for start in range(80)]
        found = find_reuse(texts, [source], length)
        assert [(each.source_start, each.letters) for each in found] == [(start, size) for start in range(expected)]


def test_equal_hashes_are_no_match():
    """These two have the same polynomial hash modulo 2**64, whatever the multiplier."""
    one, other = ("".join(pair[place.bit_count() % 2] for place in range(2048)) for pair in ("가나", "나가"))
    assert find_reuse([one, other], min_length=2048) == []


def test_a_span_stays_within_both_documents():
    text = syllables(120, 1)
    assert find_reuse([text[:40], text[40:80], text[80:], text]) == []
    assert [each[:6] for each in find_reuse([text, text[:60], text[60:]])] == [
        ("1", 0, 60, "0", 0, 60),
        ("2", 0, 60, "0", 60, 120),
    ]


PASSAGE = "지원 대상은 만 19세 이상 34세 이하의 청년이며, 신청은 Online Portal 에서 받습니다. "
PASSAGE += "자세한 내용은 café 안내문을 보세요"


@pytest.mark.parametrize(
    "restyle",
    [
        str,
        str.upper,
        lambda text: text.replace(" ", "  \n").replace(",", ""),
        lambda text: text.replace(". ", ".\n○ ").replace("19", "１９"),
        lambda text: "\u200b".join(text),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: "\u00ad".join(unicodedata.normalize("NFD", text)),
    ],
)
def test_layout_is_ignored_and_offsets_count_in_the_originals(restyle):
    texts = [f"😀 \u0958 머리말!\n\n{restyle(PASSAGE)}.", f"\ufeff1 2 ㅋㅋㅋ {PASSAGE} 끝"]
    for ordered, passages in ((texts, [restyle(PASSAGE), PASSAGE]), (texts[::-1], [PASSAGE, restyle(PASSAGE)])):
        (found,) = find_reuse(ordered)
        assert [ordered[0][found.source_start : found.source_end], ordered[1][found.start : found.end]] == passages
        assert (found.letters, found.edits) == (len(canonical(PASSAGE)), 0)


def test_a_span_neither_starts_nor_ends_with_a_blank():
    texts = ["one shared english words here", "six shared english words too"]
    (found,) = find_reuse(texts, min_length=15)
    assert texts[1][found.start : found.end] == "shared english words"


@pytest.mark.parametrize(("old", "new"), [("삼월", "사월"), ("", "끼워넣은말"), ("지운말", ""), ("가가", "가")])
def test_a_small_edit_is_spanned(old, new):
    before, after = syllables(60, 2), syllables(60, 3)
    texts = [before + old + after, before + new + after]
    (found,) = find_reuse(texts)
    assert (*found[:6], found.edits) == ("1", 0, len(texts[1]), "0", 0, len(texts[0]), 1)
    assert 120 <= found.letters <= len(texts[1])
    assert [each.edits for each in find_reuse(texts, max_gap=0)] == [0, 0]


def test_a_large_edit_a_move_or_another_source_parts_two_spans():
    one, other = syllables(60, 2), syllables(60, 3)
    assert len(find_reuse([one + other, one + "말" * 12 + other])) == 1
    assert len(find_reuse([one + other, one + "말" * 13 + other])) == 2
    assert len(find_reuse([one + other, other + one])) == 2
    assert len(find_reuse([one, other, one + other])) == 2


def test_more_rare_letters_than_two_bytes_hold(monkeypatch):
    monkeypatch.setattr(find, "_BATCH_SHARE", 1e-4)
    rare = "".join(map(chr, range(0x20000, 0x20000 + 2400)))
    texts = [rare[start : start + 60] for start in range(0, 2400, 60)] + ["\ud800" * 60, rare[:55], rare[-55:]]
    assert [(each.id, each.source_id) for each in find_reuse(texts)] == [("41", "0"), ("42", "39")]


def test_a_common_passage_points_at_its_first_source_only():
    footer = syllables(60, 4)
    found = find_reuse(f"{syllables(30, seed)}{footer[:40]}{syllables(9, -seed)}{footer}" for seed in range(10, 3010))
    assert len(found) == 2999
    assert sum(each.source_id == "0" for each in found) > 2500  # the others share the letter before it too


def test_one_letter_repeated():
    assert find_reuse(["가" * 300_000]) == []
    assert find_reuse(["가" * 300_000] * 2) == [("1", 0, 300_000, "0", 0, 300_000, 300_000, 0)]


def test_it_takes_what_an_index_takes():
    text = syllables(60, 5)
    documents = [text, {"id": "1", "text": text}, textsim.Document("x", text), text]
    index = textsim.Index(analyzer=textsim.Analyzer("whitespace"))
    assert [each.id for each in find_reuse(documents)] == index.add(documents)[1:]
    assert find_reuse(index) == find_reuse(documents)
    assert find_reuse(pd.DataFrame({"id": ["a"], "본문": [text]}), against=index)[0][:4] == ("a", 0, 60, "0")


def test_against_never_compares_the_documents_with_each_other():
    text = syllables(60, 6)
    assert find_reuse([text, text], against=[]) == find_reuse([text, text], against=["", "다른 글"]) == []
    assert find_reuse([]) == find_reuse(["", " "]) == find_reuse([text, text], min_length=10**30) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"documents": "글"}, "one string"),
        ({"documents": [], "against": "글"}, "one string"),
        ({"documents": [None]}, "Row 0"),
        ({"documents": [{"id": 1, "text": "가"}] * 2}, "'1' is given twice"),
        ({"documents": [], "min_length": 0}, "min_length"),
        ({"documents": [], "max_gap": -1}, "max_gap"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(textsim.InputError, match=message):
        find_reuse(**arguments)


def test_too_many_letters_are_refused(monkeypatch):
    monkeypatch.setattr(letters, "MOST_LETTERS", 10)
    with pytest.raises(textsim.InputError, match="in parts"):
        find_reuse(["가" * 11])
