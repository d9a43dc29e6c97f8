"""Totals, facets, sorting, collapsing and clauses, against a plain scan of the documents after random histories."""

import pickle
import random
import re
from collections import Counter

import pytest

from tests.index.test_vectors import encode
from tests.search.reference import bigrams
from textsim import Analyzer, Index, InputError, Range
from textsim.engine.query import collect
from textsim.engine.write import batches

NOUNS = ["산불", "헬기", "진화", "부산", "불꽃", "산림", "산림청", "바다", "김치", "축제", "apple", "apply"]
ANALYZER = Analyzer()


def document(chance, id):
    words = chance.choices(NOUNS, range(len(NOUNS), 0, -1), k=chance.choice([0, 1, 2, 4, 6, 9]))
    day, price = chance.randrange(900), chance.randrange(40) * 500
    date = f"{2022 + day // 336}-{day // 28 % 12 + 1:02}-{day % 28 + 1:02}"
    written = {
        "title": chance.choice(NOUNS),
        "desk": chance.choice(["경제", "사회", "v9", "v10"]),
        "tags": chance.sample(["가", "나", "다"], chance.randrange(3)),
        "date": chance.choice([date, date.replace("-", ".")]),
        "price": chance.choice([price, f"{price:,}원"]),
    }
    kept = {name: value for name, value in written.items() if chance.random() < 0.8}
    keys = {"date": date, "price": price, "desk": ["v9", "v10", "경제", "사회"].index(written["desk"])}
    return {"id": id, "text": " ".join(words), **kept}, {name: keys[name] for name in keys.keys() & kept}


class Scan:
    """An index beside its documents, of which the postings know nothing."""

    def __init__(self):
        self.index, self.documents, self.keys = Index(), {}, {}

    def change(self, chance, count):
        ids = map(str, chance.sample(range(2000), count))
        added = [document(chance, id) for id in ids]
        self.index.add([each for each, _ in added])
        for each, keys in added:
            self.documents[each["id"]], self.keys[each["id"]] = each, keys
        for id in (gone := chance.sample(sorted(self.documents), 3)):
            del self.documents[id]
        self.index.delete(gone)

    def ranking(self, query, metric="bm25", where=None):
        [(ids, _)] = self.index.search_many([query], 9999, metric, where)
        return ids

    def has(self, id, word, fields=("text", "title"), as_prefix=False):
        written = [each for field in fields for each in self.documents[id].get(field, "").split()]
        return any(each.startswith(word) if as_prefix or not word.isascii() else each == word for each in written)

    def in_order(self, ids, sort):
        for field in reversed(sort):
            name = field.lstrip("-")
            present = [id for id in ids if name in self.keys[id]]
            present.sort(key=lambda id: self.keys[id][name], reverse=field != name)
            ids = present + [id for id in ids if name not in self.keys[id]]
        return ids

    def groups(self, ids):
        texts = {id: self.documents[id]["text"] for id in ids}
        terms = {id: {*bigrams(text), *filter(str.isascii, text.split())} for id, text in texts.items()}
        groups = {}
        for id in ids:
            own = terms[id]
            near = (each for each in groups if own and 5 * len(own & terms[each]) >= 4 * len(own | terms[each]))
            groups.setdefault(next(near, id), []).append(id)
        return [(leader, sorted(group[1:])) for leader, group in groups.items()]


def histories(seed):
    """First with few queries' postings, then with all and columns for the common terms, and then with two runs."""
    chance, scan = random.Random(seed), Scan()
    for count in (20, 1300, 8, 8):
        scan.change(chance, count)
        yield chance, scan


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 6000)
    monkeypatch.setattr(collect, "_FEW_TIES", 3)


def test_the_nouns_are_terms_by_themselves():
    assert ANALYZER(" ".join(NOUNS)) == NOUNS


