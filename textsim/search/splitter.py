"""Cut texts into passages: ranges of up to 500 characters that end where a section, a paragraph or a sentence does.

Each place where a passage could start gets a rank. A passage then runs to the best such place within its reach.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsim.analysis.canonical import BLANK, LINE_END, SENTENCE_END, find_boundaries
from textsim.analysis.codepoints import encode_lines
from textsim.runtime.buffers import doubled
from textsim.runtime.compiler import Array, helper, inline, kernel

LONGEST_PASSAGE = 500
_SHORT_PASSAGE = 150  # a shorter one is made only to keep a sentence whole, or to start at a Markdown heading
_OVERLAP = 200  # the most that a passage repeats of the one before, where a paragraph had to be cut
_LONGEST_HEADING, _LONGEST_MARKDOWN_HEADING, _MOST_HEADING_LINES = 40, 200, 3

# The ranks of the places before which a text can be cut. `_EARLY` is that of a good cut which comes too soon.
_NO_CUT, _AFTER_HEADING, _WORD, _EARLY, _LINE, _SENTENCE, _PARAGRAPH, _SECTION, _MARKDOWN = range(9)
_START, _END, _IS_HEADING = range(3)  # the columns of a table of lines
_HASH, _QUESTION, _RETURN = map(ord, "#?\r")
_BULLETS = tuple(map(ord, "-*|·•※"))


class Split(NamedTuple):
    """The passages of some texts, in order. A blank text has none."""

    owners: Array  # by passage: its text's place among the texts
    spans: Array  # by passage: its start and end, and those of its section's heading, which may be empty

    def best_span(self, scores: Array | None = None) -> list[int]:
        """Of one text's passages, the first with the highest score. A blank text gets an empty one."""
        return list(self.spans[0 if scores is None else scores.argmax()].tolist()) if len(self.spans) else [0] * 4

    def texts(self, whole_texts: Sequence[str]) -> list[str]:
        columns = self.owners.tolist(), self.spans[:, 0].tolist(), self.spans[:, 1].tolist()
        return [whole_texts[owner][start:end] for owner, start, end in zip(*columns, strict=True)]


@inline
def _is_blank(kind: int) -> bool:
    return BLANK <= kind <= LINE_END


@helper
def _rank_cuts(codes: Array, kinds: Array, start: int, end: int, ranks: Array, lines: Array) -> int:
    """Rank the start of each word of a trimmed text, and list its lines. Returns their number."""
    count, last, breaks = 0, start, 0  # `last` is the latest character that is no blank
    lines[0, _START] = start
    for place in range(start + 1, end):
        kind = kinds[np.uint64(place)]
        if _is_blank(kind):
            breaks += kind == LINE_END and not (codes[place] == _RETURN and kinds[place + 1] == LINE_END)
            continue
        follows_sentence = kinds[np.uint64(last)] == SENTENCE_END
        if breaks:
            ranks[place] = _PARAGRAPH if follows_sentence or breaks > 1 else _LINE
            lines[count, _END], lines[count + 1, _START] = last + 1, place
            count += 1
        else:
            ranks[np.uint64(place)] = _SENTENCE if follows_sentence else _WORD * (place > last + 1)
        last, breaks = place, 0
    lines[count, _END] = end
    return count + 1


@helper
def _is_markdown_heading(codes: Array, kinds: Array, start: int, end: int) -> bool:
    after = start
    while codes[after] == _HASH:
        after += 1
    return bool(start < after < end and kinds[after] == BLANK and end - start <= _LONGEST_MARKDOWN_HEADING)


@helper
def _looks_like_heading(codes: Array, kinds: Array, start: int, end: int) -> bool:
    """A short line that is no item of a list, and no sentence but perhaps a question."""
    is_sentence = kinds[end - 1] == SENTENCE_END and codes[end - 1] != _QUESTION
    return end - start <= _LONGEST_HEADING and not is_sentence and codes[start] not in _BULLETS


