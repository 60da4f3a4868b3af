"""An operations lead sets up writes and a playbook in an empty workspace, and types no YAML, JSON or CEL."""

import re

import pytest
from playwright.sync_api import expect

from agentdesk.demo.store.app import create_app
from agentdesk.demo.store.database import Database
from tests.connectors.described import Description
from tests.connectors.peers import Peer
from tests.journeys.chatting import expect_status, start_chat, submit_form
from tests.support.axe import check_page
from tests.support.browser import sign_in
from tests.support.building import add_item, add_up, compare, go_on, pick, tick, write
from tests.support.playbook_cards import build_refund_playbook, save_playbook, try_playbook
from tests.support.serving import serving
from tests.support.stack import Stack

pytestmark = [pytest.mark.integration, pytest.mark.timeout(900)]

# A browser may not name a host on this machine, so the operator has connected both systems. There are no tools.
WORKSPACE = """
groups: [support, finance]
users:
  - {{username: admin, admin: true}}
  - {{username: requester, groups: [support]}}
  - {{username: reviewer, groups: [finance]}}
  - {{username: reviewer2, groups: [finance]}}
connectors:
  - {{name: store, kind: http, base_url: "{store}", openapi_url: "{store}/openapi.json"}}
  - {{name: payments, kind: http, base_url: "{payments}"}}
agents:
  - {{name: desk, used_by: [support]}}
"""


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    store = Database(folder)
    with serving(create_app(store)) as url, Peer() as payments, Stack() as stack:
        (folder / "workspace.yaml").write_text(WORKSPACE.format(store=url, payments=payments.url))
        stack.run("apply", str(folder / "workspace.yaml"))
        yield stack, store, payments
    store.close()


@pytest.fixture
def page_of(open_page, company):
    stack = company[0]
    return lambda username: sign_in(open_page(stack.url), username, stack.set_password(username))


def choose_operation(page, connector, words, description=None):
    page.goto("/admin/tools/")
    page.get_by_role("link", name="Set up a tool").click()
    page.get_by_role("link", name=connector).click()
    if description:
        page.get_by_label("Description file").set_input_files(description)
    page.get_by_role("button", name="Read the operations").click(timeout=180_000)
    page.get_by_label("Filter the operations").fill(words)
    page.get_by_text(words, exact=True).click()
    page.get_by_label("a reviewer approves it").check()
    check_page(page)
    go_on(page, "Which record does it act on?")


def choose_people(page, amount):
    tick(page, "Used by", "support")
    tick(page, "Through the agents", "Desk")
    page.get_by_label("Also let them use").check()
    tick(page, "Reviewed by", "finance")
    page.get_by_text("Add a rule: more reviewers").click()
    compare(page.get_by_role("group", name="Needs more reviewers when"), "Amount", "is over", typed=amount)


def approve(page, summary):
    page.goto("/review/")
    page.get_by_role("link", name=summary).click()
    expect(page.get_by_role("heading", name=summary)).to_be_visible()
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.get_by_role("button", name="Approve").click()


def set_up_the_refund(page):
    choose_operation(page, "Store", "POST /orders/{order_id}/refunds")
    expect(page.get_by_label("The read that shows it")).to_have_value("operation GET /orders/{order_id}")
    check_page(page)
    go_on(page, "What do its fields mean")

    expect(page.get_by_text("Its fields come from the system's description.")).to_be_visible()
    page.get_by_text("Give me that read").click()
    page.get_by_role("button", name="Grant it to me").click()
    page.get_by_label("Order id", exact=True).fill("ORD-2210")
    page.get_by_role("button", name="Fetch a sample").click()
    expect(page.get_by_role("row", name="Status")).to_contain_text("delivered")
    for field in ("Status", "Total", "Refunded"):
        expect(page.get_by_label(f"Watch {field}", exact=True)).to_be_checked()
    expect(page.get_by_label("Placed on is")).to_have_value("date")
    pick(page, "Ask for Reference", "Never")
    check_page(page)
    go_on(page, "What must be true")

    check = add_item(page, "check")
    compare(check, "Amount", "is at most", fields=["Order › Total", "Order › Refunded"])
    write(check, "Message", "That is more than is left.")
    change = add_item(page, "change")
    pick(change, "Changed field", "Order › Refunded")
    add_up(change, "Order › Refunded", "Amount")
    check_page(page)
    go_on(page, "How do people ask for it")

    page.get_by_label("Display name").fill("Refund an order")
    page.get_by_label("Examples").fill("refund this order\ngive the customer their money back")
    write(page, "Summary", "Refund ", ["Amount"], " on ", ["Order ID"])
    check_page(page)
    go_on(page, "Who may use it")

    choose_people(page, "$500")
    page.get_by_text("Add a limit").click()
    pick(page.get_by_role("group", name="Adds up"), "Value", "Amount")
    page.get_by_role("group", name="At most").get_by_label("Value, typed").fill("$1,000")
    check_page(page)
    go_on(page, "What would a request lead to?")

    page.get_by_label("Order id").fill("ORD-2210")
    page.get_by_label("Amount (USD)").fill("45.50")
    page.get_by_role("button", name="Try it").click()
    expect(page.get_by_role("heading", name="Refund $45.50 on ORD-2210")).to_be_visible()
    expect(page.get_by_role("row", name="Order refunded")).to_contain_text(re.compile(r"\$0\.00\s*\$45\.50"))
    check_page(page)
    page.get_by_role("button", name="Turn it on").click()
    expect(page.get_by_text("The amount is at most the live order total minus the live order refunded")).to_be_visible()
    expect(page.get_by_text("adds up to more than $1,000.00 per user within 1d")).to_be_visible()
    check_page(page)


