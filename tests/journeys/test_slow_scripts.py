"""On a slow link, someone who acts as soon as a page shows gets what everyone else gets."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.integration


def visit_slowly(page, address):
    """Returns as soon as the page begins to arrive. Its scripts come a second later."""

    def delay(route):
        page.wait_for_timeout(1000)
        route.continue_()

    page.wait_for_load_state()
    page.route("**/static/**/*.js", delay)
    page.goto(address, wait_until="commit")


def test_a_message_is_sent(page_for):
    page = page_for("requester")
    visit_slowly(page, "/")
    page.get_by_label("Message").fill("How long does delivery take?")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".message").last).to_contain_text("How long does delivery take?")


def test_a_question_comes_before_what_cannot_be_taken_back(page_for, demo_stack):
    page = page_for("admin")
    demo_stack.token("admin", "use")
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    visit_slowly(page, "/accounts/tokens/")
    page.get_by_role("button", name="Revoke").first.click()
    assert asked == ["Revoke this token? Whatever uses it will stop working."]


def test_a_list_is_filtered(page_for):
    page = page_for("admin")
    visit_slowly(page, "/admin/agents/new/")
    page.get_by_role("group", name="Tools").get_by_label("Filter the choices").fill("refund")
    expect(page.get_by_label("Look up order", exact=True)).to_be_hidden()
    expect(page.get_by_label("Refund order", exact=True)).to_be_visible()


def test_the_next_upload_keeps_the_readers(page_for):
    page = page_for("admin")
    page.goto("/knowledge/collections/new/")
    page.get_by_label("Name", exact=True).fill("board")
    page.get_by_role("button", name="Create").click()
    visit_slowly(page, page.get_by_role("link", name="Upload", exact=True).get_attribute("href"))
    page.get_by_text("Restrict who may read them").click()
    page.get_by_label("People who may read it").fill("reviewer")
    page.get_by_label("Drop files here").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"Off."})
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("row", name="a.txt")).to_be_visible()
    expect(page.get_by_label("People who may read it")).to_have_value("reviewer")
