import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import textsim
from textsim.errors import InputError
from textsim.io import ReadOptions, frame_documents, is_frame, read

frames = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame])
COLUMNS = {"Text": ["가", ""], "day": [datetime.datetime(2024, 1, 2), None], "score": [1.5, float("nan")], "n": [1, 2]}
METADATA = [{"day": "2024-01-02T00:00:00", "score": 1.5, "n": 1}, {"day": None, "score": None, "n": 2}]


@frames
def test_every_row_gives_a_document_with_plain_metadata(frame):
    assert is_frame(frame(COLUMNS))
    documents = list(frame_documents(frame(COLUMNS)))
    assert [(document.id, document.text) for document in documents] == [("", "가"), ("", "")]
    assert json.dumps([document.metadata for document in documents]) == json.dumps(METADATA)


def test_other_values_are_not_frames():
    assert not any(map(is_frame, [COLUMNS, ["가"], pd.Series(["가"])]))


@frames
@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": ["가", None]}, "no text in row 1"),
        ({"id": ["a", None], "text": ["가", "나"]}, "no id in row 1"),
        ({"id": [5, 5], "text": ["가", "나"]}, "'5' in both row 0 and row 1"),
    ],
)
def test_bad_rows_are_named(frame, columns, message):
    with pytest.raises(InputError, match=message):
        list(frame_documents(frame(columns)))


def test_a_named_index_is_a_column():
    frame = pd.DataFrame({"코드": [7.0], "글": ["가"], "벡터": [np.arange(2)]}).set_index("코드")
    (document,) = frame_documents(frame, ReadOptions(text_column="글", id_column="코드"))
    assert (document.id, document.text, document.metadata) == ("7", "가", {"벡터": [0, 1]})


def test_parquet():
    pl.DataFrame(COLUMNS | {"Text": ["가", "나"]}).write_parquet("a.parquet")
    documents = list(read("a.parquet"))
    assert [(document.location, document.text) for document in documents] == [("row 1", "가"), ("row 2", "나")]
    assert [document.metadata for document in documents] == METADATA


def test_read_takes_a_frame():
    frame = pd.DataFrame({"기사": ["물가 상승", "금리 동결"], "내용": ["가", "나"]})
    index = textsim.Index()
    assert index.add(textsim.read(frame, text_column="기사")) == ["0", "1"]
    assert (index["1"].text, index["1"].metadata) == ("금리 동결", {"내용": "나"})