def test_pages_totals_and_facets_equal_a_scan():
    for chance, scan in histories(0):
        for _ in range(25):
            words = chance.sample(NOUNS[:-2], chance.randint(1, 3))
            query, metric = ", ".join(words), chance.choice(["bm25", "bm25", "bm25", "jaccard"])
            where = chance.choice([None, {"desk": {"!=": "경제"}}])
            sort = chance.choice([[], [], ["-date"], ["price"], ["desk"], ["-desk", "price"]])
            match, collapse = chance.choice([None, "any", "all"]), chance.random() < 0.4
            ids = scan.ranking(query, metric, where)
            if match == "all" or (sort and not match):
                is_bm25 = metric == "bm25"  # the others know only the morphs of the text
                has = scan.has if is_bm25 else lambda id, word, scan=scan: word in scan.documents[id]["text"].split()
                ids = [id for id in ids if all(has(id, word) for word in words)]
            ids = scan.in_order(ids, sort)
            expected = scan.groups(ids) if collapse else [(id, []) for id in ids]
            options = {"match": match, "sort": sort, "collapse": collapse, "fuzzy": False}
            for k, offset in ((0, 0), (3, 0), (10, 7), (9999, 0)):
                hits = scan.index.search(query, k, metric, where, offset=offset, **options)
                assert [(hit.id, hit.collapsed) for hit in hits] == expected[offset : offset + k]
                assert hits.total == len(ids)
            hits = scan.index.search(query, 1, metric, where, facets=["desk", "tags", "date", "price"], **options)
            found = [scan.documents[id] for id in ids]
            assert hits.total == len(ids)
            assert hits.facets["desk"] == Counter(each["desk"] for each in found if "desk" in each)
            assert hits.facets["tags"] == Counter(tag for each in found for tag in each.get("tags", []))
            for field in ("date", "price"):
                assert sum(hits.facets[field].values()) == sum(field in each for each in found)
                for key, count in list(hits.facets[field].items())[:2]:
                    narrowed = (where or {}) | {field: key.where if isinstance(key, Range) else key}
                    assert scan.index.search(query, 0, metric, narrowed, **options).total == count


def expression(chance, scan, depth):
    """A query, and whether a document meets it."""
    kind = chance.choice(["AND", "OR", "NOT"] * depth + ["word", "phrase", "prefix", "title", "desk"])
    word, other = chance.choices(NOUNS[:-2], k=2)
    if kind in ("AND", "OR", "NOT"):
        (left, is_left), (right, is_right) = (expression(chance, scan, depth - 1) for _ in range(2))
        meets = {"AND": lambda a, b: a and b, "OR": lambda a, b: a or b, "NOT": lambda a, b: a and not b}[kind]
        return f"({left} {kind.replace('NOT', 'AND NOT')} {right})", lambda id: meets(is_left(id), is_right(id))
    if kind == "phrase":
        return f'"{word} {other}"', lambda id: word + other in scan.documents[id]["text"].replace(" ", "")
    if kind == "prefix":
        prefix = chance.choice(["산", "app", "산림"])
        return f"{prefix}*", lambda id: scan.has(id, prefix, as_prefix=True)
    if kind == "desk":
        return "desk:사회", lambda id: scan.documents[id].get("desk") == "사회"
    if kind == "title":
        return f"title:{word}", lambda id: scan.has(id, word, ["title"])
    return f"+{word}", lambda id: scan.has(id, word)


