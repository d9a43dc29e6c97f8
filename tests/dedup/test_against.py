"""`duplicates(against=...)` and the kinds of `matches` equal brute force. The texts are model-written or random."""

import pickle
from collections import Counter

import numpy as np
import pytest

import textsim
from tests.cluster.reference import METRICS, scores
from tests.dedup.test_duplicates import NOTICE, edited_texts, index_of, split_index
from textsim.choices import DROPS

KINDS = ["identical", "copy", "contained", "similar"]


def sides(seed):
    texts = edited_texts(seed)
    return texts[1::2] + texts[:9], texts[::2]


def plain_scores(own, sources, metric):
    counts = (
        textsim.Vectorizer(textsim.Analyzer("whitespace"), weighting="count").fit_transform(sources + own).toarray()
    )
    idf = np.log((1 + len(sources)) / (1 + (counts[: len(sources)] > 0).sum(axis=0))) + 1
    X = np.where(counts > 0, 1 + np.log(counts.clip(1)), 0) * idf
    return scores(metric, X[len(sources) :], X[: len(sources)])


def plain_step(text, source):
    """The first step at which a text goes for a source within the threshold."""
    lines, held = (set(each.replace(" ", "").split("\n")) for each in (text, source))
    return [text == source, "".join(text.split()) == "".join(source.split()), lines <= held, True].index(True)


def plain_matches(own, sources, metric, threshold):
    """Each matched text's id, source, score and step. Step 4 never goes."""
    for row, (text, near) in enumerate(zip(own, plain_scores(own, sources, metric), strict=True)):
        offers = []
        for place, source in enumerate(sources):
            step = plain_step(text, source)
            step += step == 3 and metric == "overlap" and len("".join(source.split())) < len("".join(text.split()))
            if row % 2 == place % 3 % 2 and (step < 2 or near[place] >= threshold - 1e-12):
                offers.append((step, -round(near[place], 9) * (step > 2), place))
        if offers:
            step, _, place = min(offers)
            yield str(row), str(place), pytest.approx(near[place]), step


@pytest.mark.parametrize("metric", METRICS)
def test_every_step_equals_brute_force(metric):
    steps = Counter()
    for seed in range(3):
        own, sources = sides(seed)
        index = split_index({"text": text, "part": row % 2} for row, text in enumerate(own))
        against = split_index({"text": text, "part": row % 3 % 2} for row, text in enumerate(sources))
        expected = list(plain_matches(own, sources, metric, 0.5))
        steps.update(each[3] for each in expected)
        for last, drop in enumerate(DROPS):
            found = index.duplicates(0.5, metric, drop, "part", against=against, ladder=True)
            assert found.dropped == [(*each[:3], KINDS[each[3]]) for each in expected if each[3] <= last]
            assert found.ladder[drop] == len(found.dropped) == len(own) - len(found.keep)
            listed = {id: group.representative for group in found.groups for id in group.ids}
            assert listed == {each[0]: each[1] for each in expected}
            assert sum(found.tally) == len(expected)
    assert all(steps[step] for step in range(4))


@pytest.mark.parametrize("metric", ["cosine", "overlap"])
def test_each_hit_of_matches_has_its_kind(metric):
    own, sources = sides(1)
    matches = split_index(sources).matches(["없는 글", *own], 0.4, metric)[1:]
    kinds = [hit.kind for hits in matches for hit in hits]
    assert kinds == [KINDS[plain_step(text, hit.text)] for text, hits in zip(own, matches, strict=True) for hit in hits]
    assert set(kinds) == set(KINDS)


def test_a_title_counts_for_a_kind_which_survives_pickling():
    index = index_of([{"text": NOTICE, "title": "단수"}, "👍"])
    hits = [
        each[0]
        for each in index.matches([{"text": NOTICE, "title": name} for name in ("단수", "단수!", "정전")] + ["👍"])
    ]
    assert [hit.kind for hit in hits] == ["identical", "copy", "contained", "identical"]
    assert pickle.loads(pickle.dumps(hits[1])).to_dict()["kind"] == "copy"


def test_the_documents_are_never_compared_with_each_other():
    index = index_of(["멋진 영화", "멋진 영화", "지루한 영화", "지루한영화!", "👍", "👎"])
    found = index.duplicates(drop="similar", against=["👍 ", "지루한 영화"])
    assert [(each.id, each.kept_by, each.kind) for each in found.dropped] == [
        ("2", "1", "identical"),
        ("3", "1", "copy"),
        ("4", "0", "copy"),
    ]
    assert (found.keep, found.dropped[2].score) == (["0", "1", "5"], 1)
    assert index.duplicates(against=[]).keep == index.duplicates(against=textsim.Index()).keep == index.ids()
    assert textsim.Index().duplicates(against=index).keep == []


def test_an_index_with_other_terms_is_analysed_again():
    index, texts = index_of(["택배가 늦게 왔어요"]), ["택배 늦게 왔다"]
    assert index.duplicates(drop="similar", against=split_index(texts)) == index.duplicates(
        drop="similar", against=texts
    )
    assert index.duplicates(drop="similar", against=texts).keep == []


def test_where_and_retain_concern_only_the_documents_that_are_cleaned():
    index = index_of([{"text": NOTICE, "label": label} for label in "가나나"])
    found = index.duplicates(
        where={"label": "나"}, retain=["1"], against=[{"id": "원본", "text": NOTICE, "label": "다"}]
    )
    assert (found.keep, found.mask.tolist(), found.conflicts) == (["1"], [True, True, False], {"label": 1})
    assert found.groups == [(["1", "2"], "원본", [1, 1])]


def test_a_row_without_a_text_column_goes_only_for_an_identical_row():
    rows = [textsim.Document(str(size), "파란 셔츠", {"size": size}, whole_row=True) for size in (95, 100)]
    found = index_of(rows).duplicates(drop="similar", against=rows[:1])
    assert (found.keep, found.groups[0].ids) == (["100"], ["95", "100"])


@pytest.mark.parametrize("options", [{"keep": "last"}, {"prefer": ["0"]}, {"min_samples": 3}, {"within": "shop"}])
def test_options_that_cannot_apply_are_refused(options):
    with pytest.raises(textsim.InputError, match=r"Leave them out|No document has the field"):
        index_of([{"text": "글", "shop": "가"}]).duplicates(against=["글"], **options)


def test_an_index_is_not_checked_against_itself():
    index = index_of(["글"])
    with pytest.raises(textsim.InputError, match="match itself"):
        index.duplicates(against=index)


def test_a_file_is_not_checked_against_itself_or_a_missing_one(path):
    with textsim.Index(path) as index, textsim.Index(path.parent / ".." / path.parent.name / path.name) as again:
        index.add(["글"])
        with pytest.raises(textsim.InputError, match="match itself"):
            index.duplicates(against=again)
        with pytest.raises(textsim.StorageError, match="There is no index"):
            index.duplicates(against=textsim.Index(path.with_name("misspelt.db")))
