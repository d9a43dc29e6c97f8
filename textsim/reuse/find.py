"""`find_reuse`: the passages of each document that stand in an earlier one, or in other documents."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from textsim.document import Documents
from textsim.engine.write.batches import batched, check_documents
from textsim.errors import InputError
from textsim.reuse import MIN_LENGTH
from textsim.reuse.letters import Letters, Places, read_letters
from textsim.reuse.spans import Joined, Spans, find_spans, join_spans
from textsim.reuse.windows import Corpus, first_occurrences
from textsim.runtime.compiler import Array
from textsim.validation import LONGEST_TEXT, check_count

_BATCH_SHARE = 0.01  # of an index's batch, so that the forms stay in the processor's cache


class Reuse(NamedTuple):
    """A passage that another document has too. Offsets count in the texts as they were given.

    Attributes:
        id: The document that reuses it.
        start: Where it starts in that text.
        end: Where it ends, so that it is `text[start:end]`.
        source_id: The first document that has it.
        source_start: Where it starts there.
        source_end: Where it ends there.
        letters: How many of its letters match the source's, layout aside.
        edits: How many small edits it spans. With none, the two passages differ only in layout.
    """

    id: str
    start: int
    end: int
    source_id: str
    source_start: int
    source_end: int
    letters: int
    edits: int


def find_reuse(
    documents: Documents, against: Documents | None = None, min_length: int = MIN_LENGTH, *, max_gap: int | None = None
) -> list[Reuse]:
    """Find every passage that a document shares with an earlier one, or with those of `against`.

    Layout is ignored, as it is for copies. The result is exact: no passage is missed, and each has been compared with
    its source letter by letter.

    Args:
        documents: Whatever `Index.add` takes, or an `Index`. Those without an id are numbered from "0".
        against: The sources, in the same form and numbered by themselves. `documents` are then not compared with each
            other.
        min_length: The fewest letters of a passage. Layout does not count, but a space between Latin words does.
        max_gap: Two passages from one source are joined if an edit of at most so many letters separates them. By
            default it is a quarter of `min_length`. With 0, every passage equals its source but for layout.

    Returns:
        The passages, in the order of the documents and of their texts. Neighbours may overlap.

    Raises:
        InputError: If a document has no text, an id is given twice, or a number is out of range.

    Example:
        >>> texts = ["무단 전재와 재배포를 금합니다.", "오늘은 맑겠습니다. 무단전재와 재배포를 금합니다"]
        >>> [(each.id, each.source_id, texts[1][each.start : each.end]) for each in find_reuse(texts, min_length=10)]
        [('1', '0', '무단전재와 재배포를 금합니다')]
    """
    if max_gap is not None:
        check_count(max_gap, "max_gap")
    found = scan(documents, against, min_length)
    ids, places, bounds, joined = found.ids, found.letters.places, found.letters.bounds, found.joined(max_gap)
    del found  # the letters make room for the result
    return list_reuse(ids, places, bounds, joined)


class Scan(NamedTuple):
    """All that is known of some documents' reuse. Documents are numbered, those of `against` first."""

    min_length: int
    ids: list[str]
    sources: int  # how many of the documents came from `against`
    letters: Letters
    corpus: Corpus
    pairs: Array  # from `first_occurrences`
    spans: Spans

    def joined(self, max_gap: int | None) -> Joined:
        gap = self.corpus.length // 4 if max_gap is None else min(max_gap, LONGEST_TEXT)
        return join_spans(self.spans, self.letters.bounds, gap)

    def reuse(self, max_gap: int | None) -> list[Reuse]:
        """What `find_reuse` returns."""
        return list_reuse(self.ids, self.letters.places, self.letters.bounds, self.joined(max_gap))


def scan(documents: Documents, against: Documents | None, min_length: int, with_sentences: bool = False) -> Scan:
    """Read the documents once, and find their spans."""
    min_length = check_count(min_length, "min_length", 1)
    source_ids, own_ids = list[str](), list[str]()
    sources = _texts(check_documents(() if against is None else against), source_ids)
    letters = read_letters(chain(sources, _texts(check_documents(documents), own_ids)), with_sentences)
    split = int(letters.bounds[len(source_ids)])
    corpus = Corpus(letters.codes, letters.bounds, min(min_length, len(letters.codes) + 1), split)
    has_sources = against is None or split > 0
    pairs = first_occurrences(corpus) if has_sources else np.zeros(0, np.uint64)
    ids = _numbered(source_ids) + _numbered(own_ids)
    return Scan(min_length, ids, len(source_ids), letters, corpus, pairs, find_spans(corpus, pairs))


def _texts(items: Iterable[object], ids: list[str]) -> Iterator[list[str]]:
    """Batches of texts. Their ids are appended to `ids`, with "" for a missing one."""
    for batch in batched(items, _BATCH_SHARE):
        ids += ["" if type(item) is str else item.id for item in batch]
        yield [item if type(item) is str else item.text for item in batch]


def _numbered(ids: list[str]) -> list[str]:
    """Fill in the missing ids as a new index would."""
    given = Counter(filter(None, ids))
    if given.total() > len(given):
        raise InputError(
            f"The id {given.most_common(1)[0][0]!r} is given twice. Make the ids unique, or leave them out."
        )
    numbers = (number for number in map(str, count()) if number not in given)
    return [id or next(numbers) for id in ids]


def list_reuse(ids: list[str], places: Places, bounds: Array, joined: Joined) -> list[Reuse]:
    """Turn spans of letters into slices of the texts. `bounds` are those of the texts' letters."""
    starts, ends = np.concatenate(joined.spans[::2]), np.concatenate(joined.spans[1::2])
    documents = np.searchsorted(bounds, starts, "right") - 1
    named = np.array(ids, object)[documents], *places.spans(documents, starts, ends)
    own, theirs = zip(*(np.split(each, 2) for each in named), strict=True)
    return list(map(Reuse._make, zip(*(each.tolist() for each in (*own, *theirs, *joined[1:])), strict=True)))
