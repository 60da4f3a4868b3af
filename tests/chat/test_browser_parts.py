"""The parts around a conversation, in Chromium: sources, files, copying, the history, and staff."""

import re

import pytest
from playwright.sync_api import expect

from agentdesk.chat import handover
from agentdesk.chat.models import Attachment, Handover
from approvals.models import Agent
from tests.runs.steps import answer, refund
from tests.support.axe import check_page
from tests.support.browser import PHONE, announce
from tests.support.desk import POLICY

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("chromium", "transactional_db")]

QUESTION = "Within how many days can a delivered order be refunded?"
RULE = "Under the refund policy, a delivered order can be refunded within 30 days."


def opened(page_as, chat, **options):
    page = page_as(chat.user, **options)
    page.goto(chat.conversation.get_absolute_url())
    return page


def catch_up(page, chat):
    chat.drain()
    announce(page, "chat")


def click_and_work(page, chat, name):
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        page.get_by_role("button", name=name).click()
    catch_up(page, chat)


def test_a_source_opens_beside_the_chat_and_outlives_its_updates(guided, page_as):
    filler = "".join(f"## Shelf {n}\n\n{'Dust the shelves and sweep the floor. ' * 18}\n\n" for n in range(2))
    long = POLICY.replace("## Refunds", f"{filler}## Refunds")
    guided.desk.with_policy(text=long)
    guided.say(QUESTION)
    page = opened(page_as, guided)
    number, panel = page.get_by_role("link", name="Source 1"), page.get_by_role("dialog", name="Refund policy")
    number.click()
    expect(panel.locator("mark")).to_have_text(RULE)
    expect(panel.locator("mark")).to_be_in_viewport(ratio=1)
    thread = page.locator(".thread").bounding_box()
    assert thread["x"] + thread["width"] <= panel.bounding_box()["x"]
    check_page(page)

    guided.desk.with_policy(text=long.replace("30", "14"))
    announce(page, "chat")
    expect(page.locator(".citations")).to_contain_text("Has changed since")
    expect(panel.locator("mark")).to_be_visible()
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(number).to_be_focused()

    page.set_viewport_size(PHONE)
    page.locator(".source-chip").click()
    expect(panel).to_contain_text("This passage has changed since it was cited")
    expect(panel.locator("mark")).to_be_in_viewport(ratio=1)
    assert panel.bounding_box()["width"] == PHONE["width"]
    panel.get_by_role("button", name="Close").click()
    expect(page.locator(".source-chip")).to_be_focused()


def test_an_answer_is_copied_without_the_clipboard_api_and_its_typo_is_calm(guided, page_as):
    guided.say(QUESTION.replace("delivered", "delivred"))
    page = opened(page_as, guided)
    expect(page.get_by_text("Read “delivred” as")).to_be_visible()
    expect(page.locator(".thread .warning")).to_have_count(0)
    page.evaluate("delete Navigator.prototype.clipboard")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("status").filter(has_text="Copied")).to_be_visible()
    page.get_by_label("Message").press("ControlOrMeta+v")
    expect(page.get_by_label("Message")).to_have_value(re.compile(rf"{RULE} \[1\]\n\n\[1\] Refund policy: Refunds$"))


