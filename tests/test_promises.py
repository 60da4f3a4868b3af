"""One test for each promise in docs/reference/guarantees.md. tests/approvals goes through their cases one by one."""

import ast
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import IntegrityError, transaction

from agentdesk.core import access
from agentdesk.core.audit.sealing import seal
from agentdesk.core.errors import Conflict, Forbidden, InvalidInput
from agentdesk.core.models import AuditEvent, User
from approvals.execution import claiming
from approvals.execution.resolution import resolve
from approvals.models import Action, Agent
from retrieval.models import Collection
from tests.chat.conftest import chat  # noqa: F401
from tests.runs.steps import answer, look, search
from tests.support.desk import groups
from tests.support.target import lie, lost_reply

ROOT = Path(__file__).parent.parent


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def importers(prefix):
    sources = [path for package in ("agentdesk", "approvals", "retrieval") for path in (ROOT / package).rglob("*.py")]
    return {
        path.relative_to(ROOT).parts[0] for path in sources if any(name.startswith(prefix) for name in imports_of(path))
    }


def test_one_gate():
    assert importers("connectors.calls") == {"approvals"}
    planning = [name for path in (ROOT / "agentdesk/planning").rglob("*.py") for name in imports_of(path)]
    assert not [name for name in planning if name.startswith(("connectors.credentials", "connectors.drivers"))]


def test_least_rights(desk, admin):
    assert desk.refund(user=admin).status == "denied"
    action = desk.decide(desk.refund())
    desk.grant("use_tool", "refund_order")
    assert (desk.execute(action).status, desk.target.writes) == ("denied", [])


def test_a_person_confirms_every_high_stakes_action(desk):
    User.objects.filter(pk=desk.requester.pk).update(is_superuser=True)
    desk.requester.refresh_from_db()
    desk.requester.groups.add(*groups("finance"))
    with pytest.raises(Forbidden):
        desk.decide(desk.refund(), desk.requester)
    desk.rule(tool="refund_order", effect="allow")
    desk.define("refund_order", stage="autonomous")
    Agent.objects.update(stage="autonomous")
    assert (desk.execute(desk.refund()).status, desk.target.writes) == ("awaiting_confirmation", [])
    with pytest.raises(IntegrityError), transaction.atomic():
        Action.objects.update(effect="allow")


def test_what_was_approved_is_what_runs(desk):
    desk.without_headers()
    action = desk.decide(desk.refund())
    desk.target.change("ORD-1", refunded_cents=1)
    assert (desk.execute(action).status, desk.target.writes) == ("stale", [])


def test_no_blind_resend(desk):
    desk.without_headers()
    desk.target.write_faults.append(lost_reply())
    action = desk.execute(desk.run(desk.refund()))
    assert (action.status, len(desk.target.writes)) == ("unknown", 1)


def test_postgresql_is_the_truth(desk, drain):
    desk.decide(desk.refund())  # Its message is about to be lost.
    drain.lose()
    assert desk.target.ledger == []
    claiming.sweep()
    drain()
    assert len(desk.target.ledger) == 1


def test_nobody_sees_what_they_may_not_read(desk, api, admin, outsider, make_user):
    desk.with_policy(read_by=["finance"])
    desk.grant("use_tool", "get_order")
    path = f"/api/v1/actions/{desk.refund().pk}/"
    assert "30 days" in api(desk.reviewer).get(path).json()["evidence"][0]["text"]
    desk.grant("audit_tool", "refund_order", "compliance")
    granted = api(make_user("granted", "compliance", is_auditor=True))
    shown = granted.get(path).json()
    assert (shown["evidence"][0], list(shown["state"])) == ({"withheld": True}, ["order"])
    assert granted.get(f"{path}live/").json()["state"] == {}
    for user in (desk.requester, admin, make_user("auditor", is_auditor=True)):
        shown = api(user).get(path).json()
        assert (shown["evidence"][0], shown["state"], shown["changes"]) == ({"withheld": True}, {}, {})
        assert api(user).post("/api/v1/search/", {"query": "refund policy"}).json()["results"] == []
    assert api(outsider).get(path).status_code == 404


