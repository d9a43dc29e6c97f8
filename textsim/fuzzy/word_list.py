"""A list of words with their frequencies, held as arrays."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from textsim.analysis.codepoints import LINE_BREAK, encode, encode_lines
from textsim.analysis.folding import folding
from textsim.analysis.spans import gather_groups, number_spans
from textsim.errors import InputError
from textsim.fuzzy.jamo import Lines
from textsim.runtime.compiler import Array
from textsim.validation import check_collection, check_text

_HIGHEST_FREQUENCY = 2**53
_FOLDED = re.compile("[가-힣ㄱ-ㅣa-z0-9 ]*")  # text that needs no folding; ten times faster to test than to fold


# The folded words, which are distinct and are matched; the words as they are shown; and their frequencies.
WordList = tuple[Lines, Lines, Array]


def fold(text: str) -> str:
    """Fold case and width, and compose Hangul."""
    return text if _FOLDED.fullmatch(text) else folding(True)(text)


def list_strings(words: Iterable[str]) -> list[str]:
    """Check that the words are strings, and list them."""
    check_collection(words, "words")
    listed = list(words)
    if set(map(type, listed)) - {str}:
        for place, word in enumerate(listed):
            check_text(word, f"Word {place}")
    return listed


def _check_frequencies(frequencies: Iterable[int], count: int) -> Array:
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
    return gather_groups(*lines, rows, np.arange(len(rows) + 1))


def _numbered(lines: Lines) -> tuple[Array, Array]:
    """A number for each line, which equal ones share, and the first line of each number."""
    codes, bounds = lines[0], lines[1].astype(np.int32)  # a span takes in its line break, so that none is empty
    return number_spans(codes, bounds[:-1], bounds[1:], np.zeros(len(bounds) - 1, np.uint8))


def _merge_equal(folded: Lines, written: Lines, frequencies: Array) -> WordList:
    """Words that fold alike become one, written as the most frequent of its forms."""
    numbers, firsts = _numbered(folded)
    if len(firsts) == len(numbers):
        return folded, written, frequencies
    distinct, totals = _chosen(folded, firsts), np.bincount(numbers, frequencies).astype(np.int64)
    if written is folded:
        return distinct, distinct, totals
    forms, form_rows = _numbered(written)
    form_rows = form_rows[np.argsort(-np.bincount(forms, frequencies), kind="stable")]
    commonest = form_rows[np.unique(numbers[form_rows], return_index=True)[1]]
    return distinct, _chosen(written, commonest), totals


def collect_words(words: Iterable[str] | Mapping[str, int], frequencies: Iterable[int] | None) -> WordList:
    """Check the arguments of `TermLookup`, and make its word list."""
    if isinstance(words, Mapping):
        if frequencies is not None:
            raise InputError("words is a mapping, which holds the frequencies already. Leave out frequencies.")
        frequencies = words.values()
    listed = list_strings(words)
    if isinstance(frequencies, Mapping):
        frequencies = [frequencies.get(word, 0) for word in listed]
    counts = np.ones(len(listed), np.int64) if frequencies is None else _check_frequencies(frequencies, len(listed))
    written, folded = encode_lines(listed), folding(True).encode(listed)
    if np.count_nonzero(written[0] == LINE_BREAK) != len(listed):
        broken = next(word for word in listed if "\n" in word)
        raise InputError(f"The word {broken[:50]!r} holds a line break. Strip it, or split the word there.")
    return _merge_equal(folded, folded if np.array_equal(written[0], folded[0]) else written, counts)


def words_of_lines(text: str, counts: Array) -> WordList:
    """Check the arguments of `TermLookup.from_lines`, and make its word list."""
    if check_text(text, "lines") and not text.endswith("\n"):
        raise InputError("The last word of lines is not closed. End it with a line break.")
    codes = encode(text)
    starts_line = np.ones(len(codes) + 1, bool)
    np.equal(codes, LINE_BREAK, out=starts_line[1:])
    lines = codes, np.flatnonzero(starts_line)
    return lines, lines, _check_frequencies(counts, len(lines[1]) - 1)