def test_files_are_added_removed_sent_and_opened(guided, page_as):
    page = opened(page_as, guided)
    for names in (["a.txt", "b.txt"], ["c.txt"]):
        with page.expect_file_chooser() as chooser:
            page.get_by_title("Attach files").click()
        chooser.value.set_files([{"name": each, "mimeType": "text/plain", "buffer": b"It is red."} for each in names])
    page.get_by_role("button", name="Remove b.txt").click()
    chosen = page.get_by_role("list", name="Chosen files").get_by_role("listitem")
    expect(chosen).to_have_text(["a.txt", "c.txt"])
    check_page(page)
    page.get_by_label("Message").fill("see attached")
    click_and_work(page, guided, "Send")
    expect(chosen).to_have_count(0)
    assert [each.name for each in Attachment.objects.all()] == ["a.txt", "c.txt"]

    page.locator(".message").get_by_role("link", name="c.txt").click()
    expect(page.get_by_role("dialog", name="c.txt")).to_contain_text("It is red.")
    check_page(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the original").click()
    assert download.value.path().read_bytes() == b"It is red."


def test_no_table_is_cut_off_on_a_phone(chat, page_as):
    head = ["Order", "Customer", "Status", "Placed on", "Carrier", "Total"]
    row = ["ORD-2210", "Sample Furniture Company", "delivered", "2026-03-01", "Sample Post", "$1,204.50"]
    chat.script([answer("\n".join(f"| {' | '.join(each)} |" for each in (head, ["-"] * 6, row))), refund()])
    chat.say("My orders")
    page = opened(page_as, chat, viewport=PHONE)
    for cell in page.locator(".thread td").all():
        box = cell.bounding_box()
        assert box["x"] + box["width"] <= PHONE["width"]
    assert page.get_by_text("$1,204.50").bounding_box()["height"] < 30, "It stands on one line."


def test_the_history_is_searched_as_one_types(chat, page_as):
    chat.script([refund()])
    chat.say("the usual")
    page = page_as(chat.user)
    page.goto("/chat/")
    page.get_by_label("Search conversations").fill("ord-1")
    expect(page.locator(".why")).to_contain_text("Request")
    expect(page.locator(".why mark")).to_have_text("ORD-1")
    check_page(page)
    page.get_by_label("Search conversations").fill("ord-9")
    expect(page.get_by_role("heading", name="Nothing matches")).to_be_visible()


def test_a_person_is_reached_and_hands_back_to_their_queue(chat, page_as):
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    page, staff = opened(page_as, chat), page_as(chat.desk.reviewer)
    page.get_by_label("Message").fill("half a thought")
    click_and_work(page, chat, "Talk to a person")
    expect(page.get_by_text("Waiting for a person to reply here.")).to_be_visible()
    expect(page.get_by_role("button", name="Talk to a person")).to_be_hidden()
    expect(page.get_by_label("Message")).to_have_value("half a thought")
    staff.goto("/queue/")
    check_page(staff)
    staff.locator("#queue").get_by_role("link").click()
    expect(staff.locator(".message")).to_be_visible()
    check_page(staff)

    # The news that it has been handed back reaches the page before the reply to the click does.
    held, path = [], staff.url
    staff.route("**/close/", lambda route: held.append(route))
    staff.evaluate("""() => addEventListener("submit", () => setInterval(
        () => document.body.dispatchEvent(new Event("live:handovers")), 50))""")
    with staff.expect_request("**/close/"):
        staff.get_by_role("button", name="Hand back").click(no_wait_after=True)
    with staff.expect_response(lambda reply: reply.url == path and reply.status == 200):
        pass
    with staff.expect_response(lambda reply: reply.url == path and reply.status == 404):
        reply = held[0].fetch(max_redirects=0)
    held[0].fulfill(response=reply)
    expect(staff.get_by_text("You handed the conversation with requester back.")).to_be_visible()
    expect(staff).to_have_url(re.compile("/queue/$"))

    announce(page, "chat")
    click_and_work(page, chat, "Talk to a person")
    again = Handover.objects.get(closed_at=None)
    staff.goto(f"/queue/{again.pk}/")
    handover.close(handover=again, user=chat.user)
    announce(staff, "handovers")
    expect(staff.get_by_role("heading", level=1)).to_have_text("Staff queue")
    expect(staff.get_by_text("It may have been handed back.")).to_be_visible()


def test_deleting_a_conversation_lands_on_the_list_and_keeps_its_request(chat, page_as):
    chat.script([refund()])
    chat.say("the usual")
    page = opened(page_as, chat)
    page.get_by_role("button", name="Options").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("The conversation is deleted.")).to_be_visible()
    expect(page.get_by_role("heading", name="No conversations yet")).to_be_visible()
    page.get_by_role("link", name="My requests").click()
    expect(page.locator(".action-card")).to_have_attribute("data-status", "cancelled")
    check_page(page)
