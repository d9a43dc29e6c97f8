"""What judging needs to know of grouped documents. Their texts pass through a batch at a time, and leave digests."""

import functools
import json
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_128_digest

from textsim.analysis.batches import batches_of
from textsim.analysis.canonical import Forms, canonical_forms, utf8
from textsim.document import Document
from textsim.io.tables.columns import is_row_counter, is_title
from textsim.io.tables.table import cell_text
from textsim.runtime.compiler import Array

_BATCH_CHARACTERS = 200_000


class Members(NamedTuple):
    """An item for each document. Equal keys mean equal texts and titles, exactly or but for layout."""

    ids: list[str]
    metadata: list[dict[str, Any]]
    exact_keys: list[bytes]
    copy_keys: list[bytes]
    sizes: Array  # in characters
    letters: Array  # the length of the canonical form
    is_whole_row: Array
    sentences: Array  # the hashes of all documents' sentences and lines, if they were asked for
    sentence_counts: Array


def first_of_equals(keys: Iterable[Hashable]) -> Array:
    """For each key, the place where it first stands."""
    places: dict[Hashable, int] = {}
    return np.array([places.setdefault(key, place) for place, key in enumerate(keys)], np.int64)


def title_of(document: Document, fields: Collection[str] = ()) -> str:
    """The title and the weighted `fields` of a document, which count as part of its text."""
    metadata = document.metadata
    names = _title_names(tuple(metadata), tuple(fields))
    return " | ".join(filter(None, [cell_text(metadata[name]) for name in names])) if names else ""


@functools.lru_cache(maxsize=256)
def _title_names(names: tuple[str, ...], fields: tuple[str, ...]) -> list[str]:
    return sorted(name for name in names if name in fields or is_title(name))


def heading_of(document: Document, fields: Collection[str]) -> str:
    """What must agree beside the text: the title or, for a row that has no text column, every cell."""
    return json.dumps(document.metadata, sort_keys=True) if document.whole_row else title_of(document, fields)


def _body_of(document: Document, fields: Collection[str]) -> str:
    """The text whose sentences must not be lost. A repost may have a new title, but other fields say something."""
    others = (cell_text(document.metadata.get(name)) for name in fields if not is_title(name))
    return "\n".join([document.text, *others])


def describe_members(documents: Iterable[Document], fields: Collection[str], with_sentences: bool) -> Members:
    ids, metadata, exact_keys, copy_keys = list[str](), list[dict[str, Any]](), list[bytes](), list[bytes]()
    sizes, is_whole_row = list[int](), list[bool]()
    letters, sentences = [np.zeros(0, np.int64)], [(np.zeros(0, np.uint64), np.zeros(0, np.int64))]
    for batch in batches_of(documents, lambda document: len(document.text) + 1, _BATCH_CHARACTERS):
        texts, headings = utf8(each.text for each in batch), utf8(heading_of(each, fields) for each in batch)
        forms = canonical_forms(texts)
        exact = list(map(bytes.__add__, map(xxh3_128_digest, texts), map(xxh3_128_digest, headings)))
        reduced = map(bytes.__add__, _digests(forms), _digests(canonical_forms(headings)))
        # A row without a text column may be all figures and codes, so only an identical row replaces it.
        copy_keys += [whole if each.whole_row else key for each, whole, key in zip(batch, exact, reduced, strict=True)]
        exact_keys += exact
        ids += [each.id for each in batch]
        metadata += [each.metadata for each in batch]
        sizes += [len(each.text) for each in batch]
        is_whole_row += [each.whole_row for each in batch]
        letters.append(np.diff(forms.bounds))
        if with_sentences:
            bodies = canonical_forms(utf8(_body_of(each, fields) for each in batch)) if fields else forms
            sentences.append(bodies.sentences())
    arrays = np.array(sizes, np.int64), np.concatenate(letters), np.array(is_whole_row, bool)
    return Members(ids, metadata, exact_keys, copy_keys, *arrays, *map(np.concatenate, zip(*sentences, strict=True)))


def _digests(forms: Forms) -> list[bytes]:
    data = forms.codes.tobytes()
    return [xxh3_128_digest(data[start:end]) for start, end in pairwise((4 * forms.bounds).tolist())]


def count_conflicts(pairs: Iterable[tuple[Mapping[str, Any], Mapping[str, Any]]]) -> Counter[str]:
    """For each field, in how many pairs of metadata it differs. A row's running number is no conflict."""
    counts = Counter(
        name
        for one, other in pairs
        if one != other
        for name in one.keys() | other.keys()
        if one.get(name) != other.get(name)
    )
    return Counter({name: count for name, count in counts.items() if not is_row_counter(name)})
