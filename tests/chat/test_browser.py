"""An end user's day, in Chromium, against the demo with real workers."""

import json
import threading

import pytest
from playwright.sync_api import expect

from tests.support.axe import check_page
from tests.support.scripted_model import ScriptedModel, calls, says

pytestmark = pytest.mark.integration


def send(page, text):
    page.get_by_label("Message").fill(text)
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".message").last).to_contain_text(text)


def test_a_correction_keeps_what_was_typed_and_leaves_one_request(page_for):
    page = page_for("requester")
    page.goto("/")
    send(page, "Where is ORD-3025?")
    expect(page.locator(".answer").first).to_contain_text("ORD-3025, for Sample Cycles, is delivered.")
    send(page, "refund $30 on it")
    form = page.locator("form.offer")
    with page.expect_response(lambda response: response.url.endswith("/preview/")):
        form.get_by_label("Reason").fill("The lid was scratched")

    send(page, "actually make that $20")
    expect(page.get_by_text("This form was closed by a later message.")).to_be_visible()
    expect(form.get_by_label("Amount")).to_have_value("20.00")
    expect(form.get_by_label("Reason")).to_have_value("The lid was scratched")
    check_page(page)
    form.get_by_role("button", name="Submit").click()
    card = page.locator(".action-card")
    expect(card).to_have_attribute("data-status", "awaiting_review")

    send(page, "cancel it")
    expect(card).to_have_attribute("data-status", "cancelled")
    expect(form).to_have_count(0)


def test_an_end_users_day(page_for, demo_stack):
    page = page_for("requester")
    page.goto("/")
    expect(page.locator(".suggestion").first).to_be_visible()
    check_page(page)

    send(page, "How long do customers have to ask for a refund?")
    expect(page.locator(".citations li").first).to_contain_text("version 1")
    page.get_by_role("button", name="Helpful", exact=True).click()
    expect(page.get_by_text("Thank you for the feedback.")).to_be_visible()

    send(page, "Where is ORD-3033?")
    expect(page.locator(".record-card")).to_contain_text("Read live")

    send(page, "Refund $4.50 on it, it arrived broken")
    form = page.locator("form.offer")
    expect(form.get_by_label("Amount")).to_have_value("4.50")
    form.get_by_label("Amount").fill("3.25")
    expect(form.locator(".changes")).to_contain_text("$3.25")
    page.reload()
    expect(form.get_by_label("Amount")).to_have_value("3.25")
    expect(form.locator(".changes")).to_contain_text("$3.25")
    expect(page.locator(".action-card")).to_have_count(0)
    check_page(page)
    form.get_by_role("button", name="Submit").dblclick()
    card = page.locator(".action-card")
    expect(card).to_contain_text("It needs 1 approval from")
    assert not [key for key in page.evaluate("Object.keys(sessionStorage)") if key.startswith("edits:")]

    page.get_by_label("Message").fill("half a thought")
    page.reload()
    expect(page.get_by_label("Message")).to_have_value("half a thought")
    reviewer = demo_stack.api("reviewer", "decide")
    action = reviewer.get(f"actions/{card.get_attribute('id').removeprefix('action-')}/").json()
    reviewer.post(f"actions/{action['id']}/decisions/", json={"verdict": "approve", "digest": action["digest"]})
    expect(card).to_have_attribute("data-status", "succeeded")
    expect(page.get_by_label("Message")).to_have_value("half a thought")

    send(page, "Put ORD-3034 on hold")
    expect(form.locator(".changes")).to_be_visible()
    form.get_by_role("button", name="Submit").click()
    card.get_by_role("button", name="Undo").click()
    card.get_by_role("button", name="Confirm").click()
    expect(page.locator(".action-card[data-status=succeeded]")).to_have_count(3)
    check_page(page)

    page.get_by_text("Options").click()
    page.get_by_label("Name").fill("Broken lamp")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Broken lamp")
    page.get_by_role("link", name="My requests").click()
    expect(card.filter(has_text="Refund $3.25 on ORD-3033")).to_have_count(1)
    check_page(page)

    page.goto("/chat/?q=ORD-3033")
    check_page(page)
    page.locator("main").get_by_role("link", name="Broken lamp").click()
    page.get_by_text("Options").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Conversations")
    expect(page.get_by_role("link", name="Broken lamp")).to_have_count(0)


def test_a_models_answer_streams_and_its_plan_fills_in(page_for, demo_stack, tmp_path):
    finish = threading.Event()
    words = "It has shipped, and the carrier expects to deliver it to the customer's address early next week."

    def respond(heard):
        if not heard.results:
            return calls("get_order", order_id="ORD-3031") + calls("get_order", order_id="ORD-3032")
        assert finish.wait(30)
        return says(words).but(pause=0.5)

    with ScriptedModel() as model:
        model.respond = respond
        workspace = {
            "users": [{"username": "streamer", "groups": ["support"]}],
            "models": [model.entry("streams")],
            "agents": [{"name": "writer", "model": "streams", "tools": ["get_order"], "used_by": ["user:streamer"]}],
        }
        (tmp_path / "workspace.yaml").write_text(json.dumps(workspace))
        demo_stack.run("apply", str(tmp_path / "workspace.yaml"))
        page = page_for("streamer")
        page.get_by_role("link", name="Writer").click()
        send(page, "Where are ORD-3031 and ORD-3032?")
        expect(page.locator(".plan li[data-status=done]")).to_have_count(2)
        check_page(page)
        finish.set()
        expect(page.locator(".draft")).to_contain_text("It has")
        expect(page.locator(".answer:not(.draft)")).to_contain_text(words)
        expect(page.locator(".draft")).to_have_count(0)
