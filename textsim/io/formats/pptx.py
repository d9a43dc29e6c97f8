"""PowerPoint, with a document for each slide: its text boxes, tables, diagrams and notes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pptx
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn

from textsim.io.options import ReadOptions
from textsim.io.passages import Passage, split_paragraphs
from textsim.io.streams import check_zip

_SIDE_PARTS = ("/diagramData", "/notesSlide")
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"  # a copy for older versions
_PARAGRAPH, _RUN, _TEXT, _BREAK = map(qn, ("a:p", "a:r", "a:t", "a:br"))


def read_passages(path: Path, options: ReadOptions) -> Iterator[Passage]:
    check_zip(path)
    with path.open("rb") as file:
        slides = pptx.Presentation(file).slides
    for number, slide in enumerate(slides, 1):
        sides = [link.target_part for link in slide.part.rels.values() if link.reltype.endswith(_SIDE_PARTS)]
        roots = [slide.element, *(parse_xml(part.blob) for part in sides)]
        id_suffix = f"#slide={number}" if options.split == "file" else None
        for passage in split_paragraphs((text for root in roots for text in _paragraphs(root)), options.split):
            yield Passage(passage.text, f"slide {number}", id_suffix, is_page=True)


def _paragraphs(root: Any) -> Iterator[str]:
    for copy in list(root.iter(_FALLBACK)):
        copy.getparent().remove(copy)
    for paragraph in root.iter(_PARAGRAPH):  # fields, such as the slide's number, are left out
        yield "".join(
            "\n" if part.tag == _BREAK else part.findtext(_TEXT, "") for part in paragraph.iterchildren(_RUN, _BREAK)
        )
