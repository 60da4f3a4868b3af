"""Ownership, ordered state, named values, words for people, and money."""

import json

import pytest

from agentdesk.core.models import AuditPayload
from approvals.contract.spec import open_parameters
from approvals.forms import pickers
from approvals.models import Action
from tests.support.target import Fault
from tests.support.target_tools import TOOLS, order_state

OWN = {"that": "result.customer == user.attributes.customer", "message": "That is not one of your orders."}
LIST_ORDERS = {"risk": "read", "call": {"method": "GET", "path": "/orders"}, "parameters": {"type": "object"}}
READ_ORDER = {"tool": "get_order", "arguments": {"order_id": "args.order_id"}}


@pytest.fixture
def customer(desk):
    desk.requester.attributes = {"customer": "c1"}
    desk.requester.save()
    desk.target.change("ORD-2", customer="c2", note="PRIVATE")


def everything_stored():
    return json.dumps([list(Action.objects.values()), list(AuditPayload.objects.values())], default=str)


def test_a_check_on_the_result_hides_another_persons_record_and_whether_it_exists(desk, customer):
    desk.define("get_order", requires=[OWN])
    assert desk.propose("get_order", {"order_id": "ORD-1"}).status == "succeeded"
    for order_id in ("ORD-2", "ORD-404"):
        for action in (desk.propose("get_order", {"order_id": order_id}), desk.refund(order_id=order_id)):
            assert (action.status, desk.said(action)) == ("denied", "That is not one of your orders.")
    assert "PRIVATE" not in everything_stored()


def test_ownership_lost_while_waiting_denies(desk, customer):
    desk.define("get_order", requires=[OWN])
    action = desk.decide(desk.refund())
    desk.target.change("ORD-1", customer="c2")
    assert desk.execute(action).status == "denied"


def test_a_bound_argument_is_out_of_the_callers_reach(desk, make_user):
    desk.requester.attributes = {"order": "ORD-1"}
    desk.requester.save()
    tool = desk.define("refund_order", bind={"order_id": "user.attributes.order"})
    assert list(open_parameters(tool)["properties"]) == ["amount_cents"]
    action = desk.propose("refund_order", {"amount_cents": 5})
    assert (action.arguments["order_id"], action.origins["order_id"]["source"]) == ("ORD-1", "computed")
    assert desk.refund(order_id="ORD-2").status == "denied"
    assert desk.propose("refund_order", {"amount_cents": 5}, user=make_user("unbound", "support")).status == "denied"
    desk.requester.attributes = {"order": "ORD-2"}
    desk.requester.save()
    assert desk.run(action).status == "denied"


def test_rows_are_filtered_and_fields_masked_before_anything_stores_them(desk, customer):
    desk.target.change("ORD-1", note="HIDDEN")
    desk.define("list_orders", **LIST_ORDERS, filter="row.customer == user.attributes.customer", hide=["note"])
    assert [row["id"] for row in desk.propose("list_orders", {}).result] == ["ORD-1"]
    assert "PRIVATE" not in everything_stored() and "HIDDEN" not in everything_stored()


def test_rules_can_test_the_subject(desk):
    desk.rule(tool="refund_order", when="subject == null || state.order.customer != subject.id", effect="deny")
    assert [desk.refund(subject=subject).status for subject in (None, {"id": "c2"})] == ["denied", "denied"]
    assert desk.run(desk.refund(subject={"id": "c1"})).status == "succeeded"


@pytest.fixture
def chained(desk):
    desk.target.change("ORD-1", parts=["ORD-2", "ORD-3", "ORD-2"])
    desk.target.add_order("ORD-3", total_cents=7, prices={"a": 1, "b": 2})
    desk.target.change("ORD-2", prices={"a": 1, "b": 2})
    parts = {
        "tool": "get_order",
        "each": "state.order.parts",
        "arguments": {"order_id": "item"},
        "watch": ["record.prices[wanted]"],
        "not_found": "The part {{ item }} is gone.",
    }
    desk.define(
        "refund_order",
        state={**order_state("status"), "parts": parts},
        let={"total": "state.parts.map(p, p.total_cents).sum()", "wanted": "'a'"},
        requires=[
            {"that": "has(state.order.parts)", "message": "This order has no parts."},
            {"that": "args.amount_cents <= total"},
        ],
        summary="Refund {{ args.amount_cents }} of {{ money_cents(total) }}",
    )


