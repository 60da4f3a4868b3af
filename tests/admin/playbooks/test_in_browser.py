"""A playbook is built, tried, saved and run with no YAML, JSON or CEL typed."""

import pytest
from playwright.sync_api import expect

from agentdesk.chat.models import Playbook, Schedule
from approvals.models import Action
from tests.chat.test_plans_in_browser import press
from tests.runs.test_playbooks import LOOK, save, status
from tests.support.axe import check_page
from tests.support.browser import announce
from tests.support.playbook_cards import add_step, build_refund_playbook, redrawn, save_playbook, try_playbook

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("chromium", "transactional_db")]


def test_a_playbook_is_built_tried_saved_and_run_from_the_chat(store, chat, admin, page_as):
    page = page_as(admin)
    build_refund_playbook(page, look_up="Get order", refund="Refund order")
    trial = try_playbook(page, "requester", {"Order": "ORD-1", "Amount": "45.50"})
    expect(trial).to_contain_text("It would run to the end, once people have agreed.")
    expect(trial).to_contain_text("$0.00 → $45.50")
    check_page(page)
    store.target.orders["ORD-2"]["status"] = "on hold"
    expect(try_playbook(page, "requester", {"Order": "ORD-2"})).to_contain_text("Only an order that is delivered")
    assert (store.target.ledger, Playbook.objects.count(), Action.objects.count()) == ([], 0, 0)
    save_playbook(page)

    asking = page_as(chat.user)
    asking.goto(chat.conversation.get_absolute_url())
    asking.get_by_label("Message", exact=True).fill("Refund a delivered order")
    press(chat, asking, asking.get_by_role("button", name="Send"))
    asking.get_by_label("Order id").fill("ORD-1")
    asking.get_by_label("Amount").fill("45.50")
    press(chat, asking, asking.get_by_role("button", name="Submit"))
    chat.decide(Action.objects.get())
    announce(asking, "chat")
    expect(asking.locator(".plan-summary")).to_contain_text("3 of 3 done")
    assert store.target.orders["ORD-1"]["refunded_cents"] == 4550


def test_steps_are_repeated_moved_and_mended_and_a_schedule_is_picked(store, admin, site, page_as):
    save(LOOK, status("hold", "on hold", title="Hold it", after="order"))
    page = page_as(admin, timezone_id="Europe/Berlin")
    page.goto(site.url("playbooks", "tidy_up"))
    redrawn(page, page.get_by_role("button", name="Add a step", exact=True).click)
    page.keyboard.type("refu")
    expect(page.locator(".step-offers button:visible")).to_have_text(["Refund order"])
    check_page(page)
    card = add_step(page, "Refund order")
    card.get_by_text("More options").click()
    redrawn(page, lambda: card.get_by_label("Repeat for each of").select_option(label="1. Get order: Refunds"))
    card.get_by_role("group", name="Amount").get_by_label("Value", exact=True).select_option("item.amount_cents")
    page.get_by_role("button", name="Save", exact=True).click()
    order = card.get_by_role("group", name="Order ID")
    expect(order).to_contain_text("Fill this in.")
    check_page(page)
    order.get_by_label("Value", exact=True).select_option(label="Order")

    moved = page.get_by_role("region", name="Refund order").get_by_role("button", name="Move up")
    redrawn(page, moved.click)
    expect(moved).to_be_focused()
    redrawn(page, moved.click)
    expect(page.get_by_text("so it has to stay below it")).to_be_visible()

    redrawn(page, page.get_by_role("button", name="Add a schedule").click)
    schedule = page.locator(".schedules-cards")
    redrawn(page, lambda: schedule.get_by_label("How often").select_option("Every week"))
    schedule.get_by_label("On", exact=True).select_option("Friday")
    schedule.get_by_label("Runs as").select_option("requester")
    schedule.get_by_label("Order").fill("ORD-2")
    check_page(page)
    save_playbook(page)
    _, pay, hold = Playbook.objects.get().steps
    assert pay["arguments"] == {"order_id": "inputs.order", "amount_cents": "item.amount_cents"}
    assert "refund_order" in hold["after"]
    assert Schedule.objects.values_list("cron", "timezone").get() == ("0 9 * * 5", "Europe/Berlin")
