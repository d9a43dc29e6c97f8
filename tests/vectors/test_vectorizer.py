import math
import multiprocessing
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from textsim import Analyzer, Index, InputError, TextsimError, Vectorizer
from textsim.analysis import batches
from textsim.errors import NotFittedError

FRUIT = ["먹고 싶은 사과", "먹고 싶은 바나나", "길고 노란 바나나 바나나", "저는 과일이 좋아요"]
WORDS = "사과를 포도가 먹었어요 배송이 빠르다 iPhone 15 ㅋㅋ 정부는 물가 발표했다 學校 ! 좋아요 환불 안 되나요".split()  # noqa: SIM905


def random_texts(count, seed):
    rng = random.Random(seed)
    weights = [1 / (rank + 1) for rank in range(len(WORDS))]
    return [
        " ".join([*rng.choices(WORDS, weights, k=rng.randrange(12)), f"{rng.randrange(60)}"][1:]) for _ in range(count)
    ]


TRAIN, NEW = random_texts(60, 0), [*random_texts(20, 1), "처음 보는 낱말", ""]


def assert_equal_to(ours, theirs):
    np.testing.assert_allclose(ours.fit_transform(TRAIN).toarray(), theirs.fit_transform(TRAIN).toarray(), rtol=1e-12)
    matrix, expected = ours.transform(NEW), theirs.transform(NEW)
    np.testing.assert_allclose(matrix.toarray(), expected.toarray(), rtol=1e-12)
    assert (matrix.format, matrix.dtype, matrix.has_canonical_format) == ("csr", expected.dtype, True)
    assert ours.vocabulary_ == theirs.vocabulary_
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()


def row(vectorizer, matrix, number):
    return dict(zip(vectorizer.get_feature_names_out()[matrix[number].indices], matrix[number].data, strict=True))


@pytest.mark.parametrize("limits", [{}, {"min_df": 3}, {"max_df": 20}, {"min_df": 0.1, "max_df": 0.5}])
class TestEqualToScikitLearn:
    @pytest.mark.parametrize("norm", ["l2", "l1", None])
    @pytest.mark.parametrize("sublinear_tf", [False, True])
    def test_tfidf(self, limits, norm, sublinear_tf):
        options = {"norm": norm, "sublinear_tf": sublinear_tf, **limits}
        ours, theirs = Vectorizer(**options), TfidfVectorizer(analyzer=Analyzer(), **options)
        assert_equal_to(ours, theirs)
        np.testing.assert_allclose(ours.idf_, theirs.idf_)

    @pytest.mark.parametrize("weighting", ["count", "binary"])
    def test_counts(self, limits, weighting):
        theirs = CountVectorizer(analyzer=Analyzer(), binary=weighting == "binary", **limits)
        assert_equal_to(Vectorizer(weighting=weighting, **limits), theirs)

    def test_normalised_counts(self, limits):
        theirs = TfidfVectorizer(analyzer=Analyzer(), use_idf=False, **limits)
        assert_equal_to(Vectorizer(weighting="count", norm="l2", **limits), theirs)

    @pytest.mark.parametrize("ngram_range", [(1, 2), (2, 3)])
    def test_ngrams_and_stop_words(self, limits, ngram_range):
        options = {"ngram_range": ngram_range, "stop_words": ["포도가"]}
        theirs = TfidfVectorizer(token_pattern=r"\S+", lowercase=False, **options, **limits)
        assert_equal_to(Vectorizer(Analyzer("whitespace", **options), **limits), theirs)


def test_bag_of_words():
    vectorizer = Vectorizer(Analyzer(tags="all", stem=False), weighting="count")
    matrix = vectorizer.fit_transform(["정부가 발표하는 물가상승률과 소비자가 느끼는 물가상승률은 다르다"])
    once = dict.fromkeys(["정부", "발표", "하는", "과", "소비자", "느끼는", "은", "다르다"], 1)
    assert row(vectorizer, matrix, 0) == {**once, "가": 2, "물가상승률": 2}


def test_one_hot():
    vectorizer = Vectorizer(str.split).fit(["나 는 자연어"])
    assert vectorizer.one_hot("자연어 모름 나 나").toarray().tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0], [1, 0, 0]]
    assert vectorizer.one_hot("").shape == (0, 3)


def test_classic_idf():
    vectorizer = Vectorizer(Analyzer("whitespace"), idf="classic", norm=None)
    assert row(vectorizer, vectorizer.fit_transform(FRUIT), 2)["바나나"] == pytest.approx(0.575364, abs=1e-6)
    expected = [0.287682 if term in ("먹고", "바나나", "싶은") else 0.693147 for term in vectorizer.vocabulary_]
    assert vectorizer.idf_ == pytest.approx(expected, abs=1e-6)


def test_classic_idf_can_be_zero_or_negative():
    matrix = Vectorizer(str.split, idf="classic", norm="l1").fit_transform(["a b", "a b", "a"])
    assert (matrix.toarray().tolist(), matrix.nnz) == ([[-1, 0]] * 3, 3)