def test_reads_use_earlier_ones_and_repeat_over_a_list(desk, chained):
    desk.rule(tool="refund_order", when="total > 200000", effect="review", quorum=2)
    action = desk.refund()
    assert [part["id"] for part in action.state["parts"]] == ["ORD-2", "ORD-3", "ORD-2"]
    assert (desk.view(action).summary, action.requirements[0]["quorum"]) == ("Refund $45.50 of $2,000.07", 2)
    assert len(desk.target.requests) == 3


def test_a_friendly_message_comes_before_a_read_that_would_raise(desk, chained):
    assert desk.said(desk.refund(order_id="ORD-2")) == "This order has no parts."
    del desk.target.orders["ORD-3"]
    assert desk.said(desk.refund()) == "The part ORD-3 is gone."


@pytest.mark.parametrize(
    ("prices", "status"), [({"a": 1, "b": 9}, "succeeded"), ({"a": 9, "b": 2}, "stale"), ({}, "stale")]
)
def test_an_expression_watches_one_price_and_not_the_catalogue(desk, chained, prices, status):
    action = desk.refund()
    desk.target.change("ORD-3", prices=prices)
    assert desk.run(action).status == status


def test_state_that_now_leads_to_other_records_is_stale(desk, chained):
    action = desk.refund()
    desk.target.change("ORD-1", parts=["ORD-2"])
    assert desk.run(action).status == "stale"


@pytest.mark.parametrize(
    ("address", "status"), [({"zip": "1", "floor": 9}, "succeeded"), ({"zip": "2", "floor": 1}, "stale")]
)
def test_a_nested_path_can_be_watched(desk, address, status):
    desk.target.change("ORD-1", address={"zip": "1", "floor": 1})
    desk.define("refund_order", state=order_state("address.zip"))
    action = desk.refund()
    desk.target.change("ORD-1", address=address)
    assert desk.run(action).status == status


def test_a_watch_that_matches_no_field_denies(desk):
    desk.define("refund_order", state=order_state("staus"))
    assert "none of the watched fields (staus)" in desk.said(desk.refund())


def test_an_optional_record_may_be_missing_and_is_stale_when_it_appears(desk):
    twin = {"tool": "get_order", "arguments": {"order_id": "'ORD-9'"}, "optional": True}
    desk.define("refund_order", state={"order": READ_ORDER, "twin": twin})
    action = desk.refund()
    desk.target.add_order("ORD-9")
    assert (action.state["twin"], desk.run(action).status) == (None, "stale")


def test_tools_that_name_one_record_share_its_hold_and_its_limit(desk):
    desk.define("set_status", state={}, changes={}, undo=None, record="'order ' + args.order_id")
    desk.define("refund_order", record="'order ' + args.order_id")
    desk.limit(per="record", window="1d", max=1)
    refund = desk.refund()
    assert (desk.set_status().status, desk.set_status(order_id="ORD-2").is_open) == ("denied", True)
    assert refund.records[0] == Action.objects.get(status="denied").records[0]


@pytest.mark.parametrize(("extra", "status"), [([], "succeeded"), ([{"reference": "x"}], "unknown")])
def test_verify_tests_the_read_back(desk, settings, extra, status):
    settings.ACTION_SETTLE_SECONDS = 0
    desk.define(
        "refund_order", verify="size(after.order.refunds) == size(state.order.refunds) + 1 && result.number > 0"
    )
    desk.target.write_faults.append(Fault(after=lambda: desk.target.orders["ORD-1"]["refunds"].extend(extra)))
    action = desk.run(desk.refund())
    assert (action.status, action.warnings) == (status, {})


def test_decimal_amounts_raise_no_false_alarm(desk):
    desk.target.change("ORD-1", balance=0.1)
    desk.define(
        "credit",
        risk="reversible",
        call={
            "method": "PATCH",
            "path": "/orders/{order_id}",
            "body": {"balance": "round(state.order.balance + args.amount, 2)"},
        },
        parameters={
            "type": "object",
            "properties": {
                "order_id": {"type": "string"},
                "amount": {"type": "number", "format": "money", "currency": "EUR"},
            },
        },
        state=order_state("balance"),
        requires=[{"that": "cents(args.amount) == 20"}],
        changes={"order.balance": "state.order.balance + args.amount"},
    )
    done = desk.run(desk.propose("credit", {"order_id": "ORD-1", "amount": 0.2}))
    assert (done.status, done.warnings, desk.target.orders["ORD-1"]["balance"]) == ("succeeded", {}, 0.3)
    assert (desk.view(done).summary, desk.view(done).changes[0].after) == ("Credit: ORD-1, amount €0.20", "0.3")


