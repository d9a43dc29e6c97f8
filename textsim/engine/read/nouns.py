"""How common each whole noun is in an index, from a sample of its documents."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.batches import batches_of
from textsim.analysis.compounds import Compounds
from textsim.document import Document
from textsim.runtime.compiler import Array
from textsim.vectors.matrices import count_rows

SAMPLE_SIZE = 4_000_000  # in the units of `size_of`
_OVERHEAD = 40


def size_of(document: Document) -> int:
    """The work of counting a document's nouns, in characters."""
    return len(document.text) + _OVERHEAD


class NounSample:
    """Documents drawn at random, with the number of them that have each noun. A small index is whole in it.

    `numbers` are the live documents in their order, and `stream` reads some of them.
    """

    def __init__(self, analyzer: Analyzer, numbers: Array, stream: Callable[[Array], Iterator[Document]]) -> None:
        drawn = np.random.default_rng(0).choice(numbers, min(len(numbers), SAMPLE_SIZE // _OVERHEAD), replace=False)
        documents = next(batches_of(stream(drawn), size_of, SAMPLE_SIZE), [])
        self.compounds, self.ids = Compounds(analyzer), {document.id for document in documents}
        self.frequencies = Counter[str]()
        for batch in self.compounds([document.text for document in documents]):
            columns = count_rows(batch, {noun: place for place, noun in enumerate(batch.vocabulary)}).indices
            self.frequencies.update(dict(zip(batch.vocabulary, np.bincount(columns).tolist(), strict=True)))
