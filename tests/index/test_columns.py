"""Filters and facets, which read stored columns, against a plain scan of the documents."""

import contextlib
import json
import random
import sqlite3
import unicodedata
from collections import Counter

import pytest

from tests.store.test_forgery import altered
from textsim import Document, Index, TextsimError
from textsim.engine.read import columns as reading
from textsim.errors import DamagedIndexError
from textsim.store import columns as stored
from textsim.store.arrays import write_parts
from textsim.store.schema import read_state
from textsim.where.conditions import parse_where
from textsim.where.value_index import ValueIndex
from textsim.where.values import scalar_items, survey

LONG, NFD = "긴 값 " * 60, unicodedata.normalize("NFD", "경제")
WORDS = ["경제", NFD, "사회", "", 'a"b', "a\\", "줄\n바꿈", "\x01", "\ud83d", "}, {", "null", "TRUE", LONG, LONG + "끝"]
ODD = [None, True, False, 0, -0.0, 1, 1.0, 1e16, 10**30, {}, [], {"a": [1, {"b": 2}]}, ["경제", ["사회", 1]], [LONG, 1]]
FIELDS = {  # how likely a document is to have it, and its values
    "label": (0.95, WORDS),
    "odd": (0.7, WORDS + ODD),
    "day": (0.5, ["01/02/2024", "03/27/2025", "2024-02-01", "2024-02-01T09:00+09:00", 20240201, "-"]),
    "price": (0.25, ["9,000원", "1.2만 원", 500, 12000.0]),
    "number": (0.9, [*range(-3, 12), 1999, 2024, 202402, 240201, 20240201, 1706745600, 10**17]),
    '"드문\\ \ud83d': (0.03, WORDS + ODD),
    "": (0.03, [1, "미정"]),
}
WANTED = [
    *WORDS,
    *(None, True, 1, "1", 2024, 12000, "2024-02", ["경제", "사회"], []),
    *({"!=": value} for value in ("경제", None, 1)),
    *({">=": value} for value in (1, 2000, "2024-02", "1만 원")),
    {"<": 20240202, "!=": [-1, "미정"]},
]


def random_metadata(chance):
    return {field: chance.choice(values) for field, (share, values) in FIELDS.items() if chance.random() < share}


def outcome(call, *arguments):
    try:
        return sorted(call(*arguments))
    except TextsimError as error:
        return str(error)


def filtered(index, where):
    return index.search_many(["사과"], 100_000, where=where).ids[0]


def scanned(documents, where):
    ids = set(documents)
    for condition in parse_where(where) if ids else ():
        values = ValueIndex([metadata.get(condition.field) for metadata in documents.values()])
        flags = values.passing(condition, values.findings(condition))
        ids -= {id for id, passes in zip(documents, flags, strict=True) if not passes}
    return ids


def counted(documents):
    counts = {}
    for metadata in documents.values():
        for field, value in metadata.items():
            for key in {
                (item, item is True or item is False) for item in scalar_items(value) if item not in (None, "")
            }:
                counts.setdefault(field, Counter())[key] += 1
    return {field: (survey(value for value, _ in each).kind, len(each), each) for field, each in counts.items()}


def assert_as_scanned(index, documents, chance):
    for _ in range(25):
        where = {chance.choice([*FIELDS, "없음"]): chance.choice(WANTED)}
        assert outcome(filtered, index, where) == outcome(scanned, documents, where), where
    facets = index.facets(1000)
    assert counted(documents) == {
        field: (kind, distinct, {(value, isinstance(value, bool)): count for value, count in values})
        for field, (kind, distinct, values) in facets.items()
    }
    field = chance.choice(list(FIELDS))
    with index._session.reading() as reader:
        (values, codes), numbers = reader.column(field), reader.directory.in_order()
        found = {id: values[code] for id, code in zip(reader.directory.ids_of(numbers), codes[numbers], strict=True)}
    assert {id: repr(value) for id, value in found.items()} == {
        id: repr(metadata.get(field)) for id, metadata in documents.items()
    }
    return facets


