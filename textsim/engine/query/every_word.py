"""`match="all"`: the documents that have every content word of a query, in any form by which the query ranks."""

import functools
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.bigrams import bigrams_of
from textsim.analysis.pipeline import Analysis
from textsim.analysis.variants import END, START, TOKEN
from textsim.engine.query.clauses import SYLLABLES, DocumentSet, Texts, in_commit, opens_a_word
from textsim.engine.read.reader import Reader
from textsim.runtime.compiler import Array
from textsim.search.docsets import documents_with_words, has_bit
from textsim.search.emphasis import LIGHT_WORDS
from textsim.search.ranker import LexicalRanker, Run
from textsim.search.results import Expansion
from textsim.vectors.counts import BIGRAMS, CHANNEL_SHIFT, CHANNELS_PER_FIELD, VARIANTS

Form = Sequence[str]  # terms that together stand for a word


def with_every_word(
    reader: Reader, analysis: Analysis, ranker: LexicalRanker, expansions: Sequence[Expansion]
) -> DocumentSet | None:
    """For words that are part of the ranker's query. Each may be in any searched field. None if there are none.

    A word may come as itself, as a variant that covers it, or as something that was searched for beside it.
    """
    words = _forms_by_word(reader.analyzer, analysis, ranker, expansions)
    if not words:
        return None
    keys, slots = _Keys(reader, ranker), len(reader.snapshot.live)

    def with_words(some: Sequence[list[Form]]) -> list[Array]:
        found = [documents_with_words(run.impacts, *keys.of_words(run, some)) for run in ranker.runs]
        return [in_commit(ranker.runs, [each[row] for each in found], slots) for row in range(2)]

    surely_with = functools.cache(lambda place: with_words([words[place]])[0])

    def holds(number: int, texts: Texts) -> bool:
        def is_spelt(form: Form) -> bool:
            return bool(keys.pairs_of(form)) and any(opens_a_word(text, "".join(form)) for text in texts()[:-1])

        return all(
            any(map(is_spelt, forms)) or has_bit(surely_with(place), number) for place, forms in enumerate(words)
        )

    surely, possibly = with_words(words)
    return DocumentSet(surely, possibly, holds)


def _forms_by_word(
    analyzer: Analyzer, analysis: Analysis, ranker: LexicalRanker, expansions: Sequence[Expansion]
) -> list[list[Form]]:
    typed = analysis.terms.lists()[0]
    forms: dict[str, list[Form]] = {word: [[word]] for word in _content_words(analyzer, typed)}
    searched = set(ranker.analyzed.terms.vocabulary)
    if len(ranker.analyzed.sources) and not searched.issubset(typed):
        for word, spelling in dict.fromkeys(_variants(analysis, typed)):
            if word in forms and spelling in searched:
                forms[word].append([spelling])
    for expansion in expansions:
        if expansion.reason != "prefix":
            replaced, form = analyzer.many([expansion.typed, expansion.searched])
            for word in forms.keys() & replaced if form else ():
                forms[word].append(form)
    return list(forms.values())


def _content_words(analyzer: Analyzer, terms: Sequence[str]) -> Sequence[str]:
    """The terms without the light words, or without the longer n-grams."""
    if analyzer.gives_content_morphs:
        return [term for term in terms if term not in LIGHT_WORDS] or terms
    if analyzer.ngram_range[0] < analyzer.ngram_range[1]:
        sizes = [len(term) if analyzer.tokenizer == "char" else term.count(" ") for term in terms]
        return [term for term, size in zip(terms, sizes, strict=True) if size == sizes[0]]  # the shortest come first
    return terms


def _variants(analysis: Analysis, typed: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each typed term with each variant that covers it: wifi covers both wi and fi."""
    variants, starts = analysis.variants(is_query=True), analysis.spans()[0].tolist()
    for row, spelling in zip(variants.rows.tolist(), variants.spellings(), strict=True):
        for token in (row[TOKEN], *range(bisect_left(starts, row[START]), bisect_left(starts, row[END]))):
            yield typed[token], spelling


class _Keys:
    """Turns forms into keys. It uses only those that the ranker searches by, which its runs are sure to have loaded."""

    def __init__(self, reader: Reader, ranker: LexicalRanker) -> None:
        analyzed, weights = ranker.analyzed, [1.0, *reader.state.fields.values()]
        self._pairs = set(analyzed.pairs.tolist())
        self._variants: Mapping[str, int] = dict(
            zip(analyzed.terms.vocabulary, analyzed.variant_keys.tolist(), strict=False)
        )
        self._fields = [field * CHANNELS_PER_FIELD << CHANNEL_SHIFT for field, weight in enumerate(weights) if weight]

    def pairs_of(self, form: Form) -> list[int]:
        """There are none unless the form stands in the query as it is spelt, which the stem of a verb does not."""
        spelling = "".join(form)
        pairs = bigrams_of(spelling) if SYLLABLES.fullmatch(spelling) else []
        return pairs if self._pairs.issuperset(pairs) else []

    def _of_form(self, run: Run, form: Form) -> list[list[int]]:
        """Each list is one way to have the form."""
        ways = []
        if all(map(run.vocabulary.__contains__, form)):
            ways.append([run.vocabulary[term] for term in form])
        if all(map(self._variants.__contains__, form)):
            ways.append([self._variants[term] | VARIANTS << CHANNEL_SHIFT for term in form])
        ways.append([pair | BIGRAMS << CHANNEL_SHIFT for pair in self.pairs_of(form)])
        return [[field + key for key in way] for way in ways if way for field in self._fields]

    def of_words(self, run: Run, words: Sequence[list[Form]]) -> list[Array]:
        """As `documents_with_words` takes them."""
        by_word = [[way for form in forms for way in self._of_form(run, form)] for forms in words]
        ways = list(chain.from_iterable(by_word))
        bounds = (accumulate(map(len, each), initial=0) for each in (ways, by_word))
        return [np.fromiter(each, np.int64) for each in (chain.from_iterable(ways), *bounds)]
