"""A list of words with their frequencies, held as arrays."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from textsim.analysis.checks import check_collection, check_text
from textsim.analysis.codepoints import LINE_BREAK, encode, encode_lines
from textsim.analysis.folding import folding
from textsim.analysis.spans import gather_groups, number_spans
from textsim.errors import InputError
from textsim.fuzzy.spelling import Lines
from textsim.runtime.compiler import Array

_HIGHEST_FREQUENCY = 2**53


class WordList(NamedTuple):
    folded: Lines  # what is matched; all differ
    written: Lines  # what is shown
    frequencies: Array


def fold(text: str) -> str:
    return folding(True)(text)


def fold_all(texts: list[str]) -> Lines:
    return Lines(*folding(True).encode(texts))


def list_strings(words: Any) -> list[str]:
    check_collection(words, "words")
    listed = list(words)
    if set(map(type, listed)) - {str}:
        for place, word in enumerate(listed):
            check_text(word, f"Word {place}")
    return listed


def _check_frequencies(frequencies: Any, count: int) -> Array:
    check_collection(frequencies, "frequencies")
    values = frequencies if isinstance(frequencies, np.ndarray) else list(frequencies)
    if len(values) != count:
        raise InputError(f"There are {count:,} words and {len(values):,} frequencies. Give one for each word.")
    try:
        numbers = np.asarray(values)
    except ValueError:  # rows of unequal lengths
        numbers = np.asarray(None)
    if numbers.ndim == 1 and numbers.dtype.kind in "iuf":
        in_range = not count or (numbers.min().item() >= 0 and numbers.max().item() <= _HIGHEST_FREQUENCY)
        if in_range and (numbers.dtype.kind != "f" or not (numbers % 1).any()):
            return numbers.astype(np.int64)
    raise InputError("Each frequency must be a whole number from 0 to 2**53. Give counts, or scale and round shares.")


def _chosen(lines: Lines, rows: Array) -> Lines:
    return Lines(*gather_groups(lines.codes, lines.bounds, rows, np.arange(len(rows) + 1)))


def _merge_equal(words: WordList) -> WordList:
    """Words that fold alike become one, written as the most frequent of its forms."""

    def numbered(lines: Lines) -> tuple[Array, Array]:
        bounds = lines.bounds.astype(np.int32)  # a span takes in its line break, so that none is empty
        return number_spans(lines.codes, bounds[:-1], bounds[1:], np.zeros(len(bounds) - 1, np.uint8))

    numbers, firsts = numbered(words.folded)
    if len(firsts) == len(numbers):
        return words
    totals = np.bincount(numbers, words.frequencies).astype(np.int64)
    folded = _chosen(words.folded, firsts)
    if words.written is words.folded:
        return WordList(folded, folded, totals)
    forms, form_rows = numbered(words.written)
    form_rows = form_rows[np.argsort(-np.bincount(forms, words.frequencies), kind="stable")]
    commonest = form_rows[np.unique(numbers[form_rows], return_index=True)[1]]
    return WordList(folded, _chosen(words.written, commonest), totals)


def collect_words(words: Iterable[str] | Mapping[str, int], frequencies: Iterable[int] | None) -> WordList:
    if isinstance(words, Mapping):
        if frequencies is not None:
            raise InputError("words is a mapping, which holds the frequencies already. Leave out frequencies.")
        frequencies = words.values()
    listed = list_strings(words)
    if isinstance(frequencies, Mapping):
        frequencies = [frequencies.get(word, 0) for word in listed]
    counts = np.ones(len(listed), np.int64) if frequencies is None else _check_frequencies(frequencies, len(listed))
    written, folded = Lines(*encode_lines(listed)), fold_all(listed)
    if np.count_nonzero(written.codes == LINE_BREAK) != len(listed):
        broken = next(word for word in listed if "\n" in word)
        raise InputError(f"The word {broken[:50]!r} holds a line break. Strip it, or split the word there.")
    return _merge_equal(WordList(folded, folded if np.array_equal(written.codes, folded.codes) else written, counts))


def words_of_lines(text: str, counts: Array) -> WordList:
    if check_text(text, "lines") and not text.endswith("\n"):
        raise InputError("The last word of lines is not closed. End it with a line break.")
    codes = encode(text)
    starts_line = np.ones(len(codes) + 1, bool)
    np.equal(codes, LINE_BREAK, out=starts_line[1:])
    lines = Lines(codes, np.flatnonzero(starts_line))
    return WordList(lines, lines, _check_frequencies(counts, len(lines.bounds) - 1))
