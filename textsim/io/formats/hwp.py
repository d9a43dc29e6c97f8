"""Hancom's HWP 5 and HWPX, with their tables and notes."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from dochan import Dochan

from textsim.errors import InputError
from textsim.io.options import ReadOptions
from textsim.io.passages import Passage, split_paragraphs
from textsim.io.streams import check_zip

_FIX = "Save it again in 한글, without a password."


def read_passages(path: Path, options: ReadOptions) -> Iterator[Passage]:
    if zipfile.is_zipfile(path):
        check_zip(path)
    try:
        document = Dochan(str(path), revision_mode="final").doc  # without the text of tracked deletions
    except ValueError as error:
        raise InputError(f"it is damaged, locked or older than HWP 5. {_FIX}") from error
    if document.file_header is not None and document.file_header.is_distribution:
        raise InputError("it is a copy-protected document (배포용 문서). Ask its author for an ordinary copy.")
    # The runs, unlike the library's plain text, come without markers for images, links and notes.
    paragraphs = [
        "".join(run.text for run in paragraph.runs if not run.note_ref) for paragraph in document.find_all("paragraph")
    ]
    # The library only warns about DRM, so without any text a warning is a failure too.
    failures = [error for error in document.errors if error.startswith("ERR") or not any(paragraphs)]
    if failures and all(" revision " in failure for failure in failures):
        raise InputError("some of its tracked changes (변경 추적) cannot be applied. Accept them in 한글, and save it.")
    if failures:
        raise InputError(f"it is damaged, locked, too large or older than HWP 5 ({failures[0]}). {_FIX}")
    return split_paragraphs(paragraphs, options.split)
