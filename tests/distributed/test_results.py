"""A cluster's groups, scores and matrices are those of one machine, to the last bit."""

import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from distributed import get_task_stream

import textsim
from tests.dedup.test_duplicates import edited_texts
from textsim.choices import DROPS
from textsim.distributed import duplicates, vectorize


@pytest.mark.parametrize(
    ("partitions", "options"),
    [
        (1, {}),
        (11, {"threshold": 0.6, "min_samples": 6}),
        (3, {"metric": "jaccard", "threshold": 0.6, "drop": "similar", "keep": "last", "min_samples": 8}),
        (4, {"metric": "dice", "drop": "identical", "keep": "max:stars", "min_samples": 1}),
        (5, {"metric": "overlap", "threshold": 0.9, "drop": "similar", "keep": "longest", "within": "shop"}),
        (2, {"metric": "weighted_jaccard", "where": {"stars": {">=": 3}}, "prefer": ["d499", "d400", "d450"]}),
    ],
)
def test_every_option_gives_the_result_of_one_machine(client, records, on_one_machine, partitions, options):
    found = duplicates(dask.bag.from_sequence(records, npartitions=partitions), **options)
    expected = on_one_machine(records, **options)
    assert len(expected.dropped) > 10
    assert found.collect() == expected
    assert (found.group_count, found.dropped_count) == (len(expected.groups), len(expected.dropped))
    assert found.compared == len(expected.keep) + len(expected.dropped)


@pytest.mark.parametrize(("drop", "min_samples"), list(zip(DROPS, [2, 9, 2, 4], strict=True)))
def test_every_step_of_the_ladder_is_as_on_one_machine(client, drop, min_samples):
    rows = [
        {"text": text, "제목": "가나"[row % 7 == 0], "law": "가나"[row % 11 == 0], "label": row % 3}
        for row, text in enumerate(edited_texts(0) * 2 + ["👍", "👍 ", "👎"])
    ]
    settings = {"analyzer": textsim.Analyzer("whitespace"), "fields": {"law": 2}}
    options = {"drop": drop, "min_samples": min_samples, "retain": ["3", "75", "100"], "prefer": ["90"], "ladder": True}
    index = textsim.Index(**settings)
    index.add(rows)
    expected = index.duplicates(0.7, **options)
    assert len(set(expected.ladder.values())) == 4
    assert duplicates(dask.bag.from_sequence(rows, npartitions=3), 0.7, **options, **settings).collect() == expected


def test_a_frame_gives_labels_and_a_cleaned_frame(client, records, on_one_machine, tmp_path):
    frame = pd.DataFrame(records).rename(columns={"text": "글"})
    spread = dask.dataframe.from_pandas(frame, 4)
    found = duplicates(spread[~spread["id"].isin(frame["id"][125:250].tolist())], text_column="글")
    expected = on_one_machine(records[:125] + records[250:])
    assert found.collect() == expected
    assert found.cleaned().compute()["id"].tolist() == expected.keep
    labels = found.labels().compute()
    assert dict(zip(labels["id"], labels["group"], strict=True)) == {
        id: group.representative for group in expected.groups for id in group.ids
    }
    found.write(tmp_path / "out")
    assert pd.read_parquet(tmp_path / "out/cleaned")["id"].tolist() == expected.keep


def test_bare_texts_are_numbered_across_partitions(client, records, on_one_machine, tmp_path):
    texts = [each["text"] for each in records] + ["", "", "영화 " * 300, "영화 " * 44]
    found, expected = duplicates(dask.bag.from_sequence(texts, npartitions=3)), on_one_machine(texts)
    assert found.collect() == expected
    assert found.cleaned().compute() == [texts[int(id)] for id in expected.keep]
    found.write(tmp_path / "out")
    assert [each.id for each in textsim.read(tmp_path / "out/cleaned")] == [
        id for id in expected.keep if texts[int(id)]
    ]


@pytest.mark.parametrize("texts", [[], ["!", "?", "!"]])
def test_a_corpus_without_terms(client, on_one_machine, texts):
    assert duplicates(dask.bag.from_sequence(texts, partition_size=1)).collect() == on_one_machine(texts)


def _with_tasks(texts, **options):
    with get_task_stream() as stream:
        found = duplicates(dask.bag.from_sequence(texts, npartitions=5), **options).collect()
    return found, stream.data


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        ([{"id": "a", "text": "글"}] * 2, {}, "'a' is given twice"),
        ([{"id": "a", "text": "글"}, "글"], {}, "1 of 2 documents have no id"),
        (["글", None], {}, "where a string"),
        (["글", "글"], {"prefer": ["2"]}, "which no document has"),
    ],
)
def test_bad_items_are_refused(client, items, options, message):
    with pytest.raises(textsim.TextsimError, match=message):
        duplicates(dask.bag.from_sequence(items, partition_size=1), **options)


def test_identical_texts_do_not_meet_in_one_task(client):
    text = "아주 길고 지루한 영화였다 " * 200
    found, tasks = _with_tasks([text] * 2000)
    assert (found.keep, len(found.dropped)) == (["0"], 1999)
    largest = max(task["nbytes"] for task in tasks if task["key"][0].startswith("receive"))
    assert largest < 20 * len(text.encode())


def test_the_list_of_a_term_in_every_text_is_split(client, on_one_machine):
    texts = ["영화 " * 9 + f"{row}" for row in range(400)]
    options = {"metric": "overlap", "threshold": 0.5, "drop": "identical", "min_samples": 400}
    found, tasks = _with_tasks(texts, **options)
    assert found == on_one_machine(texts, **options)
    assert len(found.groups) == 1  # only if every pair was counted
    assert sum(task["key"][0].startswith("join_rows") for task in tasks) == 5 + 5 * 6 // 2
    assert _with_tasks(texts, **options | {"min_samples": 401})[0].groups == []  # and none twice


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weighting": "bm25", "min_df": 70, "max_df": 0.3},
        {"weighting": "count", "max_features": 50},
        {"idf": "classic"},
    ],
)
def test_the_matrix_is_that_of_the_vectorizer(client, records, options):
    matrix, ids, fitted = vectorize(dask.bag.from_sequence(records, partition_size=200), textsim.Vectorizer(**options))
    reference = textsim.Vectorizer(**options)
    expected = reference.fit_transform([each["text"] for each in records])
    assert (matrix.numblocks, matrix.dtype) == ((3, 1), expected.dtype)
    np.testing.assert_array_equal(matrix.compute().toarray(), expected.toarray())
    assert ids.compute() == [each["id"] for each in records]
    assert fitted.vocabulary_ == reference.vocabulary_
    assert (fitted.transform(["영화 음악"]) != reference.transform(["영화 음악"])).nnz == 0
