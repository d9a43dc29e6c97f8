"""The documents that have every content word of a query, or of a clause, in any form by which it ranks."""

import functools
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.bigrams import bigrams_of
from textsim.analysis.pipeline import Analysis
from textsim.analysis.variants import END, FORM, KIND, START, TOKEN
from textsim.engine.query.document_sets import DocumentSet, Texts, in_commit
from textsim.engine.read.reader import Reader
from textsim.runtime.compiler import Array
from textsim.search.docsets import documents_with_words, has_bit
from textsim.search.emphasis import LIGHT_WORDS
from textsim.search.ranker import LexicalRanker, Run
from textsim.search.results import Expansion
from textsim.search.weights import AnalyzedQueries
from textsim.vectors.counts import BIGRAMS, CHANNEL_SHIFT, CHANNELS_PER_FIELD, MORPHS, VARIANTS

SYLLABLES = re.compile("[가-힣]{2,}")
_SPACED_FROM = 3  # syllables. Two meet across a space by mere chance
_HAN_OR_KANA = re.compile("[\u3005\u3041-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]")

Form = Sequence[str]  # terms that together stand for a word


def with_every_word(
    reader: Reader, analysis: Analysis, ranker: LexicalRanker, expansions: Sequence[Expansion]
) -> DocumentSet | None:
    """`match="all"`, for words that are part of the ranker's query. None if there are none."""
    words = Words(reader, analysis, ranker.analyzed, expansions)
    fields = [field for field, weight in enumerate([1.0, *reader.state.fields.values()]) if weight]
    return words.documents(ranker.runs, fields) if words else None


def opens_a_word(text: str, word: str) -> bool:
    """Whether a written word of the text opens with this one. A longer Korean word may be spaced otherwise."""
    may_be_spaced = len(word) >= _SPACED_FROM and SYLLABLES.fullmatch(word)
    opening = word[0] if may_be_spaced else word
    start = text.find(opening)  # compiling a pattern would take longer than most searches
    while start >= 0:
        is_inside = start > 0 and (text[start - 1].isalnum() or text[start - 1] == "_")
        if not is_inside and "".join(text[start : start + 2 * len(word)].split()).startswith(word):
            return True
        start = text.find(opening, start + 1)
    return False


class Words:
    """The content words of one text, which is part of what is `searched`.

    A word may come as itself, as a variant that covers it, as something that was searched for beside it or, since Okt
    misreads some (문서일까), as two or more syllables that open a written word.
    """

    def __init__(
        self, reader: Reader, analysis: Analysis, searched: AnalyzedQueries, expansions: Sequence[Expansion] = ()
    ) -> None:
        self._reader, self._forms = reader, _forms_by_word(reader.analyzer, analysis, searched, expansions)
        self._variants: dict[str, int] = dict(
            zip(searched.terms.vocabulary, searched.variant_keys.tolist(), strict=False)
        )
        pairs = set(searched.pairs.tolist())
        self._spellings = [_spellings(forms, pairs) for forms in self._forms]

    def __len__(self) -> int:
        return len(self._forms)

    def documents(self, runs: Sequence[Run], fields: Sequence[int]) -> DocumentSet:
        """Those that have each word in one of some fields. The runs need only the postings of what is searched."""
        slots, by_run = len(self._reader.snapshot.live), [self._keys(run, fields) for run in runs]

        @functools.cache
        def with_words(first: int, end: int) -> list[Array]:
            found = [
                documents_with_words(run.impacts, keys, form_bounds, word_bounds[first : end + 1])
                for run, (keys, form_bounds, word_bounds) in zip(runs, by_run, strict=True)
            ]
            return [in_commit(runs, [each[row] for each in found], slots) for row in range(2)]

        def holds(number: int, texts: Texts) -> bool:
            return all(
                any(opens_a_word(texts()[field], spelling) for spelling in spellings for field in fields)
                or has_bit(with_words(word, word + 1)[0], number)
                for word, spellings in enumerate(self._spellings)
            )

        surely, possibly = with_words(0, len(self))
        return DocumentSet(surely, possibly, holds)

    def are_in(self, text: str) -> bool:
        """Whether a folded text, which has no postings, has them all."""
        analysis = self._reader.analyzer.analyze([text])
        terms = {*analysis.terms.vocabulary, *(analysis.variants().spellings() if self._variants else ())}
        return all(
            any(map(terms.issuperset, forms)) or any(opens_a_word(text, spelling) for spelling in spellings)
            for forms, spellings in zip(self._forms, self._spellings, strict=True)
        )

    def _keys(self, run: Run, fields: Sequence[int]) -> tuple[Array, Array, Array]:
        """As `documents_with_words` takes them. A form is had as morphs, as variants or as syllable pairs."""
        keys, form_bounds, word_bounds = list[int](), [0], [0]
        for forms, spellings in zip(self._forms, self._spellings, strict=True):
            ways = [(BIGRAMS, pairs) for pairs in spellings.values()]
            for channel, numbers in ((MORPHS, run.vocabulary), (VARIANTS, self._variants)):
                ways += [(channel, [numbers[term] for term in form]) for form in forms if _has_all(numbers, form)]
            for field, (channel, way) in product(fields, ways):
                start = field * CHANNELS_PER_FIELD + channel << CHANNEL_SHIFT
                keys += map(start.__or__, way)
                form_bounds.append(len(keys))
            word_bounds.append(len(form_bounds) - 1)
        return np.array(keys, np.int64), np.array(form_bounds, np.int64), np.array(word_bounds, np.int64)


