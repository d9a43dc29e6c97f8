"""Word documents, with their tables, text boxes, notes, headers and footers."""

from collections.abc import Iterator
from pathlib import Path

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement

from textsim.io.options import ReadOptions
from textsim.io.passages import Passage, split_paragraphs
from textsim.io.streams import check_zip

_SIDE_PARTS = ("footnotes+xml", "endnotes+xml", "header+xml", "footer+xml")
# Text that is there twice: a text box again for older versions of Word, and the old place of a tracked move.
_COPIES = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", qn("w:moveFrom"))


def read_passages(path: Path, options: ReadOptions) -> Iterator[Passage]:
    check_zip(path)
    with path.open("rb") as file:
        document = docx.Document(file)
    sides = [part for part in document.part.package.iter_parts() if part.content_type.endswith(_SIDE_PARTS)]
    roots = [document.element, *(parse_xml(part.blob) for part in sides)]
    return split_paragraphs((text for root in roots for text in _paragraphs(root)), options.split)


def _paragraphs(root: BaseOxmlElement) -> Iterator[str]:
    # python-docx's own list of paragraphs leaves out tables, content controls and tracked insertions.
    for copy in list(root.iter(*_COPIES)):
        copy.getparent().remove(copy)
    for page_break in root.iter(qn("w:br")):
        page_break.attrib.clear()  # python-docx gives a line end only for a plain break
    tag = qn("w:p")
    for paragraph in root.iter(tag):
        yield "".join(run.text for run in paragraph.iter(qn("w:r")) if next(run.iterancestors(tag), None) is paragraph)
