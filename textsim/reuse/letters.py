"""The canonical forms of many texts in one array of letters, and the way back from a letter to its text."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textsim.analysis.canonical import canonical_forms, original_spans, utf8
from textsim.errors import InputError
from textsim.reuse.spool import Spool
from textsim.runtime.bits import count_bits, lowest_bit
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import stream_threads, thread_count

MOST_LETTERS = (1 << 32) - 1  # two positions share 64 bits
SPACE = ord(" ")  # a form has one only between two digits or two Latin letters

_SURROGATES = range(0xD800, 0xE000)
_WORD = 64


class Places(NamedTuple):
    """Where each letter stands in its text, at a bit for each character."""

    counted: Array  # in words of 64 bits: whether each character of the composed texts gave a letter
    starts: Array  # each text's first bit
    shifted: dict[int, str]  # the texts that differ from their composed form, by number

    def spans(self, documents: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Turn ranges of letters, none of them empty, into slices of the texts with these numbers."""
        ranks = np.cumsum(np.bitwise_count(self.counted.view(np.uint64)), dtype=np.uint32)
        firsts, lasts = (_select(self.counted, ranks, each) - self.starts[documents] for each in (starts, ends - 1))
        stops = lasts + 1
        shifted = np.flatnonzero(np.isin(documents, list(self.shifted)))
        shifted = shifted[np.argsort(documents[shifted])]
        numbers, openers = np.unique(documents[shifted], return_index=True)
        for number, own in zip(numbers.tolist(), np.split(shifted, openers)[1:], strict=True):
            firsts[own], stops[own] = original_spans(self.shifted[number], firsts[own], stops[own])
        return firsts, stops


class Letters(NamedTuple):
    """Text i has `codes[bounds[i]:bounds[i + 1]]`. A letter's *position* is its place in `codes`."""

    codes: Array  # two bytes each, unless there are thousands of different rare letters
    bounds: Array
    places: Places
    sentence_bounds: Array  # the positions between sentences or lines, if they were asked for

    def documents_at(self, positions: Array) -> Array:
        return np.searchsorted(self.bounds, positions, "right") - 1


@kernel
def _select(words: Array, ranks: Array, wanted: Array) -> Array:
    """The place of the n-th set bit, for each n. `ranks` counts the set bits up to the end of each word."""
    places = np.empty(len(wanted), np.int64)
    for number, rank in enumerate(wanted):
        word = first_not_below(ranks, 0, len(ranks), rank + 1)
        bits = words[word]
        for _ in range(rank - (ranks[word] - count_bits(bits))):
            bits &= bits - 1
        places[number] = word * _WORD + lowest_bit(bits)
    return places


class _Batch(NamedTuple):
    codes: Array  # cut to 16 bits
    rare_places: Array
    rare_codes: Array  # those that do not fit, and the surrogates, whose codes are lent to them
    counts: Array
    sentence_ends: Array
    counted: Array  # packed
    sizes: Array
    shifted: dict[int, str]


def _reduce_batch(texts: list[str], with_sentences: bool) -> _Batch:
    forms = canonical_forms(utf8(texts))
    codes, rare = forms.codes, np.zeros(0, np.int64)
    if codes.max(initial=0) >= _SURROGATES.start:
        rare = np.flatnonzero(codes >= _SURROGATES.start)
        rare = rare[(codes[rare] < _SURROGATES.stop) | (codes[rare] > 0xFFFF)]
    is_shifted = forms.is_decomposed | (forms.sizes != np.fromiter(map(len, texts), np.int64, len(texts)))
    return _Batch(
        codes.astype(np.uint16),
        rare,
        codes[rare],
        np.diff(forms.bounds),
        np.flatnonzero(forms.ends) + 1 if with_sentences else rare[:0],
        np.packbits(forms.counted, bitorder="little"),
        forms.sizes,
        {number: texts[number] for number in np.flatnonzero(is_shifted).tolist()},
    )


class _Codes:
    """Collects letters. A rare one, such as an emoji, borrows the code of a surrogate, so that two bytes hold it."""

    def __init__(self) -> None:
        self.spool = Spool(np.uint16)
        self._borrowed: dict[int, int] = {}

    def append(self, batch: _Batch) -> None:
        numbers = [self._borrowed.setdefault(code, len(self._borrowed)) for code in batch.rare_codes.tolist()]
        if self.spool.dtype == np.uint16 and len(self._borrowed) > len(_SURROGATES):
            narrow, self.spool = self.spool.drain(), Spool(np.uint32)
            self.spool.append(narrow)
        codes, rare = batch.codes.astype(self.spool.dtype, copy=False), np.array(numbers, np.int64)
        codes[batch.rare_places] = rare + np.where(rare < len(_SURROGATES), _SURROGATES.start, 0x10000)
        self.spool.append(codes)


def read_letters(batches: Iterable[list[str]], with_sentences: bool) -> Letters:
    """Reduce texts on all cores. They are not kept, except for the few whose characters move as they are composed."""
    codes, counted, shifted = _Codes(), Spool(np.uint8), dict[int, str]()
    bounds, sentence_bounds, starts = [np.zeros(1, np.int64)], [np.zeros(1, np.int64)], [np.zeros(0, np.int64)]
    documents = letters = bits = 0
    for batch in stream_threads(lambda texts: _reduce_batch(texts, with_sentences), batches, thread_count()):
        codes.append(batch)
        bounds.append(letters + np.cumsum(batch.counts))
        sentence_bounds.append(letters + batch.sentence_ends)
        starts.append(bits + np.cumsum(batch.sizes) - batch.sizes)
        counted.append(batch.counted)
        bits += 8 * len(batch.counted)
        shifted |= {documents + number: text for number, text in batch.shifted.items()}
        documents, letters = documents + len(batch.sizes), letters + len(batch.codes)
        if letters > MOST_LETTERS:
            raise InputError(f"The texts have over {MOST_LETTERS:,} letters. Check them in parts, against each other.")
    counted.append(np.zeros(-bits % _WORD // 8, np.uint8))
    places = Places(counted.drain().view(np.int64), np.concatenate(starts), shifted)
    return Letters(codes.spool.drain(), np.concatenate(bounds), places, np.concatenate(sentence_bounds))
