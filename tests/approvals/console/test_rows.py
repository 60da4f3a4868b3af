"""What a row shows, and how the list is sorted and searched by it."""

from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test.utils import CaptureQueriesContext

import approvals.migrations
from approvals import erasure
from approvals.console import inbox
from approvals.models import Action
from approvals.text import listing
from approvals.text.naming import record_name
from connectors.models import Tool
from tests.approvals.console.pages import listed, page_of, press, read, signed_in
from tests.support.desk import groups

HISTORY = "/review/history/"


def rows(user, path="/review/", **query):
    return [row for _, row in signed_in(user).get(path, query).context["rows"]]


@pytest.fixture
def clearing(desk):
    """Makes set_status a reviewed write that refunds what is left, so that its amount comes from the record."""
    changes = {"order.status": "args.status", "order.refunded_cents": "state.order.total_cents"}
    desk.define("set_status", changes=changes)
    desk.rule("all statuses", tool="set_status", effect="review")


def test_a_row_shows_the_amount_the_record_who_asked_and_the_votes(desk):
    desk.rule("two", tool="refund_order", effect="review", quorum=2, when="args.amount_cents > 50000")
    desk.rule("one", tool="refund_order", effect="review")
    desk.target.change("ORD-1", customer="Harbour Books")
    large, _ = desk.refund(64000), desk.refund(1999, "ORD-2")
    assert [row.votes for row in rows(desk.reviewer)] == ["0 of 2", ""]
    press(desk.second_reviewer, large, "approve")
    assert "$640.00 Harbour Books requester 1 of 2" in read(desk.reviewer, "/review/")
    assert [(row.amount, row.record_name) for row in rows(desk.reviewer)][1] == ("$19.99", "")
    desk.rule("three", tool="refund_order", effect="review", quorum=3)
    read(desk.reviewer, page_of(large))
    assert rows(desk.reviewer)[0].votes == "1 of 3"
    desk.second_reviewer.groups.clear()
    assert rows(desk.reviewer)[0].votes == "0 of 3"


@pytest.mark.parametrize(
    ("record", "name"),
    [
        ({"id": "INV-1", "supplier": "Acme Paper", "status": "open"}, "Acme Paper"),
        ({"title": "Printer is down", "requester": "a@example.com"}, "Printer is down"),
        ({"name": "#1001", "customer": {"first_name": "Sample", "last_name": "Buyer"}}, "Sample Buyer"),
        ({"data": {"attributes": {"displayName": "3M"}}}, "3M"),
        ([{"customer": "cus_9fa", "customer_email": "b2@example.com"}], "b2@example.com"),
        ({"id": 7, "project_name": "Apollo"}, "Apollo"),
        ({"customer": "CUS-1001", "items": [{"name": "Mug"}]}, ""),
        ([{"name": "One"}, {"name": "Two"}], ""),
        (None, ""),
    ],
)
def test_a_record_goes_by_its_own_name_or_by_whom_it_is_for(record, name):
    assert record_name(record) == name


@pytest.mark.parametrize(
    ("arguments", "origins", "amount"),
    [
        ({"fee_cents": 30, "total": "1250.00", "currency": "eur"}, {}, "€1,250.00"),
        ({"amount_cents": 1250, "currency": "KWD"}, {}, "KWD 1.250"),
        ({"amount_cents": -500}, {}, "-$5.00"),
        ({"lines": [{"amount_cents": 100}, {"amount_cents": 250}]}, {}, "$3.50"),
        ({"lines": [{"unit_price_cents": 100, "quantity": 9}]}, {}, ""),
        ({"quantity": 5}, {}, ""),
        ({"total": "12.00"}, {"total": {"carries": {"quotes": {"passages": [1]}}}}, ""),
    ],
)
def test_the_amount_is_the_largest_that_the_request_names(arguments, origins, amount):
    tool = Tool(parameters={"properties": {"total": {"type": "string", "format": "money"}}}, call={}, contract={})
    assert listing.fields_for(Action(tool=tool, arguments=arguments, origins=origins))["amount"] == amount


def test_each_order(desk):
    desk.rule(tool="set_status", effect="review")
    desk.target.add_order("ORD-3", currency="JPY")
    made = [desk.refund(1999), desk.set_status(), desk.refund(5000, "ORD-3"), desk.refund(64000), desk.refund(900)]
    for path in ("/review/", HISTORY):
        amounts = [row.amount for row in rows(desk.reviewer, path, sort="amount")]
        assert amounts == ["¥5,000", "$640.00", "$19.99", "$9.00", ""]
        assert listed(desk.reviewer, path, sort="oldest") == listed(desk.reviewer, path, sort="newest")[::-1] == made
    page = read(desk.reviewer, "/review/", sort="amount")
    assert page.index("JPY") < page.index("USD") < page.index("No amount")
    assert "Any kind Refund order Set status" in page


def test_state_gives_no_name_amount_order_or_match_to_someone_who_may_not_see_it(desk, admin, clearing):
    desk.target.change("ORD-1", customer="Harbour Books", total_cents=77700)
    cleared, refund = desk.set_status(), desk.refund(900, "ORD-2")

    def seen_by(user):
        shown = [(row.amount, row.record_name) for row in rows(user, HISTORY, sort="amount")]
        return shown, [listed(user, HISTORY, q=words) for words in ("harbour", "777.00", "ord-1 harb", "ord-1")]

    assert seen_by(desk.reviewer) == ([("$777.00", "Harbour Books"), ("$9.00", "")], [[cleared]] * 4)
    assert seen_by(admin) == ([("$9.00", ""), ("", "")], [[], [], [], [cleared]])
    assert signed_in(admin).get(f"{page_of(refund)}next/?list=history&sort=amount").url.startswith(page_of(cleared))
    admin.groups.add(*groups("support"))
    assert listed(admin, HISTORY, q="harbour") == [cleared]
    desk.rule("no looking", tool="get_order", effect="deny", when="user.username == 'admin'")
    assert listed(admin, HISTORY, q="harbour") == []
    desk.grant("audit_tool", "set_status", "support")
    assert seen_by(admin) == seen_by(desk.reviewer)


