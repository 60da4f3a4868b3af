"""Edits, shortages of reviewers, undo and incident reports, in a browser."""

import pytest
from playwright.sync_api import expect

from approvals.actions import decisions, staffing
from approvals.models import Action
from tests.approvals.console.pages import page_of
from tests.notifications.conftest import deliver  # noqa: F401
from tests.support.axe import check_page
from tests.support.browser import announce

pytestmark = pytest.mark.integration


def test_an_edit_in_a_team_of_two(chromium, transactional_db, desk, admin, make_user, page_as, deliver):  # noqa: F811
    third = make_user("third")
    desk.rule(tool="refund_order", when="args.amount_cents > 50000", effect="review", quorum=2)
    first = desk.refund(64000, request_text="The desk arrived broken. Please refund $640.")
    decisions.say(action_id=first.pk, user=desk.reviewer, text="Does that include shipping?")
    decisions.say(action_id=first.pk, user=desk.requester, text="Yes, $40 of it.")
    page = page_as(desk.reviewer)
    page.goto(f"{page_of(first)}edit/")
    warning = page.get_by_text("few people could approve this edit")
    expect(warning).to_be_visible()
    page.get_by_label("Amount").fill("400")
    expect(warning).to_be_hidden()
    page.get_by_label("Amount").fill("600")
    expect(warning).to_be_visible()
    page.get_by_label("Why you changed it").fill("Shipping is not refunded.")
    check_page(page)
    page.get_by_role("button", name="Send the edit").click()

    expect(page.get_by_text("Too few people can approve this.")).to_be_visible()
    expect(page.get_by_role("list", name="Edits")).to_contain_text("Shipping is not refunded.")
    expect(page.get_by_text("Does that include shipping?")).to_be_visible()
    check_page(page)
    edited = desk.decide(Action.objects.get(replaces=first))
    staffing.sweep()
    deliver()

    admins = page_as(admin)
    admins.goto("/notifications/")
    check_page(admins)
    admins.get_by_role("link", name="Too few people can approve a request").click()
    admins.get_by_label("Person to add").select_option("third")
    admins.get_by_role("button", name="Add", exact=True).click()
    expect(admins.get_by_role("button", name="Remove third")).to_be_visible()
    announce(page)
    expect(page.get_by_text("Too few people can approve this.")).to_be_hidden()

    staffing.sweep()
    deliver()
    newcomers = page_as(third)
    newcomers.goto("/notifications/")
    newcomers.get_by_role("link", name="A request already waits for you").click()
    newcomers.wait_for_url(f"**{page_of(edited)}")
    expect(newcomers.get_by_role("list", name="Edits")).to_contain_text("$640.00")


def test_a_reviewer_has_an_action_undone(chromium, transactional_db, desk, page_as, deliver):  # noqa: F811
    done = desk.run(desk.set_status())
    page = page_as(desk.reviewer)
    page.goto(page_of(done))
    expect(page.get_by_text("You cannot undo this yourself.")).to_be_visible()
    check_page(page)
    page.get_by_label("Why it should be undone").fill("It is the wrong order.")
    page.get_by_role("button", name="Ask requester to undo it").click()
    expect(page.get_by_text("Please undo this. It is the wrong order.")).to_be_visible()
    expect(page.get_by_label("Why it should be undone")).to_have_value("")
    deliver()

    requesters = page_as(desk.requester)
    requesters.on("dialog", lambda dialog: dialog.accept())
    requesters.goto("/notifications/")
    requesters.get_by_role("link", name="Please undo").click()
    expect(requesters.get_by_role("button", name="Undo", exact=True)).to_be_visible()
    check_page(requesters)
    requesters.get_by_role("button", name="Undo", exact=True).click()
    expect(requesters.get_by_role("button", name="Confirm", exact=True)).to_be_visible()
    announce(page)
    expect(page.locator("#status")).to_have_text("Being undone")
    desk.run(done.undos.get())
    announce(page)
    expect(page.locator("#status")).to_have_text("Undone")
    check_page(page)


def test_a_second_report_is_kept(chromium, transactional_db, desk, page_as):
    done = desk.run(desk.refund())
    page = page_as(desk.reviewer)
    for description in ("It was too much.", "And it went to the wrong card."):
        page.goto(f"/autonomy/report/{done.pk}/")
        page.get_by_label("Medium").check()
        page.get_by_label("A wrong value").check()
        page.get_by_label("What went wrong?").fill(description)
        page.get_by_role("button", name="Report", exact=True).click()
        expect(page.get_by_text("Reported, and the admins have been told.")).to_be_visible()
    for path in (f"/autonomy/report/{done.pk}/", "/autonomy/incidents/"):
        page.goto(path)
        expect(page.locator(".quote")).to_have_text(["And it went to the wrong card.", "It was too much."])
        check_page(page)


def test_the_pages_of_notifications_and_autonomy(chromium, transactional_db, desk, admin, page_as):
    desk.rule(tool="set_status", effect="allow")
    done = desk.execute(desk.set_status())
    page = page_as(admin)
    for path, heading in {
        "/notifications/": "Nothing new",
        "/notifications/preferences/": "Slack and webhooks",
        "/autonomy/": "Autonomy",
        "/autonomy/ladder/": "Agents",
        f"/autonomy/tools/{done.tool_id}/": "The record of",
    }.items():
        page.goto(path)
        expect(page.get_by_role("main").get_by_role("heading", name=heading)).to_be_visible()
        check_page(page)