def test_nor_anything_derived_from_it(chat, api):  # noqa: F811
    desk = chat.desk
    desk.with_policy()
    desk.target.change("ORD-1", note="gate code 7731")
    chat.script([search(), look()], [answer("I have looked.")], [answer("30 days, and gate code 7731.")], [answer()])
    chat.say("Look at my order and the policy")
    path = f"/api/v1/runs/{chat.say('What did they say?').pk}/"
    for right, target in [("read_collection", Collection.objects.get()), ("use_tool", desk.tool("get_order"))]:
        assert "gate code" in api(chat.user).get(path).text
        access.set_grants(right, target)
        assert "30 days" not in api(chat.user).get(path).text + chat.page()
        access.set_grants(right, target, groups=groups("support"))
    desk.grant("use_tool", "get_order")
    chat.say("Say it again")
    assert "gate code" not in str(chat.situations[-1].turns)


def test_everything_can_be_reconstructed(desk):
    desk.with_policy()
    rule = desk.rule(tool="refund_order", effect="review")
    action = desk.run(desk.refund(request_text="It arrived broken."))
    events = {event.kind: event.payload.data for event in AuditEvent.objects.filter(action_id=action.pk)}
    proposed = events["action.proposed"]
    assert (proposed["actor"], proposed["request"]) == ("requester", "It arrived broken.")
    assert (proposed["passage_ids"], proposed["rule_versions"]) == (action.passage_ids, {str(rule.pk): 1})
    assert (events["action.voted"]["actor"], events["action.voted"]["digest"]) == ("reviewer", action.digest)
    assert "/orders/ORD-1/refunds" in str(events["action.executing"]["restricted"]["request"])
    assert events["action.replied"]["restricted"]["reply"]["amount_cents"] == 4550
    seal()
    call_command("audit", "verify")


def test_evidence_outranks_claims(desk, settings):
    settings.ACTION_SETTLE_SECONDS = 0
    desk.target.write_faults.append(lie())
    action = desk.run(desk.refund())
    assert (action.status, desk.run(desk.refund(1)).status) == ("unknown", "approved")
    with pytest.raises(Conflict, match="does not show the change"):
        resolve(action_id=action.pk, user=desk.reviewer, applied=True)


def test_failure_is_loud_and_closed(desk):
    desk.rule(tool="set_status", effect="allow")
    desk.define("set_status", evidence={"collection": "missing", "query": "policy"})
    assert "policy that should govern this was not found" in desk.said(desk.set_status())
    desk.rule("broken", when="args.no_such_field", effect="allow")
    assert desk.set_status().status == "denied"


def test_values_are_exact(desk):
    amount = {"type": "number", "format": "money", "currency": "KWD"}
    body = {"amount_cents": "cents(args.amount)", "reference": "state.order.reference"}
    desk.target.change("ORD-1", reference=123456789012345678901)
    desk.define(
        "refund_order",
        call={"method": "POST", "path": "/orders/{order_id}/refunds", "body": body},
        parameters={"properties": {"order_id": {"type": "string"}, "amount": amount}},
        requires=[],
        changes={"order.refunded_cents": "state.order.refunded_cents + cents(args.amount)"},
    )
    action = desk.run(desk.propose("refund_order", {"order_id": "ORD-1", "amount": 1.234}))
    assert (desk.view(action).summary, action.status) == ("Refund order: ORD-1, amount KWD 1.234", "succeeded")
    assert desk.target.ledger[0]["body"] == {"amount_cents": 1234, "reference": 123456789012345678901}
    with pytest.raises(InvalidInput, match="more decimals than KWD"):
        desk.propose("refund_order", {"order_id": "ORD-1", "amount": 1.2345})
