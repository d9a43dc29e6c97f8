"""The page, in headless Chromium."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import textsim


def address_of(page):
    return parse_qs(urlsplit(page.url).query)


def test_results_follow_an_ime_without_breaking_its_composition(visit):
    page = visit(locale="ko-KR")
    expect(page.locator("#hits")).to_contain_text("입력하는 대로")
    ime = page.context.new_cdp_session(page)

    def compose(text):
        ime.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})

    compose("고")
    ime.send("Input.insertText", {"text": "고"})
    compose("굼")
    expect(page.locator("#notices")).to_contain_text("‘고구마’ 검색 결과")
    expect(page.locator(".hit mark").first).to_have_text("고구마")
    compose("구")
    expect(page.locator("#query")).to_have_value("고구")
    ime.send("Input.insertText", {"text": "구"})
    expect(page.locator("#completions button").first).to_have_text("고구마")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#query")).to_have_value("고구마")
    assert address_of(page) == {"q": ["고구마"]}


def test_the_address_holds_the_query_its_measure_filters_and_page(visit, index):
    page = visit("?q=배송 좋다 하다 있다")
    titles = page.locator(".hit h3")
    page.select_option("#metric", "cosine")
    page.get_by_label("긍정").check()
    page.get_by_label("rating from").fill("8")
    page.keyboard.press("Tab")
    expected = [
        hit.id for hit in index.search("배송 좋다 하다 있다", 20, "cosine", {"label": "긍정", "rating": {">=": 8}})
    ]
    expect(titles).to_have_text(expected[:10])
    page.get_by_role("button", name="Next").click()
    expect(titles).to_have_text(expected[10:])
    page.reload()
    expect(titles).to_have_text(expected[10:])
    expect(page.get_by_label("긍정")).to_be_checked()
    page.go_back()
    expect(titles).to_have_text(expected[:10])


def test_a_range_takes_a_unit(visit, index):
    index.add({"id": weight, "text": "오소리", "weight": weight} for weight in ("500g", "700g", "1kg"))
    page = visit("?q=오소리")
    page.get_by_label("weight from").fill("0.8kg")
    page.keyboard.press("Tab")
    expect(page.locator(".hit h3")).to_have_text(["1kg"])


def test_from_a_suggestion_to_the_reasons_the_document_and_its_like_by_keyboard(visit, index):
    page = visit("?q=수딜&unfolded")
    page.locator("#notices").get_by_role("button", name="수달").press("Enter")
    expect(page.locator(".hit")).to_have_count(10)
    page.fill("#query", "너구리")
    page.keyboard.press("Enter")
    expect(page.locator(".hit h3").first).to_have_text("emoji")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#reader mark")).to_have_text(["너구리"])  # after 300 emoji
    assert page.locator("#reader .text").text_content() == index["emoji"].text
    for key in ("Escape", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".shares:visible")).to_contain_text("너구리 morph")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".hit")).to_have_count(len(index.similar("emoji")))
    expect(page.locator("#notices")).to_contain_text("Documents like emoji")


def test_a_late_answer_does_not_replace_a_newer_one(visit):
    page, held = visit(), []
    page.route("**/api/search?q=abc*", lambda route: held.append(route))
    with page.expect_request("**/api/search?q=abc*"):
        page.fill("#query", "abc")
    page.fill("#query", "너구리")
    expect(page.locator(".hit h3").first).to_have_text("emoji")
    held[0].fulfill(json={"hits": [], "has_more": False})
    page.wait_for_timeout(100)
    assert page.locator(".hit h3").first.text_content() == "emoji"


def test_a_title_is_marked_in_the_list_and_in_the_document(visit, index, markup):
    index.add([{"제목": f"😀 {markup} 왜가리 소식", "text": "강가에 새가 왔다"}])
    page = visit("?q=왜가리")
    expect(page.locator(".hit h3 mark")).to_have_text(["왜가리"])
    page.get_by_role("button", name=f"😀 {markup} 왜가리 소식").click()
    expect(page.locator("#reader-title mark")).to_have_text(["왜가리"])
    assert page.locator("main img, dialog img").count() == 0


def test_stored_markup_stays_text(visit, markup):
    page = visit("?q=오소리")
    page.get_by_role("button", name=markup).click()
    expect(page.locator("#reader .text")).to_have_text(f"오소리 {markup}")
    expect(page.locator("#filters")).to_contain_text(markup)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Duplicates").click()
    page.get_by_role("button", name="Next").first.click()
    expect(page.locator("#groups")).to_contain_text(f"a/b?{markup}")
    assert page.locator("main img, dialog img, body script").count() == 0


@pytest.mark.parametrize(("locale", "scheme", "ink"), [("ko", "light", "27, 32, 40"), ("fr", "dark", "228, 231, 236")])
def test_every_view_fits_a_phone(visit, locale, scheme, ink):
    page = visit("?q=오소리 김치", locale=locale, color_scheme=scheme, viewport={"width": 340, "height": 700})
    expect(page.locator("html")).to_have_attribute("lang", "ko" if locale == "ko" else "en")
    expect(page.locator("body")).to_have_css("color", f"rgb({ink})")

    def check_once(selector):
        expect(page.locator(selector).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        assert "undefined" not in page.locator("body").inner_text()

    page.click("summary")
    check_once(".hit")
    page.click("[data-view=duplicates]")
    check_once(".group")
    page.click("[data-view=compare]")
    page.fill("#first", "김치가 맵다")
    page.fill("#second", "김치를 샀다")
    check_once(".morph")
    expect(page.locator(".morph.shared")).to_contain_text(["김치", "김치"])
    expect(page.locator("#comparison b").first).to_have_text("0.500")
    page.fill("#first", "공지: 주차장이 좁으니 버스를 타세요")
    page.fill("#second", "주차장이좁으니 버스를 타고 오십시오")
    page.select_option("#min-length", "10")
    expect(page.locator("mark.shared")).to_have_text(["주차장이 좁으니 버스를 타", "주차장이좁으니 버스를 타"])


def test_both_languages_have_every_phrase(visit):
    keys = """async (language) => Object.entries((await import(`./static/words.${language}.js`)).default).flatMap(
        ([key, value]) => typeof value === "object" && key !== "tags" ? Object.keys(value) : key)"""
    page = visit()
    assert page.evaluate(keys, "ko") == page.evaluate(keys, "en")


def test_empty_and_error_states(visit, serve):
    page = visit(server=serve(textsim.Index()))
    expect(page.locator("#hits")).to_contain_text("This index has no documents")
    page.route("**/api/search*", lambda route: route.abort())
    page.fill("#query", "김치")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/api/search*")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#hits")).to_contain_text("No results")
    expect(page.locator("#query")).to_be_focused()
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator("#groups")).to_contain_text("No duplicates")
    page.goto("/?like=gone")
    expect(page.get_by_role("alert")).to_contain_text("no document with the id 'gone'")


def test_the_token_is_asked_for_or_taken_from_the_address(visit, serve, index, token):
    server = serve(index, token=token)
    page = visit("?q=김치#token=wrong", server)
    expect(page.locator("#token-wrong")).to_contain_text("not the right one")
    page.evaluate("document.getElementById('token-wrong').textContent = ''")
    page.fill("#token", "한글로 쓴 토큰")
    page.keyboard.press("Enter")
    expect(page.locator("#token-wrong")).to_contain_text("not the right one")
    page.fill("#token", f"{token} ")
    page.keyboard.press("Enter")
    expect(page.locator(".hit").first).to_be_visible()
    expect(page.locator("#query")).to_be_focused()
    expect(page.locator(".chip small").first).not_to_be_empty()
    page.evaluate("sessionStorage.setItem('token', 'expired')")
    page.locator(".hit h3 button").first.click()
    expect(page.locator("#token")).to_be_focused()
    page = visit(f"?q=김치#token={token}", server)
    expect(page.locator(".hit").first).to_be_visible()
    assert token not in page.url


def test_the_total_the_counts_and_the_order_follow_the_filters(visit, index):
    index.add(
        {
            "id": f"n{month}",
            "text": f"heron {month}",
            "desk": "강" if month % 3 else "산",
            "day": f"2024-{month:02}-01",
        }
        for month in range(1, 13)
    )
    page = visit("?q=heron")
    desk, day = (page.get_by_role("group", name=name, exact=True).locator(".chip") for name in ("desk", "day"))
    expect(desk).to_have_text(["강8", "산4"])
    expect(page.locator("#notices")).to_have_text("12 results")
    desk.last.locator("input").press("Space")
    expect(day).to_have_text(["2024-031", "2024-061", "2024-091", "2024-121"])
    expect(desk).to_have_text(["강8", "산4"])
    expect(desk.last.locator("input")).to_be_focused()
    expect(page.locator("#sort")).to_contain_text("desk A to Z")
    page.select_option("#sort", label="day newest first")
    expect(page.locator(".hit h3")).to_have_text(["n12", "n9", "n6", "n3"])
    day.nth(1).click()
    expect(page.locator("#notices")).to_have_text("1 result")
    expect(page.get_by_label("day or earlier")).to_have_value("2024-06-30")
    page.get_by_role("button", name="Clear filters").click()
    entries = page.evaluate("history.length")
    page.get_by_label("day or later").press_sequentially("10012024")
    expect(page.locator("#notices")).to_have_text("3 results")
    assert page.evaluate("history.length") == entries + 1


def test_near_duplicates_are_folded_and_can_be_opened(visit):
    page = visit("?q=수달이 건넜다")
    page.get_by_role("button", name="11 near-duplicates").click()
    page.get_by_role("button", name="Show more").click()
    page.get_by_role("button", name="same-8").click()
    expect(page.locator("#reader .text")).to_have_text("수달이 강을 건넜다")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Show all among the results").click()
    expect(page.locator(".hit")).to_have_count(10)
    expect(page.get_by_label("Fold near-duplicates")).not_to_be_checked()


def test_a_file_opens_at_its_passage_and_back_closes_it(visit, serve, write, tmp_path):
    filler = "열쇠는 관리실에서 받고 청소는 각자 한다.\n" * 150
    answer = "## 퇴거\n**보증금**은 이사하는 날 돌려준다."
    write("문서/계약/임대.md", f"# 입주\n보증금을 낸다. 😀\n{filler}{answer}\n## 끝\n{filler}보증금 문의")
    write("문서/안내/주차.txt", "주차 보증금은 없다. 열쇠는 관리실에 있다.")
    index = textsim.Index()
    index.sync(tmp_path / "문서")
    page = visit(server=serve(index))
    page.fill("#query", "이사할 때 보증금은 언제 돌려주나요?")
    expect(page.locator(".hit .text").first).to_have_text("…퇴거 보증금은 이사하는 날 돌려준다.…")
    expect(page.get_by_role("group", name="Folder").locator(".chip")).to_have_text(
        ["문서2", "문서/계약1", "문서/안내1"]
    )
    page.get_by_role("button", name="임대.md").click()
    expect(page.locator(".passage")).to_be_in_viewport(ratio=1)
    expect(page.locator(".passage .current")).to_have_text("보증금")
    for _ in range(2):
        page.get_by_label("Previous match").click()
    expect(page.locator("#reader mark").last).to_have_class("current")
    expect(page.locator(".current")).to_be_in_viewport()
    assert not re.search(r"##|\*\*", page.locator("body").inner_text())
    page.go_back()
    expect(page.locator("#reader")).to_be_hidden()
    expect(page.get_by_role("button", name="임대.md")).to_be_focused()  # so the results were not drawn again
    page.get_by_role("button", name="주차.txt").click()
    page.get_by_role("button", name="Close").click()
    page.fill("#query", "청소")
    expect(page.locator(".hit")).to_have_count(1)
    page.go_back()
    expect(page.locator("#query")).to_have_value("이사할 때 보증금은 언제 돌려주나요?")
    expect(page.locator(".hit")).to_have_count(2)
    page.get_by_label("List passages").check()
    expect(page.locator(".hit").nth(2)).to_be_visible()
    expect(page.locator(".hit h3").first).to_have_text("임대.md")
    expect(page.locator(".hit .facts").first).to_have_text("퇴거")
    page.get_by_role("button", name="More like this").first.click()
    expect(page.locator("#notices")).to_have_text("Documents like 임대.md")
    assert tmp_path.name not in page.locator("body").inner_text()


def test_one_document_gives_several_passages(visit, index):
    filler = "열쇠는 관리실에서 받고 청소는 각자 한다.\n" * 40
    text = f"# 봄\n왜가리가 왔다.\n# 집\n{filler}# 가을\n왜가리는 가을에 남쪽으로 떠났다."
    index.add([{"id": "diary", "text": text, "desk": "강"}, {"id": "other", "text": "두루미", "desk": "산"}])
    page = visit("?q=왜가리&metric=cosine&where=desk=강")
    expect(page.locator(".hit")).to_have_count(1)
    page.get_by_label("List passages").check()
    expect(page.locator(".hit h3")).to_have_text(["diary", "diary"])
    page.fill("#query", "가을에 떠난 왜갈")
    expect(page.locator("#notices")).to_contain_text("Showing results for “가을에 떠난 왜")
    expect(page.get_by_role("group", name="desk").locator(".chip")).to_have_text(["강1", "산0"])
    page.get_by_role("button", name="Why this score").first.click()
    expect(page.locator(".shares")).to_contain_text("가을")
    page.get_by_role("button", name="diary").first.click()
    expect(page.locator(".passage")).to_contain_text("남쪽으로")
    page.keyboard.press("Escape")
    page.get_by_label("List passages").uncheck()
    expect(page.locator("#metric")).to_have_value("cosine")


def test_a_filter_that_no_result_has_is_hidden_unless_it_is_in_force(visit):
    page = visit("?q=수달이 건넜다&all")
    expect(page.locator("#notices")).to_have_text("12 results")
    expect(page.get_by_label("rating from")).to_have_count(1)
    expect(page.get_by_label("rating from")).to_be_hidden()
    page.goto("/?q=수달이 건넜다&all&where=rating>=8")
    expect(page.locator("#hits")).to_contain_text("passes the filters")
    expect(page.get_by_label("rating from")).to_be_visible()


def test_the_pages_of_a_file_can_be_turned_past_a_blank_one(visit, index):
    index.add({"id": f"a.pdf#page={number}", "text": text} for number, text in ((1, "왜가리가"), (3, "날아갔다")))
    page = visit("?q=왜가리")
    page.get_by_role("button", name="a.pdf#page=1").click()
    expect(page.get_by_role("button", name="Previous page")).to_be_disabled()
    page.get_by_role("button", name="Next page").click()
    expect(page.locator("#reader .text")).to_have_text("날아갔다")
    page.get_by_role("button", name="Previous page").click()
    expect(page.locator("#reader .text")).to_have_text("왜가리가")
    page.go_back()
    expect(page.locator("#reader")).to_be_hidden()


def test_a_book_is_shown_in_parts_from_its_passage(visit, index):
    filler = "열쇠는 관리실에서 받고 청소는 각자 한다. 😀\n" * 6000
    index.add([{"id": "book", "text": f"첫머리\n{filler}왜가리가 왔다.\n{filler}끝맺음"}])
    page = visit("?q=왜가리")
    page.get_by_role("button", name="book").click()
    expect(page.locator(".passage .current")).to_have_text("왜가리")
    expect(page.locator(".current")).to_be_in_viewport()
    text = page.locator("#reader .text")
    assert not re.search("첫머리|끝맺음", text.text_content())
    page.get_by_role("button", name="Show the part after").click()
    assert text.text_content().endswith("끝맺음")


def test_next_shows_the_first_hit_on_a_phone_with_the_filters_open(visit):
    page = visit("?q=배송 좋다 하다 있다", viewport={"width": 360, "height": 640})
    page.click("summary")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pages")).to_contain_text("Page 2")
    expect(page.locator(".hit h3").first).to_be_in_viewport(ratio=1)


def test_errors_are_in_korean(visit):
    page = visit(locale="ko")
    for address, message in {
        "?like=gone": "문서를 찾을 수 없습니다",
        "?q=배송&where=rating>=많이": "‘rating’ 항목에는",
        f"?q={'a' * 1001}": "1,000자까지",
        f"?syntax&q={'(' * 17}배송{')' * 17}": "16겹까지",
        "?q=배송&where=rating>1&where=rating>2": "처리할 수 없습니다",
    }.items():
        page.goto(f"/{address}")
        expect(page.get_by_role("alert")).to_contain_text(message)
        assert not re.search("[a-z]+ [a-z]+", page.get_by_role("alert").inner_text())
    page.goto("/?q=배송")
    page.locator(".hit h3 button").first.click()
    expect(page.locator("#reader")).to_contain_text(re.compile(r"reviews.csv · \d+행"))
    page.keyboard.press("Escape")
    page.fill("#query", "가" * 900)
    expect(page.locator("#query-limit")).to_be_visible()
