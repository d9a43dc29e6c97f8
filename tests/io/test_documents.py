import sys
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from textsim.errors import InputError
from textsim.io import read, streams


def texts(path, **options):
    return [document.text for document in read(path, **options)]


def save_pdf(pages, **settings):
    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("HYSMyeongJo-Medium"))
    canvas = Canvas("a.pdf", **settings)
    for lines in pages:
        canvas.setFont("HYSMyeongJo-Medium", 10)
        for number, line in enumerate(lines):
            canvas.drawString(50, 800 - 14 * number, line)
        canvas.showPage()
    canvas.save()
    return "a.pdf"


def test_pdf_pages_with_words_split_by_line_breaks(caplog):
    lines = [
        "보고서",
        "올해 들어 소비자 물가가 많이 올라서 소비",
        "자 부담이 커졌고 정부는 여러 가지 대책을",
        "마련했다.",
    ]
    documents = list(read(save_pdf([lines, [], ["이상 끝"]])))
    assert [(document.id, document.location) for document in documents] == [
        ("a.pdf#page=1", "page 1"),
        ("a.pdf#page=3", "page 3"),
    ]
    assert documents[0].text == f"보고서\n{lines[1]}{lines[2]} 마련했다."
    assert "1 page(s) without text skipped (first: page 2)" in caplog.text
    assert len(texts("a.pdf", split="paragraph")) == 3


def test_a_pdf_that_wraps_at_spaces_keeps_its_words_apart():
    lines = [
        "정부는 여러 가지 물가 대책을",
        "마련하고 관계 부처와 올해 안에",
        "시행하기로 하였으며 다음 점검",
        "회의는 오월에 연다.",
    ]
    assert texts(save_pdf([lines])) == [" ".join(lines)]


def test_pdfs_that_cannot_be_searched():
    with pytest.raises(InputError, match="OCR"):
        texts(save_pdf([[]]))
    with pytest.raises(InputError, match="has a password"):
        texts(save_pdf([["비밀"]], encrypt="secret"))


def test_word_text_outside_plain_paragraphs():
    document = docx.Document()
    changes = "<w:ins><w:r><w:t> 추가</w:t></w:r></w:ins><w:del><w:r><w:delText>삭제</w:delText></w:r></w:del>"
    box = "<w:r><w:pict><w:txbxContent><w:p><w:r><w:t>글상자</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>"
    document.add_paragraph("첫 줄\n둘째 줄")._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{changes}{box}</w:p>"))
    document.add_table(1, 1).cell(0, 0).text = "표"
    document.sections[0].header.paragraphs[0].text = "머리글"
    document.save("a.docx")
    assert texts("a.docx", split="paragraph") == ["첫 줄\n둘째 줄 추가", "글상자", "표", "머리글"]
    assert texts("a.docx") == ["첫 줄\n둘째 줄 추가\n글상자\n표\n머리글"]


def test_html_gives_what_a_browser_shows(write):
    page = (
        "<title>공지</title><style>p{}</style><script>var a</script><!-- 주석 -->"
        "<p><b>물가</b>가\n  올랐다&hellip;<br>정말"
        "<table><tr><td>서울<td>부산</table>끝"
    )
    assert texts(write("a.HTM", page, "cp949"), split="paragraph") == [
        "공지",
        "물가가 올랐다…\n정말",
        "서울 부산",
        "끝",
    ]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "parquet", "pdf", "docx", "hwp", "hwpx"])
def test_damaged_and_empty_files(write, suffix):
    with pytest.raises(InputError, match=rf"a\.{suffix}: .*damaged"):
        texts(write(f"a.{suffix}", "다른 형식" * 200))
    assert texts(write(f"a.{suffix}", "")) == []


@pytest.mark.parametrize("suffix", ["xlsx", "docx", "hwpx"])
def test_a_zip_bomb_is_refused(monkeypatch, suffix):
    monkeypatch.setattr(streams, "FREE_BYTES", 1 << 20)
    with zipfile.ZipFile(f"a.{suffix}", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", bytes(2 << 20))
    with pytest.raises(InputError, match="decompression bomb"):
        texts(f"a.{suffix}")


def test_a_missing_extra_names_its_install_command(write, monkeypatch):
    monkeypatch.delitem(sys.modules, "textsim.io.formats.excel", raising=False)
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(InputError, match=r'a\.xlsx: .*pip install "\.\[excel\]"'):
        texts(write("a.xlsx", "x"))
