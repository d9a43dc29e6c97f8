import struct
import zipfile

import pytest

from textsim.errors import InputError
from textsim.io import read

END, FREE = -2, -1
PASSWORD, COPY_PROTECTED = 2, 4


def record(tag, level, body):
    return struct.pack("<I", tag | level << 10 | len(body) << 20) + body


def hwp_bytes(text, flags=0):
    """The smallest HWP 5 file: an OLE container whose three streams take 256 bytes each of its mini stream."""
    characters = (text + "\r").encode("utf-16-le")
    streams = [
        b"HWP Document File".ljust(32, b"\0") + struct.pack("<II", 0x05000300, flags),
        record(16, 0, struct.pack("<H24x", 1)),
        record(66, 0, struct.pack("<I18x", len(characters) // 2)) + record(67, 1, characters),
    ]

    def entry(name, kind, right=FREE, child=FREE, start=0, size=0):
        fields = (name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, FREE, right, child, start, size)
        return struct.pack("<64sHBBiii36xiQ", *fields)

    def chains(*links):
        return struct.pack(f"<{len(links)}i", *links).ljust(512, b"\xff")

    directory = [
        entry("Root Entry", 5, child=1, start=4, size=768),
        entry("DocInfo", 2, right=2, start=4, size=len(streams[1])),
        entry("BodyText", 1, right=3, child=4),
        entry("FileHeader", 2, start=0, size=256),
        entry("Section0", 2, start=8, size=len(streams[2])),
    ]
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x9i", 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, 3, 1, END, 0, 0
    )
    return b"".join(
        [
            header.ljust(512, b"\xff"),
            chains(-3, 2, END, END, 5, END),
            b"".join(directory).ljust(1024, b"\0"),
            chains(1, 2, 3, END, END, FREE, FREE, FREE, END),
            b"".join(stream.ljust(256, b"\0") for stream in streams).ljust(1024, b"\0"),
        ]
    )


def test_hwp_keeps_line_breaks_and_emoji(write):
    (document,) = read(write("a.hwp", hwp_bytes("첫 줄\n둘째 😀")))
    assert (document.id, document.text) == ("a.hwp", "첫 줄\n둘째 😀")


@pytest.mark.parametrize(("flags", "message"), [(COPY_PROTECTED, "copy-protected"), (PASSWORD, "password")])
def test_a_protected_file_is_a_failure_not_a_document(write, flags, message):
    with pytest.raises(InputError, match=message):
        list(read(write("a.hwp", hwp_bytes("배포용 문서입니다", flags))))


def paragraph(content):
    return f"<hp:p><hp:run>{content}</hp:run></hp:p>"


def save_hwpx(body, header=""):
    base = "http://www.hancom.co.kr/hwpml/2011"
    with zipfile.ZipFile("a.hwpx", "w") as archive:
        archive.writestr("mimetype", "application/hwp+zip")
        archive.writestr("Contents/header.xml", f'<hh:head xmlns:hh="{base}/head">{header}</hh:head>')
        archive.writestr(
            "Contents/section0.xml", f'<hs:sec xmlns:hs="{base}/section" xmlns:hp="{base}/paragraph">{body}</hs:sec>'
        )
    return "a.hwpx"


def test_tracked_deletions_are_left_out():
    header = '<hh:refList><hh:trackChanges><hh:trackChange id="1" type="Delete"/></hh:trackChanges></hh:refList>'
    start, end = '<hp:deleteBegin Id="1" TcId="1"/>', '<hp:deleteEnd Id="1" TcId="1" paraend="0"/>'
    (document,) = read(save_hwpx(paragraph(f"<hp:t>예산 {start}삭감 {end}확정</hp:t>"), header))
    assert document.text == "예산 확정"
    with pytest.raises(InputError, match="tracked changes"):
        list(read(save_hwpx(paragraph(f"<hp:t>예산 {start}삭감</hp:t>"), header)))


def test_hwpx_has_notes_and_tables_but_no_markers():
    def nested(text):
        return f"<hp:subList>{paragraph(f'<hp:t>{text}</hp:t>')}</hp:subList>"

    note = f"<hp:ctrl><hp:footNote>{nested('각주')}</hp:footNote></hp:ctrl>"
    table = f'<hp:tbl rowCnt="1" colCnt="1"><hp:tr><hp:tc>{nested("표")}</hp:tc></hp:tr></hp:tbl>'
    body = paragraph(f"<hp:t>첫 줄<hp:lineBreak/>둘째<hp:tab/>줄</hp:t>{note}<hp:pic/>") + paragraph(table)
    assert [document.text for document in read(save_hwpx(body), split="paragraph")] == ["첫 줄\n둘째\t줄", "각주", "표"]
