"""The list beside the review, in a browser."""

import pytest
from playwright.sync_api import expect

from approvals.console import inbox
from approvals.models import Decision
from tests.approvals.console.pages import page_of
from tests.support.axe import check_page
from tests.support.browser import LAPTOP, PHONE, announce

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("chromium", "transactional_db")]

# The test says how much time passes, so that a slow machine changes nothing.
STOPPED_CLOCK = "window.elapsed = 0; performance.now = () => elapsed"


def shows(page, action, query=""):
    """The address, the title, the form and the marked row all belong to this action."""
    page.wait_for_url(lambda url: url.endswith(page_of(action) + query))
    expect(page.locator("#pane:not([aria-busy]) .review-decision [name=digest]")).to_have_value(action.digest)
    expect(page).to_have_title(f"{action.summary['text']} · agentdesk")
    if page.locator("#list").count():
        expect(page.locator("[data-row][aria-current]")).to_have_id(f"row-{action.pk}")


def middle_of(page, selector):
    page.locator(selector).scroll_into_view_if_needed()
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def decided():
    return [vote.action for vote in Decision.objects.all()]


def test_working_through_the_list_loads_no_page(desk, page_as):
    desk.target.change("ORD-1", customer="Harbour Books")
    small, other, large, middle = desk.refund(1999), desk.refund(7, "ORD-2"), desk.refund(64000), desk.refund(3456)
    page, query = page_as(desk.reviewer), "?q=harbour&sort=amount"
    page.goto("/review/")
    check_page(page)
    page.evaluate("window.isSamePage = true")
    page.get_by_label("Sort by").select_option("amount")
    page.get_by_role("searchbox").fill("harbour")
    page.keyboard.press("Escape")
    expect(page.get_by_role("searchbox")).to_have_value("harbour")
    expect(page.locator(".queue .amount")).to_have_text(["$640.00", "$34.56", "$19.99"])
    page.locator("[data-row]").first.click()
    shows(page, large, query)
    expect(page.get_by_role("region", name=large.summary["text"])).to_be_focused()
    for move, action in ((lambda: page.keyboard.press("j"), middle), (page.get_by_label("Next").click, small)):
        move()
        shows(page, action, query)
    page.go_back()
    shows(page, middle, query)
    page.go_forward()
    shows(page, small, query)
    page.keyboard.press("k")
    shows(page, middle, query)

    top = page.locator("#shown").bounding_box()["y"]
    page.keyboard.press("a")
    page.keyboard.press("Enter")
    shows(page, small, query)
    expect(page.locator("#said")).to_contain_text("$34.56")
    expect(page.locator("[data-row]")).to_have_count(2)
    assert (page.locator("#shown").bounding_box()["y"], decided()) == (top, [middle])
    check_page(page)

    page.get_by_role("link", name="History").click()
    shows(page, small, "?list=history")
    expect(page.locator(f"#row-{other.pk}")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("harbour")
    assert page.evaluate("isSamePage")
    page.reload()
    shows(page, small, query)
    expect(page.locator("[data-row]")).to_have_count(2)


def test_the_list_keeps_its_place_and_turns_its_pages(desk, page_as, monkeypatch):
    monkeypatch.setattr(inbox, "PAGE_SIZE", 8)
    actions = [desk.refund(amount) for amount in range(1, 10)]
    page = page_as(desk.reviewer, viewport={**LAPTOP, "height": 400})
    page.goto(page_of(actions[7]))
    expect(page.locator("[data-row][aria-current]")).to_be_in_viewport()
    scrolled = page.evaluate("rows.scrollTop")
    desk.decide(actions[0], desk.second_reviewer, "reject", comment="No")
    desk.refund(10)
    announce(page)
    expect(page.locator(f"#row-{actions[8].pk}")).to_be_attached()
    shows(page, actions[7])
    assert scrolled > 0 and page.evaluate("[rows.scrollTop > 0, document.body.scrollHeight]") == [True, 400]
    page.keyboard.press("j")
    shows(page, actions[8])
    page.keyboard.press("j")
    expect(page.locator("[data-row][aria-current]")).to_contain_text("$0.10")
    assert page.url.endswith("?page=2")
    page.keyboard.press("k")
    shows(page, actions[8])


def test_a_slow_or_failed_move_never_mixes_two_actions(desk, page_as):
    first, slow, third = desk.refund(100, "ORD-2"), desk.refund(200), desk.refund(300)
    page, held, looks = page_as(desk.reviewer), [], []
    page.route(f"**{page_of(first)}look/", lambda route: looks.append(route))
    page.route(f"**{page_of(slow)}", lambda route: held.append(route))
    page.goto(page_of(first))
    page.get_by_label("Comment").fill("Half a thought")
    with page.expect_request(f"**{page_of(slow)}"):
        page.get_by_label("Next").click()
    page.locator("#approve").click()
    assert page.url.endswith(page_of(first))
    with page.expect_event("requestfailed", lambda request: "/look/" in request.url):
        page.keyboard.press("j")
    shows(page, third)
    expect(page.get_by_label("Comment")).to_have_value("")

    for failure in (lambda route: route.abort(), lambda route: route.fulfill(status=404, body="Gone")):
        page.evaluate("document.getElementById('toast').hidden = true")
        page.route(f"**{page_of(slow)}", failure)
        page.keyboard.press("k")
        expect(page.locator("#toast")).to_be_visible()
        shows(page, third)
    page.go_back()
    shows(page, first)
    expect(page.get_by_label("Comment")).to_have_value("Half a thought")
    assert decided() == []


def test_a_refusal_stays_on_its_review_and_a_sent_comment_is_cleared(desk, page_as):
    first, _ = desk.refund(100), desk.refund(200)
    page = page_as(desk.reviewer)
    page.goto(page_of(first))
    page.locator("#reject").click()
    expect(page.locator("#pane").get_by_role("alert")).to_contain_text("Say why")
    expect(page.get_by_label("Comment")).to_be_focused()
    page.keyboard.type("Is there a photo?")
    page.locator("#say").click()
    expect(page.get_by_label("Comment")).to_have_value("")
    expect(page.locator("#pane")).to_contain_text("Is there a photo?")
    shows(page, first)


def test_a_phone_shows_the_list_or_the_review(desk, page_as):
    action = desk.refund()
    page = page_as(desk.reviewer, viewport=PHONE)
    page.goto("/review/")
    page.locator("[data-row]").click()
    shows(page, action)
    expect(page.locator("#list")).to_be_hidden()
    page.get_by_role("link", name="Inbox").click()
    expect(page.locator("[data-row]")).to_be_focused()
    expect(page).to_have_title("(1) Waiting · Review · agentdesk")
    assert page.url.endswith("/review/")


@pytest.mark.parametrize("on_phone", [False, True])
def test_a_second_click_decides_nothing_unseen(desk, page_as, on_phone):
    first, second, third, fourth = (desk.refund(amount) for amount in (100, 200, 300, 400))
    page = page_as(desk.reviewer, viewport=PHONE if on_phone else LAPTOP, has_touch=on_phone)
    page.add_init_script(STOPPED_CLOCK)
    page.goto(page_of(first))
    press, spot = page.touchscreen.tap if on_phone else page.mouse.click, middle_of(page, "#approve")
    press(*spot)
    shows(page, second)
    for delay in (0, 150, 600, 1500, 3000, 5500):
        page.evaluate(f"elapsed += {delay}; held.hidden = true")
        press(*middle_of(page, "#approve"))
        expect(page.locator("#held")).to_contain_text("$2.00")
    assert decided() == [first]
    check_page(page)

    page.get_by_role("button", name="Go ahead").click()
    shows(page, third)
    page.evaluate("elapsed += 8000")
    press(*middle_of(page, "#approve"))
    shows(page, fourth)
    assert decided() == [first, second, third]


def test_a_quick_reader_is_not_held_up_and_enter_decides_once(desk, page_as):
    first, second, third, fourth, last = (desk.refund(amount) for amount in range(1, 6))
    page = page_as(desk.reviewer)
    page.add_init_script(STOPPED_CLOCK)
    page.goto(page_of(first))
    page.locator("#approve").dblclick()
    shows(page, second)
    page.evaluate("elapsed += 500")
    page.locator("#pane h1").hover()
    page.locator("#approve").click()
    shows(page, third)
    page.keyboard.press("a")
    page.keyboard.down("Enter")
    shows(page, fourth)
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.press("Enter")
    page.keyboard.press("r")
    page.keyboard.type("No")
    page.keyboard.press("Control+Enter")
    shows(page, last)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#pane[aria-busy], #pane [role=alert]")).to_have_count(0)
    assert [vote.verdict for vote in Decision.objects.all()] == ["approve", "approve", "approve", "reject"]


@pytest.mark.parametrize("from_the_feed", [False, True])
def test_a_second_click_on_undo_does_not_confirm_the_undo(desk, page_as, from_the_feed):
    desk.rule(tool="set_status", effect="allow", when="args.status == 'on hold'")
    done = desk.execute(desk.set_status())
    desk.reviewer.groups.add(*desk.requester.groups.all())
    page = page_as(desk.reviewer if from_the_feed else desk.requester)
    page.add_init_script(STOPPED_CLOCK)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/autonomy/" if from_the_feed else page_of(done))
    expect(page.locator("#list")).to_have_count(0)
    x, y = middle_of(page, "[name=do][value=undo]")
    page.mouse.click(x, y)
    expect(page.locator("#approve")).to_have_text("Confirm")
    undo = done.undos.get()
    page.evaluate("elapsed += 1000")
    # Whether Confirm comes to lie where Undo was depends on the window and the action.
    page.locator("#approve").evaluate(f"(it) => it.style.cssText = 'position: fixed; left: {x - 9}px; top: {y - 9}px'")
    page.locator(".review").evaluate("(it) => it.style.containerType = 'normal'")
    page.mouse.click(x, y)
    expect(page.locator("#held")).to_be_visible()
    assert not undo.decisions.exists()


def test_a_review_that_was_fetched_ahead_is_brought_up_to_date(desk, page_as):
    first, second = desk.refund(100), desk.refund(200)
    page = page_as(desk.reviewer)
    page.goto("/review/")
    with page.expect_response(f"**{page_of(second)}") as fetched:
        page.keyboard.press("j")
    fetched.value.finished()
    shows(page, first)
    page.get_by_label("Comment").fill("About the first")
    desk.decide(second, desk.second_reviewer, "reject", comment="No")
    page.get_by_role("link", name="Next").click()
    shows(page, second)
    expect(page.locator("#status")).to_have_text("Rejected")
    expect(page.get_by_label("Comment")).to_have_count(0)
