"""PDF, a document a page, as a hit in a long report is of little use without its page."""

import threading
from collections.abc import Iterator
from pathlib import Path

import pypdfium2

from textsim.errors import InputError
from textsim.reading.options import ReadOptions
from textsim.reading.prose import Passage
from textsim.reading.wrapping import unwrap_pages

_PDFIUM = threading.Lock()  # PDFium crashes when two threads are inside it
_SPLIT_HYPHEN = str.maketrans("", "", "\x02\ufffe")  # its marks for a hyphen at the end of a line


def read_passages(path: Path, options: ReadOptions) -> Iterator[Passage]:
    pages = unwrap_pages(_read_pages(path))
    if not any(pages):
        raise InputError("no page has any text, so it is probably a scan. Run it through OCR first.")
    for number, lines in enumerate(pages, 1):
        location = f"page {number}"
        if options.split == "file" or not lines:
            yield Passage("\n".join(lines), location, f"#page={number}" if len(pages) > 1 else "", is_page=True)
        else:
            yield from (Passage(line, location) for line in lines)


def _read_pages(path: Path) -> list[str]:
    with _PDFIUM, path.open("rb") as file:
        try:
            with pypdfium2.PdfDocument(file) as document:
                return [_page_text(page) for page in document]
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower():
                raise InputError("the PDF has a password. Save a copy without one.") from error
            raise


def _page_text(page: pypdfium2.PdfPage) -> str:
    text: str = page.get_textpage().get_text_range()
    page.close()
    return text.translate(_SPLIT_HYPHEN)
