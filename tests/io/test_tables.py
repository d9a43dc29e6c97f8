import json

import pytest

from textsim.errors import InputError
from textsim.io import read


def rows(path, **options):
    return [(document.id, document.text, document.metadata) for document in read(path, **options)]


def texts(path, **options):
    return [document.text for document in read(path, **options)]


@pytest.mark.parametrize(
    "content",
    [
        'id,text,점수\n007,"좋다, 정말",05\n8,별로,1\n',
        'id,text,점수\r007,"좋다, 정말",05\r8,별로,1',
        "ID ;Text ;점수\r\n007;좋다, 정말;05\r\n8;별로;1\r\n",
        "id\t내 용\t점수\n007\t좋다, 정말\t05\n8\t별로\t1\n",
        "sep=|\nid|본문|점수\n007|좋다, 정말|05\n8|별로|1\n",
        'id, text, 점수\n007, "좋다, 정말", 05\n8, 별로, 1\n',
        '\n리뷰,,\n작성일,2024-01-01,\n,,\nid,text,점수\n007,"좋다, 정말",05\n\n  \n8,별로,1\n,,\n',
        ',id,text,점수,\n,007,"좋다, 정말",05,\n,8,별로,1,,\n',
        'id,평가,\n,text,점수\n007,"좋다, 정말",05\n8,별로,1\n',
    ],
)
def test_layouts_give_the_same_rows(write, content):
    assert rows(write("a.csv", content)) == [("007", "좋다, 정말", {"점수": "05"}), ("8", "별로", {"점수": "1"})]


def test_rows_are_counted_as_a_spreadsheet_does(write, caplog):
    documents = list(read(write("a.csv", '3월 보고\n\nid,text\n1,"두\n줄"\n\n2,\n3,셋\n')))
    assert [(document.location, document.text) for document in documents] == [("row 4", "두\n줄"), ("row 7", "셋")]
    assert documents[0].source is documents[1].source
    assert "3월 보고" in caplog.text
    assert "a.csv: 1 row without text skipped (first: row 6)" in caplog.text


def test_without_a_text_column_all_text_cells_are_searched(write, caplog):
    (document,) = read(write("a.csv", "현황\n상호,주소,면적,개업일\n한빛식당,서울 종로구,33.5,2020-01-02\n"))
    assert (document.text, document.whole_row) == ("한빛식당\n서울 종로구", True)
    assert document.metadata == {"상호": "한빛식당", "주소": "서울 종로구", "면적": "33.5", "개업일": "2020-01-02"}
    assert "all text cells are searched" in caplog.text


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,좋아요\n2,별로\n", ["좋아요", "별로"]),
        ("배송이 정말 빨라요\n별로\n", ["배송이 정말 빨라요", "별로"]),
        ("최고,긍정\n만족,긍정\n", ["최고\n긍정", "만족\n긍정"]),
        ("하나뿐\n", ["하나뿐"]),
        (",의견\n0,리뷰\n1,별로\n", ["리뷰", "별로"]),
        ("종류,의견\n리뷰,좋음\n문의,언제\n", ["리뷰\n좋음", "문의\n언제"]),
        ("text\n좋다, 정말\n싫다, 아주\n", ["좋다, 정말", "싫다, 아주"]),
        ("지역,2023,2024\n서울,5,6\n", ["서울"]),
        ("1,리뷰,좋음\n2,문의,언제\n", ["리뷰\n좋음", "문의\n언제"]),
        ("최고\n최고\n", ["최고", "최고"]),
        ("시각,서비스에 대한 의견을 적어 주세요.\n3월 4일,좋음\n", ["3월 4일\n좋음"]),
        ("상호,면적\n한빛,3.3E+01\n", ["한빛"]),
        ("상호,면적\n", []),
        ("제목,댓글\n공지,3\n", ["공지"]),
    ],
)
def test_no_row_is_mistaken_for_a_header_or_the_reverse(write, content, expected):
    assert texts(write("a.csv", content)) == expected


def test_group_names_tell_repeated_columns_apart(write):
    ((_, _, metadata),) = rows(write("a.csv", "지점,상반기,,하반기,\n,매출,이익,매출,이익\n종로,1,2,3,4\n"))
    assert list(metadata) == ["지점", "상반기 매출", "상반기 이익", "하반기 매출", "하반기 이익"]


def test_a_repeated_column_name_hides_nothing(write):
    assert rows(write("a.csv", "id,text,비고,비고\n1,글,가,나\n")) == [("1", "글", {"비고": "가", "비고 2": "나"})]


def test_named_columns(write):
    path = write("a.csv", "코드,답변,Question Title\nA,됩니다,환불되나요\n")
    assert rows(path, text_column=["question_title", "답변"], id_column="코드", prefix_ids=True) == [
        ("a.csv#A", "환불되나요\n됩니다", {"답변": "됩니다", "Question Title": "환불되나요"})
    ]
    with pytest.raises(InputError, match=r"no column '본문'\. Give --text-column one of: 코드, 답변"):
        rows(path, text_column="본문")


