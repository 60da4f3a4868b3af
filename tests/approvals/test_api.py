import uuid

import pytest

from agentdesk.core.models import AuditEvent, StoredReply
from approvals.models import Action, Agent
from tests.support.target import lost_reply, refusal

REFUND = {"agent": "desk", "tool": "refund_order", "arguments": {"order_id": "ORD-1", "amount_cents": 4550}}
ACTIONS = "/api/v1/actions/"


def vote(client, action, verdict="approve", **more):
    return client.post(f"{ACTIONS}{action['id']}/decisions/", {"verdict": verdict, "digest": action["digest"], **more})


def test_propose_review_and_read_the_result(desk, api, drain):
    desk.with_policy()
    requester, reviewer = api(desk.requester), api(desk.reviewer, "decide")
    created = requester.post(ACTIONS, REFUND)
    (listed,) = reviewer.get(ACTIONS, {"status": "awaiting_review"}).json()["results"]
    assert (created.status_code, listed["id"]) == (201, created.json()["id"])
    assert listed["sources"] == {"order_id": "caller", "amount_cents": "caller"}
    assert listed["changes"] == {"order.refunded_cents": {"before": 0, "after": 4550}}
    assert (listed["state"]["order"]["id"], listed["evidence"][0]["document"]) == ("ORD-1", "refunds.md")
    assert [vote(reviewer, listed).status_code for _ in range(2)] == [200, 200]
    drain()
    done = requester.get(f"{ACTIONS}{listed['id']}/").json()
    assert (done["status"], done["result"]["amount_cents"]) == ("succeeded", 4550)
    assert any(ref.startswith("apitoken:") for ref in AuditEvent.objects.get(kind="action.voted").refs)


def test_the_outlook_says_what_approving_would_come_to_and_can_guard_a_vote(desk, api):
    action = desk.refund()
    reviewer, path = api(desk.reviewer, "decide"), f"{ACTIONS}{action.pk}/"
    unchanged = {"if_approved": "runs", "notes": {}, "differences": [], "policy": [], "mark": ""}
    assert reviewer.get(path).json()["outlook"] == unchanged
    desk.rule(effect="review", quorum=2)
    body = {"verdict": "approve", "digest": action.digest}
    assert reviewer.post(f"{path}decisions/", {**body, "outlook": ""}).status_code == 409
    assert reviewer.get(path).json()["waiting_for"] == "It needs 2 approvals from finance."
    desk.target.change("ORD-1", status="returned")
    reviewer.get(f"{path}live/")
    outlook = reviewer.get(ACTIONS).json()["results"][0]["outlook"]
    assert (outlook["if_approved"], list(outlook["notes"])) == ("stale", ["record"])
    assert outlook["differences"] == [{"path": "order.status", "before": "delivered", "after": "returned"}]
    assert reviewer.post(f"{path}decisions/", {**body, "outlook": outlook["mark"]}).json()["outlook"] == outlook
    assert desk.execute(action).status == "stale" and reviewer.get(path).json()["outlook"] is None


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"tool": "nope"}, "no tool"),
        ({"agent": "nope"}, "no agent"),
        ({"arguments": {}}, "order_id"),
        ({"arguments": []}, "arguments"),
        ({"tool": "a\0"}, "NUL"),
        ({"agent": None}, "agent"),
    ],
)
def test_a_bad_proposal_is_a_400_problem(desk, api, change, said):
    reply = api(desk.requester).post(ACTIONS, {**REFUND, **change})
    assert (reply.status_code, reply["Content-Type"]) == (400, "application/problem+json")
    assert said in reply.json()["detail"]
    assert not Action.objects.exists()


def test_decisions_are_refused_in_order(desk, api, outsider):
    action = api(desk.requester).post(ACTIONS, REFUND).json()
    old = {**action, "digest": "old"}
    assert vote(api(outsider), old).status_code == 404
    assert vote(api(desk.reviewer, "use"), old).status_code == 403
    assert vote(api(desk.requester, "decide"), old).status_code == 403
    assert vote(api(desk.reviewer, "decide"), old).status_code == 409
    assert vote(api(desk.reviewer, "decide"), action, "maybe").status_code == 400
    assert vote(api(desk.reviewer, "decide"), action, "reject").status_code == 200
    assert vote(api(desk.second_reviewer, "decide"), action).status_code == 409


def test_no_scope_implies_another(desk, api, admin, client):
    assert api(desk.requester, "decide").post(ACTIONS, REFUND).status_code == 403
    assert api(admin, "admin").get(ACTIONS).status_code == 403
    client.force_login(desk.requester)
    assert client.get(ACTIONS).status_code == 401


def test_a_bound_token_reaches_only_its_agent(desk, api):
    action, bound = desk.refund(), api(desk.requester, agent_id=Agent.objects.create(name="other").pk)
    assert bound.post(ACTIONS, REFUND).status_code == 403
    assert (bound.get(f"{ACTIONS}{action.pk}/").status_code, bound.get(ACTIONS).json()["results"]) == (404, [])


@pytest.mark.parametrize("route", ["decisions", "edits", "resolution", "done"])
def test_a_token_that_an_outside_agent_proposes_with_decides_nothing(desk, api, route):
    own, others = desk.set_status(), desk.refund(order_id="ORD-2")
    for user, action in ((desk.requester, own), (desk.reviewer, others)):
        agent = api(user, "use", "decide", agent_id=desk.agent.pk)
        reply = agent.post(f"{ACTIONS}{action.pk}/{route}/", {"verdict": "approve", "digest": action.digest})
        assert (reply.status_code, "outside agent" in reply.json().get("detail", "")) == (403, True)
        person = api(user, "decide", agent_id=desk.agent.pk)
        assert vote(person, {"id": action.pk, "digest": action.digest}).json()["status"] == "approved"