@pytest.mark.parametrize(("k1", "b"), [(1.2, 0.75), (0, 0), (2, 1)])
def test_bm25(k1, b):
    documents = [text.split() for text in FRUIT]
    mean_length = sum(map(len, documents)) / len(documents)

    def weight(term, tokens):
        df, tf = sum(term in document for document in documents), tokens.count(term)
        return math.log(1 + (4 - df + 0.5) / (df + 0.5)) * tf / (tf + k1 * (1 - b + b * len(tokens) / mean_length))

    vectorizer = Vectorizer(weighting="bm25", k1=k1, b=b).fit(documents)
    for tokens in [*documents, ["사과"] * 7, []]:
        assert row(vectorizer, vectorizer.transform([tokens]), 0) == pytest.approx(
            {t: weight(t, tokens) for t in tokens}
        )


def test_from_counts():
    counter = CountVectorizer(analyzer=Analyzer())
    counts = counter.fit_transform(TRAIN)
    matrix = Vectorizer(min_df=2).fit_transform_counts(counts, counter.get_feature_names_out())
    np.testing.assert_allclose(matrix.toarray(), Vectorizer(min_df=2).fit_transform(TRAIN).toarray())


def test_clone_and_pickle():
    fitted = Vectorizer(Analyzer(user_words=["사과를"]), sublinear_tf=True).fit(TRAIN)
    assert (pickle.loads(pickle.dumps(fitted)).transform(NEW) != fitted.transform(NEW)).nnz == 0
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        clone(fitted).transform(NEW)


def test_grid_search_in_a_pipeline():
    # Only word order tells the labels apart, so only n-grams can.
    texts, labels = pd.Series(["사과 포도", "포도 사과"] * 6, index=range(100, 112)), [0, 1] * 6
    grid = {"vectorizer__analyzer__ngram_range": [(1, 1), (1, 2)], "vectorizer__weighting": ["count", "bm25"]}
    search = GridSearchCV(make_pipeline(Vectorizer(), MultinomialNB()), grid, cv=2, error_score="raise").fit(
        texts, labels
    )
    assert search.best_estimator_[0].analyzer == Analyzer(ngram_range=(1, 2))
    assert search.predict(["포도와 사과", "사과와 포도"]).tolist() == [1, 0]


def test_setting_an_analyzers_option_keeps_the_others():
    vectorizer = Vectorizer().set_params(analyzer__stem=False, analyzer=Analyzer(stop_words=["사과"]))
    assert vectorizer.analyzer == Analyzer(stem=False, stop_words=["사과"])
    with pytest.raises(TextsimError, match="no option 'colour'"):
        vectorizer.set_params(analyzer__colour=1)


@pytest.mark.parametrize("wrap", [tuple, iter, np.array, pd.Series, lambda texts: pd.Series(texts, dtype="category")])
def test_any_collection_of_texts(wrap):
    assert (Vectorizer().fit_transform(wrap(TRAIN)) != Vectorizer().fit_transform(TRAIN)).nnz == 0


@pytest.mark.parametrize("weighting", ["count", "binary", "tfidf", "bm25"])
def test_nothing_to_count(weighting):
    assert Vectorizer(weighting=weighting).fit_transform([]).shape == (0, 0)
    assert Vectorizer(weighting=weighting).fit_transform(["", "!"]).shape == (2, 0)
    assert Vectorizer(weighting=weighting).fit(["사과"]).transform([]).shape == (0, 1)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["사과", None], "Row 1 is missing"),
        (pd.Series(["사과", "포도", np.nan]), "Row 2 is missing"),
        (["사과", ["포도"]], "Row 1 is of type list"),
        ([["사과"], "포도"], "Row 1, among token lists, is one string"),
        ("사과", "one string"),
        (np.array("사과"), "list of texts belongs"),
        (None, "missing"),
        (pd.DataFrame({"text": ["사과"]}), "text column"),
    ],
)
def test_bad_texts(texts, message):
    with pytest.raises(TextsimError, match=message):
        Vectorizer().fit(texts)


@pytest.mark.parametrize(
    "options",
    [{"weighting": "tf"}, {"idf": None}, {"norm": "l3"}, {"min_df": -1}, {"max_df": 1.5}, {"min_df": 99}, {"b": 2}],
)
def test_bad_options(options):
    with pytest.raises(TextsimError, match=next(iter(options))):
        Vectorizer(**options).fit(TRAIN)


@pytest.mark.parametrize("weighting", ["count", "binary", "tfidf", "bm25"])
@pytest.mark.parametrize("option", [{"sublinear_tf": True}, {"idf": "classic"}, {"k1": 2}, {"b": 0.1}, {"norm": "l1"}])
def test_an_option_is_applied_or_refused(weighting, option):
    texts, index = ["사과 사과 사과 포도", "포도 수박", "참외"], Index()
    index.add(texts)
    for weigh in (lambda **options: Vectorizer(**options).fit_transform(texts), index.matrix):
        try:
            outcome = (weigh(weighting=weighting, **option) != weigh(weighting=weighting)).nnz > 0
        except TextsimError as error:
            outcome = f"{next(iter(option))} has no effect" in str(error)
        assert outcome