def test_a_repeated_id_names_both_rows(write):
    path = write("a.csv", "id,text\n7,가\n77,나\n7,다\n")
    with pytest.raises(InputError, match=r"a\.csv: the id '7' is in both row 2 and row 4"):
        rows(path)
    assert texts(path, id_column="") == ["가", "나", "다"]


def test_a_user_id_is_an_id_only_if_it_never_repeats(write, caplog):
    content = "아이디,리뷰\n" + "".join(f"user{number},좋아요\n" for number in range(1500))
    assert rows(write("a.csv", content))[0][0] == "user0"
    repeated = rows(write("a.csv", content + "user0,또 샀어요\n"))
    assert len({id for id, _, _ in repeated}) == 1501
    assert repeated[0][2] == {"아이디": "user0"}
    assert "values of 아이디 repeat" in caplog.text


def test_a_row_with_an_empty_id_is_kept(write, caplog):
    assert texts(write("a.csv", "id,text\n1,가\n,나\n,나\n")) == ["가", "나", "나"]
    assert "2 rows without an id" in caplog.text


def test_inserting_a_row_renames_no_other(write):
    before = [id for id, _, _ in rows(write("a.csv", "순번,text,점수\n1,가,5\n2,가,5\n3,나,1\n"))]
    after = [id for id, _, _ in rows(write("a.csv", "순번,text,점수\n1,가,2\n2,가,5\n3,가,5\n4,나,1\n"))]
    assert after[1:] == before
    assert len(set(after)) == 4


def test_a_very_long_cell(write):
    text = "긴 글, " * 100_000
    assert texts(write("a.csv", f'id,text\n1,"{text}"\n')) == [text]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,가\n2,"나\n3,다\n', "row 3 has a stray"),
        ("id,text,점수\n1,가,5\n2,나, 다,3\n", "row 3 has 4 cells"),
    ],
)
def test_broken_rows_are_named(write, content, message):
    with pytest.raises(InputError, match=message):
        rows(write("a.csv", content))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('1\t"최고" 라더니\n2\t"글쎄\n', ['"최고" 라더니', '"글쎄']),
        ('1\t"열고\n2\t닫고"\n', ['"열고', '닫고"']),
        ('1\t"두\n줄 ""인용"""\n', ['두\n줄 "인용"']),
        ('1\t"가\t나\n다"\n2\t라\n', ["가\t나\n다", "라"]),
    ],
)
def test_quotes_in_tsv(write, content, expected):
    assert texts(write("a.tsv", "id\ttext\n" + content)) == expected


def test_json_lines_with_awkward_values(write):
    lines = ['{"id": 123456789012345678901234567890, "text": "반쪽 \\ud83d", "n": NaN, "m": [1e999]}', "", '"문자열"']
    first, second = read(write("a.jsonl", "\n".join(lines)))
    assert (first.id, first.text) == ("123456789012345678901234567890", "반쪽 \ufffd")
    assert first.metadata == {"n": None, "m": [None]}
    assert (second.text, second.location) == ("문자열", "line 3")


def test_json_lines_keep_escaped_emoji_and_line_separators(write):
    content = json.dumps({"text": "좋다😀"}) + '\n{"text": "가\u2028나"}'
    assert texts(write("a.jsonl", content)) == ["좋다😀", "가\u2028나"]


@pytest.mark.parametrize("line", ['{"text": "나"', '{"text": "나"} {"text": "다"}', "[1]"])
def test_a_bad_json_line_is_named(write, line):
    with pytest.raises(InputError, match=r"a\.jsonl: line 2"):
        rows(write("a.jsonl", '{"text": "가"}\n' + line))


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.txt"])
@pytest.mark.parametrize("content", ["", "\ufeff", " \n\n"])
def test_an_empty_file_gives_nothing(write, name, content):
    assert rows(write(name, content), text_column="text") == []


def test_text_after_a_closing_quote_is_read_as_excel_reads_it(write):
    write("a.csv", 'id,text\n1,"두\n줄"\n2,"최고"라고 들었다\n3,"별로" 라던 "그" 집\n4,끝\n')
    assert [(each.location, each.text) for each in read("a.csv")] == [
        ("row 2", "두\n줄"),
        ("row 3", "최고라고 들었다"),
        ("row 4", '별로 라던 "그" 집'),
        ("row 5", "끝"),
    ]


@pytest.mark.parametrize("rows", ['1,"글쎄\n2,"좋다"\n', '"1"번,"글쎄\n2,좋다\n', '1,"글쎄'])
def test_an_open_quote_never_swallows_rows(write, rows):
    with pytest.raises(InputError, match="row 2 has a stray or unclosed"):
        texts(write("a.csv", "id,text\n" + rows))


def test_codes_are_searched_in_a_table_without_a_text_column(write):
    header = "번호,접수번호,상품,주문번호,EAN/JAN,연락처,가격,날짜\n"
    write("a.csv", header + "1,31,우유,10023,8801234567890,02-123-4567,2500,2024-03-05\n")
    assert texts("a.csv") == ["31\n우유\n10023\n8801234567890\n02-123-4567"]


def test_a_table_says_that_it_is_not_split(write, caplog):
    assert texts(write("a.csv", 'text\n"두\n줄"\n'), split="line") == ["두\n줄"]
    assert "a.csv: a table is not split by line" in caplog.text
