"""The gateway over plain HTTP."""

import pytest
from django.db import connections

from agentdesk.core.tokens import issue_token
from approvals.models import Action, Agent
from tests.support.target import refusal

REFUND = {"order_id": "ORD-1", "amount_cents": 4550}


@pytest.fixture
def post(client, desk, monkeypatch):
    monkeypatch.setattr(connections, "close_all", lambda: None)  # It would end the test's transaction.
    own = issue_token(user=desk.requester, actor=None, agent_id=desk.agent.pk)

    def send(method, params=None, *, token=own, **headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        return client.post("/mcp", body, "application/json", headers={"Authorization": f"Bearer {token}", **headers})

    send.token = own
    return send


@pytest.fixture
def call(post):
    def call_tool(name, arguments, meta=None, **options):
        result = post("tools/call", {"name": name, "arguments": arguments, "_meta": meta or {}}, **options).json()[
            "result"
        ]
        return {**result["structuredContent"], "is_error": result["isError"]}

    return call_tool


def listed(post):
    return {tool["name"]: tool for tool in post("tools/list").json()["result"]["tools"]}


@pytest.mark.parametrize(
    ("scopes", "bound", "status"),
    [(["use"], True, 200), (["use"], False, 403), (["decide"], True, 403), (["use", "decide"], True, 403)],
)
def test_only_a_use_token_bound_to_an_agent_gets_in(post, desk, scopes, bound, status):
    token = issue_token(user=desk.requester, actor=None, scopes=scopes, agent_id=desk.agent.pk if bound else None)
    assert post("tools/list", token=token).status_code == status


def test_nobody_else_gets_in(client, post, desk, outsider):
    assert post("tools/list", token="adk_unknown").status_code == 401
    assert post("tools/list", token=issue_token(user=outsider, actor=None, agent_id=desk.agent.pk)).status_code == 403
    assert post("tools/list", Origin="https://other.example").status_code == 403
    client.force_login(desk.requester)
    assert client.post("/mcp", {}, "application/json").status_code == 401


def test_it_offers_what_the_person_may_use_without_bound_arguments(post, call, desk):
    desk.grant("use_tool", "set_status")
    desk.define("refund_order", bind={"order_id": "'ORD-1'"})
    tools = listed(post)
    assert set(tools) == {"get_order", "refund_order", "search", "wait_for_action"}
    assert list(tools["refund_order"]["inputSchema"]["properties"]) == ["amount_cents"]
    refused = call("set_status", {"order_id": "ORD-1", "status": "x"})
    assert (refused["status"], refused["is_error"]) == ("denied", True)


def test_an_agents_own_tool_keeps_its_name(post, desk):
    desk.define("search", **desk.definitions["get_order"])
    assert listed(post)["search"]["description"] == "Look up one order." and "agentdesk_search" in listed(post)


def test_a_read_answers_at_once_and_bad_input_is_explained(call):
    assert call("get_order", {"order_id": "ORD-1"})["result"]["total_cents"] == 100_000
    assert call("get_order", {"order_id": "ORD-9"})["is_error"]
    assert call("get_order", {}) == {"error": "order_id is required.", "is_error": True}
    assert "no tool named" in call("approve\x00", {})["error"]
    assert "uuid" in call("wait_for_action", {"id": "7"})["error"]


def test_a_write_waits_for_a_person_even_where_a_rule_allows_it(call, desk, client, post):
    desk.rule(tool="set_status", effect="allow")
    waiting = call("set_status", {"order_id": "ORD-1", "status": "on hold"})
    action = Action.objects.get(pk=waiting["id"])
    assert (waiting["status"], action.channel) == ("awaiting_confirmation", "mcp") and waiting["id"] in waiting["url"]
    vote = {"verdict": "approve", "digest": action.digest}
    headers = {"Authorization": f"Bearer {post.token}"}
    assert (
        client.post(f"/api/v1/actions/{action.pk}/decisions/", vote, "application/json", headers=headers).status_code
        == 403
    )
    assert call("wait_for_action", {"id": waiting["id"], "timeout_seconds": 0.1})["pending"]
    desk.run(action)
    assert call("wait_for_action", {"id": waiting["id"]})["status"] == "succeeded"


def test_a_rejection_reaches_the_client_with_its_reason(call, desk):
    waiting = call("refund_order", REFUND, {"agentdesk/reason": "It arrived broken."})
    action = Action.objects.get(pk=waiting["id"])
    desk.decide(action, verdict="reject", comment="No photo.")
    outcome = call("wait_for_action", {"id": waiting["id"]})
    assert (outcome["status"], outcome["is_error"], action.request_text) == ("rejected", True, "It arrived broken.")
    assert "No photo." in str(outcome["reasons"])


def test_a_call_that_is_repeated_under_its_key_makes_one_action(call):
    ids = [call("refund_order", REFUND, {"agentdesk/key": key})["id"] for key in ("a", "a", "b")]
    assert ids[0] == ids[1] != ids[2]


def test_it_tells_nothing_of_other_peoples_or_other_agents_actions(call, desk, make_user):
    colleagues = desk.refund(user=make_user("colleague", "support"))
    desk.requester.groups.add(*desk.reviewer.groups.all())
    elsewhere = desk.refund()
    Action.objects.filter(pk=elsewhere.pk).update(agent=Agent.objects.create(name="other"))
    errors = [call("wait_for_action", {"id": str(action.pk)})["error"] for action in (colleagues, elsewhere)]
    assert errors == ["There is no such action."] * 2


def test_search_needs_both_the_persons_right_and_the_agents_collection(call, desk):
    def documents():
        return {hit["document"] for hit in call("search", {"query": "refund policy"})["results"]}

    desk.with_policy(read_by=["finance"])
    assert documents() == set()
    desk.with_policy()
    assert documents() == {"refunds.md"}
    desk.agent.collections.clear()
    assert documents() == set()


def test_a_confirm_rule_comes_before_the_review(call, desk):
    desk.rule(when="outside_agent && tool.risk != 'read'", effect="confirm")
    answer = call("refund_order", REFUND)
    assert answer["status"] == "awaiting_confirmation" and "also needs 1 approval" in answer["outcome"]


@pytest.mark.parametrize(("tool", "arguments"), [("refund_order", REFUND), ("get_order", {"order_id": "ORD-1"})])
def test_a_busy_target_says_when_to_call_again_and_leaves_the_key_unused(call, desk, tool, arguments):
    desk.target.read_faults.append(refusal(429, headers={"Retry-After": "7"}))
    busy = call(tool, arguments, {"agentdesk/key": "k"})
    assert (busy["is_error"], busy["retry_after_seconds"], Action.objects.count()) == (True, 7, 0)
    assert not call(tool, arguments, {"agentdesk/key": "k"})["is_error"]