def test_expressions_equal_a_scan():
    for chance, scan in histories(1):
        for _ in range(25):
            query, meets = expression(chance, scan, 3)
            expected = sorted(filter(meets, scan.documents))
            hits = scan.index.search(query, 9999, syntax=True, fuzzy=False)
            assert sorted(hit.id for hit in hits) == expected, query
            assert hits == sorted(hits, key=lambda hit: (-hit.score, hit.id))
            page = scan.index.search(query, 4, offset=len(hits) // 2, syntax=True, fuzzy=False)
            assert (page, page.total) == (hits[len(hits) // 2 :][:4], len(expected))


def index_of(texts, **columns):
    index = Index()
    index.add(
        [{"text": text} | {name: cells[row] for name, cells in columns.items()} for row, text in enumerate(texts)]
    )
    return index


def ids(hits):
    return "".join(hit.id for hit in hits)


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("산불은 어디에서 났나요", {}, "0"),
        ("산불", {}, "04"),
        ("비밀 번호", {}, "2"),
        ("전기자전거 보관", {}, "3"),
        ("문서", {}, "5"),
        ("wifi battery", {}, "7"),
        ("Wi-Fi 회비 50000", {}, "8"),
        ("차 고장", {}, "9"),
        ("헬리콥타 산불", {}, "4"),
        ("헬기 산불", {"synonyms": [["헬기", "헬리콥터"]]}, "4"),
        ("산불 우주선", {}, ""),
        ("진화 산불 OR 불꽃", {"syntax": True}, "4"),
        ("산불 OR 불꽃", {"syntax": True}, "014"),
        ("불꽃 OR (산불 진화)", {"syntax": True}, "14"),
        (["산불", "진화"], {}, "4"),
    ],
)
def test_all_needs_each_content_word_however_it_is_written(query, options, expected):
    texts = [
        "산불이 났다",
        "부산 불꽃 축제",
        "비밀번호 변경",
        "전기 자전거 보관",
        "헬리콥터로 산불 진화",
        "어느 문서일까",
    ]
    index = index_of([*texts, "비밀 유지", "Wi-Fi batteries", "wifi 회비 5만 원", "차가 고장 났다"])
    assert "".join(sorted(ids(index.search(query, match="all", **options)))) == expected


def test_a_total_is_that_of_the_commit_that_was_searched(path):
    with Index(path) as index:
        index.add(["산불 소식"] * 5)
        before_a_change, copied = index.search("산불", 2), pickle.loads(pickle.dumps(index.search("산불", 2)))
        index.delete(["0", "1"])
        before_closing = index.search("산불", 2)
    path.unlink()
    assert (before_a_change.total, copied.total, before_closing.total) == (5, 5, 3)


def test_a_total_is_not_counted_unless_it_is_asked_for(monkeypatch):
    monkeypatch.setattr("textsim.engine.query.search.scored_by", lambda *_: pytest.fail("counted"))
    assert len(index_of(["산불"] * 3).search("산불", 2)) == 2


@pytest.mark.parametrize("metric", ["dense", "hybrid"])
def test_vectors_are_counted_sorted_and_collapsed(metric):
    index = index_of(["산불 진화", "산불 진화", "산불", "바다"], rank=[1, 2, 3, 4])
    index.embed(encode)
    assert index.search("산불", 1, metric).total == len(index.search("산불", 9, metric))
    hits = index.search("산불", 9, metric, sort="-rank", collapse=True)
    assert [(hit.id, hit.collapsed) for hit in hits] == [("2", []), ("1", ["0"])]
    [unscored] = index.search("rank:4", 9, metric, syntax=True)
    assert (unscored.id, unscored.score, unscored.explain()) == ("3", 0, [])


@pytest.mark.parametrize(
    ("cells", "rising"),
    [
        (["1.2만 원", "", "9,000원", 10000], "2301"),
        (["1kg", "N/A", "500g", "0.7kg"], "2301"),
        (["2024-03-02T09:00+09:00", "2024년 3월 1일", "2024-03-02T01:00Z", None], "1023"),
        ([2**63 + 1, 2**63, 0.5, float(2**53)], "2310"),
        (["v10", "1984", "v9", "가"], "1203"),
        ([[1, 9], [5], [], 7], "1302"),
    ],
)
def test_sort_reads_cells_as_filters_do(cells, rising):
    assert ids(index_of(["산불"] * 4, x=cells).search("산불", sort="x")) == rising


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sort": "price"}, "가격 문의"),
        ({"sort": "-prize"}, "No document has the field 'prize'"),
        ({"sort": 3}, "sort is of type int"),
        ({"facets": "price"}, "one string"),
        ({"match": "most"}, "'any', 'all'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        index_of(["산불"] * 3, price=["900원", "1,000원", "가격 문의"]).search("산불", **options)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([9, 10, 9, None], {9: 2, 10: 1}),
        ([True, 1, 1.0, ""], {1: 2, "true": 1}),
        (["2024-03-02", "2024.3.2 오후 3:00", "2024-03-05"], {"2024-03-02": 2, "2024-03-05": 1}),
        (["2024-03-02", ["2024-05-01", "2024-05-31"]], {"2024-03": 1, "2024-05": 1}),
        (["1850-03-02", "2024-05-01"], {"1850": 1, "2024": 1}),
        ([f"{n}00g" for n in range(1, 13)] + ["4kg"], {"0~500g": 4, "500~1000g": 5, "1000~1500g": 3, "4000~4500g": 1}),
        ([n / 10 for n in range(-2, 11)], {"-0.2~0": 2} | {f"{n / 5:g}~{(n + 1) / 5:g}": 2 - n // 5 for n in range(6)}),
    ],
)
def test_facets_count_values_or_ranges_that_are_filters(cells, expected):
    index = index_of(["산불"] * len(cells), x=cells)
    counts = pickle.loads(pickle.dumps(index.search("산불", facets=["x"]))).facets["x"]
    assert list(counts.items()) == list(expected.items())
    for key, count in counts.items():
        assert index.search("산불", where={"x": getattr(key, "where", key)}).total == count


@pytest.mark.parametrize("analyzer", [Analyzer(), Analyzer("whitespace")])
def test_reposts_collapse_and_other_texts_do_not(analyzer):
    notice = "전기 자전거 배터리는 잠자는 동안이나 외출 중에 충전하지 않는 것이 안전하다"
    repost = notice.replace(" ", "", 4) if analyzer.bigrams else notice
    index = Index(analyzer=analyzer)
    index.add([notice, f"[재공지] {repost}", "배터리는 안전하다", "배터리는 안 안전하다", "?"])
    groups = ["".join(sorted([hit.id, *hit.collapsed])) for hit in index.search("안전하다", collapse=True)]
    assert sorted(groups) == ["01", "2", "3"]


def test_exact_matches_still_lead_when_collapsed():
    index = index_of(["떡볶이 맛집 순대 튀김 김밥"] * 2 + ["떡뽁이"] * 3 + ["떡볶이"])
    whole = index.search("떡볶이", fuzzy=True, collapse=True)
    assert [(hit.id, hit.collapsed) for hit in whole] == [("5", []), ("0", ["1"]), ("2", ["3", "4"])]
    assert [index.search("떡볶이", 1, offset=n, fuzzy=True, collapse=True)[0] for n in range(3)] == whole


def test_sources_are_filtered_and_counted_by_name(write, tmp_path):
    for name in ("문서/인사/휴가.txt", "문서/인사/2024/급여.md", "문서/안내.TXT", "따로/메모.txt"):
        write(name, "산불 대피")
    index = Index()
    index.sync(["문서", "따로/메모.txt"])
    index.add([{"id": "bare", "text": "산불"}])
    facets = index.search("산불", facets=["source.folder", "source.type"]).facets
    assert facets["source.folder"] == {"문서": 3, "문서/인사": 2, "문서/인사/2024": 1}
    assert facets["source.type"] == {"txt": 3, "md": 1}
    assert index.facets(fields=["source.type"])["source.type"].values == [("txt", 3), ("md", 1)]
    for where, count in [
        ({"source.folder": "문서/인사/"}, 2),
        ({"source.folder": "문서/인"}, 0),
        ({"source.folder": str(tmp_path / "따로")}, 1),
        ({"source.folder": {"!=": "문서"}}, 2),
        ({"source.file": ["휴가.txt", "문서/안내.TXT", str(tmp_path / "따로/메모.txt")]}, 3),
        ({"source.file": None}, 1),
        ({"source.type": ".MD"}, 1),
    ]:
        assert index.search("산불", where=where).total == count
    index.delete(["문서/인사/휴가.txt"])
    assert ids(index.search("산불 source.folder:문서/인사", syntax=True)) == "문서/인사/2024/급여.md"
    index.add([{"id": "own", "text": "산불", "source.type": "메일"}])
    assert index.search("산불", facets=["source.type"]).facets == {"source.type": {"메일": 1}}