def test_an_idempotency_key_makes_one_action_even_if_the_reply_was_never_stored(desk, api):
    client, key = api(desk.requester), {"Idempotency-Key": "k1"}
    ids = [client.post(ACTIONS, REFUND, headers=key).json()["id"] for _ in range(2)]
    assert client.post(ACTIONS, {**REFUND, "reason": "other"}, headers=key).status_code == 422
    StoredReply.objects.all().delete()
    assert {*ids, client.post(ACTIONS, REFUND, headers=key).json()["id"]} == {str(Action.objects.get().pk)}


def test_lists_are_paged_and_an_unknown_status_is_refused(desk, api):
    made, client = {str(desk.refund(amount).pk) for amount in (1, 2, 3)}, api(desk.requester)
    first = client.get(ACTIONS, {"limit": 2}).json()
    assert {row["id"] for row in first["results"] + client.get(first["next"]).json()["results"]} == made
    assert client.get(ACTIONS, {"status": "waiting"}).status_code == 400
    assert [client.get(f"{ACTIONS}{name}/").status_code for name in (uuid.uuid4(), "7")] == [404, 404]


def test_the_rest_of_an_actions_life(desk, api):
    requester, reviewer = api(desk.requester, "use", "decide"), api(desk.reviewer, "decide")

    def post(client, action_id, route, **body):
        reply = client.post(f"{ACTIONS}{action_id}/{route}/", body)
        return reply.status_code, reply.json().get("status")

    done = desk.run(desk.set_status(order_id="ORD-2"))
    assert [post(requester, done.pk, "undo") for _ in range(2)] == [(201, "awaiting_confirmation"), (409, 409)]
    assert post(requester, done.undos.get().pk, "cancel") == (200, "cancelled")
    refund = desk.refund()
    assert post(reviewer, refund.pk, "comments", text="Why?") == (201, "awaiting_review")
    assert post(reviewer, refund.pk, "edits", digest=refund.digest, arguments={"amount_cents": 5}) == (
        201,
        "awaiting_confirmation",
    )
    desk.without_headers()
    desk.target.write_faults.append(lost_reply(handle=False))
    unknown = desk.run(desk.refund())
    assert post(reviewer, unknown.pk, "resolution", applied=False) == (200, "failed")
    desk.rule(tool="refund_order", effect="draft")
    assert post(requester, unknown.pk, "again") == (201, "drafted")
    assert post(requester, unknown.replacements.get().pk, "done") == (409, 409)
    desk.target.change("ORD-1", refunded_cents=4550)
    assert post(requester, unknown.replacements.get().pk, "done") == (200, "succeeded")


def test_a_key_that_another_token_used_for_another_call_makes_its_own_action(desk, api):
    read = {"agent": "desk", "tool": "get_order", "arguments": {"order_id": "ORD-1"}}
    replies = [
        api(desk.requester).post(ACTIONS, body, headers={"Idempotency-Key": "k"}).json() for body in (read, REFUND)
    ]
    assert [reply["tool"] for reply in replies] == ["get_order", "refund_order"]


def test_absurd_numbers_and_cursors_are_no_server_error(desk, api):
    client = api(desk.requester)
    for amount in (10**30, 1e300):
        reply = client.post(ACTIONS, {**REFUND, "arguments": {"order_id": "ORD-1", "amount_cents": amount}})
        assert reply.status_code == 400 or reply.json()["status"] == "denied"
    assert client.get(ACTIONS, {"cursor": "cD1hYmM="}).status_code == 404


def test_an_unknown_outcome_is_resolved_with_the_live_record_and_the_token_is_recorded(desk, api):
    desk.without_headers()
    desk.target.write_faults.append(lost_reply())
    path, reviewer = f"{ACTIONS}{desk.run(desk.refund()).pk}/", api(desk.reviewer, "decide")
    assert reviewer.get(f"{path}live/").json()["matches_changes"] is True
    assert reviewer.post(f"{path}resolution/", {"applied": True}).json()["after"]["order"]["refunded_cents"] == 4550
    assert AuditEvent.objects.get(kind="token.used").actor_id == desk.reviewer.pk


def test_a_bound_token_meets_the_gateways_floor_here_too(desk, api):
    desk.rule(tool="set_status", effect="allow")
    body = {"agent": "desk", "tool": "set_status", "arguments": {"order_id": "ORD-1", "status": "x"}}
    clients = [api(desk.requester), api(desk.requester, agent_id=desk.agent.pk)]
    assert [client.post(ACTIONS, body).json()["status"] for client in clients] == ["approved", "awaiting_confirmation"]
    recorded = Action.objects.order_by("created_at").values_list("channel", "outside_agent")
    assert list(recorded) == [("api", False), ("api", True)]
    desk.rule("no outside agents", when="outside_agent", effect="deny")
    assert [client.post(ACTIONS, body).json()["status"] for client in clients] == ["approved", "denied"]


@pytest.mark.parametrize("route", ["undo", "again"])
def test_a_bound_token_meets_the_floor_when_it_follows_up_a_persons_action(desk, api, route):
    desk.rule(tool="set_status", effect="allow")
    if route == "again":
        desk.target.write_faults.append(refusal(422))
    earlier = desk.execute(desk.set_status())
    reply = api(desk.requester, agent_id=desk.agent.pk).post(f"{ACTIONS}{earlier.pk}/{route}/")
    assert reply.json()["status"] == "awaiting_confirmation"
