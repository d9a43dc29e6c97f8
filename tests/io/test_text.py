import gzip
import io
import lzma
import sys

import pytest

from textsim.errors import InputError
from textsim.io import read, streams


def texts(path, **options):
    return [document.text for document in read(path, **options)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp949", "utf-16"])
@pytest.mark.parametrize(
    "text", ["좋아~~~", "그런거야`/", "똠방각하", "ㅋㅋ", "평점이 너무 낮다", "ok", "charset=utf-8 한글"]
)
def test_one_line_reads_without_a_flag(write, text, encoding):
    assert texts(write("a.txt", text, encoding)) == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "cp949", "utf-16"])
@pytest.mark.parametrize("text", ["a" * 200_001 + " 한글", "한글 문서. " * 30_000 + "끝", "a" + "가" * 90_000], ids=len)
def test_long_files_are_sampled_where_it_matters(write, text, encoding):
    assert texts(write("a.txt", text, encoding)) == [text]


def test_big_endian_utf16_with_emoji(write):
    text = "좋다😀 " * 30_000 + "끝"
    assert texts(write("a.txt", "\ufeff" + text, "utf-16-be")) == [text]


@pytest.mark.parametrize(("text", "encoding"), [("café au lait", "cp1252"), ("plain text", "utf-16-le")])
def test_other_encodings_ask_for_the_flag(write, text, encoding):
    path = write("a.txt", text, encoding)
    with pytest.raises(InputError, match=r"a\.txt: .*--encoding"):
        texts(path)
    assert texts(path, encoding=encoding) == [text]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["ㅋ?", "짱ㅎㅎ!", "추천\n", "추천\r\n추천", "\nplain"])
def test_utf16_without_a_mark_is_refused_though_valid_as_something_else(write, text, encoding):
    with pytest.raises(InputError, match=r"byte-order mark.*--encoding"):
        texts(write("a.txt", text, encoding))


def test_euc_kr_means_what_windows_writes(write):
    assert texts(write("a.txt", "똠방각하", "cp949"), encoding="EUC-KR") == ["똠방각하"]


def test_a_late_bad_byte_is_shown_in_context(write):
    with pytest.raises(InputError, match="마지막 줄"):
        texts(write("a.txt", ("한글 줄\n" * 50_000 + "마지막 줄").encode() + b"\xff"))


def test_a_whole_file_is_named_by_its_path(write):
    (document,) = read(write("메모/회의.MD", "# 제목\r\n\r\n본문\r\n"))
    assert (document.id, document.text, document.location) == ("메모/회의.MD", "# 제목\n\n본문", None)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_and_paragraphs(write, end):
    path = write("a.txt", end.join(["", "하나", "둘", " ", "하나"]))
    lines = list(read(path, split="line"))
    assert [(line.location, line.text) for line in lines] == [("line 2", "하나"), ("line 3", "둘"), ("line 5", "하나")]
    assert len({line.id for line in lines}) == 3
    paragraphs = [(paragraph.location, paragraph.text) for paragraph in read(path, split="paragraph")]
    assert paragraphs == [("line 2", "하나\n둘"), ("line 5", "하나")]


@pytest.mark.parametrize(("suffix", "compress"), [("gz", gzip.compress), ("XZ", lzma.compress)])
def test_compressed_files(write, suffix, compress):
    packed = compress("내용\n한글 문서\n".encode("cp949"))
    assert texts(write(f"a.csv.{suffix}", packed)) == ["한글 문서"]
    with pytest.raises(InputError, match="damaged"):
        texts(write(f"cut.csv.{suffix}", packed[:-9]))


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_a_bomb_is_refused_before_its_first_document(write, monkeypatch, compress):
    monkeypatch.setattr(streams, "FREE_BYTES", 3 << 20)
    documents = read(write("a.txt.gz", compress("가\n".encode() * (1 << 20))), split="line")
    with pytest.raises(InputError, match="decompression bomb"):
        next(documents)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress("id,내용\n7,한글\n".encode("cp949")))))
    with pytest.raises(InputError, match=r"standard input: .*--format"):
        texts("-")
    (document,) = read("-", format="csv")
    assert (document.id, document.text, document.source) == ("7", "한글", None)


@pytest.mark.parametrize("option", [{"encoding": "klingon"}, {"split": "word"}, {"format": "exe"}])
def test_bad_options_are_refused_at_once(option):
    with pytest.raises(InputError, match=next(iter(option.values()))):
        read(".", **option)


def test_front_matter_is_metadata(write):
    write("a.md", "---\ntitle: 회의록\n번호: 007\ntags: [예산, no]\n---\n\n본문\n\n---\n끝\n")
    (whole,), (first, _) = read("a.md"), read("a.md", split="paragraph")
    assert whole.text == "본문\n\n---\n끝"
    assert whole.metadata == first.metadata == {"title": "회의록", "번호": "007", "tags": ["예산", "no"]}
    assert first.location == "line 7"


@pytest.mark.parametrize(
    "between", ["그냥 문장", "a: b: c", "a: &x [1]\nb: [*x, *x]", r'a: "\U00110000"', r'a: "\U99999999"']
)
def test_other_text_between_two_rules_stays_text(write, between):
    content = f"---\n{between}\n---\n본문"
    (document,) = read(write("a.md", content))
    assert (document.text, document.metadata) == (content, {})
