import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from textsim.errors import InputError
from textsim.io import find_files, read

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def names(files):
    return [file.name for file in files]


def test_everything_in_a_folder_is_accounted_for(write):
    for name in [
        "b.TXT",
        "sub/a.csv.gz",
        "사진.png",
        ".git/x.txt",
        "~$a.csv",
        "old/c.txt",
        "sub/Draft1.md",
        "sub/x/y.md",
    ]:
        write(f"d/{name}", "글")
    listing = find_files(["d", "d/b.TXT"], exclude=["old/", "draft*", "sub/x/*.md"])
    assert names(listing.files) == ["d/b.TXT", "d/sub/a.csv.gz"]
    assert listing.unsupported == ["d/사진.png"]
    assert listing.excluded == ["d/.git", "d/old", "d/sub/Draft1.md", "d/sub/x/y.md", "d/~$a.csv"]


@posix_only
def test_links_and_pipes(write):
    write("d/real.txt", "글")
    write("elsewhere/other.txt", "글")
    for link, target in {"alias.txt": "real.txt", "loop": ".", "more": "../elsewhere", "gone.txt": "nothing"}.items():
        Path("d", link).symlink_to(target)
    os.mkfifo("d/pipe.txt")
    listing = find_files("d")
    assert names(listing.files) == ["d/more/other.txt", "d/real.txt"]
    assert listing.unsupported == ["d/pipe.txt"]
    assert [error.split(" (")[0] for error in listing.errors] == ["d/gone.txt: broken link"]


def test_a_folder_that_cannot_be_listed_is_an_error(write, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    write("d/a.txt", "글")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        documents = read("d")
    with pytest.raises(InputError, match="d: Permission denied"):
        list(documents)


def test_named_paths_must_exist_and_be_readable_types(write):
    with pytest.raises(InputError, match=r"없음\.txt"):
        find_files(["없음.txt"])
    path = write("a.dat", "text\n글\n")
    with pytest.raises(InputError, match=r"a\.dat: .*--format"):
        find_files([path])
    assert [document.text for document in read(path, format="csv")] == ["글"]


def test_a_decomposed_name_gives_a_composed_id(write):
    write(unicodedata.normalize("NFD", "자료/회의.txt"), "글")
    assert [document.id for path in (".", "자료/회의.txt") for document in read(path)] == ["자료/회의.txt"] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_can_be_stored(write):
    write(os.fsdecode("가.txt".encode("cp949")), "글")
    (document,) = read(".")
    assert document.id == r"\xb0\xa1.txt"
    assert document.source.path.endswith(document.id)


def test_bad_files_do_not_stop_the_others(write, caplog):
    for name, content in {"a.jsonl": "{", "b.txt": "글", "c.txt": b"\xff\xff", "d.txt": "", "e.png": "x"}.items():
        write(name, content)
    documents = read(".")
    assert next(documents).id == "b.txt"
    with pytest.raises(InputError, match=r"2 files could not be read:\na\.jsonl: .*\nc\.txt: "):
        next(documents)
    assert "d.txt" in caplog.text
    assert "e.png" in caplog.text
    errors = []
    assert len(list(read(".", on_error=errors.append))) == 1
    assert len(errors) == 2


def test_the_fingerprint_follows_the_bytes_and_the_options(write):
    def source_of(path, **options):
        return next(read(path, **options)).source

    path = write("a.csv", "text\n가\n")
    source = source_of(path, text_column="text")
    assert source.path == str(path.resolve())
    assert source == source_of(path.resolve(), text_column=["text"])
    assert source == source_of(".", text_column="text")
    assert source != source_of(path)
    assert source != source_of(write("a.csv", "text\n나\n"), text_column="text")


def test_importing_loads_no_heavy_library():
    code = "import sys, textsim.io; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "numba", "pandas", "pyarrow", "charset_normalizer", "lxml"} & set(loaded)


def test_the_recycle_bin_and_its_like_are_left_out(write):
    for folder in ("$RECYCLE.BIN/S-1-5", "$Recycle.Bin2", "System Volume Information", "__MACOSX"):
        write(f"drive/{folder}/a.txt", "가")
    assert [document.id for document in read("drive")] == ["drive/$Recycle.Bin2/a.txt"]
