import json

import pytest

from textsim.errors import InputError
from textsim.io import read

ITEMS = [{"id": 1, "내용": "가"}, {"id": 2, "내용": "나"}]


@pytest.mark.parametrize(
    "value",
    [
        ITEMS,
        ["가", "나"],
        {"message": "OK", "data": ITEMS, "links": [{"rel": "next"}]},
        {"response": {"header": {"code": "00"}, "body": {"items": {"item": ITEMS}}}},
        {"text": ["가", "나"]},
    ],
)
def test_the_array_of_documents_is_found(write, value):
    documents = read(write("a.json", json.dumps(value)))
    assert [(document.location, document.text) for document in documents] == [("item 1", "가"), ("item 2", "나")]


def test_one_object_is_one_document(write):
    (document,) = read(write("a.json", json.dumps({"id": "a", "text": "글", "authors": [{"name": "김"}]})))
    assert (document.id, document.text, document.metadata) == ("a", "글", {"authors": [{"name": "김"}]})


def test_nested_text_is_searched_when_no_column_has_it(write):
    (document,) = read(write("a.json", json.dumps([{"대화": [{"말": "안녕", "초": 3}, {"말": "반가워"}]}])))
    assert document.text == "안녕\n반가워"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"train": ITEMS, "test": ITEMS}), "which of train, test"),
        ('{"text": {"0": "가", "1": "나"}}', "records"),
        ('{"text": "가"}\n{"text": "나"}', "--format jsonl"),
        ('[{"text": "가"},\n]', "line [12]"),
    ],
)
def test_unclear_files_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        list(read(write("a.json", content)))
