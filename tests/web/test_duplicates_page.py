"""The page's duplicates view and the report, in headless Chromium."""

import csv
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

import openpyxl
import pytest
from playwright.sync_api import expect

import textsim
from textsim.report.html import report_html

NEWS = Path(__file__).parents[2] / "corpora" / "news.jsonl"
ROWS = [
    ["번호", "접수번호", "제목", "내용"],
    ["1", "007", "환불 문의", "환불이 아직 안 되었습니다."],
    ["2", "008", "빈 글", ""],
    ["3", "009", "환불 문의", "환불이 아직 안되었습니다"],
    ["4", "010", "배송 문의", "택배가 오지 않았습니다."],
    ["5", "011", "배송 문의", "택배가 오지 않았습니다."],
]


@pytest.fixture
def review(visit, serve):
    """Opens the duplicates view on an index, or on a new one of some documents."""

    def open_view(source, query="", **options):
        index = source if isinstance(source, textsim.Index) else index_of(source)
        return visit(f"?view=duplicates{query}", serve(index), **options)

    return open_view


def index_of(source):
    index = textsim.Index()
    index.sync(source) if isinstance(source, Path) else index.add(source)
    return index


def write_csv(path, rows=ROWS):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def downloaded(page, name="Download cleaned corpus"):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return Path(shutil.copy(download.value.path(), download.value.path().with_name(download.value.suggested_filename)))


def rows_of(path):
    if path.suffix == ".xlsx":
        return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_reviewing_duplicates_and_downloading_the_result(visit, index):
    page = visit("?view=duplicates")
    expect(page.locator("#plot svg")).to_contain_text("Threshold 0.80")
    page.locator("#threshold").fill("0.9")
    expect(page.locator("#count-groups b")).to_have_text(str(len(index.duplicates(0.9).groups)))
    expect(page.locator("#plot svg")).to_contain_text("Threshold 0.90")
    assert page.locator(".pair ins").count() > 0
    page.get_by_role("button", name="Show more (10)").click()
    page.locator(".pair", has_text="same-7").get_by_role("button", name="Keep this one").click()
    expect(page.locator("#group-0 .id").first).to_have_text("same-7")
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download cleaned corpus").click()
    kept = [each.id for each in textsim.read(download.value.path(), format="csv")]
    assert kept == index.duplicates(0.9, prefer=["same-7"]).keep
    index.delete(["same-7"])
    page.get_by_role("button", name="Download cleaned corpus").click()
    page.get_by_role("button", name="Find them again").click()
    expect(page.locator("#group-0 .id").first).to_have_text("same-0")


def test_long_work_shows_progress_while_searches_go_on(visit, index, monkeypatch):
    found, released = index.duplicates(), threading.Event()
    monkeypatch.setattr(index, "duplicates", lambda *_, **__: released.wait(120) and found)
    page = visit("?view=duplicates")
    expect(page.locator("#progress")).to_contain_text("Finding duplicates")
    page.get_by_role("link", name="Search").click()
    page.fill("#query", "김치")
    expect(page.locator(".hit").first).to_be_visible()
    released.set()
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator(".group")).to_have_count(10)
    expect(page.locator("#progress")).to_be_empty()


