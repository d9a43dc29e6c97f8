"""What a search returns."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from textsim.document import Entry, first_title, stored_metadata, titles_in
from textsim.extras import import_pandas

if TYPE_CHECKING:
    import pandas


class TermScore(NamedTuple):
    """One term's share of a hit's score.

    Attributes:
        term: The term.
        score: Its share.
        kind: "morph", "bigram" or "variant". Or, with an empty `term`, "phrase" for a title that has the whole query,
            and "dense" for the share of the vectors.
        field: "text", or the weighted field in which it matched.
    """

    term: str
    score: float
    kind: str
    field: str


class Evidence(Protocol):
    """Says why a query found a hit."""

    def highlights(self, text: str) -> list[tuple[int, int]]: ...

    def field_highlights(self, hit: "Hit") -> dict[str, list[tuple[int, int]]]: ...

    def explain(self, hit: "Hit") -> list[TermScore]: ...

    def best_passage(self, text: str) -> "tuple[Sequence[int], Evidence]":
        """The span of the passage that answers best, as `Passage` takes it, and the evidence for that passage."""


class _Settled(NamedTuple):
    """Evidence that is already worked out, so that pickling a hit does not pickle the index."""

    spans: list[tuple[int, int]]
    shares: list[TermScore]
    field_spans: dict[str, list[tuple[int, int]]]
    passage: "tuple[Sequence[int], Evidence] | None" = None

    def highlights(self, text: str) -> list[tuple[int, int]]:
        return list(self.spans)

    def field_highlights(self, hit: "Hit") -> dict[str, list[tuple[int, int]]]:
        return {name: list(spans) for name, spans in self.field_spans.items()}

    def explain(self, hit: "Hit") -> list[TermScore]:
        return list(self.shares)

    def best_passage(self, text: str) -> "tuple[Sequence[int], Evidence]":
        from textsim.search.splitter import split_passages

        return self.passage or (split_passages([text]).best_span(), self)


NO_EVIDENCE = _Settled([], [], {})


class Hit:
    """A document that a search found. Searches make hits; there is no need to make one yourself.

    Args:
        entry: The stored id, text, metadata, source and location.
        score: The document's score.
        evidence: What works out the highlights and the explanation.

    Attributes:
        id: The document's id.
        text: Its whole text.
        score: How well it matches. Higher is better.
        source: The path of the file that it was read from, or None.
        location: Its place in that file, such as "row 12", or None.
        collapsed: The sorted ids of the near-duplicates that it stands for, if the search had `collapse=True`.

    Example:
        >>> from textsim import Index
        >>> index = Index()
        >>> _ = index.add(["배송이 빨라요", "김치가 맵다"])
        >>> hit = index.search("배송")[0]
        >>> hit.id, [hit.text[start:end] for start, end in hit.highlights]
        ('0', ['배송'])
    """

    __slots__ = ("_evidence", "_metadata", "_passage", "collapsed", "id", "location", "score", "source", "text")
    _metadata: Any  # JSON, until it is asked for
    _passage: tuple[Sequence[int], Evidence]  # not set until it is asked for

    def __init__(self, entry: Entry, score: float, evidence: Evidence) -> None:
        self.id, self.text, self._metadata, self.source, self.location = entry
        self.score, self._evidence = score, evidence
        self.collapsed: list[str] = []

    @property
    def metadata(self) -> dict[str, Any]:
        """The document's metadata. Changing it does not change the index."""
        if not isinstance(self._metadata, dict):
            self._metadata = stored_metadata(self.id, self._metadata)
        return self._metadata

    @metadata.setter
    def metadata(self, values: dict[str, Any]) -> None:
        self._metadata = values

    @property
    def highlights(self) -> list[tuple[int, int]]:
        """The slices of `text` that match the query, in order and without overlap."""
        return self._evidence.highlights(self.text)

    @property
    def field_highlights(self) -> dict[str, list[tuple[int, int]]]:
        """For each weighted field that matches the query, the slices of its value. A list counts as an item a line."""
        return self._evidence.field_highlights(self)

    @property
    def title(self) -> str | None:
        """The metadata's `title`, in any letter case, or its `제목`. None if it has neither."""
        return first_title(self.metadata)

    @property
    def title_highlights(self) -> list[tuple[int, int]]:
        """The slices of `title` that match the query. There are none unless the title is searched."""
        names = list(titles_in(self.metadata))
        return self.field_highlights.get(names[0], []) if names else []

    @property
    def passage(self) -> "Passage":
        """The part of `text` that best answers the query, with the hit's score. A short text is one passage."""
        if not hasattr(self, "_passage"):
            self._passage = self._evidence.best_passage(self.text)
        span, evidence = self._passage
        return Passage((self.id, self.text, self._metadata, self.source, self.location), span, self.score, evidence)

    def explain(self) -> list[TermScore]:
        """Say what each term gave to the score.

        Returns:
            The shares, largest first. They add up to the score.
        """
        return self._evidence.explain(self)

    def to_dict(self) -> dict[str, Any]:
        """Give the hit as values that JSON can hold.

        Returns:
            Its `id`, `score`, `text`, `metadata`, `source`, `location`, `title`, `collapsed`, `highlights`,
            `title_highlights` and `field_highlights`; and the `start`, `end`, `text`, `section` and `highlights` of its
            `passage`.
        """
        names = ("id", "score", "text", "metadata", "source", "location", "title", "collapsed")
        own = {name: getattr(self, name) for name in (*names, "highlights", "title_highlights", "field_highlights")}
        passage, of_passage = self.passage, ("start", "end", "text", "section", "highlights")
        return own if passage is self else own | {"passage": {name: getattr(passage, name) for name in of_passage}}

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        slots = {*Hit.__slots__, *self.__slots__} - {"_passage"}
        return None, {name: getattr(self, name) for name in slots} | {"_evidence": self._settled()}

    def _settled(self) -> _Settled:
        passage = self.passage._settled()
        return _Settled(self.highlights, self.explain(), passage.field_spans, (self._passage[0], passage))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Hit):
            return NotImplemented
        return (self.id, self.score, self.text, self.metadata) == (other.id, other.score, other.text, other.metadata)

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __repr__(self) -> str:
        text = self.text if len(self.text) <= 60 else f"{self.text[:59]}…"
        return f"Hit(id={self.id!r}, score={self.score:.4f}, text={text!r})"


