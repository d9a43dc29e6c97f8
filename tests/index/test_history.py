"""After any history, an index is exactly a fresh build of the documents that it holds."""

from collections import Counter

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.search.reference import METRICS
from textsim import Document, Index, TextsimError
from textsim.engine.write import batches as intake
from textsim.engine.write import segments
from textsim.store.words import read_words

WORDS = ["사과를", "사과", "포도", "먹었다", "전기", "자전거", "전기자전거", "물", "Ab", "15", "!", "\ud83d"]
QUERIES = ["사과 포도 먹다", "전기자전거 ab 물"]
texts = st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join)
ids = st.sampled_from(["0", "1", "3", "10", "a", "가", "\udc00"])
metadata = st.fixed_dictionaries({}, optional={"title": texts, "제목": texts, "lot": st.integers(0, 1)})
batches = st.lists(st.builds(Document, ids, texts, metadata), max_size=4, unique_by=lambda document: document.id)


def words_of(index):
    with index._session.reading() as reader:
        lines, counts = read_words(reader.connection, reader.state.segments)
    return Counter(dict(zip(lines.split("\n")[:-1], counts.tolist(), strict=True)))


class History(RuleBasedStateMachine):
    @initialize(fields=st.sampled_from([None, {"title": 2}]))
    def start(self, fields):
        self.index, self.fields, self.model, self.used = Index(fields=fields), fields, {}, set()
        self.index.add([])

    @rule(documents=batches)
    def add_or_replace(self, documents):
        assert self.index.add(documents) == [document.id for document in documents]
        self.model |= {document.id: document for document in documents}

    @rule(strings=st.lists(texts, min_size=1, max_size=3))
    def add_strings(self, strings):
        new = self.index.add(strings)
        assert self.used.isdisjoint(new)
        self.model |= {id: Document(id, text) for id, text in zip(new, strings, strict=True)}

    @precondition(lambda self: self.model)
    @rule(data=st.data())
    def delete(self, data):
        doomed = data.draw(st.lists(st.sampled_from(list(self.model)), min_size=1, unique=True))
        assert self.index.delete(doomed) == len(doomed)
        self.model = {id: document for id, document in self.model.items() if id not in doomed}

    @rule(documents=batches)
    def fail_to_add(self, documents):
        with pytest.raises(TextsimError):
            self.index.add([*documents, "새로운 낱말 " * 9, None])

    @precondition(lambda self: self.index.info()["segments"] > 3)
    @rule()
    def compact(self):
        self.index.compact()

    @invariant()
    def equals_a_fresh_build(self):
        self.used |= self.model.keys()
        index, fresh = self.index, Index(fields=self.fields)
        fresh.add(self.model.values())
        assert (len(index), index.ids(), list(index)) == (len(self.model), list(self.model), list(self.model.values()))
        for metric in METRICS:
            assert index.search_many(QUERIES, 99, metric) == fresh.search_many(QUERIES, 99, metric)
        assert index.search_many(QUERIES, 2, where={"lot": 1}) == fresh.search_many(QUERIES, 2, where={"lot": 1})
        assert (words_of(index), index.info()["terms"]) == (words_of(fresh), fresh.info()["terms"])

    def teardown(self):
        if hasattr(self, "index"):
            self.index.check()


def test_any_history_equals_a_fresh_build(monkeypatch):
    monkeypatch.setattr(intake, "BATCH_CHARACTERS", 30)  # several segments to a change
    monkeypatch.setattr(segments, "_FAN_IN", 5)
    machine = History.TestCase()
    machine.settings = settings(max_examples=30, stateful_step_count=20)
    machine.runTest()


def test_small_commits_are_merged(path):
    with Index(path) as index:
        for number in range(60):
            index.add([f"{number}번 문서"])
        assert index.info()["segments"] < 6
        index.check()


def test_replacing_everything_again_and_again_takes_no_more_room(monkeypatch):
    monkeypatch.setattr(segments, "_FULL_BYTES", 300)
    index, sizes, files = Index(), [], []
    for turn in range(12):
        monkeypatch.setattr(intake, "BATCH_CHARACTERS", 400 + 37 * turn)
        index.add(
            {"id": number, "text": f"word{chr(0x4E00 + number)} {chr(0x5E00 + number) * 9}", "note": "-" * 999}
            for number in range(200)
        )
        files.append(index.info()["bytes"])
        sizes.append(sum(segment.size for segment in index._session.state().segments))
    assert sizes[-1] < 1.3 * sizes[1]
    assert files[-1] < 1.3 * files[1]
    index.check()
