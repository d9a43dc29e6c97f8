"""How much of the ranking quality that typing slips cost is won back, and how often a misspelling is put right."""

import random
import re
from collections import Counter

from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein
from symspellpy import Verbosity

import textsim
from benchmarks.harness import Row
from benchmarks.quality import judged_set
from benchmarks.words import jamo, symspell, with_slip, word_list


def with_slips(texts, queries):
    """The rarest word is the Hangul term of two or more syllables that is in the fewest documents, but in some."""
    analyzer, chance = textsim.Analyzer(stem=False), random.Random(0)
    documents = Counter(term for terms in analyzer.many(texts) for term in set(terms))
    for query in queries:
        tokens = [
            each for each in analyzer.tokens(query) if documents[each.term] and re.fullmatch("[가-힣]{2,}", each.term)
        ]
        rarest = min(tokens, key=lambda token: documents[token.term], default=None)
        yield query[: rarest.start] + with_slip(rarest.term, chance) + query[rarest.end :] if rarest else query


def _slips(data):
    judged, index = judged_set(data, "korquad"), textsim.Index()
    index.add(judged.texts)
    slipped = list(with_slips(judged.texts, judged.queries))

    def quality(queries, fuzzy):
        return judged.ndcg([[hit.id for hit in index.search(query, fuzzy=fuzzy)] for query in queries]).mean()

    clean, damaged = quality(judged.queries, False), quality(slipped, False)
    yield Row("nDCG@10, `fuzzy=False`", "korquad", f"{clean:.4f} as written, {damaged:.4f} with slips")
    for job, fuzzy, target in (("defaults", None, ""), ("`fuzzy=True`", True, "50%")):
        unharmed, repaired = quality(judged.queries, fuzzy), quality(slipped, fuzzy)
        share = (repaired - damaged) / (clean - damaged)
        ours = f"{unharmed:.4f} as written, {repaired:.4f} with slips"
        yield Row(f"nDCG@10, {job}", "korquad", ours, "", f"{share:.0%} won back", target, share >= 0.5 or not target)


def _misspellings(data):
    """The list holds some of the misspellings, so each tool's answer is read without the word as typed."""
    lines = (data.folder / "words" / "misspellings.tsv").read_text("utf-8").splitlines()
    pairs = [line.split("\t") for line in lines]
    words = word_list(data)
    lookup, speller, word_of = (
        textsim.TermLookup(words),
        symspell(words, swaps=True),
        {jamo(word): word for word in words},
    )
    tools = {
        "textsim": lambda typed: [match.term for match in lookup.suggest(typed)],
        "rapidfuzz on syllables": lambda typed: [
            found[0] for found in process.extract(typed, words, scorer=DamerauLevenshtein.normalized_distance, limit=6)
        ],
        "symspellpy on jamo": lambda typed: [word_of[each.term] for each in speller.lookup(jamo(typed), Verbosity.ALL)],
    }
    answers = {
        name: [([word for word in tool(typed) if word != typed], right) for typed, right in pairs]
        for name, tool in tools.items()
    }
    for job, depth in (("Right word first", 1), ("Right word in the first five", 5)):
        scores = {name: sum(right in found[:depth] for found, right in each) for name, each in answers.items()}
        ours = scores.pop("textsim")
        peers = ", ".join(f"{name} {score}" for name, score in scores.items())
        yield Row(job, f"{len(pairs)} misspellings", str(ours), peers, "", "above both", ours > max(scores.values()))


def run(data):
    yield from _slips(data)
    yield from _misspellings(data)
