"""The visible text of a web page."""

import re
from collections.abc import Iterator
from pathlib import Path

import webencodings
from selectolax.lexbor import LexborHTMLParser

from textsim.io.options import ReadOptions
from textsim.io.passages import Passage, split_paragraphs
from textsim.io.streams import open_bytes, read_lines

_UNSEEN = ["script", "style", "template", "noscript", "iframe", "svg"]
_BLOCKS = (
    "title, p, div, h1, h2, h3, h4, h5, h6, li, dt, dd, tr, caption, pre, blockquote, hr, address, article, aside, "
    "section, header, footer, nav, main, figure, figcaption, form, fieldset, details, summary, option, table, ul, ol"
)
# Line ends in the source mean nothing, so the real ones are marked with Unicode's own separators.
_PARAGRAPH_END, _LINE_END = "\u2029", "\u2028"
_DECLARATION = re.compile(rb"""(?i)<(?:meta|\?xml)\s[^<>]*?(?:charset|encoding)\s*+=\s*+["']?\s*+([\w:.-]+)""")


def read_passages(path: Path, options: ReadOptions) -> Iterator[Passage]:
    page = LexborHTMLParser("".join(read_lines(path, options.encoding or _declared_encoding(path))))
    page.strip_tags(_UNSEEN)
    for selector, mark in ((_BLOCKS, _PARAGRAPH_END), ("br", _LINE_END), ("td, th, button", " ")):
        for node in page.css(selector):
            node.insert_before(mark)
            node.insert_after(mark)
    text = page.root.text() if page.root else ""
    return split_paragraphs(map(_collapse_spaces, text.split(_PARAGRAPH_END)), options.split)


def _declared_encoding(path: Path) -> str | None:
    """The encoding that the page names, as a browser takes that name. None if detection is the better guide."""
    with open_bytes(path) as stream:
        content = stream.read()
    declaration = _DECLARATION.search(content)
    declared = webencodings.lookup(declaration[1].decode()) if declaration else None
    if declared is None or declared.name.startswith(("utf", "x-", "replacement")):
        return None
    # A page that was saved again as UTF-8 often keeps its old declaration.
    is_utf8 = not content.isascii() and content.decode(errors="ignore").encode() == content
    return None if is_utf8 else str(declared.codec_info.name)


def _collapse_spaces(paragraph: str) -> str:
    lines = (" ".join(line.split()) for line in paragraph.split(_LINE_END))
    return "\n".join(filter(None, lines))
