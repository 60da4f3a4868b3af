"""The promises of docs/reference/guarantees.md, for a customer who comes in through an embed."""

import pytest

from agentdesk.core import access
from agentdesk.core.errors import Forbidden
from agentdesk.core.models import AuditEvent
from agentdesk.workspace.applying import apply_data
from approvals.execution import claiming
from approvals.models import Action
from retrieval.models import Collection
from tests.chat.conftest import chat, guided  # noqa: F401
from tests.support.desk import groups
from tests.support.target import lie, lost_reply


class Shopping:
    def __init__(self, customer, drain):
        self.customer, self.drain = customer, drain

    def ask(self, amount="$45.50", **typed):
        """Ask for a refund in a new conversation, and submit its form."""
        conversation = self.customer.post("conversations/", {"agent": "desk"}).json()["id"]
        sent = self.customer.post(f"conversations/{conversation}/messages/", {"text": f"Refund {amount} on ORD-1"})
        self.run = f"runs/{sent.json()['run']}/"
        self.drain()
        form = self.customer.get(self.run).json()["form"]
        form["arguments"] |= typed
        return Action.objects.get(pk=self.customer.post("actions/", {"agent": "desk", **form}).json()["id"])

    def confirm(self, action):
        return self.customer.post(f"actions/{action.pk}/decisions/", {"verdict": "approve", "digest": action.digest})

    def sees(self, action):
        return self.customer.get(f"actions/{action.pk}/").json()

    def answer(self):
        self.drain()
        return self.customer.get(self.run).json()["answer"]


@pytest.fixture
def shopping(guided, shop, drain):  # noqa: F811
    return Shopping(shop.customer(attributes={"customer": "c1"}), drain)


def test_least_rights(desk, shop, shopping, drain):
    owned = {"that": "result.customer == user.attributes.customer", "message": "That order is not yours."}
    desk.define("get_order", requires=[owned])
    stranger = Shopping(shop.customer("c-2", attributes={"customer": "c2"}), drain)
    refused = stranger.sees(stranger.ask(amount_cents=4550))
    assert (refused["status"], refused["reasons"], refused["state"]) == ("denied", ["That order is not yours."], {})

    action = desk.decide(shopping.ask())
    desk.grant("use_tool", "refund_order", "support")
    assert (desk.execute(action).status, desk.target.writes) == ("denied", [])


def test_a_person_confirms_every_high_stakes_action(desk, shopping):
    desk.grant("review_tool", "refund_order", "customers")
    assert shopping.confirm(shopping.ask()).status_code == 403
    desk.rule(tool="refund_order", effect="allow")
    assert (desk.execute(shopping.ask("$1")).status, desk.target.writes) == ("awaiting_confirmation", [])


def test_what_was_approved_is_what_runs(desk, shopping):
    desk.without_headers()
    desk.decide(shopping.ask())
    desk.target.change("ORD-1", refunded_cents=1)
    assert "Not carried out. Something changed after you asked" in shopping.answer()
    assert desk.target.writes == []


def test_no_blind_resend(desk, shopping):
    desk.without_headers()
    desk.target.write_faults.append(lost_reply())
    desk.execute(desk.run(shopping.ask()))
    assert "We do not know yet whether this went through." in shopping.answer()
    assert len(desk.target.writes) == 1


def test_postgresql_is_the_truth(desk, shopping, drain):
    desk.decide(shopping.ask())
    drain.lose()
    claiming.sweep()
    assert shopping.answer().endswith("Done.") and len(desk.target.ledger) == 1


def test_nobody_sees_what_they_may_not_read(desk, shopping):
    action = shopping.ask()
    assert "30 days" in desk.view(action, desk.reviewer).evidence[0].text
    assert (shopping.sees(action)["evidence"], list(shopping.sees(action)["state"])) == ([], ["order"])
    access.set_grants("read_collection", Collection.objects.get(), groups=groups("customers"))
    desk.grant("use_tool", "get_order", "support")
    shown = shopping.sees(action)
    assert ("30 days" in shown["evidence"][0]["text"], shown["state"], shown["changes"]) == (True, {}, {})


def test_everything_can_be_reconstructed(desk, shopping):
    desk.rule("the cause", tool="refund_order", effect="review")
    action = desk.decide(shopping.ask(), verdict="reject", comment="Fraud?", message="It was worn.")
    events = {event.kind: event.payload.data for event in AuditEvent.objects.filter(action_id=action.pk)}
    proposed = events["action.proposed"]
    assert (proposed["actor"], proposed["request"]) == (shopping.customer.user.username, "Refund $45.50 on ORD-1")
    assert "the cause" in proposed["reasons"][0] and proposed["passage_ids"]
    assert events["action.rejected"]["reasons"][1] == "The customer was told: “It was worn.”"


def test_failure_is_loud_and_closed(desk, shopping):
    desk.rule("broken", when="args.no_such_field", effect="allow")
    assert (
        shopping.sees(shopping.ask())["outcome"] == "Not carried out. This is not available just now. Try again later."
    )


def test_evidence_outranks_claims(desk, shopping, settings):
    settings.ACTION_SETTLE_SECONDS = 0
    desk.target.write_faults.append(lie())
    shown = shopping.sees(desk.run(shopping.ask()))
    assert (shown["status"], shown["verified"], shown["result"]) == ("unknown", False, None)
    assert "Done" not in shopping.answer()


def test_values_are_exact(desk, shopping):
    action = shopping.ask("$45.55")
    assert shopping.sees(action)["summary"] == "Refund order: ORD-1, amount $45.55"
    desk.run(action)
    assert desk.target.ledger[0]["body"]["amount_cents"] == 4555


def test_nobody_reviews_a_request_that_they_could_have_signed_in_for(desk, shop, guided, drain, client):  # noqa: F811
    def make_secret(by, secret, **more):
        apply_data({"embeds": [{"name": "site", "secret": secret * 32, **more}]}, actor=by, from_web=True)

    def ask(secret):
        return Shopping(shop.customer(secret=secret * 32), drain).ask()

    make_secret(desk.reviewer, "a")
    first = ask("a")
    with pytest.raises(Forbidden, match="You made the secret"):
        desk.decide(first, desk.reviewer)
    client.force_login(desk.reviewer)
    assert "You made the secret" in client.get(f"/review/{first.pk}/").text

    make_secret(desk.requester, "b", previous_secret="a" * 32)
    assert not desk.view(ask("b"), desk.reviewer).may_review
    make_secret(desk.requester, "b", previous_secret=None)
    assert desk.view(ask("b"), desk.reviewer).may_review and not desk.view(first, desk.reviewer).may_review
    assert desk.decide(first, desk.second_reviewer).status == "approved"


def test_an_undo_that_is_not_theirs_shows_a_customer_nothing(desk, shopping):
    desk.define("clawback", **desk.definitions["set_status"])
    arguments = {"order_id": "args.order_id", "status": "'ledger ' + string(result.number)"}
    desk.define("refund_order", undo={"tool": "clawback", "arguments": arguments})
    action = desk.run(shopping.ask())
    refused = shopping.customer.client.post(f"/customer/requests/{action.pk}/undo/")
    assert (action.status, refused.status_code, Action.objects.count()) == ("succeeded", 403, 1)
    assert "clawback" not in refused.text


def test_a_customer_cannot_bury_a_request_in_comments(shopping):
    comments = f"actions/{shopping.ask().pk}/comments/"
    replies = [shopping.customer.post(comments, {"text": "Well?"}).status_code for _ in range(21)]
    assert replies == [201] * 20 + [409]
