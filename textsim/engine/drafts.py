"""Analyse a batch of documents into a segment that lacks only its rows and term numbers. No SQL, so any thread can."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.codepoints import LINE_BREAK
from textsim.analysis.pipeline import Analysis
from textsim.analysis.spans import gather_groups
from textsim.runtime.compiler import Array, kernel
from textsim.store.codec import Payloads, encode_payloads
from textsim.store.segments import WordCounts
from textsim.vectors.counting import count_tokens


class FieldDraft(NamedTuple):
    vocabulary: list[str]
    morphs: Payloads  # keyed by place in the vocabulary
    bigrams: Payloads


class Draft(NamedTuple):
    order: Array  # for each position in the segment, the document's place in the batch
    lengths: Array
    fields: list[FieldDraft]
    words: list[WordCounts]


@kernel
def _distinct_counts(numbers: Array, bounds: Array, vocabulary_size: int) -> Array:
    last_text, counts = np.zeros(vocabulary_size, np.int32), np.zeros(len(bounds) - 1, np.int32)
    for text in range(len(counts)):
        for number in numbers[bounds[text] : bounds[text + 1]]:
            counts[text] += last_text[np.uint64(number)] != text + 1
            last_text[np.uint64(number)] = text + 1
    return counts


def segment_order(distinct_terms: Array) -> tuple[Array, Array]:
    """The documents by size, and the position of each. Among neighbours of like size, ranking's bounds are tight."""
    order = np.argsort(np.minimum(distinct_terms, 0xFFFF).astype(np.uint16), kind="stable")
    positions = np.empty(len(order), np.int32)
    positions[order] = np.arange(len(order))
    return order, positions


def word_counts(analysis: Analysis, sign: int = 1) -> WordCounts:
    """Sorted by their last bytes. In the order of the text, they would spell it out after it has been deleted."""
    words = analysis.words()
    data = np.frombuffer(bytearray(words.lines, "utf-8", "surrogatepass"), np.uint8)
    bounds = np.concatenate([[0], np.flatnonzero(data == LINE_BREAK) + 1])
    endings = data[bounds[1:] - 2].astype(np.uint16) << 8 | data[np.maximum(bounds[1:] - 3, bounds[:-1])]
    order = np.argsort(endings, kind="stable").astype(np.int32)
    lines = gather_groups(data, bounds, order, np.array([0, len(order)]))[0]
    return WordCounts(lines.tobytes(), sign * words.counts[order])


def draft_segment(analyzer: Analyzer, field_texts: Sequence[Sequence[str]]) -> Draft:
    lengths, fields, words = [], list[FieldDraft](), []
    for texts in field_texts:
        analysis = analyzer.analyze(texts)
        vocabulary, numbers, bounds = analysis.terms
        if not fields:
            order, positions = segment_order(_distinct_counts(numbers, bounds, len(vocabulary)))
        bigrams = analysis.bigrams()[:2] if analyzer.bigrams else (numbers[:0], np.zeros_like(bounds))
        words.append(word_counts(analysis))
        del analysis  # the largest arrays, and sorting needs room
        spaces = (numbers, bounds), bigrams
        lengths += [np.diff(space_bounds)[order] for _, space_bounds in spaces]
        morphs, pairs = (
            encode_payloads(count_tokens(tokens, ends, positions, by_text=False)) for tokens, ends in spaces
        )
        fields.append(FieldDraft(vocabulary, morphs, pairs))
    return Draft(order, np.array(lengths, np.int32), fields, words)