def test_pickers_come_from_reads_that_the_user_could_make(desk, customer):
    desk.target.change("ORD-1", next_steps=["returned", "lost"])
    desk.define("get_order", requires=[OWN])
    desk.define("list_orders", **LIST_ORDERS, filter="row.customer == user.attributes.customer")
    choose = {
        "order_id": {"tool": "list_orders", "value": "item.id", "label": "{{ item.id }}, {{ item.status }}"},
        "status": {"items": "state.order.next_steps"},
    }
    desk.define("set_status", options=choose)

    def offered(**filled):
        return pickers.pickers(desk.proposal("set_status", filled))

    assert offered()["order_id"].options == (pickers.Option("ORD-1", "ORD-1, delivered"),)
    assert offered()["status"].waiting_for == ("order_id",)
    assert [option.value for option in offered(order_id="ORD-1")["status"].options] == ["returned", "lost"]
    assert offered(order_id="ORD-2")["status"] == pickers.Picker(error="That is not one of your orders.")
    desk.grant("use_tool", "get_order")
    assert offered(order_id="ORD-1")["status"].options == ()


def test_a_secret_argument_reaches_the_target_and_nothing_else(desk):
    parameters = TOOLS["set_status"]["parameters"]
    secret = {**parameters, "properties": {**parameters["properties"], "note": {"type": "string", "secret": True}}}
    desk.define("set_status", parameters=secret, summary="Note {{ args.note }}")
    arguments = {"order_id": "ORD-1", "status": "x", "note": 'hunter "2"'}
    done = desk.execute(
        desk.decide(desk.propose("set_status", arguments, request_text='use hunter "2"'), comment='hunter "2"')
    )
    assert (done.status, desk.target.orders["ORD-1"]["note"]) == ("succeeded", 'hunter "2"')
    rows = [list(rows.values()) for rows in (done.attempts, done.passes, done.decisions)]
    assert "hunter" not in everything_stored() + json.dumps(rows, default=str)


def test_a_not_found_message_does_not_give_away_which_records_exist(desk, customer):
    desk.define("get_order", requires=[{"that": "result.note == ''"}, OWN], not_found="No such order.")
    desk.define("refund_order", state={"order": {**READ_ORDER, "not_found": "No order to refund."}})
    said = {desk.said(desk.refund(order_id=name)) for name in ("ORD-2", "ORD-404")}
    assert said == {desk.said(desk.propose("get_order", {"order_id": "ORD-404"}))} == {OWN["message"]}


@pytest.mark.parametrize(
    ("entry", "meant"), [("staus", "status"), ("items.prise", "price"), ("closed_on", None), ("refunds.x", None)]
)
def test_one_misspelt_watch_denies_and_a_field_that_is_merely_absent_does_not(desk, entry, meant):
    desk.target.change("ORD-1", items=[{"price": 1}])
    desk.define("refund_order", state=order_state("total_cents", entry))
    action = desk.refund()
    assert (f"Did you mean `{meant}`?" in desk.said(action)) if meant else action.is_open


def test_a_reviewer_cannot_guess_a_secret_by_what_is_masked(desk):
    parameters = TOOLS["refund_order"]["parameters"]
    desk.define(
        "refund_order", parameters={**parameters, "properties": {**parameters["properties"], "pin": {"secret": True}}}
    )
    action = desk.propose("refund_order", {"order_id": "ORD-1", "amount_cents": 5, "pin": "4821"})
    assert desk.decide(action, comment="4820 4821").decisions.get().comment == "4820 4821"


def test_a_write_that_echoes_the_record_hides_what_the_read_hides(desk):
    desk.define("get_order", hide=["card"])
    desk.target.write_faults.append(Fault(body=b'{"status": "x", "card": "4111"}'))
    assert desk.run(desk.set_status()).result == {"status": "x"}


def test_a_misspelt_path_in_changes_denies(desk):
    desk.define("refund_order", changes={"order.refunded_cent": "1"})
    assert "Did you mean `refunded_cents`?" in desk.said(desk.refund())
