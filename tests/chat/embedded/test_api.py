"""The API, with a customer's token."""

import pytest

from agentdesk.chat.models import Step
from agentdesk.core import access
from approvals.models import Action, Agent
from retrieval.models import Collection
from tests.chat.conftest import chat, guided  # noqa: F401
from tests.support.desk import groups

REFUND = {"agent": "desk", "tool": "refund_order", "arguments": {"order_id": "ORD-1", "amount_cents": 4550}}


@pytest.fixture
def customer(guided, shop):  # noqa: F811
    return shop.customer()


@pytest.fixture
def say(customer, drain):
    conversation = customer.post("conversations/", {"agent": "desk"}).json()["id"]

    def send(text):
        run = customer.post(f"conversations/{conversation}/messages/", {"text": text}).json()["run"]
        drain()
        return customer.get(f"runs/{run}/").json()

    return send


def decide(customer, action, verdict="approve", **more):
    return customer.post(f"actions/{action.pk}/decisions/", {"verdict": verdict, "digest": action.digest, **more})


def test_a_form_is_submitted_confirmed_and_followed_in_its_run(desk, customer, say, drain):
    desk.rule(tool="refund_order", effect="confirm")
    run = say("Refund $45.50 on ORD-1")
    assert run["form"] == {"tool": "refund_order", "playbook": None, "arguments": REFUND["arguments"]}

    sent = customer.post("actions/", REFUND)
    action = Action.objects.get()
    assert (sent.status_code, sent.json()["status"]) == (201, "awaiting_confirmation")
    assert (action.channel, action.outside_agent, str(action.run_id)) == ("chat", False, run["id"])
    assert decide(customer, action).json()["status"] == "approved"
    drain()

    run = customer.get(f"runs/{run['id']}/").json()
    assert (run["form"], run["actions"], len(desk.target.ledger)) == (None, [action.key], 1)
    assert run["answer"].endswith("Refund order: ORD-1, amount $45.50: Done.")
    assert customer.post("actions/", REFUND).status_code == 403


def test_without_an_open_form_every_tool_looks_alike(desk, shop, customer, say):
    desk.grant("use_tool", "set_status", "support")
    say("Refund $45.50 on ORD-1")
    others = [{**REFUND, "tool": name} for name in ("get_order", "set_status", "nonesuch")]
    replies = [customer.post("actions/", body) for body in (*others, {**REFUND, "agent": "nonesuch"})]
    replies.append(shop.customer("c-2").post("actions/", REFUND))
    assert {(each.status_code, each.json()["detail"]) for each in replies} == {
        (403, "There is no open form for this. Ask for it in the chat first.")
    }
    assert not Action.objects.exists()


def test_bad_values_are_told_plainly_and_leave_the_form_open(customer, say):
    say("Refund $45.50 on ORD-1")
    invalid = customer.post("actions/", {**REFUND, "arguments": {"order_id": "1", "amount_cents": 5}})
    assert (invalid.status_code, list(invalid.json()["errors"])) == (400, ["order_id"])
    assert "^ORD" not in invalid.text and "order_id" not in invalid.json()["detail"]
    denied = customer.post("actions/", {**REFUND, "arguments": {"order_id": "ORD-1", "amount_cents": 999_999}}).json()
    assert (denied["status"], denied["reasons"]) == ("denied", ["The refund is more than what is left on the order."])
    assert customer.post("actions/", REFUND).json()["status"] == "awaiting_review"


def test_of_two_open_forms_the_one_with_those_values_is_taken(customer, say):
    say("Refund $45.50 on ORD-1. Refund $3 on ORD-2.")
    customer.post("actions/", REFUND)
    forms = Step.objects.filter(kind="form")
    assert [each.filled["arguments"]["order_id"] for each in forms if each.is_open_offer] == ["ORD-2"]