def test_keeping_both_is_a_choice_that_is_undone_singly(review, tmp_path):
    page = review(write_csv(tmp_path / "민원.csv"))
    for number, dropped in enumerate("10"):
        page.locator(f"#group-{number}").get_by_role("button", name="Keep both").click()
        expect(page.locator("#count-dropped b")).to_have_text(dropped)
    expect(page.locator(".pair .badge.chosen")).to_have_text(["kept by your choice"] * 2)
    assert rows_of(downloaded(page)) == ROWS
    page.reload()
    page.locator("#group-0").get_by_role("button", name="Undo").click()
    expect(page.locator("#chosen-count")).to_have_text("1 choice of yours")
    assert rows_of(downloaded(page)) == ROWS[:3] + ROWS[4:]
    page.locator("#group-0").get_by_role("button", name="Keep this one instead").click()
    expect(page.locator("#group-0 .badge.chosen")).to_have_text("kept instead, by your choice")
    page.click("#chosen-count")
    page.locator("#chosen li", has_text="011").get_by_role("button", name="Undo").click()
    expect(page.locator("#count-dropped b")).to_have_text("2")
    assert [row[1] for row in rows_of(downloaded(page))[1:]] == ["008", "009", "010"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_download_is_what_output_writes(review, tmp_path, suffix):
    source, output = tmp_path / f"민원{suffix}", tmp_path / f"out{suffix}"
    if suffix == ".csv":
        write_csv(source)
    else:
        book = openpyxl.Workbook()
        for sheet, rows in ((book.active, ROWS[1:4]), (book.create_sheet("4월"), ROWS[4:])):
            for row in [ROWS[0], *rows]:
                sheet.append(row)
        book.save(source)
    subprocess.run([sys.executable, "-m", "textsim", "duplicates", source, "-o", output], check=True)
    page = review(source)
    cleaned, record = downloaded(page), downloaded(page, "List of dropped")
    assert (cleaned.suffix, rows_of(cleaned)) == (suffix, rows_of(output))
    assert len(rows_of(cleaned)) == (4 if suffix == ".csv" else 2)
    written = (tmp_path / "out.dropped.csv").read_text("utf-8")
    assert record.read_text("utf-8") == written.replace(str(source), source.name)


@pytest.mark.parametrize("fate", ["has changed", "is no longer"])
def test_a_source_that_has_changed_or_gone_leaves_the_stored_documents(review, tmp_path, fate):
    source = write_csv(tmp_path / "민원.csv")
    page = review(source)
    expect(page.locator(".group")).to_have_count(2)
    write_csv(source, ROWS[:2]) if fate == "has changed" else source.unlink()
    page.get_by_role("button", name="Download cleaned corpus").click()
    expect(page.locator("#origin")).to_contain_text(f"민원.csv {fate}")
    assert [row[0] for row in rows_of(downloaded(page, "Download stored documents"))] == ["id", "007", "010"]
    assert str(tmp_path) not in page.content()


def test_all_of_a_large_group_is_reached_and_a_choice_keeps_the_place(review):
    common = "주문하신 상품이 오늘 물류 창고에서 출발하여 내일 오전 중에 도착할 예정입니다"
    index = index_of([f"{common} {number}번" + " 조심" * (number % 2) for number in range(974)])
    page = review(index, "&metric=jaccard&drop=similar&threshold=0.6")
    page.get_by_role("button", name="Show more (965)").click()
    seen = []
    for first in range(1, 974, 50):
        expect(page.locator("#group-0")).to_contain_text(f"Pairs {first}–")
        ids, scores = (page.locator(f".pair > div + div {each}").all_text_contents() for each in (".id", ".score"))
        seen += zip(scores, ids, strict=True)
        if first + 50 < 974:
            page.get_by_role("button", name="Next").click()
    assert sorted(id for _, id in seen) == sorted(index.ids()[1:])
    assert seen == sorted(seen, key=lambda each: each[0])
    assert seen[0][0] < seen[-1][0]

    page.get_by_label("Go to page").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator("#group-0")).to_contain_text("Pairs 101–150")
    pair = page.locator(".pair").nth(120 - 100)
    pair.evaluate("pair => pair.scrollIntoView({block: 'center'})")
    top = pair.bounding_box()["y"]
    for label, badge in (("Keep both", "kept by your choice"), ("Undo", "dropped: similar")):
        pair.get_by_role("button", name=label).click()
        expect(pair).to_contain_text(badge)
        expect(pair).to_be_focused()
        assert pair.locator(".id").last.text_content() == seen[120][1]
        assert pair.bounding_box()["y"] == pytest.approx(top, abs=2)
    pair.get_by_role("button", name="Keep this one instead").click()
    expect(pair).to_contain_text("kept instead")
    expect(page.locator("#group-0")).to_contain_text("Pairs 101–150")
    assert pair.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_the_drops_are_found_among_many_groups(review):
    # Each pair is a group. In every 40th the two are copies, and in the others the words change places.
    page = review(
        [text for n in range(90) for text in (f"{n} {n + 500}", f"{n + 500} {n}" if n % 40 else f"{n} {n + 500}.")]
    )
    page.get_by_label("Go to page").first.fill("7")
    page.keyboard.press("Enter")
    expect(page.locator(".group h3").first).to_contain_text("Group 61 ")
    page.get_by_label("Only groups with drops").check()
    expect(page.locator(".group h3 .note")).to_have_text(["Group 1", "Group 41", "Group 81"])
    page.locator("#group-40").get_by_role("button", name="Keep both").click()
    expect(page.locator("#group-40 h3")).to_contain_text("all kept")
    page.reload()
    expect(page.locator(".group")).to_have_count(3)


def test_choices_stay_with_their_file(review, serve, tmp_path):
    source = write_csv(tmp_path / "민원.csv")
    page = review(source)

    def serve_instead(index):
        """The browser keeps its address, and so its storage."""
        server = serve(index)
        page.unroute("**/api/**")

        def forward(route):
            url, headers = urlsplit(route.request.url), {"content-type": "application/json"}
            route.fulfill(response=route.fetch(url=f"{server}{url.path}?{url.query}", headers=headers))

        page.route("**/api/**", forward)
        page.reload()

    page.get_by_role("button", name="Keep both").first.click()
    expect(page.locator("#count-dropped b")).to_have_text("1")
    serve_instead(index_of(source))
    expect(page.locator("#count-dropped b")).to_have_text("1")
    serve_instead(index_of(write_csv(tmp_path / "다른 민원.csv")))
    expect(page.locator("#count-dropped b")).to_have_text("2")
    expect(page.locator("#chosen")).to_be_hidden()
    page.unroute_all(behavior="wait")


