"""Every tool of the demo, through the gate and the executor, against the sample store."""

import pytest

from agentdesk.core.models import User
from agentdesk.demo.install import QUESTIONS
from approvals.actions import undo
from approvals.contract.spec import contract_of
from approvals.display.presentation import Viewer
from approvals.forms import pickers
from approvals.models import Agent
from retrieval.models import Collection
from retrieval.search import search
from tests.support.proposing import approve, proposal, propose, reasons

ORDER, TICKET, DRAFT = {"order_id": "ORD-3002"}, {"ticket_id": "TCK-305"}, {"draft_id": "DRF-401"}
CUSTOMER, PROSPECT, INVOICE = {"customer_id": "CUS-101"}, {"customer_id": "CUS-201"}, {"invoice_id": "INV-8472"}
# In an order in which each can run, with the tool that undoes it.
WRITES = [
    ("refund_order", {**ORDER, "amount_cents": 100}, None),
    ("change_address", {**ORDER, "address": "9 Example Lane"}, "change_address"),
    ("hold_order", ORDER, "release_order"),
    ("cancel_order", ORDER, None),
    ("set_terms", {**PROSPECT, "terms_days": 30, "credit_limit_cents": 100000}, "set_terms"),
    ("open_account", {**PROSPECT, "kind": "portal"}, "close_account"),
    ("close_account", {**CUSTOMER, "account_id": "CUS-101-A1"}, "open_account"),
    ("create_task", {**PROSPECT, "title": "Call"}, "cancel_task"),
    ("create_dashboard", PROSPECT, "remove_dashboard"),
    ("remove_dashboard", CUSTOMER, "create_dashboard"),
    ("create_ticket", {**CUSTOMER, "title": "Late"}, "close_ticket"),
    ("close_ticket", TICKET, "reopen_ticket"),
    ("draft_email", {**CUSTOMER, "subject": "Hello", "body": "Sorry."}, "discard_draft"),
    ("send_email", DRAFT, None),
    ("match_invoice", INVOICE, "unmatch_invoice"),
]


@pytest.fixture
def finish(records, drain):
    def run(action):
        for username in {"awaiting_confirmation": ["requester"], "awaiting_review": ["reviewer"]}.get(
            action.status, []
        ):
            approve(action, username)
        drain()
        action.refresh_from_db()
        assert action.status == "succeeded", (action.tool_name, reasons(action))
        assert action.warnings.keys() <= {"duplicate"}, (action.tool_name, action.warnings, action.differences)
        return action

    return run


def ask(tool, arguments):
    return propose("requester", "desk", tool, arguments)


def undone(action):
    return undo.undo(action_id=action.pk, user=action.requester, channel="api")


@pytest.mark.parametrize(("tool", "arguments", "undo_tool"), WRITES, ids=[write[0] for write in WRITES])
def test_a_write_does_what_its_contract_predicts_and_so_does_its_undo(records, finish, tool, arguments, undo_tool):
    before = records.state()
    action = finish(ask(tool, arguments))

    assert records.state() != before
    assert (finish(undone(action)).tool_name if contract_of(action.tool).undo else None) == undo_tool


def test_a_reviewer_can_undo_a_hold_and_must_ask_for_anything_else(records, finish):
    viewer = Viewer(User.objects.get(username="reviewer"))
    moved = viewer.view(finish(ask("change_address", {**ORDER, "address": "9 Example Lane"})))
    held = finish(ask("hold_order", ORDER))

    assert (moved.may_undo, [user.username for user in moved.undoers]) == (False, ["requester"])
    assert viewer.view(held).may_undo
    assert approve(undo.undo(action_id=held.pk, user=viewer.user, channel="console"), "reviewer").status == "approved"


def test_a_payment_can_be_cancelled(records, finish):
    finish(ask("match_invoice", INVOICE))
    finish(undone(finish(ask("pay_invoice", {**INVOICE, "amount_cents": 125000}))))

    invoice = records.get("invoice", "INV-8472")
    assert (invoice["status"], invoice["payments"][0]["status"]) == ("matched", "cancelled")


def test_a_large_refund_needs_both_reviewers(records):
    action = ask("refund_order", {"order_id": "ORD-3005", "amount_cents": 50001})

    assert action.summary["text"] == "Refund $500.01 on ORD-3005"
    assert [approve(action, name).status for name in ("reviewer", "reviewer2")] == ["awaiting_review", "approved"]


def test_a_legal_ticket_can_be_read_but_is_closed_only_after_review(records):
    assert ask("get_ticket", {"ticket_id": "TCK-304"}).status == "succeeded"
    assert ask("close_ticket", {"ticket_id": "TCK-304"}).status == "awaiting_review"
    assert ask("close_ticket", TICKET).status == "awaiting_confirmation"


def test_every_picker_fills(records):
    for tool in Agent.objects.get(name="desk").tools.all():
        filled = {name: value for name, value in (CUSTOMER | INVOICE).items() if name in tool.parameters["properties"]}
        found = pickers.pickers(proposal("requester", "desk", tool.name, filled))

        assert found.keys() == contract_of(tool).options.keys()
        for name, picker in found.items():
            assert not picker.error, tool.name
            assert picker.options or name in ("task_id", "payment_id"), tool.name


@pytest.mark.parametrize(("username", "is_found"), [("reviewer", True), ("requester", False)])
def test_one_document_is_for_finance_only(records, username, is_found):
    reader = User.objects.get(username=username)
    found = search(query="goodwill budget", collections=list(Collection.objects.all()), reader=reader)

    assert any("$12,000" in hit.text for hit in found.hits) == is_found


def test_the_golden_questions_find_their_documents(records):
    for collection in Collection.objects.all():
        for question, expected in QUESTIONS[collection.name].items():
            found = search(query=question, collections=[collection], reader=None)

            assert [hit.document for hit in found.hits[:1] if found.sufficient] == expected, question
