"""The demo's shop: what its customers can ask and do, from the shop's own assertion to the store's ledger."""

import os
import re

import pytest
from starlette.testclient import TestClient

from agentdesk.chat import conversations, messages
from agentdesk.chat.models import Run
from agentdesk.core.models import User
from agentdesk.demo import SHOP_SECRET
from agentdesk.demo.store.app import create_app
from agentdesk.demo.store.shop import Shop
from approvals import gate
from approvals.actions.decisions import decide
from approvals.display.presentation import Viewer
from approvals.gate.proposals import Proposal
from approvals.models import Agent
from connectors.models import Tool
from retrieval.models import Collection
from retrieval.search import search
from tests.support.proposing import approve, reasons

LAMP = {"order_id": "ORD-4002", "item": "Desk lamp"}


@pytest.fixture
def shop(records):
    return TestClient(create_app(records, Shop(records, "http://desk.example", os.environ[SHOP_SECRET])))


@pytest.fixture
def enter(shop, client):
    def enter_(customer="CUS-111"):
        body = {"embed": "shop", "assertion": shop.get("/shop/assertion", params={"customer": customer}).text}
        assert client.post("/api/v1/sessions/", body, "application/json").status_code == 201
        return User.everyone.get(sub=customer)

    return enter_


@pytest.fixture
def ask(enter, drain, settings):
    """`ask(text)` is the run of the first message of a new conversation."""
    settings.RUN_PARALLEL_STEPS = 1  # Other threads cannot see into a test's transaction.

    def ask_(text):
        conversation = conversations.start(user=enter(), agent=Agent.objects.get(name="shop"), channel="chat")
        run = messages.send(conversation=conversation, text=text, channel="chat").run
        drain()
        return Run.objects.get(pk=run.pk)

    return ask_


def propose(user, tool, arguments):
    shop, tool = Agent.objects.get(name="shop"), Tool.objects.get(name=tool)
    return gate.propose(Proposal(requester=user, agent=shop, tool=tool, arguments=arguments, channel="chat"))


def confirmed(action):
    return decide(action_id=action.pk, user=action.requester, verdict="approve", digest=action.digest)


def refunds(records, order="ORD-4002"):
    return [refund["amount_cents"] for refund in records.get("order", order)["refunds"]]


def test_everyday_words_reach_the_right_tool(ask):
    wanted = {
        "where's my stuff": ("call", "list_my_orders", {}),
        "what did I order": ("call", "list_my_orders", {}),
        "has my chair shipped yet?": ("call", "get_my_order", {"order_id": "ORD-4003"}),
        "track order 4003": ("call", "get_my_order", {"order_id": "ORD-4003"}),
        "I want to send the lamp back": ("form", "return_item", LAMP),
        "return 2 whiteboards": ("form", "return_item", {**LAMP, "item": "Whiteboard", "quantity": 2}),
        "Return the filing cabinet": (
            "form",
            "return_item",
            {"order_id": "ORD-4001", "item": "Filing cabinet"},
        ),
    }
    steps = {text: ask(text).steps.filter(kind__in=["call", "form"]).first() for text in wanted}

    assert {text: step and (step.kind, step.spec.tool, step.spec.arguments) for text, step in steps.items()} == wanted


def test_everyday_questions_are_answered_from_the_help_pages(ask):
    for text, words in {
        "how long do I have to return something": "30 days from delivery",
        "when will I get my money back": "5 to 7 business days",
        "how much is shipping": "costs $6",
    }.items():
        run = ask(text)
        assert run.grounding == "answered" and words in run.steps.get(kind="answer").spec.text, text


def test_a_customer_reads_their_own_orders_without_internal_fields(enter):
    assert [row["id"] for row in propose(enter("CUS-112"), "list_my_orders", {}).result] == ["ORD-4004", "ORD-4005"]
    assert propose(enter(), "list_my_orders", {"customer_id": "CUS-112"}).status == "denied"
    order = propose(enter(), "get_my_order", {"order_id": "ORD-4002"}).result
    assert order["total_cents"] == 22350 and order.keys().isdisjoint(["customer_id", "refunds"])


@pytest.mark.parametrize(("tool", "more"), [("get_my_order", {}), ("return_item", {"item": "Desk lamp"})])
def test_anothers_order_looks_like_one_that_does_not_exist(enter, tool, more):
    for order in ("ORD-4002", "ORD-9999"):
        action = propose(enter("CUS-112"), tool, {"order_id": order, **more})
        assert (action.status, reasons(action)) == ("denied", f"We cannot find {order} among your orders.")


def test_an_item_is_refunded_once_at_its_price_while_another_waits_too(enter, records, drain):
    boards = {**LAMP, "item": "Whiteboard", "quantity": 2}
    actions = [confirmed(propose(enter(), "return_item", each)) for each in (LAMP, LAMP, boards)]
    assert refunds(records) == []
    for action in actions:
        approve(action, "reviewer")
        drain()
        action.refresh_from_db()

    assert [action.status for action in actions] == ["succeeded", "stale", "succeeded"]
    assert refunds(records) == [4550, 17800] and actions[2].is_verified
    assert reasons(propose(enter(), "return_item", LAMP)) == "You have already returned this item."


def test_the_reviewer_gets_the_policy_that_the_customer_cannot_read(enter):
    action = confirmed(propose(enter(), "return_item", LAMP))
    collections = list(Collection.objects.all())

    assert "within 30 days of delivery" in str(Viewer(User.objects.get(username="reviewer")).view(action).evidence)
    assert "30 days" not in str(Viewer(action.requester).view(action).evidence)
    found = search(query="refund", collections=collections, reader=action.requester)
    assert {hit.collection for hit in found.hits} == {"help"}


def test_the_page_shows_one_customers_orders_and_signs_for_no_other(shop):
    page = shop.get("/shop/?customer=CUS-112").text

    assert re.findall(r'<h2 id="(ORD-\d+)"', page) == ["ORD-4005", "ORD-4004"]
    assert shop.get("/shop/assertion?customer=CUS-101").status_code == 404
    assert shop.get("/shop/assertion", headers={"Origin": "https://example.com"}).status_code == 403


def test_an_order_that_the_back_office_delivers_can_be_returned(shop, enter):
    chair = {"order_id": "ORD-4003", "item": "Office chair"}
    assert propose(enter(), "return_item", chair).status == "denied"
    shop.post("/back-office/ORD-4003", data={"status": "delivered"})
    assert propose(enter(), "return_item", chair).status == "awaiting_confirmation"