def test_a_refund_and_a_playbook_from_the_sample_stores_description(company, page_of):
    _, store, _ = company
    store.put("order", {**store.get("order", "ORD-3002"), "total_cents": 200000})
    admin, requester, reviewer = page_of("admin"), page_of("requester"), page_of("reviewer")
    set_up_the_refund(admin)
    build_refund_playbook(admin, look_up="Get order", refund="Refund an order", name="Goodwill for a late parcel")
    trial = try_playbook(admin, "requester", {"Order": "ORD-2210", "Amount": "12.50"})
    expect(trial).to_contain_text("Refund $12.50 on ORD-2210")
    save_playbook(admin)
    assert store.ledger() == []

    card = submit_form(start_chat(requester, "Refund $600 on ORD-3002"), "Refund $600.00 on ORD-3002")
    expect_status(card, "awaiting_review")
    approve(reviewer, "Refund $600.00 on ORD-3002")
    assert store.ledger() == []
    approve(page_of("reviewer2"), "Refund $600.00 on ORD-3002")
    expect_status(card, "succeeded")
    assert store.get("order", "ORD-3002")["refunded_cents"] == 60000

    form = start_chat(requester, "Goodwill for a late parcel: $12.50 on ORD-2210").locator("form.offer")
    expect(form).to_contain_text("Goodwill for a late parcel")
    form.get_by_role("button", name="Submit").click()
    approve(reviewer, "Refund $12.50 on ORD-2210")
    expect(requester.locator(".action-card[data-status=succeeded]")).to_have_count(1)
    assert store.get("order", "ORD-2210")["refunded_cents"] == 1250

    for text, why in {"$450 on ORD-3002": "limit", "$300 on ORD-1042": "That is more than is left."}.items():
        expect(start_chat(requester, f"Refund {text}").locator("form.offer .preview")).to_contain_text(why)


class Payments:
    """One charge, in yen. It judges each request by Stripe's description."""

    def __init__(self, description):
        self.description, self.objections = description, []
        self.charge = {"id": "ch_3Sample1", "amount": 90000, "amount_refunded": 0, "currency": "jpy"}
        self.charge |= {"status": "succeeded", "refunded": False, "paid": True, "created": 1772323200}

    def __call__(self, request):
        self.objections += self.description.objections(request)
        if request.method == "GET":
            return 200, self.charge
        self.charge["amount_refunded"] += int(request.form["amount"][0])
        return 200, {"id": "re_1", "object": "refund", "status": "succeeded"}


def test_a_refund_from_stripes_description(company, page_of, shared_data):
    _, _, server = company
    description = shared_data / "openapi/stripe/spec3.yaml"
    stripe = server.answer = Payments(Description(description))
    page = page_of("admin")

    choose_operation(page, "Payments", "POST /v1/refunds", description)
    page.get_by_label("The read that shows it").select_option("operation GET /v1/charges/{charge}")
    expect(page.get_by_role("group", name="Found by: Charge").get_by_label("Value", exact=True)).to_have_value(
        "args.charge"
    )
    go_on(page, "What do its fields mean")

    expect(page.get_by_label("Amount refunded is")).to_have_value("cents")
    expect(page.get_by_label("Created is")).to_have_value("unix-time")
    for picker in page.get_by_label(re.compile("^Ask for (?!Charge|Amount)")).all():
        picker.select_option(label="Never")
    pick(page, "Ask for Amount", "Always")
    check_page(page)
    go_on(page, "What must be true")

    check = add_item(page, "check")
    compare(check, "Amount", "is at most", fields=["Charge › Amount", "Charge › Amount refunded"])
    write(check, "Message", "That is more than is left.")
    change = add_item(page, "change")
    pick(change, "Changed field", "Charge › Amount refunded")
    add_up(change, "Charge › Amount refunded", "Amount")
    go_on(page, "How do people ask for it")

    page.get_by_label("Display name").fill("Pay back a card charge")
    page.get_by_label("What it does").fill("Pay back part of a card charge.")
    write(page, "Summary", "Pay back ", ["Amount"], " of ", ["Charge"])
    go_on(page, "Who may use it")
    choose_people(page, "50,000")
    go_on(page, "What would a request lead to?")

    example = {"Charge › Amount": "900", "Charge › Amount refunded": "100", "Charge › Currency": "jpy"}
    for label, text in {"Charge": "ch_example", "Amount": "250", **example}.items():
        page.get_by_label(re.compile(f"^{label}( \\(.*)?$")).fill(text)
    page.get_by_role("button", name="Try it").click()
    expect(page.get_by_role("row", name="Charge amount refunded")).to_contain_text(re.compile(r"¥100\s*¥350"))
    check_page(page)
    page.get_by_label("Amount (JPY)", exact=True).fill("801")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#verdict")).to_contain_text(re.compile("amount ¥801.*more than is left", re.DOTALL))
    assert server.received == []
    page.get_by_role("button", name="Turn it on").click()

    summary = "Pay back ¥60,000 of ch_3Sample1"
    card = submit_form(start_chat(page_of("requester"), "Pay back ¥60,000 of card charge ch_3Sample1"), summary)
    approve(page_of("reviewer"), summary)
    assert stripe.charge["amount_refunded"] == 0
    approve(page_of("reviewer2"), summary)
    expect_status(card, "succeeded")
    assert (stripe.charge["amount_refunded"], stripe.objections) == (60000, [])