class Passage(Hit):
    """A range of a document's text, from `Hit.passage` or `Index.passages`. It has all that a hit has.

    Args:
        entry: The document's stored id, text, metadata, source and location.
        span: The passage's start and end in that text, and those of its section's heading.
        score: How well it matches.
        evidence: What works out the highlights and the explanation.

    Attributes:
        id: The document's id.
        start: Where it starts in the document's text.
        end: Where it ends there.
        text: That slice of the document's text. `highlights` are slices of this.
        section: The heading that it stands under, or None.
        location: The document's place in its file, such as "page 3", or else the section.

    Example:
        >>> from textsim import Index
        >>> index = Index()
        >>> _ = index.add(["# 입주\\n" + "열쇠는 관리실에서 받는다. " * 40 + "\\n# 퇴거\\n보증금은 그날 돌려준다."])
        >>> passage = index.search("보증금")[0].passage
        >>> passage.section, passage.start, passage.highlights
        ('퇴거', 606, [(5, 8)])
    """

    __slots__ = ("end", "section", "start")

    def __init__(self, entry: Entry, span: Sequence[int], score: float, evidence: Evidence) -> None:
        id, text, metadata, source, location = entry
        self.start, self.end, heading_start, heading_end = span
        self.section = text[heading_start:heading_end].strip("#* \t") or None
        super().__init__((id, text[self.start : self.end], metadata, source, location or self.section), score, evidence)

    @property
    def passage(self) -> "Passage":
        """Itself."""
        return self

    def to_dict(self) -> dict[str, Any]:
        """Give the passage as values that JSON can hold.

        Returns:
            What a hit gives, with `start`, `end` and `section`.
        """
        return super().to_dict() | {"start": self.start, "end": self.end, "section": self.section}

    def _settled(self) -> _Settled:
        return _Settled(self.highlights, self.explain(), self.field_highlights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Passage) and self.start == other.start and super().__eq__(other)

    def __hash__(self) -> int:
        return hash((self.id, self.start))

    def __repr__(self) -> str:
        return f"Passage(start={self.start}, end={self.end}, {super().__repr__().removeprefix('Hit(')}"