@helper
def _mark_headings(codes: Array, kinds: Array, lines: Array, ranks: Array) -> None:
    """Keep each heading with what follows it. Many short lines in a row are a table, whose last may be a heading."""
    run = 0  # the lines in a row, up to this one, that look like headings
    for line in range(len(lines)):
        start, end = lines[line, _START], lines[line, _END]
        lines[line, _IS_HEADING] = _is_markdown_heading(codes, kinds, start, end)
        if lines[line, _IS_HEADING]:
            ranks[start], run = _MARKDOWN, 0
        elif _looks_like_heading(codes, kinds, start, end):
            run += 1
        elif run:
            length = lines[line - 1, _END] - lines[line - 1, _START]
            stands_out = ranks[start] == _PARAGRAPH or 2 * (end - start) > 3 * length  # unlike a wrapped line
            if run <= _MOST_HEADING_LINES and stands_out and ranks[lines[line - run, _START]] != _LINE:
                for heading in range(line - run, line):
                    ranks[lines[heading, _START]], lines[heading, _IS_HEADING] = _SECTION, True
            else:
                ranks[start] = _WORD
            run = 0
    for line in range(len(lines) - 1):
        if lines[line, _IS_HEADING]:
            for place in range(lines[line, _START] + 1, lines[line + 1, _START] + 1):
                ranks[place] = min(ranks[place], _AFTER_HEADING)


@helper
def _best_cut(kinds: Array, ranks: Array, start: int, covered: int, end: int) -> tuple[int, int]:
    """Where the passage from `start` ends, and where the text goes on. It reaches beyond what is `covered`."""
    best, best_end, best_next = _NO_CUT, 0, 0
    place = last_end = covered + 1
    while place < end:
        if not _is_blank(kinds[np.uint64(place)]):
            rank, is_short = ranks[np.uint64(place)], last_end - start < _SHORT_PASSAGE
            if rank == _MARKDOWN or (rank == _SECTION and not is_short):
                return last_end, place
            rank = min(rank, _EARLY if rank >= _LINE else _AFTER_HEADING) if is_short else rank
            if rank >= best:
                best, best_end, best_next = rank, last_end, place
            if place - start >= LONGEST_PASSAGE:
                return best_end, best_next
            last_end = place + 1
        place += 1
    return end, end


@helper
def _overlapping_start(ranks: Array, start: int, following: int, end: int) -> int:
    """After a cut between two sentences of a paragraph, go back over as many as leave room for the next one."""
    sentence_end = following + 1
    while sentence_end < min(end, following + LONGEST_PASSAGE) and ranks[sentence_end] < _SENTENCE:
        sentence_end += 1
    earliest = following
    for place in range(following, max(start, following - _OVERLAP - 1, sentence_end - LONGEST_PASSAGE - 1), -1):
        if ranks[place] > _SENTENCE:
            break
        earliest = place if ranks[place] == _SENTENCE else earliest
    return earliest


@kernel
def _split(codes: Array, bounds: Array, kinds: Array, lines: Array) -> Array:
    """For each passage in turn: its text's place, and its row of `Split.spans`. `lines` has room for all lines."""
    ranks, found, size = np.zeros(len(codes), np.uint8), np.empty(5 * len(bounds), np.int32), 0
    for text in range(len(bounds) - 1):
        origin = start = bounds[text]
        end = bounds[text + 1] - 1
        while start < end and _is_blank(kinds[start]):
            start += 1
        while start < end and _is_blank(kinds[end - 1]):
            end -= 1
        line_count = _rank_cuts(codes, kinds, start, end, ranks, lines) if end - start > LONGEST_PASSAGE else 0
        _mark_headings(codes, kinds, lines[:line_count], ranks)
        line, covered, heading_start, heading_end = 0, start, origin, origin
        while covered < end:
            while line < line_count and (
                lines[line, _START] <= start or (lines[line, _IS_HEADING] and lines[line - 1, _IS_HEADING])
            ):
                if lines[line, _IS_HEADING]:
                    heading_start, heading_end = lines[line, _START], lines[line, _END]
                line += 1
            stop, covered = _best_cut(kinds, ranks, start, covered, end) if line_count else (end, end)
            found = doubled(found) if size + 5 > len(found) else found
            found[size], found[size + 1], found[size + 2] = text, start - origin, stop - origin
            found[size + 3], found[size + 4] = heading_start - origin, heading_end - origin
            size += 5
            start = _overlapping_start(ranks, start, covered, end) if ranks[covered] == _SENTENCE else covered
    return found[:size]


def split_passages(texts: Sequence[str]) -> Split:
    """Every character but blanks is in a passage. A text that fits in one is not cut."""
    codes, bounds = encode_lines(texts)
    kinds = find_boundaries(codes)
    lines = np.empty((np.count_nonzero(kinds == LINE_END), 3), np.int64)
    found = _split(codes, bounds, kinds, lines).reshape(-1, 5)
    return Split(found[:, 0].copy(), found[:, 1:].copy())
