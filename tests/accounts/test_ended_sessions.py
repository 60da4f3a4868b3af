"""A page that outlives its session."""

import pytest
from django.test import Client
from playwright.sync_api import expect

from agentdesk.accounts.models import Session
from tests.approvals.console.pages import page_of
from tests.journeys.chatting import expect_status, start_chat, submit_form
from tests.support.axe import check_page
from tests.support.stack import PASSWORD


@pytest.mark.django_db
@pytest.mark.parametrize("method", ["get", "post"])
def test_a_script_is_sent_to_sign_in_and_back_to_its_page(method):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/review/?q=ord#top"}
    reply = getattr(Client(enforce_csrf_checks=True), method)("/chat/new/", headers=headers)
    assert (reply.status_code, reply["HX-Redirect"]) == (401, "/accounts/login/?next=/review/%3Fq%3Dord")


@pytest.mark.django_db
@pytest.mark.parametrize(("referer", "back"), [("http://testserver/chat/", "/chat/"), ("", "/"), ("http://[", "/")])
def test_a_form_comes_back_to_its_page_and_not_to_where_it_posts(referer, back):
    reply = Client(enforce_csrf_checks=True).post("/chat/new/", headers={"Referer": referer})
    assert reply.url == f"/accounts/login/?next={back}"


def sign_in_here(page, username, password=PASSWORD):
    expect(page.get_by_text("Your session has ended")).to_be_visible()
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in", exact=True).click()


def hold_back_refreshes(route):
    """Or one of them might find the session gone before the click does."""
    request = route.request
    return route.abort() if request.resource_type == "fetch" or "/preview/" in request.url else route.fallback()


@pytest.mark.integration
def test_the_chat_goes_to_sign_in_and_keeps_what_was_typed(page_for):
    page = page_for("requester")
    start_chat(page, "Refund $1.37 on ORD-3033, it arrived broken")
    form, message, conversation = page.locator("form.offer"), page.get_by_label("Message", exact=True), page.url
    page.on("dialog", lambda dialog: dialog.accept())

    def press_too_late(button):
        expect(button).to_be_enabled()
        page.route("**/*", hold_back_refreshes)
        page.context.clear_cookies(name="sessionid")
        button.click()
        page.wait_for_url("**/accounts/login/**")
        page.unroute("**/*", hold_back_refreshes)
        sign_in_here(page, "requester")
        page.wait_for_url(conversation)

    expect(form).to_be_visible()
    page.route("**/events/", lambda route: route.fulfill(status=204))
    page.reload()
    with page.expect_response("**/preview/"):
        form.get_by_label("Reason").fill("The lid was scratched")
    press_too_late(form.get_by_role("button", name="Submit"))
    expect(form.get_by_label("Reason")).to_have_value("The lid was scratched")

    message.fill("And where is ORD-3025?")
    press_too_late(page.get_by_role("button", name="Send"))
    expect(message).to_have_value("And where is ORD-3025?")
    expect(page.locator(".message")).to_have_count(1)

    card = submit_form(page, "$1.37")
    expect_status(card, "awaiting_review")
    page.reload()
    press_too_late(card.get_by_role("button", name="Withdraw"))
    expect_status(card, "awaiting_review")
    card.get_by_role("button", name="Withdraw").click()
    expect_status(card, "cancelled")


@pytest.mark.integration
def test_a_reviewers_comment_outlives_the_session_and_is_nobody_elses(chromium, transactional_db, desk, page_as):
    action, page = desk.refund(), page_as(desk.reviewer)
    page.goto(page_of(action))
    page.get_by_label("Comment").fill("The photo shows no damage.")
    expect(page.get_by_role("heading", name="The live record")).to_be_visible()
    Session.objects.all().delete()
    page.get_by_role("button", name="Reject").click()
    page.wait_for_url("**/accounts/login/**")
    check_page(page)
    sign_in_here(page, desk.reviewer.username, "correct horse")
    expect(page.get_by_label("Comment")).to_have_value("The photo shows no damage.")
    expect(page.get_by_text("Nothing was sent")).to_be_visible()
    assert not action.decisions.exists()

    expect(page.get_by_role("heading", name="The live record")).to_be_visible()
    page.context.clear_cookies()
    page.get_by_role("button", name="Reject").click()
    sign_in_here(page, desk.requester.username, "correct horse")
    expect(page.get_by_role("heading", level=1).last).to_contain_text("ORD-1")
    assert "photo" not in page.evaluate("JSON.stringify(sessionStorage)")


@pytest.mark.integration
def test_a_page_from_before_another_sign_in_sends_nothing_and_keeps_the_draft(
    chromium, transactional_db, desk, page_as
):
    page = page_as(desk.requester)
    page.goto("/")
    page.get_by_label("Message", exact=True).fill("Where is ORD-1?")
    page.context.clear_cookies(name="csrftoken")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_text("Nothing was sent")).to_be_visible()
    expect(page.get_by_label("Message", exact=True)).to_have_value("Where is ORD-1?")
    assert not desk.requester.conversations.exists()
