import json
import pickle
from itertools import chain

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.search.reference import METRICS
from textsim import Analyzer, Index
from textsim.analysis.codepoints import decode
from textsim.analysis.okt.lexicon import load_lexicon
from textsim.analysis.okt.tags import ADJECTIVE, VERB
from textsim.search.highlights import Highlighter, _opening

NEWS = [
    {"id": "a", "title": "물가 소식", "text": "채소 물가가 또 상승했다. 물가는 더 오른다."},
    {"id": "b", "title": "날씨", "text": "기온 상승"},
]


@pytest.fixture
def index():
    index = Index(fields={"title": 2})
    index.add(NEWS)
    return index


def test_highlights_mark_each_occurrence_without_its_particle(index):
    hit = index.search("물가 상승")[0]
    assert [hit.text[start:end] for start, end in hit.highlights] == ["물가", "상승", "물가"]


def test_a_hit_through_its_title_has_no_highlights(index):
    assert [(hit.id, hit.highlights) for hit in index.search("날씨")] == [("b", [])]


@pytest.mark.parametrize("metric", METRICS)
def test_shares_add_up_to_the_score(index, metric):
    hit = index.search("물가 상승 우주선", metric=metric, fuzzy=False)[0]
    shares = [share.score for share in hit.explain()]
    assert sum(shares) == pytest.approx(hit.score)
    assert shares == sorted(shares, reverse=True)
    assert {share.term for share in hit.explain() if share.kind == "morph"} == {"물가", "상승"}


def test_a_share_is_what_the_term_alone_would_score(index):
    shares = index.search("물가, 채소")[0].explain()
    own = [share for share in shares if share.term == "물가"]
    assert {share[2:] for share in own} == {
        (kind, field) for kind in ("morph", "bigram") for field in ("text", "title")
    }
    assert sum(share.score for share in own) == pytest.approx(index.search("물가")[0].score)


def test_a_hit_outlives_its_document(index):
    hit = index.search("물가")[0]
    copy = pickle.loads(pickle.dumps(hit))
    index.delete(["a"])
    index.compact()
    assert (hit, hit.highlights, hit.explain()) == (copy, copy.highlights, copy.explain())
    assert json.loads(json.dumps(hit.to_dict()))["metadata"] == {"title": "물가 소식"}


pieces = st.sampled_from(
    ["사과", "를", " ", "\n", "İ", "ß", "Ａ", "😀", "e\u0301", "\u1109\u1161", "과", "\ud83d", "1,000"]
)


@settings(max_examples=60)
@given(st.lists(pieces, max_size=10).map("".join), st.sampled_from([Analyzer(), Analyzer("char", ngram_range=(1, 2))]))
def test_highlights_are_ordered_slices_of_the_original(text, analyzer):
    index = Index(analyzer=analyzer)
    index.add([text := f"{text} 포도"])
    edges = list(chain.from_iterable(index.search(text)[0].highlights))
    assert edges == sorted(set(edges))
    assert (edges[0] >= 0, edges[-1]) == (True, len(text))
    assert index.search("포도")[0].highlights == [(len(text) - 2, len(text))]


words = st.sampled_from("졌다 지다 몰라 모르다 먹었어요 계획서를 여행 계획 1,000원 1000 Café ß ㅋㅋ 을 a가".split())  # noqa: SIM905
sentences = st.lists(st.one_of(words, pieces, st.just(" "), st.just(" ")), max_size=14).map("".join)


@settings(max_examples=300)
@given(st.lists(sentences, min_size=1, max_size=4), sentences)
def test_a_page_of_narrowed_texts_is_marked_like_each_whole_text(texts, query):
    analysis = (analyzer := Analyzer()).analyze([query])
    narrow, plain = (Highlighter(analyzer, analyzer(query), analysis.bigrams().numbers.tolist()) for _ in range(2))
    plain._openings = None
    assert narrow(texts) == plain(texts) == [plain([text])[0] for text in texts]


def test_every_form_of_a_predicate_opens_as_highlighting_expects():
    lexicon = load_lexicon()
    parents = np.searchsorted(lexicon.trie.children, np.arange(len(lexicon.flags)), "right") - 1
    stems = decode(lexicon.stem_codes).split("\n")
    for tag in (VERB, ADJECTIVE):
        tops = forms = np.flatnonzero(lexicon.flags >> tag & 1)
        while (parents[tops] > 0).any():
            tops = np.where(parents[tops] > 0, parents[tops], tops)
        found = set(zip(lexicon.trie.labels[tops].tolist(), lexicon.stems[forms, tag - VERB].tolist(), strict=True))
        assert len(found) > 1000
        for first, stem in found:
            low, high, second = _opening(stems[stem])
            assert (low <= first < high, second) == (True, 0)