def test_sublinear_counts_are_those_of_scikit_learn():
    theirs = TfidfVectorizer(analyzer=Analyzer(), use_idf=False, sublinear_tf=True, norm=None)
    assert_equal_to(Vectorizer(weighting="count", sublinear_tf=True), theirs)


def as_bytes(vectorizer, texts):
    matrix = clone(vectorizer).fit_transform(texts)
    return matrix.indptr.tobytes(), matrix.indices.tobytes(), matrix.data.tobytes()


@pytest.mark.parametrize("analyzer", [None, Analyzer(ngram_range=(1, 2), stop_words=["사과"])])
def test_threads_batches_and_forks_change_nothing(analyzer, monkeypatch):
    vectorizer, texts = Vectorizer(analyzer), random_texts(5000, 2)
    monkeypatch.setenv("TEXTSIM_THREADS", "1")
    serial = as_bytes(vectorizer, texts)
    monkeypatch.setenv("TEXTSIM_THREADS", "3")
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 10_000)
    assert len(list(batches.text_batches(texts))) > 3
    assert as_bytes(vectorizer, texts) == serial
    with multiprocessing.get_context("fork").Pool(1) as workers:
        assert workers.apply_async(as_bytes, (vectorizer, texts)).get(60) == serial
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(as_bytes, [vectorizer] * 8, [texts] * 8)) == [serial] * 8


@pytest.mark.parametrize(("weighting", "expected"), [("count", ["가", "나"]), ("binary", ["가", "다"])])
def test_max_features_keeps_the_most_frequent_terms_as_scikit_learn_does(weighting, expected):
    texts = ["가 나 나 나 나 마", "가 다 마", "가 다 라 마", "마"]
    limits = {"max_df": 3, "max_features": 2}
    ours = Vectorizer(str.split, weighting=weighting, **limits)
    theirs = CountVectorizer(analyzer=str.split, binary=weighting == "binary", **limits)
    assert (ours.fit_transform(texts) != theirs.fit_transform(texts)).nnz == 0
    assert list(ours.vocabulary_) == theirs.get_feature_names_out().tolist() == expected


def test_max_features_breaks_ties_in_sorted_order_and_must_be_positive():
    assert list(Vectorizer(str.split, max_features=2).fit(["라 다 나 라"]).vocabulary_) == ["나", "라"]
    with pytest.raises(TextsimError, match="max_features"):
        Vectorizer(max_features=0).fit(FRUIT)


@pytest.mark.parametrize(
    "options", [{}, {"weighting": "bm25", "norm": "l1"}, {"weighting": "count"}, {"idf": "classic"}]
)
def test_a_lone_text_gives_its_row_of_a_batch(options):
    fitted, texts = Vectorizer(min_df=2, **options).fit(random_texts(30, 0)), ["", "낯선", *random_texts(20, 1)]
    rows, whole = [fitted.transform([text]) for text in texts], fitted.transform(texts)
    for row, expected in zip(rows, whole, strict=True):
        row.check_format()
        assert row.dtype == whole.dtype
        assert np.array_equal(row.toarray(), expected.toarray())
    rows[0].resize(3, 2)  # results share nothing
    assert fitted.transform([""]).shape == rows[1].shape == (1, whole.shape[1])


def test_totals_give_the_weights_of_texts_but_no_vocabulary():
    texts = [["a", "b", "b"], ["b", "c"], ["c", "b"]]
    counts = Vectorizer(weighting="count").fit_transform(texts)
    vectorizer = Vectorizer(min_df=2)
    expected = vectorizer.fit_transform(texts)
    kept = vectorizer.fit_totals(3, counts.getnnz(axis=0), counts.toarray().sum(axis=0))
    assert (vectorizer.transform_counts(counts[:, kept]) != expected).nnz == 0
    with pytest.raises(ValueError, match="3 columns for 2 terms"):
        vectorizer.transform_counts(counts)
    with pytest.raises(ValueError, match="not fitted"):
        vectorizer.transform(texts)


def test_each_argument_of_scikit_learn_that_we_lack_is_explained():
    theirs = TfidfVectorizer().get_params()
    for name in theirs.keys() - Vectorizer().get_params().keys():
        for call in (Vectorizer, Vectorizer().set_params):
            with pytest.raises(InputError, match=rf"has no argument {name}\. \w"):
                call(**{name: theirs[name]})
    with pytest.raises(InputError, match=r"Vectorizer\(Analyzer\(ngram_range=\(1, 2\), stop_words=\['오늘'\]\)\)"):
        Vectorizer(min_df=2, ngram_range=(1, 2), stop_words=["오늘"])
    with pytest.raises(InputError, match=r"Analyzer\('char'"):
        Vectorizer(analyzer="char_wb")