def highlights_between(hit: Hit, start: int, end: int) -> list[tuple[int, int]]:
    """A fresh hit's highlights in one part of its text. No other part is read."""
    return [(first + start, last + start) for first, last in hit._evidence.highlights(hit.text[start:end])]


class Expansion(NamedTuple):
    """Something that was searched for beside what was typed.

    Attributes:
        typed: The word or phrase of the query.
        searched: What was added for it.
        reason: "spelling" (the word occurs nowhere), "fuzzy", "synonym" or "prefix".
    """

    typed: str
    searched: str
    reason: str


class Hits(list[Hit]):
    """The result of `Index.search`: a list of hits, best first, that also counts all the matches.

    Args:
        hits: The hits.
        expansions: What was searched for beside the query.
        suggest: Works out `did_you_mean`, when that is first asked for.
        count: Works out `total`, likewise.
        facets: The counts of the fields that were asked for.

    Attributes:
        expansions: What was searched for beside the query, and why.
        facets: For each field that was asked for, how many of all the matches have each value or `Range`.

    Example:
        >>> from textsim import Index
        >>> index = Index()
        >>> _ = index.add(["배송이 빨라요", "김치가 맵다"])
        >>> hits = index.search("김치")
        >>> len(hits), hits.total, hits.corrections
        (1, 1, {})
    """

    def __init__(
        self,
        hits: Iterable[Hit] = (),
        expansions: Iterable[Expansion] = (),
        suggest: Callable[[], str | None] | None = None,
        count: Callable[[], int] | None = None,
        facets: dict[str, dict[str | int | float, int]] | None = None,
    ) -> None:
        super().__init__(hits)
        self.expansions, self._suggest = list(expansions), suggest
        self._count, self.facets = count, facets or {}

    @functools.cached_property
    def total(self) -> int:
        """The exact number of documents that match, before any are collapsed. It is counted when first asked for."""
        return self._count() if self._count else len(self)

    @property
    def corrections(self) -> dict[str, str]:
        """Each misspelt word that occurs nowhere, with the near word that was searched for too."""
        return {each.typed: each.searched for each in self.expansions if each.reason == "spelling"}

    @functools.cached_property
    def did_you_mean(self) -> str | None:
        """The query with near words in place of rare ones, and of absent real or required ones. It is only offered."""
        return self._suggest() if self._suggest else None

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each hit.

        Returns:
            The columns `id`, `score`, `text`, `source` and `location`, and one for each field of the metadata. A field
            that has one of those names becomes `metadata.NAME`.

        Raises:
            InputError: If pandas is not installed.
        """
        own = ("id", "score", "text", "source", "location")
        columns = {name: [getattr(hit, name) for hit in self] for name in own}
        for field in dict.fromkeys(field for hit in self for field in hit.metadata):
            name = field
            while name in columns:
                name = f"metadata.{name}"
            columns[name] = [hit.metadata.get(field) for hit in self]
        return import_pandas().DataFrame(columns)

    def __getstate__(self) -> dict[str, Any]:
        settled = {name: getattr(self, name) for name in ("expansions", "did_you_mean", "total", "facets")}
        return settled | {"_suggest": None, "_count": None}


class Passages(list[Passage]):
    """The result of `Index.passages`: a list of passages, best first, that also says what was added to the query.

    Args:
        passages: The passages.
        expansions: What was searched for beside the query.

    Attributes:
        expansions: What was searched for beside the query, and why.
    """

    def __init__(self, passages: Iterable[Passage] = (), expansions: Iterable[Expansion] = ()) -> None:
        super().__init__(passages)
        self.expansions = list(expansions)

    @property
    def corrections(self) -> dict[str, str]:
        """Each misspelt word that occurs nowhere, with the near word that was searched for too."""
        return Hits((), self.expansions).corrections


@dataclass(frozen=True)
class Rankings:
    """The result of `Index.search_many`. Iterating gives each query's ids and scores.

    Attributes:
        ids: For each query, the ids of its hits, best first.
        scores: For each query, the scores of those hits.

    Example:
        >>> from textsim import Index
        >>> index = Index()
        >>> _ = index.add(["배송이 빨라요", "김치가 맵다"])
        >>> index.search_many(["김치", "배송"]).ids
        [['1'], ['0']]
    """

    ids: list[list[str]]
    scores: list[list[float]]

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[tuple[list[str], list[float]]]:
        return zip(self.ids, self.scores, strict=True)