@pytest.mark.parametrize("seed", range(6))
def test_any_history_answers_as_a_scan_does(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(stored, "_VALUES_A_PART", 4)
    monkeypatch.setattr(reading, "_FEW_VALUES", 0)
    chance, documents, path = random.Random(seed), {}, tmp_path / "index.db"
    with Index(path) as index:
        for _ in range(16):
            if documents and chance.random() < 0.3:
                gone = chance.sample(sorted(documents), chance.choice([1, len(documents) // 3, len(documents) - 1]))
                index.delete(gone)
                documents = {id: metadata for id, metadata in documents.items() if id not in gone}
            else:
                ids = chance.sample(range(400), chance.choice([1, 1, 5, 30, 300]))
                new = {str(id): random_metadata(chance) for id in ids}
                index.add(Document(id, "사과", metadata) for id, metadata in new.items())
                documents |= new
            facets = assert_as_scanned(index, documents, chance)
            with Index(path) as reopened:
                assert repr(assert_as_scanned(reopened, documents, chance)) == repr(facets)
            index.check()
        fresh = Index()
        fresh.add(reversed(list(index)))
        index.compact()
        assert repr(index.facets(1000)) == repr(fresh.facets(1000)) == repr(facets)


def test_facets_of_some_fields():
    index = Index()
    index.add({"text": "사과", "b": value, "a": 1, "c": None} for value in [10, "나", 9.0, "가", 9, 10, 2, "다", "다"])
    assert list(index.facets()) == ["a", "b"]
    assert list(index.facets(fields=["b", "c", "없음", "a", "b"])) == ["b", "a"]
    assert repr(index.facets(5, fields=["b"])["b"].values) == "[('다', 2), (9, 2), (10, 2), ('가', 1), ('나', 1)]"
    assert index.facets(fields=[]) == {}
    for fields in ("b", [1], 1):
        with pytest.raises(TextsimError, match="field"):
            index.facets(fields=fields)


def members(count):
    return [
        {"id": f"m{number}", "text": "사과", "name": f"회원{number:05}님", "lot": number % 3, f"key{number:05}": 1}
        | ({"sparse": f"드문{number:05}"} if number % 5 == 0 else {})
        for number in range(count)
    ]


@pytest.mark.parametrize("sizes", [[3000], [3] * 5, [40] * 30], ids=["large", "small", "merged"])
def test_what_only_gone_documents_had_cannot_be_read_in_the_file(tmp_path, sizes):
    rows, path, chance = members(sum(sizes)), tmp_path / "index.db", random.Random(0)
    with Index(path) as index:
        for size in sizes:
            index.add(rows[len(index) :][:size])
        for row in chance.sample(rows, min(len(rows) // 3, 60)):
            secrets = [each.encode() for each in (*row, *row.values()) if str(each)[:2] in ("회원", "ke", "드문")]
            assert all(secret in path.read_bytes() for secret in secrets)
            index.delete([row["id"]]) if chance.random() < 0.5 else index.add([{"id": row["id"], "text": "배"}])
            data = b"".join(each.read_bytes() for each in tmp_path.iterdir())
            assert [secret.decode() for secret in secrets if secret in data] == []
        index.check()


def test_a_column_s_name_goes_with_its_last_document(tmp_path):
    with Index(path := tmp_path / "index.db") as index:
        index.add({"text": "사과", "lot": 1} | ({"병명": "독감"} if number < 20 else {}) for number in range(100))
        index.delete(list(map(str, range(19))))
        assert index.facets()["병명"].values == [("독감", 1)]
        index.delete(["19"])
        assert list(index.facets()) == ["lot"]
        assert not any(secret.encode() in path.read_bytes() for secret in ("병명", "독감"))
        index.check()


def test_a_reader_of_an_earlier_commit_keeps_its_values(tmp_path):
    with Index(tmp_path / "index.db") as index:
        index.add(members(100))
        index.facets(fields=["lot"])
        with index._session.reading() as earlier:
            index.delete(["m7"])
            assert filtered(index, {"name": "회원00007님"}) == []
            assert earlier.passing(parse_where({"name": "회원00007님"})).sum() == 1


def test_a_small_commit_leaves_the_work_on_other_segments_standing(monkeypatch):
    index, sizes, look_up = Index(), [], reading._look_up
    index.add(members(300))
    assert len(filtered(index, {"lot": {">": 1}})) == 100
    monkeypatch.setattr(reading, "_look_up", lambda flags, codes: sizes.append(len(codes)) or look_up(flags, codes))
    index.add([{"id": "m0", "text": "사과", "lot": 2}])
    assert (len(filtered(index, {"lot": {">": 1}})), sizes) == (101, [1])


def test_a_word_is_found_without_parsing_every_value(monkeypatch):
    index = Index()
    index.add([*members(300), {"id": "nfd", "text": "사과", "name": unicodedata.normalize("NFD", "회원00007님")}])
    monkeypatch.delattr(reading._Field, "values")
    assert sorted(filtered(index, {"name": "회원00007님"})) == ["m7", "nfd"]


def test_short_values_beside_a_huge_one():
    index, bodies = Index(), [f'{number} "\\' + "가" * 20_000 + "\\" for number in range(20)]
    index.add({"text": "사과", "a": 1, "body": body, "none": None, "z": [number]} for number, body in enumerate(bodies))
    assert filtered(index, {"a": 1, "z": 7}) == filtered(index, {"body": bodies[7]}) == ["7"]
    assert {field: facet.distinct for field, facet in index.facets().items()} == {"a": 1, "body": 20, "z": 20}


@pytest.mark.parametrize("metadata", [lambda n: {f"key{n}": n}, lambda n: {"body": f"{n} {'가' * 1000}"}])
def test_many_keys_and_long_values_add_little(tmp_path, metadata):
    with Index(path := tmp_path / "index.db") as index:
        index.add(Document("", "사과", metadata(number)) for number in range(2000))
        assert filtered(index, metadata(77)) == ["77"]
    with contextlib.closing(sqlite3.connect(path)) as connection:
        select = "SELECT count(*), sum(length(data)) FROM arrays WHERE name GLOB 'values_*' OR name GLOB 'codes_*'"
        rows, size = connection.execute(select).fetchone()
    assert rows < 20
    assert size < 25 * 2000


def test_json_that_another_program_wrote_is_read_as_a_parser_reads_it(tmp_path):
    texts = [
        json.dumps({"라벨": "경제", "tags": ["a", "b"], "none": None}, indent=1),
        '{"라벨":"사회","\\ub77c벨":"\\uacbd제","tags":"a\\/b"}',
        '{"라벨":"경제","라벨":null}',
        "{ }",
    ]
    with Index(path := tmp_path / "index.db") as index:
        index.add({"text": "사과", "라벨": f"말{number}", "tags": "c"} for number in range(300))
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        connection.executemany("UPDATE documents SET metadata = ? WHERE id = ?", zip(texts, "0123", strict=True))
    with Index(path) as index:
        index.rebuild()
        index.check()
        assert sorted(filtered(index, {"라벨": "경제"})) == ["0", "1"]
        assert index.facets()["tags"].values == [("c", 296), ("a", 1), ("a/b", 1), ("b", 1)]


CALLS = [
    lambda index: [filtered(index, {field: wanted}) for field, wanted in [("lot", 1), ("name", "회원00007님")]],
    lambda index: [filtered(index, {field: {"!=": None}}) for field in ("sparse", "key00007", "body")],
    lambda index: index.facets(),
]
ARRAYS = ["columns", *(f"{kind}_{number}" for kind in ("values", "codes") for number in range(5))]


@pytest.fixture
def path(tmp_path):
    with Index(tmp_path / "index.db") as index:
        index.add([*members(300), {"text": "사과", "body": LONG}])
        index.delete(["m5"])
    return index.path


@pytest.mark.parametrize("name", ARRAYS)
def test_a_damaged_column_is_refused_until_a_rebuild(path, name):
    with Index(path) as index:
        expected = [call(index) for call in CALLS]
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE arrays SET data = zeroblob(length(data)) WHERE name = ?", [name])
    with Index(path) as index:
        for refused in (index.check, lambda: [call(index) for call in CALLS]):
            with pytest.raises(DamagedIndexError, match="rebuild"):
                refused()
        index.rebuild()
        assert [call(index) for call in CALLS] == expected


@pytest.mark.parametrize("name", ARRAYS)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_forged_column_gives_an_answer_or_a_clear_error_and_check_finds_wrong_answers(path, name):
    original, chance = path.read_bytes(), random.Random(name)
    with Index(path) as index:
        expected = [call(index) for call in CALLS]
    for _ in range(8):
        path.write_bytes(original)
        with contextlib.closing(sqlite3.connect(path)) as connection, connection:
            segment = read_state(connection, "").segments[0]
            select = "SELECT part, data FROM arrays WHERE segment = ? AND name = ?"
            part, data = chance.choice(connection.execute(select, [segment.number, name]).fetchall())
            write_parts(connection, segment, name, [altered(data, chance)], part)
        with Index(path) as index:
            answers = []
            for call in CALLS:
                with contextlib.suppress(DamagedIndexError):
                    answers.append(call(index))
            if answers != expected:
                with pytest.raises(DamagedIndexError):
                    index.check()
            for ids in (["m10"], index.ids()[20:]):  # the first erases, and the second merges
                with contextlib.suppress(DamagedIndexError):
                    index.delete(ids)


def test_a_field_of_the_files_is_refused_where_only_metadata_serves(write):
    index = Index()
    index.sync([write("a.txt", "같은 글"), write("b.txt", "같은 글")])
    with pytest.raises(TextsimError, match="keep takes a field of the metadata"):
        index.duplicates(keep="max:source.file")
    with pytest.raises(TextsimError, match="label takes a field of the metadata"):
        index.classify("같은 글", "source.type")