def _has_all(numbers: Mapping[str, int], form: Form) -> bool:
    return all(map(numbers.__contains__, form))


def _spellings(forms: list[Form], searched_pairs: set[int]) -> dict[str, list[int]]:
    """The forms that stand in the query as they are spelt, which the stem of a verb does not, with their pairs."""
    spelt = ((each, bigrams_of(each)) for each in map("".join, forms) if SYLLABLES.fullmatch(each))
    return {spelling: pairs for spelling, pairs in spelt if searched_pairs.issuperset(pairs)}


def _forms_by_word(
    analyzer: Analyzer, analysis: Analysis, searched: AnalyzedQueries, expansions: Sequence[Expansion]
) -> list[list[Form]]:
    typed = analysis.terms.lists()[0]
    forms: dict[str, list[Form]] = {word: [(word,)] for word in _content_words(analyzer, typed)}
    terms = set(searched.terms.vocabulary)
    if forms and len(searched.sources) and not terms.issubset(typed):
        for word, form in dict.fromkeys(_variant_forms(analysis, typed)):
            if word in forms and terms.issuperset(form):
                is_other_word = form[0].endswith(("+", "#"))  # C is no C++
                forms[word] = [form] if is_other_word else [*forms[word], form]
    for expansion in expansions:
        if expansion.reason != "prefix":
            replaced, added = analyzer.many([expansion.typed, expansion.searched])
            for word in forms.keys() & replaced if added else ():
                forms[word].append(added)
    return list(forms.values())


def _content_words(analyzer: Analyzer, terms: Sequence[str]) -> Sequence[str]:
    """The terms without the light words, or without the longer n-grams."""
    if analyzer.gives_content_morphs:
        return [term for term in terms if term not in LIGHT_WORDS] or terms
    if analyzer.ngram_range[0] < analyzer.ngram_range[1]:
        sizes = [len(term) if analyzer.tokenizer == "char" else term.count(" ") for term in terms]
        return [term for term, size in zip(terms, sizes, strict=True) if size == sizes[0]]  # the shortest come first
    return terms


def _variant_forms(analysis: Analysis, typed: Sequence[str]) -> Iterator[tuple[str, Form]]:
    """Each typed term with each form that its variants give it. A variant may cover several: wifi, both wi and fi."""
    variants, starts = analysis.variants(is_query=True), analysis.spans()[0].tolist()
    by_tokens = defaultdict[tuple[int, tuple[int, ...], bool], list[str]](list)
    for row, spelling in zip(variants.rows.tolist(), variants.spellings(), strict=True):
        covered = {row[TOKEN], *range(bisect_left(starts, row[START]), bisect_left(starts, row[END]))}
        by_tokens[row[TOKEN], tuple(sorted(covered)), row[KIND] == FORM].append(spelling)
    for (token, tokens, is_form), spellings in by_tokens.items():
        for form in _whole_forms(typed[token], spellings) if is_form else zip(spellings):
            yield from ((typed[each], form) for each in tokens if form)


def _whole_forms(term: str, spellings: list[str]) -> Iterator[Form]:
    """The variants of a date, or of Han and kana, are parts of it and count only together. 2024 is no 2024.03.05."""
    in_hangul = tuple(each for each in spellings if "가" <= each[-1] <= "힣")
    if _HAN_OR_KANA.match(term):
        yield tuple(each for each in spellings if each not in in_hangul)
        reading: tuple[str, ...] = ()
        for morph in in_hangul:  # a reading has a syllable for each character
            reading += (morph,)
            if sum(map(len, reading)) >= len(term):
                yield reading
                reading = ()
    elif term[0].isdecimal() and in_hangul:
        yield in_hangul
    else:
        yield from zip(spellings)
