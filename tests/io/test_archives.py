import io
import os
import zipfile

import pytest

from textsim import Index
from textsim.errors import InputError
from textsim.io import read, streams


def packed(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_an_archive_is_read_like_a_folder(write, caplog):
    members = {
        "회의/": "",
        "회의/3월.txt": "예산",
        "a.csv": "id,text\n1,가",
        "b.csv": "id,text\n1,나",
        "../밖.txt": "밖",
    }
    members |= {"__MACOSX/a.txt": "x", "회의/.숨김.txt": "x", "사진.png": "x", "속.zip": packed({"c.txt": "x"})}
    assert [(each.id, each.location, each.text) for each in read(write("자료.zip", packed(members)))] == [
        ("자료.zip/a.csv#1", "a.csv, row 2", "가"),
        ("자료.zip/b.csv#1", "b.csv, row 2", "나"),
        ("자료.zip/밖.txt", "밖.txt", "밖"),
        ("자료.zip/회의/3월.txt", "회의/3월.txt", "예산"),
    ]
    assert "자료.zip: 2 file(s) of unsupported type skipped" in caplog.text
    assert os.listdir() == ["자료.zip"]


@pytest.mark.parametrize(("name", "encoding"), [("똠방.txt", "cp949"), ("똠방.txt", "utf-8"), ("é.txt", "cp437")])
def test_names_in_an_encoding_that_the_archive_does_not_state(write, name, encoding):
    spelled = name.encode(encoding)
    write("a.zip", packed({"x" * len(spelled): "가"}).replace(b"x" * len(spelled), spelled))
    assert [each.location for each in read("a.zip")] == [name]


def test_exclude_reaches_into_an_archive_and_a_sync_follows_it(write):
    write("자료/a.zip", packed({"초안/a.txt": "가", "최종.txt": "나"}))
    index = Index()
    index.sync("자료", exclude="초안")
    assert index.ids() == ["자료/a.zip/최종.txt"]
    assert index.sync("자료", exclude="초안").unchanged == ["자료/a.zip"]
    assert (index.sync("자료").documents, len(index)) == (2, 2)
    write("자료/a.zip", packed({"최종.txt": "다"}))
    index.sync("자료")
    assert [each.text for each in index] == ["다"]


def test_a_bad_member_is_named(write):
    write("a.zip", packed({"a.txt": "가", "b.docx": "not Word"}))
    with pytest.raises(InputError, match=r"a\.zip: b\.docx: the file is damaged.*--exclude"):
        list(read("a.zip"))
    assert len(list(read("a.zip", exclude="b.docx"))) == 1


def test_an_archive_with_a_password_is_refused(write):
    content = bytearray(packed({"a.txt": "가"}))
    content[content.rindex(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(InputError, match="has a password"):
        list(read(write("a.zip", bytes(content))))


@pytest.mark.parametrize("name", ["a.zip", "a.pptx"])
def test_a_bomb_is_refused(write, monkeypatch, name):
    monkeypatch.setattr(streams, "FREE_BYTES", 1000)
    with pytest.raises(InputError, match="decompression bomb"):
        list(read(write(name, packed({"a.txt": " " * 2_000_000}))))


def test_office_files_in_an_archive_share_its_limit(write, monkeypatch):
    monkeypatch.setattr(streams, "FREE_BYTES", 1000)
    monkeypatch.setattr(streams, "MAX_RATIO", 2000)
    with pytest.raises(InputError, match="decompression bomb"):
        list(read(write("a.zip", packed({"a.docx": packed({"a.xml": " " * 2_000_000})}))))