def test_a_hidden_match_leaves_no_gap_in_the_pages(desk, admin, monkeypatch):
    monkeypatch.setattr(inbox, "PAGE_SIZE", 1)
    admin.groups.add(*groups("support"))
    for order in ("ORD-1", "ORD-2"):
        desk.target.change(order, customer="Harbour Books")
    older, newer, *_ = desk.refund(1), desk.refund(2), *(desk.refund(n, "ORD-2") for n in (3, 4, 5))
    desk.rule(tool="get_order", effect="deny", when="user.username == 'admin' && args.order_id == 'ORD-2'")
    assert [listed(admin, HISTORY, q="harbour", page=page) for page in (1, 2, 9)] == [[newer], [older], [older]]


@pytest.mark.parametrize("is_from_before", [False, True])
def test_search_finds_what_the_row_shows(desk, is_from_before):
    desk.define("refund_order", summary="Pay back {{ args.amount_cents }} to {{ state.order.note }}")
    desk.target.add_order("ORD-2210", customer="Müller & Söhne", note="the warehouse", total_cents=900_000)
    small, large = desk.refund(3456), desk.refund(125_000, "ORD-2210")
    if is_from_before:
        Action.objects.update(words="", amount="", amount_size=None, currency="")
        [file] = Path(approvals.migrations.__path__[0]).glob("*_listing.py")
        apps = MigrationLoader(None).project_state(("approvals", file.stem)).apps
        import_module(f"approvals.migrations.{file.stem}").list_stored_actions(
            apps, SimpleNamespace(connection=connection)
        )
    client = signed_in(desk.reviewer)
    searches = {
        (small,): ["34.56", "$34.56", "pay 34.56 REQUESTER"],
        (large,): ["1,250.00", "$1250", "ord-2210", "MÜLLER", "muller sohne", "“warehouse”"],
        (large, small): ["pay back", "refund order"],
        (): ["34.57", "€34.56", "%", "34.56 warehouse"],
    }
    for found, texts in searches.items():
        for text in texts:
            for path in ("/review/", HISTORY):
                shown = client.get(path, {"q": text, "sort": "amount"}).context["rows"]
                assert tuple(view.action for view, _ in shown) == found, text


def test_an_erased_action_keeps_no_words_and_no_amount(desk):
    desk.target.change("ORD-1", customer="Harbour Books")
    desk.run(desk.refund(3456))
    erasure.erase(Action.objects.all())
    assert Action.objects.values_list("words", "amount", "amount_size").get() == ("refund_order", "", None)


def test_no_row_costs_a_query(desk, admin):
    desk.rule(tool="refund_order", effect="review", quorum=2)
    desk.target.change("ORD-1", customer="Harbour Books")
    admin.groups.add(*groups("support"))
    clients = [signed_in(user) for user in (desk.reviewer, desk.requester, admin)]

    def queries_after_adding(amounts):
        for amount in amounts:
            desk.decide(desk.refund(amount), desk.second_reviewer)
        with CaptureQueriesContext(connection) as queries:
            assert all("Harbour Books" in client.get(HISTORY, {"q": "harbour"}).text for client in clients)
        return len(queries)

    queries_after_adding([9])
    assert queries_after_adding([1]) == queries_after_adding(range(2, 6))


def test_moving_on_follows_the_order_and_the_search(desk):
    small, large, other, middle = desk.refund(100), desk.refund(900), desk.refund(700, "ORD-2"), desk.refund(500)
    client, query = signed_in(desk.reviewer), "?q=ord-1&sort=amount"
    for action, following in ((middle, page_of(small)), (small, page_of(large)), (large, "/review/")):
        assert client.post(page_of(action) + query, {"do": "approve", "digest": action.digest}).url == following + query
    assert listed(desk.reviewer) == [other]


def test_next_and_previous_turn_the_page(desk, monkeypatch):
    monkeypatch.setattr(inbox, "PAGE_SIZE", 2)
    first, second, third = (page_of(desk.refund(amount)) for amount in (1, 2, 3))
    client = signed_in(desk.reviewer)
    assert client.get(f"{second}next/").url == f"{third}?page=2"
    assert client.get(f"{third}next/?page=2").url == f"{third}?page=2"
    assert client.get(f"{third}previous/?page=2").url == second
    assert client.get(f"{first}previous/").url == first


def test_someone_who_reviews_nothing_gets_the_review_alone(desk):
    path = page_of(desk.refund())
    assert 'id="list"' in signed_in(desk.reviewer).get(path).text
    assert 'id="list"' not in signed_in(desk.requester).get(path).text
    assert 'id="list"' not in signed_in(desk.reviewer).get(path, headers={"HX-Request": "true"}).text


def test_signing_in_again_leaves_the_pane_and_comes_back_to_the_same_list(desk, settings):
    settings.REAUTHENTICATION_SECONDS, action, client = 60, desk.refund(), signed_in(desk.reviewer)
    session = client.session
    session["signed_in_at"] = 0
    session.save()
    sent = {"do": "approve", "digest": action.digest}
    reply = client.post(f"{page_of(action)}?sort=amount", sent, headers={"HX-Request": "true"})
    assert unquote(reply["HX-Redirect"]) == f"/accounts/confirm/?next={page_of(action)}?sort=amount"
    assert not action.decisions.exists()
