"""`POST actions/preview/`."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agentdesk.core import access
from agentdesk.core.models import AuditEvent, Counter, StoredReply
from approvals.models import Action, Agent, GatePass, Limit, Reservation
from retrieval.models import Collection
from tests.approvals.threads import at_once

ACTIONS, PREVIEW = "/api/v1/actions/", "/api/v1/actions/preview/"


def call(tool, **arguments):
    return {"agent": "desk", "tool": tool, "arguments": {"order_id": "ORD-1", **arguments}}


REFUND, HOLD, READ = call("refund_order", amount_cents=4550), call("set_status", status="held"), call("get_order")


def comparable(reply):
    """Without what names the stored action, and with only whether each time is set."""
    times = {name: reply[name] is not None for name in ("created_at", "expires_at", "finished_at")}
    return reply | times | dict.fromkeys(("id", "url", "digest"))


def used_up(desk):
    desk.limit(tool="refund_order", window="1d", max=1)
    desk.refund(1)


def asked_before(desk):
    desk.rule(tool="refund_order", when="times_requested('refund_order', 'record') > 0", effect="deny")
    desk.refund(1)


OWNERSHIP = [{"that": "result.customer == user.username", "message": "It is not yours."}]
AGREEING = {
    "reviewed, with evidence": (REFUND, "awaiting_review", lambda desk: desk.with_policy()),
    "too few reviewers": (REFUND, "awaiting_review", lambda desk: desk.rule(effect="review", quorum=3)),
    "a duplicate": (REFUND, "awaiting_review", lambda desk: desk.refund()),
    "hidden state": (REFUND, "awaiting_review", lambda desk: desk.grant("use_tool", "get_order")),
    "confirmed": (HOLD, "awaiting_confirmation", lambda desk: None),
    "allowed": (HOLD, "approved", lambda desk: desk.rule(tool="set_status", effect="allow")),
    "drafted": (HOLD, "drafted", lambda desk: desk.rule(tool="set_status", effect="draft")),
    "a failed check": (call("refund_order", amount_cents=200_000), "denied", lambda desk: None),
    "no such record": (call("refund_order", order_id="ORD-9", amount_cents=1), "denied", lambda desk: None),
    "no grant": (REFUND, "denied", lambda desk: desk.grant("use_tool", "refund_order")),
    "a rule": (REFUND, "denied", lambda desk: desk.rule(tool="refund_order", effect="deny", message="Not today.")),
    "a limit": (REFUND, "denied", used_up),
    "a rule that remembers": (REFUND, "denied", asked_before),
    "a read": (READ, "succeeded", lambda desk: None),
    "a read of nothing": (call("get_order", order_id="ORD-9"), "failed", lambda desk: None),
    "a read of another's record": (READ, "denied", lambda desk: desk.define("get_order", requires=OWNERSHIP)),
    "a read that is reviewed": (READ, "awaiting_review", lambda desk: desk.rule(tool="get_order", effect="review")),
}


@pytest.mark.parametrize(("body", "status", "prepare"), AGREEING.values(), ids=AGREEING)
def test_it_agrees_with_the_proposal_and_stores_nothing(desk, api, drain, body, status, prepare):
    prepare(desk)
    client, rows = api(desk.requester), [each.objects.count() for each in (Action, GatePass, Reservation)]
    previewed = client.post(PREVIEW, body)
    drain()
    assert (previewed.status_code, previewed.json()["status"], desk.target.writes) == (200, status, [])
    assert [previewed.json()[name] for name in ("id", "url", "digest")] == [None] * 3
    assert [each.objects.count() for each in (Action, GatePass, Reservation)] == rows
    assert comparable(previewed.json()) == comparable(client.post(ACTIONS, body).json())


@pytest.mark.parametrize("amount_cents", [4550, 200_000])
def test_it_shows_a_reviewer_no_more_than_their_own_proposal_would(desk, api, client, amount_cents):
    check = {"that": "args.amount_cents <= state.order.total_cents", "message": "It says {{ state.order.note }}."}
    desk.with_policy()
    desk.define("refund_order", requires=[check], summary="Refund for {{ state.order.note }}")
    desk.target.change("ORD-1", note="Globex")
    body = call("refund_order", amount_cents=amount_cents)
    assert "Globex" in api(desk.requester).post(PREVIEW, body).text
    desk.grant("use_tool", "get_order")
    desk.grant("review_tool", "refund_order", "support")
    desk.grant("audit_tool", "refund_order", "support")
    access.set_grants("read_collection", Collection.objects.get())
    reply = api(desk.requester).post(PREVIEW, body)
    assert (reply.json()["state"], reply.json()["changes"]) == ({}, {})
    assert not any(secret in reply.text for secret in ("Globex", "100000", "30 days"))


def test_each_is_on_record_with_its_arguments(desk, api, admin, client):
    api(desk.requester).post(PREVIEW, REFUND)
    api(desk.requester).post(PREVIEW, READ)
    events = AuditEvent.objects.filter(actor_id=desk.requester.pk).order_by("pk")
    assert [(each.kind, each.payload.data["arguments"]) for each in events] == [
        ("read", READ["arguments"]),
        ("preview", REFUND["arguments"]),
        ("preview", READ["arguments"]),
        ("read", READ["arguments"]),
    ]
    client.force_login(admin)
    page = client.get(f"/traces/events/{events[1].pk}/", follow=True).text
    assert ("Previewed, not proposed" in page, "100000" in page) == (True, False)


def test_it_uses_up_none_of_the_calls_limits_and_is_no_way_round_one(desk, api):
    desk.limit("one refund", tool="refund_order", window="1d", max=1)
    desk.limit("one lookup", tool="get_order", window="1d", max=1)
    client = api(desk.requester)
    read = client.post(PREVIEW, READ).json()
    assert (read["status"], read["result"], desk.target.requests) == ("approved", None, [])
    assert "it was not made" in read["warnings"][0]
    assert [client.post(path, READ).json()["status"] for path in (ACTIONS, PREVIEW)] == ["succeeded", "denied"]
    Limit.objects.get(name="one lookup").delete()
    statuses = [client.post(path, REFUND).json()["status"] for path in (PREVIEW, PREVIEW, ACTIONS, PREVIEW)]
    assert statuses == ["awaiting_review"] * 3 + ["denied"]


@pytest.mark.parametrize("amount_cents", [4550, 200_000])
def test_its_state_reads_count_as_reads_and_show_nothing_over_their_limit(desk, api, amount_cents):
    check = {"that": "args.amount_cents <= state.order.total_cents", "message": "It says {{ state.order.note }}."}
    desk.define("refund_order", requires=[check], summary="Refund for {{ state.order.note }}")
    desk.target.change("ORD-1", note="Globex")
    desk.limit("one lookup", tool="get_order", window="1d", max=1)
    client, body = api(desk.requester), call("refund_order", amount_cents=amount_cents)
    assert "Globex" in client.post(PREVIEW, body).text
    reply = client.post(PREVIEW, body)
    assert (reply.status_code, reply.json()["status"], reply.json()["state"]) == (200, "denied", {})
    assert "one lookup" in reply.text and not any(secret in reply.text for secret in ("Globex", "100000"))
    assert (Action.objects.count(), Reservation.objects.count()) == (0, 1)
    assert client.post(ACTIONS, READ).json()["status"] == "denied"


def test_an_idempotency_key_is_neither_used_up_nor_replayed(desk, api):
    client, key = api(desk.requester), {"Idempotency-Key": "refund-1"}
    assert client.post(PREVIEW, REFUND, headers=key).status_code == 200
    assert not StoredReply.objects.exists()
    assert client.post(ACTIONS, REFUND, headers=key).status_code == 201
    desk.target.change("ORD-1", refunded_cents=100_000)
    assert client.post(PREVIEW, REFUND, headers=key).json()["status"] == "denied"


def test_it_refuses_what_a_proposal_would(desk, api):
    client, other = api(desk.requester), Agent.objects.create(name="other")
    refused = [
        (client, {**REFUND, "tool": "gone"}, 400),
        (client, {**REFUND, "agent": "gone"}, 400),
        (client, call("refund_order", amount_cents="lots"), 400),
        (client, {}, 400),
        (api(desk.requester, "decide"), REFUND, 403),
        (api(desk.requester, agent_id=other.pk), REFUND, 403),
    ]
    for caller, body, status in refused:
        previewed, proposed = caller.post(PREVIEW, body), caller.post(ACTIONS, body)
        assert (previewed.status_code, previewed.json()) == (status, proposed.json())


def test_a_bound_token_is_an_outside_agents(desk, api):
    desk.rule(tool="set_status", effect="allow")
    assert api(desk.requester).post(PREVIEW, HOLD).json()["status"] == "approved"
    bound = api(desk.requester, agent_id=desk.agent.pk)
    assert bound.post(PREVIEW, HOLD).json()["status"] == "awaiting_confirmation"


def test_a_person_has_one_allowance_whichever_token_they_use(desk, api, settings):
    settings.PREVIEWS_PER_MINUTE = 2
    replies = [api(desk.requester).post(PREVIEW, REFUND) for _ in range(3)]
    assert ([each.status_code for each in replies], len(desk.target.requests)) == ([200, 200, 429], 2)
    assert 0 < int(replies[2]["Retry-After"]) <= 60
    assert api(desk.reviewer).post(PREVIEW, REFUND).status_code == 200
    assert api(desk.requester).post(ACTIONS, REFUND).status_code == 201
    Counter.objects.update(until=timezone.now() - timedelta(minutes=5))
    assert [api(desk.requester).post(PREVIEW, REFUND).status_code for _ in range(3)] == [200, 200, 429]


def test_previews_at_one_moment_are_all_counted(transactional_db, desk, api, settings):
    settings.PREVIEWS_PER_MINUTE = 2
    clients = [api(desk.requester) for _ in range(5)]
    replies = at_once(*(lambda client=client: client.post(PREVIEW, REFUND) for client in clients))
    assert sorted(each.status_code for each in replies) == [200, 200, 429, 429, 429]


def test_the_openapi_description_has_it(desk, api):
    described = api(desk.requester).get("/api/v1/schema/", HTTP_ACCEPT="application/json").json()
    operation = described["paths"][PREVIEW]["post"]
    assert operation["requestBody"] == described["paths"][ACTIONS]["post"]["requestBody"]
    assert "ActionReplyStatusEnum" in described["components"]["schemas"]
    assert {"200", "429"} <= operation["responses"].keys()
