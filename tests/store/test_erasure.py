"""Once a change commits, the bytes of the file hold nothing that only the gone documents had."""

import contextlib
import json
import random
import re
import shutil
import sqlite3

import numpy as np
import pytest

from tests.store.sample import stored_bytes
from textsim import LSA, Analyzer, Index, WordVectors
from textsim.analysis.bigrams import bigrams_of
from textsim.engine.write import batches
from textsim.store import documents
from textsim.store.postings import read_records
from textsim.vectors.counts import CHANNEL_SHIFT

COMMON = ["배송이", "빠르고", "품질은", "좋았다", "가격도", "전기", "자전거", "물가", "상승", "계약서", "검토", "의견"]
RARE_SYLLABLES = [chr(code) for code in range(ord("쀀"), ord("쀀") + 90)]
MARK = re.compile(rb"zq[a-z]{7}")


def marks_in(data):
    return set(MARK.findall(data))


def varint(number):
    """Of a key of pairs, which takes four bytes or five."""
    groups = [number >> shift & 127 for shift in range(0, number.bit_length(), 7)]
    return bytes([*(group | 128 for group in groups[:-1]), groups[-1]])


class Author:
    """Gives each document its own id, words, name, title, metadata value and field name."""

    def __init__(self, seed):
        self.chance, self.names = random.Random(seed), {}
        self.unused = [first + second for first in RARE_SYLLABLES for second in RARE_SYLLABLES]
        self.chance.shuffle(self.unused)

    def mark(self):
        return "zq" + "".join(self.chance.choices("abcdefghijklmnopqrstuvwxy", k=7))

    def document(self, id=None):
        chance, name = self.chance, self.unused.pop()
        length = chance.choice([3, 3, 10, 40, 40, 200]) if chance.random() < 0.995 else 4000
        words = [*chance.choices(COMMON, k=length), self.mark(), self.mark(), f"({name})"]
        chance.shuffle(words)
        text = " ".join(words)
        self.names[text] = name
        id = id or self.mark() + "-" * chance.randrange(60)
        return {"id": id, "text": text, "title": self.mark(), "owner": self.mark(), self.mark(): 1}