def test_a_replay_is_the_first_reply_less_what_they_have_lost(desk, customer, say):
    policies = Collection.objects.get(name="policies")
    access.set_grants("read_collection", policies, groups=groups("customers"))
    say("Refund $45.50 on ORD-1")
    first, again = (customer.post("actions/", REFUND, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert (again.status_code, again.json()["id"]) == (201, first.json()["id"])
    assert again.json()["evidence"] == first.json()["evidence"] != []
    access.set_grants("read_collection", policies)
    assert customer.post("actions/", REFUND, headers={"Idempotency-Key": "k"}).json()["evidence"] == []


def test_an_action_has_only_these_keys(desk, customer):
    assert set(customer.get(f"actions/{desk.refund(user=customer.user).pk}/").json()) == {
        *("id", "status", "digest", "agent", "tool", "summary", "arguments", "sources", "state", "changes", "evidence"),
        *("reasons", "warnings", "waiting_for", "outcome", "outlook", "comments", "result", "verified", "undo_status"),
        *("checked_against_live_state", "undoes", "replaces", "created_at", "expires_at", "finished_at"),
    }


def test_they_decide_only_their_own_confirmation(desk, shop, customer):
    waiting, in_review = desk.set_status(user=customer.user), desk.refund(user=customer.user)
    assert decide(customer, in_review).status_code == decide(customer, in_review, "reject").status_code == 403
    assert decide(customer, waiting, digest="old").status_code == 409
    assert decide(customer, waiting, outlook="old").status_code == 409
    for other in (desk.set_status(), desk.set_status(user=shop.customer("c-2").user)):
        routes = [f"actions/{other.pk}/{verb}/" for verb in ("cancel", "comments")]
        replies = [decide(customer, other), customer.get(f"actions/{other.pk}/"), *map(customer.post, routes)]
        assert {each.status_code for each in replies} == {404}
    assert {each["id"] for each in customer.get("actions/").json()["results"]} == {waiting.key, in_review.key}

    declined = [decide(customer, waiting, "reject", message="As staff say.") for _ in range(2)]
    assert [(each.status_code, each.json()["reasons"]) for each in declined] == [
        (200, ["You declined this request."])
    ] * 2
    assert decide(customer, waiting).status_code == 409


def test_they_answer_and_withdraw(desk, customer, api):
    path = f"actions/{desk.refund(user=customer.user).pk}/"
    api(desk.reviewer).post(f"/api/v1/{path}comments/", {"text": "Was it opened?"})
    comments = customer.post(f"{path}comments/", {"text": "No."}).json()["comments"]
    assert [(each["is_question"], each["text"]) for each in comments] == [(True, "Was it opened?"), (False, "No.")]
    assert customer.post(f"{path}cancel/").json()["status"] == "cancelled"


def test_a_reviewers_program_tells_them_why(desk, customer, api):
    action = desk.refund(user=customer.user)
    body = {"verdict": "reject", "digest": action.digest, "comment": "Fraud?", "message": "It was worn."}
    api(desk.reviewer, "decide").post(f"/api/v1/actions/{action.pk}/decisions/", body)
    assert customer.get(f"actions/{action.pk}/").json()["reasons"][1:] == ["Our team says: “It was worn.”"]


def test_everything_else_is_shut(desk, customer):
    path = f"actions/{desk.run(desk.set_status(user=customer.user)).pk}/"
    posted = ["search/", "actions/preview/", "playbooks/any/runs/", "collections/policies/uploads/"]
    posted += [f"{path}{verb}/" for verb in ("undo", "edits", "resolution", "done", "again")]
    replies = [*map(customer.post, posted), *map(customer.get, ["playbooks/", f"{path}live/", f"{path}attempts/"])]
    assert {(each.status_code, each.json()["detail"]) for each in replies} == {(403, "This cannot be done here.")}


def test_another_agent_is_as_one_that_does_not_exist(customer):
    access.set_grants("use_agent", Agent.objects.create(name="other"), groups=groups("customers"))
    replies = [customer.post("conversations/", {"agent": name}) for name in ("other", "never")]
    assert [each.status_code for each in replies] == [404, 404]
    assert replies[0].text.replace("other", "never") == replies[1].text