def test_the_suggested_threshold_is_on_the_slider_or_absent(review):
    page = review(NEWS)
    page.get_by_role("button", name="Use 0.55").click()
    expect(page.locator("#threshold")).to_have_value("0.55")
    expect(page.locator("#suggestions option")).to_have_attribute("value", "0.55")
    expect(page.locator("#plot svg")).to_contain_text("Threshold 0.55Suggested 0.55")
    page = review(["문서 하나"])
    expect(page.locator("#plot")).to_contain_text("no threshold is suggested")
    expect(page.locator("#suggestion")).to_be_empty()


def test_the_ladder_shows_each_step_and_conflicts_lead_to_within(review):
    story = "서울시는 오늘 새 도서관을 열었다. 장서는 십만 권이다. 열람실은 밤 열 시까지 연다."
    texts = [story, story, story.replace("새 ", "새"), f"{story} 사진 제공.", story.replace("십만", "오만")]
    index = index_of([{"text": text, "label": str(place)} for place, text in enumerate(texts)])
    page = review(index, "&threshold=0.6")
    expect(page.locator("#steps b")).to_have_text(["1", "2", "3", "4"])
    expect(page.locator("#conflicts")).to_contain_text("--within")
    page.get_by_role("radio", name="Contained texts").check()
    expect(page.locator("#count-dropped b")).to_have_text("3")
    expect(page.locator(".badge.dropped").first).to_have_text("dropped: contained")
    page.reload()
    expect(page.get_by_role("radio", name="Contained texts")).to_be_checked()
    curve = page.locator("#plot polyline").get_attribute("points")
    page.get_by_role("button", name="label 3").click()
    expect(page.locator("[name=within]")).to_have_value("label")
    expect(page.locator("#steps b")).to_have_text(["0"] * 4)
    expect(page.locator("#conflicts")).to_be_empty()
    expect(page.locator("#plot polyline")).not_to_have_attribute("points", curve)


def test_the_plot_header_and_message_follow_a_commit_and_a_good_download(review):
    index = index_of(["김치가 맵다", "김치가 맵다", "배송이 늦다"])
    page = review(index)
    expect(page.locator("#plot svg")).to_contain_text("3 documents")
    expect(page.locator(".group")).to_have_count(1)
    index.add(["배송이 늦다"])
    page.get_by_role("button", name="Download cleaned corpus").click()
    page.get_by_role("button", name="Find them again").click()
    expect(page.locator("#size")).to_have_text("4 documents")
    expect(page.locator("#plot svg")).to_contain_text("4 documents")
    page.route("**/download", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Download cleaned corpus").click()
    expect(page.locator("#review-notice")).to_contain_text("cannot be reached")
    assert len(rows_of(downloaded(page))) == 3
    expect(page.locator("#review-notice")).to_be_empty()


def test_a_kept_pair_at_a_score_of_one_shows_what_differs(review):
    titled = [{"title": title, "text": "첨부 참고"} for title in ("환불 문의", "배송 문의")]
    page = review([*titled, "상자 1 2개를 보냈다", "상자 12개를 보냈다"], "&threshold=0.3")
    expect(page.locator("#group-0 .cell")).to_have_text(["title환불 문의", "title배송 문의"])
    expect(page.locator("#group-0 :is(del, ins)")).to_have_text(["환불", "배송"])
    assert page.locator("#group-1 del").bounding_box()["width"] > 5


def test_the_report_has_the_page_s_words_and_colours_in_both_languages(visit, index):
    options = {"threshold": 0.8, "metric": "cosine", "drop": "similar"}
    report = visit(viewport={"width": 340, "height": 700})
    report.goto("about:blank")
    report.set_content(report_html(index, index.duplicates(**options), options))
    looks = """selector => [...document.querySelectorAll(selector)].slice(0, 4).map(
        each => [each.innerText, getComputedStyle(each).backgroundColor])"""
    for locale, name in (("ko", "한국어"), ("en", "English")):
        page = visit("?view=duplicates&drop=similar&drops=only", locale=locale)
        expect(page.locator(".group").first).to_be_visible()
        report.get_by_label(name).check()
        for selector in (".group h3", ".group .badge", ".group ins", ".figures > div", ".step small"):
            assert report.evaluate(looks, selector) == page.evaluate(looks, selector) != []
        assert report.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_group_shows_its_keywords(review):
    page = review(["인공지능 정책을 발표했다"] * 2 + ["주택 정책을 발표했다"])
    expect(page.locator(".group .keywords")).to_have_text("인공지능")


def test_rows_without_ids_are_named_by_their_place(visit, serve, write, tmp_path):
    write("표/후기.csv", "text\n배송이 빠르다\n김치가 맵다\n배송이 빠르다!\n")
    index = textsim.Index()
    index.sync(tmp_path / "표")
    page = visit("?view=duplicates", server=serve(index))
    expect(page.locator("#group-0 .id")).to_contain_text(["표/후기.csv · row 2", "표/후기.csv · row 4"])
