import random

import pytest

from textsim import Document
from textsim.report import diff
from textsim.report.diff import marked_sides
from textsim.report.groups import compare_documents


def marks(old, new):
    return tuple([text for text, marked in side if marked] for side in marked_sides(old, new))


def prose(size, seed=0):
    chance = random.Random(seed)
    return "".join(" " if place % 5 == 4 else chr(0xAC00 + chance.randrange(400)) for place in range(size))


@pytest.mark.parametrize("text", [prose(40_000), "[단독] 같은 문장이 되풀이된다. " * 2500], ids=["prose", "repeats"])
def test_only_a_leading_tag_is_marked_in_a_long_text(text):
    assert marks(text, f"[속보] {text}") == ([], ["[속보] "])
    assert marks(f"[속보] {text}", text) == (["[속보] "], [])


@pytest.mark.parametrize("text", [prose(300_000), prose(300_000).replace(" ", "요")], ids=["spaced", "unspaced"])
def test_changes_all_over_a_long_text_are_each_marked(text):
    old = f"{text[:100_000]}OLD{text[100_000:]}"
    new = f"<1>{text[:150_000]}<2>{text[150_000:290_000]}<3>{text[290_000:]}<4>"
    assert marks(old, new) == (["OLD"], ["<1>", "<2>", "<3>", "<4>"])


def test_unrelated_long_texts_are_shown_in_short():
    assert all(sum(len(text) for text, _ in side) < 1000 for side in marked_sides(prose(50_000), prose(60_000, 1)))


@pytest.mark.parametrize("largest_table", [10_000, 10**8])
def test_pieces_add_up_to_both_texts_and_hide_only_spacing(monkeypatch, largest_table):
    monkeypatch.setattr(diff, "_LARGEST_TABLE", largest_table)
    chance = random.Random(0)
    for _ in range(300):
        old = new = "".join(chance.choices("가나a1 [\n", k=chance.randrange(600)))
        for _ in range(chance.randrange(5)):
            place = chance.randrange(len(new) + 1)
            new = (
                new[:place]
                + "".join(chance.choices("가a1 ", k=chance.randrange(4)))
                + new[place + chance.randrange(4) :]
            )
        pieces = diff.differences(old, new)
        assert ("".join(each.old for each in pieces), "".join(each.new for each in pieces)) == (old, new)
        assert all("".join(each.old.split()) == "".join(each.new.split()) for each in pieces if not each.changed)
        assert any(each.changed for each in pieces) == (old != new)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("상자 1 2개", "상자 12개", ([" "], [])),
        ("now here 있다고 한다", "nowhere 있다고 한다.", ([" "], ["."])),
        ("멋진 영화라고 한다", "멋진영화라고 한다.", ([], ["."])),
        ("멋진 영화", "멋진영화", ([" "], [])),
        ("1\n2", "12", (["↵\n"], [])),
        ("사과", "사\u200b과", ([], ["⟨U+200B⟩"])),
    ],
)
def test_a_space_is_marked_where_it_counts_or_is_all_that_differs(old, new, expected):
    assert marks(old, new) == expected


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ({}, ["제목"]),
        ({"fields": ["법령"]}, ["제목", "법령"]),
        ({"whole_row": True}, ["번호", "제목", "법령", "수량"]),
        ({"is_drop": True}, ["제목", "법령", "수량"]),
    ],
)
def test_a_pair_shows_the_fields_that_tell_it_apart(options, shown):
    one, other = (
        Document("", "같은 글", {"번호": row, "제목": title, "법령": law, "수량": count, "연도": 2024})
        for row, title, law, count in ((1, "목적", "민법", 7), (2, "정의", "형법", "7"))
    )
    one.whole_row = other.whole_row = options.get("whole_row", False)
    sides = compare_documents(one, other, options.get("fields", ()), options.get("is_drop", False))
    assert list(sides[0].fields) == list(sides[1].fields) == shown
    assert all(any(marked for side in sides for _, marked in side.fields[name]) for name in shown)
