import sys
import zipfile

import docx
import pptx
import pytest
from docx.enum.text import WD_BREAK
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


@pytest.mark.parametrize("kind", [WD_BREAK.PAGE, WD_BREAK.COLUMN])
def test_a_break_in_word_keeps_words_apart(kind):
    document = docx.Document()
    run = document.add_paragraph().add_run("앞쪽")
    run.add_break(kind)
    run.add_text("뒤쪽")
    document.save("a.docx")
    assert texts("a.docx") == ["앞쪽\n뒤쪽"]


@pytest.mark.parametrize(
    ("declared", "actual", "text"),
    [
        ("gb2312", "gbk", "北京大学"),  # also valid in CP949, as are the next two
        ("euc-jp", "euc_jp", "東京"),
        ("ISO-8859-1", "cp1252", "Größe"),
        ("iso-2022-jp", "iso2022_jp", "東京"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("euc-kr", "utf-8", "다시 저장"),
        ("euc-kr", "utf-16", "다시 저장"),
        ("utf-8", "cp949", "잘못 표기"),
        ("rot13", "cp949", "없는 이름"),
    ],
)
def test_the_encoding_that_a_page_declares(write, declared, actual, text):
    for meta in (
        f"<meta charset={declared}>",
        f'<META http-equiv=content-type content="text/html; charset={declared}">',
    ):
        assert texts(write("a.html", f"{meta}<p>{text}</p>", actual)) == [text]


def test_slides_with_groups_tables_and_notes(caplog):
    deck = pptx.Presentation()
    first, _, third = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(3))
    first.shapes.title.text = "사업 계획\v2026년"
    first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "묶음"
    first.notes_slide.notes_text_frame.text = "발표 메모"
    third.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "표"
    deck.save("a.pptx")
    assert [(each.id, each.location, each.text) for each in read("a.pptx")] == [
        ("a.pptx#slide=1", "slide 1", "사업 계획\n2026년\n묶음\n발표 메모"),
        ("a.pptx#slide=3", "slide 3", "표"),
    ]
    assert "without text skipped (first: slide 2)" in caplog.text
    assert texts("a.pptx", split="paragraph") == ["사업 계획\n2026년", "묶음", "발표 메모", "표"]


SUBRIP = """1
00:00:01,000 --> 00:00:02,000
{\\an8}<i>영화 <기생충></i>
봤어?

2
01:02:03,500 --> 01:02:04,000
42
"""
SAMI = """<SAMI><HEAD><TITLE>제목</TITLE><STYLE><!-- P {margin: 0} --></STYLE></HEAD><BODY>
<SYNC Start=1000><P Class=KRCC><font color="#fff">영화
&lt;기생충&gt;</font><br>봤어?
<SYNC Start=2000><P Class=KRCC>&nbsp;<!-- 쉼 -->
<Sync Start="3723500"><P Class=KRCC>42
</BODY></SAMI>"""


@pytest.mark.parametrize(("name", "content"), [("a.srt", SUBRIP), ("a.smi", SAMI), ("a.smi", SUBRIP)])
def test_subtitles_give_only_what_is_said(write, name, content):
    write(name, content.replace("\n", "\r\n"), "cp949")
    assert texts(name) == ["영화 <기생충>\n봤어?\n42"]
    cues = [(each.location, each.text) for each in read(name, split="paragraph")]
    assert cues == [("0:00:01", "영화 <기생충>\n봤어?"), ("1:02:03", "42")]
    with pytest.raises(InputError, match="no timed subtitles"):
        texts(write(name, "그냥 글"))
