"""A customer of the demo's shop, in a browser on the shop's own origin, against real workers and the store."""

import re

import pytest
from playwright.sync_api import expect

from tests.journeys.chatting import expect_status
from tests.support.axe import check_page

pytestmark = pytest.mark.integration

RETURN = "Return 1 × Desk lamp from ORD-4002 for a refund of $45.50"


def open_chat(page):
    page.get_by_role("button", name="Chat with Sample Shop").click()
    return page.frame_locator("iframe")


def say(chat, text):
    chat.get_by_label("Message").fill(text)
    chat.get_by_label("Message").press("Enter")
    expect(chat.locator(".own .bubble").last).to_have_text(text)


def test_a_customer_returns_an_item_a_reviewer_approves_and_only_they_see_it(open_page, page_for, demo_stack, store):
    def refunds():
        return [refund["amount_cents"] for refund in store.get("/orders/ORD-4002/refunds").json()]

    address = re.search(r"sample shop.* is at (\S+)", demo_stack.output)[1]
    page = open_page(address)
    page.goto(address)
    expect(page.get_by_role("button", name="Chat with Sample Shop")).to_be_visible()
    check_page(page)
    chat = open_chat(page)
    say(chat, "How long do I have to return something?")
    expect(chat.locator(".answer").last).to_contain_text("30 days from delivery")
    say(chat, "Where's my stuff?")
    expect(chat.locator(".record-card")).to_contain_text("Desk lamp, Whiteboard")
    say(chat, "I want to send the lamp back")
    expect(chat.locator(".foreseen-change")).to_contain_text(RETURN)
    chat.get_by_role("button", name="Submit").click()  # That is the confirmation of what the form showed.
    card = chat.locator(".action-card", has_text=RETURN)
    expect_status(card, "awaiting_review")

    review = page_for("reviewer")
    expect(review.get_by_role("link", name="Be a customer in the shop")).to_have_attribute("href", address)
    review.goto("/review/")
    review.get_by_role("link", name=RETURN).click()
    expect(review.locator("main")).to_contain_text("Sample Cafe")
    expect(review.locator("main")).to_contain_text("ask for a refund, within 30 days of delivery")
    assert refunds() == []
    review.get_by_role("button", name="Approve").click()

    expect_status(card, "succeeded")
    expect(chat.locator("body")).not_to_contain_text(re.compile("reviewer|finance|Refund policy", re.IGNORECASE))
    page.close()
    page = page.context.new_page()
    page.goto(address)
    expect(page.get_by_role("article", name="ORD-4002")).to_contain_text("Refunded $45.50")
    expect_status(open_chat(page).locator(".action-card", has_text=RETURN), "succeeded")

    page.get_by_role("link", name="Switch to Sample Gallery").click()
    expect(page.get_by_role("article")).to_have_count(2)
    chat = page.frame_locator("iframe")  # It stays open from page to page.
    expect(chat.get_by_text("Hello! Ask about your orders")).to_be_visible()
    say(chat, "Where is ORD-4002?")
    expect(chat.locator(".answer").last).to_contain_text("We cannot find ORD-4002 among your orders.")
    say(chat, "Return the whiteboard from ORD-4002")
    expect(chat.locator("form.offer")).to_contain_text("We cannot find ORD-4002 among your orders.")
    expect(chat.locator("body")).not_to_contain_text(re.compile(r"lamp|45\.50|89\.00|Sample Cafe"))
    assert refunds() == [4550]