def stored_keys(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        blocks = connection.execute("SELECT data FROM arrays WHERE name = 'postings'").fetchall()
    return {key for (block,) in blocks for key in read_records(np.frombuffer(bytearray(block), np.uint8))[0].keys}


def assert_only_live_traces(path, author, live):
    data = stored_bytes(path)
    assert marks_in(data) == marks_in(json.dumps(list(live.values())).encode())
    names = {author.names[document["text"]] for document in live.values()}
    assert set(re.findall(f"[{RARE_SYLLABLES[0]}-{RARE_SYLLABLES[-1]}]{{2}}", data.decode(errors="replace"))) == names
    key_of = {name: 1 << CHANNEL_SHIFT | bigrams_of(name)[0] for name in author.names.values()}
    assert stored_keys(path) & set(key_of.values()) == set(map(key_of.get, names))
    # A pair that one document has, once: as a record of one posting, and as the first key of a block.
    records = set(re.findall(rb"[\x80-\xff]{5}\x20\x01[\x01\x02]", data))
    first_keys = set(re.findall(rb"(?s)(?=(...[\0-\x07])\0\x01\0\0)", data))
    spelled = {name for name, key in key_of.items() if {varint(key) + b"\1\1", varint(key) + b"\1\2"} & records}
    assert spelled == names
    assert {name for name, key in key_of.items() if key.to_bytes(8, "little")[:4] in first_keys} <= names


@pytest.mark.parametrize("seed", range(2))
def test_random_histories_leave_no_trace(path, seed, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 150_000)
    author, live = Author(seed), {}
    chance = author.chance

    def add(new):
        index.add(new)
        live.update((document["id"], document) for document in new)

    with Index(path) as index:
        add([author.document() for _ in range(1500)])
        for turn in range(60):
            count = chance.choice([1, 1, 1, 5, 40, 250])
            chosen = chance.sample(list(live), min(count, len(live) // 2))
            match chance.randrange(3):
                case 0:
                    add([author.document() for _ in range(count)])
                case 1:
                    add([author.document(id) for id in chosen])
                case _:
                    index.delete(chosen)
                    live = {id: document for id, document in live.items() if id not in chosen}
            if turn == 30:
                index.compact()
            if turn % 6 == 5:
                assert_only_live_traces(path, author, live)
        index.check()
        index.delete(list(live))
        assert_only_live_traces(path, author, {})


def test_no_posting_of_a_gone_document_stays_under_a_key_that_others_have(path):
    """Its pairs would spell its text, though each of them is common."""
    with Index(path) as index:
        index.add(["김철 씨", "철수 씨", "김철수", "바다"])
        index.delete(["2"])
        with index._session.reading() as reader:
            assert reader.snapshot.live[reader.snapshot.postings(reader.connection).members].all()


def test_a_number_that_was_an_id_is_neither_readable_nor_given_again(path):
    with Index(path) as index:
        index.add({"id": id, "text": "사과"} for id in ["2", "731942", "1000001", "01012345678", "821012345678", "x"])
        index.delete(index.ids()[:-1])
        assert not re.search(rb"731942|1012345678", stored_bytes(path))
        assert index.add(["가", "나", "다"]) == ["0", "1", "3"]
        with index._session.writing() as writer:
            writer.state.next_number = 999_999
            taken = documents.take_numbers(writer.connection, writer.state, 2, set())
        assert taken == ["999999", "1010000"]


def test_a_tokenizer_function_that_has_changed_leaves_nothing_either(path):
    def tokenize(text):
        return text.split()[:width]

    width = 2
    with Index(path, Analyzer(tokenize)) as index:
        index.add(["apple zqsecrets", "apple", "pear"])
        width = 1
        index.delete(["0"])
        assert (marks_in(stored_bytes(path)), index.search_many(["apple"]).ids) == (set(), [["1"]])
        index.check()


def test_the_paths_of_files_and_folders_go_with_their_documents(path, write):
    author = Author(0)
    files = [write(f"docs/{author.mark()}/{author.mark()}.txt", f"사과 {author.mark()}") for _ in range(400)]
    with Index(path) as index:
        for file in files[:3]:
            index.sync(file.parent, split="line")
        index.sync("docs")
        index.sync("docs", prefix_ids=True)  # every file's row grows
        files[0].write_text("")
        for file in files[1::2]:
            shutil.rmtree(file.parent)
        index.sync("docs", prune=True)
        index.delete([id for id in index.ids() if id.startswith(str(files[2]))])
        kept = "".join(f"{file} {file.read_text()}" for file in files[4::2])
        assert marks_in(stored_bytes(path)) == marks_in(kept.encode())
        for file in files[0], files[2]:  # their options are still known
            file.write_text("첫 줄\n둘째 줄")
        assert index.sync("docs").documents == 4


def test_a_file_stays_known_while_a_replacement_of_its_document_lives(path, write):
    file = write("docs/zqsecrets.jsonl", '{"id": "a", "text": "사과"}')
    with Index(path) as index:
        index.sync("docs")
        for text in ("포도", "수박"):
            index.add([{"id": "a", "text": text}])
            assert (index.sync("docs").unchanged, index["a"].text) == ([str(file)], text)
        index.delete(["a"])
        assert (index.files(), marks_in(stored_bytes(path))) == ([], set())


def test_a_large_file_that_turned_out_bad_leaves_nothing_in_free_pages(path, write, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 20_000)
    author = Author(0)
    write("docs/bad.jsonl", "".join(json.dumps(author.document()) + "\n" for _ in range(3000)) + "{")
    write("docs/good.txt", "포도")
    with Index(path) as index:
        index.delete(index.add(["사과 " * 500_000]))
        assert len(index.sync("docs").errors) == 1
        assert marks_in(stored_bytes(path)) == set()


TEXTS = ["사과 포도 zqsecrets", "사과 수박 zqstaying", "포도 수박 참외", "참외 사과"]
MODELS = {
    "fitted by embed": lambda: LSA(2),
    "fitted before": lambda: LSA(2).fit(TEXTS),
    "other terms": lambda: LSA(2, analyzer=Analyzer(ngram_range=(1, 2))),
    "word2vec": lambda: WordVectors.train(TEXTS, dimensions=4, min_count=1),
    "fasttext": lambda: WordVectors.train(TEXTS, "fasttext", dimensions=4, min_count=1),
}


@pytest.mark.parametrize("model", MODELS)
def test_a_fitted_model_forgets_the_words_that_no_document_has(path, model):
    with Index(path) as index:
        index.add(TEXTS)
        index.embed(MODELS[model]())
        queries = ["zqstaying 수박", "사과 수박 참외"]
        before = [{hit.id: hit.score for hit in index.search(query, metric="dense")} for query in queries]
        index.delete(["0"])
        assert not re.search(rb"ecre|rets", stored_bytes(path))
        for query, scores in zip(queries, before, strict=True):
            scores.pop("0", None)
            assert {hit.id: hit.score for hit in index.search(query, metric="dense")} == pytest.approx(scores)
        assert index.search("zqsecrets", metric="dense") == Index(path).search("zqsecrets", metric="dense")
        index.add(["zqsecrets 사과"])
        index.check()


def test_loaded_word_vectors_keep_their_own_vocabulary(path):
    with Index(path) as index:
        index.add(["강아지", "개", "금리"])
        index.embed(WordVectors(["강아지", "개", "금리"], [[1, 0.1], [1, 0], [0, 1]]))
        index.delete(["0"])
        assert index.search("강아지", metric="dense")[0].id == "1"
