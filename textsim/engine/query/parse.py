"""A query, weighed against one commit, with whatever is searched for beside it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsim.analysis.pipeline import Analysis
from textsim.analysis.terms import Terms
from textsim.engine.query.clauses import having_all
from textsim.engine.query.spellcheck import Corrector
from textsim.engine.read.reader import Reader
from textsim.runtime.compiler import Array
from textsim.search.docsets import no_bits
from textsim.search.ranker import LexicalRanker
from textsim.search.results import Expansion
from textsim.search.synonyms import Synonyms, synonym_table
from textsim.vectors.counts import MORPHS

_WEIGHTS = {"spelling": 1.0, "prefix": 1.0, "synonym": 0.5, "fuzzy": 0.15}


class ExpansionOptions(NamedTuple):
    """What may be searched for beside the typed words. `fuzzy` is None for corrections alone."""

    fuzzy: bool | None = False
    synonyms: Synonyms | None = None  # beside the stored ones. None leaves those out too
    required: Sequence[str] = ()  # words and phrases for which no near word is added
    completions: Sequence[Expansion] = ()  # of the query's prefixes


class PreparedQuery(NamedTuple):
    ranker: LexicalRanker
    expansions: list[Expansion]
    corrector: Corrector | None
    exact: Array | None  # a bit mask of the documents that rank before all others, if some do
    analysis: Analysis  # of the query alone


def prepare_query(
    reader: Reader, query: str | Sequence[str], measure: int, options: ExpansionOptions, is_typed: bool = True
) -> PreparedQuery:
    analyzer = reader.analyzer
    analysis, analyzed = reader.analyze_queries([query], measure, is_typed)
    ranker = reader.ranker(analyzed, measure)
    expansions = [] if options.synonyms is None else _synonyms_in(reader, analysis.terms, options.synonyms)
    corrector = exact = None
    if isinstance(query, str) and (options.fuzzy or (options.fuzzy is None and analyzer.tokenizer == "okt")):
        corrector = Corrector(query, analyzer, analysis, ranker, options.required)
        near = corrector.expansions(reader, ranker.runs, always=bool(options.fuzzy))
        expansions += [each for each in near if not any(each.typed.startswith(known.typed) for known in expansions)]
        if options.fuzzy and not any(each.reason == "spelling" for each in near):
            exact = _with_every_known_term(reader, ranker, analysis.terms.vocabulary)
    expansions += options.completions
    if expansions:
        ranker = _expanded(reader, query, measure, expansions, is_typed)
    return PreparedQuery(ranker, expansions, corrector, exact, analysis)


def _synonyms_in(reader: Reader, query: Terms, given: Synonyms) -> list[Expansion]:
    found = reader.synonyms().find(query.lists()[0]) if reader.state.synonyms else []
    if given:
        found += [each for each in synonym_table(reader.analyzer, given).find(query.lists()[0]) if each not in found]
    return found


def _with_every_known_term(reader: Reader, ranker: LexicalRanker, vocabulary: Sequence[str]) -> Array:
    queries = ranker.queries
    known = queries.members[(queries.channels == MORPHS) & (queries.frequencies > 0)].tolist()
    terms = [vocabulary[member] for member in known if member < len(vocabulary)]  # joined forms were not typed
    return having_all(reader, terms, (), fields=[0]) if terms else no_bits(len(reader.snapshot.live))


def _expanded(
    reader: Reader, query: str | Sequence[str], measure: int, expansions: list[Expansion], is_typed: bool
) -> LexicalRanker:
    """Weigh the query and each addition by itself, and then join them."""
    expansions = sorted(expansions, key=lambda each: -_WEIGHTS[each.reason])
    texts = [each.searched if isinstance(query, str) else reader.analyzer(each.searched) for each in expansions]
    _, analyzed = reader.analyze_queries([query, *texts], measure, is_typed)
    return reader.ranker(analyzed, measure).joined(np.array([1.0, *(_WEIGHTS[each.reason] for each in expansions)]))
