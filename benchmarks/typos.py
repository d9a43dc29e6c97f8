"""How much of the ranking quality that typing slips cost is won back."""

import random
import re
from collections import Counter

import textsim
from benchmarks.harness import Row
from benchmarks.quality import judged_set
from textsim.analysis import hangul


def _slip(word, chance):
    """Replace, add or drop one jamo."""
    place = chance.randrange(len(word))
    parts = list(hangul.split_syllable(word[place]))
    slot = chance.randrange(3)
    parts[slot] = chance.choice(
        [each for each in (hangul.INITIALS, hangul.VOWELS, hangul.FINALS)[slot] if each != parts[slot]]
    )
    return word[:place] + hangul.with_final(hangul.make_syllable(*parts[:2]), parts[2]) + word[place + 1 :]


def with_slips(texts, queries):
    """The rarest word is the Hangul term of two or more syllables that is in the fewest documents, but in some."""
    analyzer, chance = textsim.Analyzer(stem=False), random.Random(0)
    documents = Counter(term for terms in analyzer.many(texts) for term in set(terms))
    for query in queries:
        tokens = [
            each for each in analyzer.tokens(query) if documents[each.term] and re.fullmatch("[가-힣]{2,}", each.term)
        ]
        rarest = min(tokens, key=lambda token: documents[token.term], default=None)
        yield query[: rarest.start] + _slip(rarest.term, chance) + query[rarest.end :] if rarest else query


def run(data):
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
