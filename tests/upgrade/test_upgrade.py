"""A home that an earlier release made opens whole in this one, and so does that release's backup.

The tests share one home and run in this order. The first sees it untouched, and each of the others has its own order.
"""

import pytest
from standardwebhooks import Webhook

from retrieval.parsing.editions import EDITION
from tests.connectors.peers import Peer
from tests.support.stack import CHECKOUT, Stack, wait_for
from tests.upgrade import old_home
from tests.upgrade.old_home import Left, LenientStore, People, query

pytestmark = [pytest.mark.integration, pytest.mark.timeout(900)]

SHOWN = ["id", "status", "digest", "tool", "arguments", "state", "changes", "evidence"]


@pytest.fixture(scope="module", params=old_home.RELEASES)
def upgraded(request, tmp_path_factory):
    """The stack, running today's code on the old release's home, and what that release left in it."""
    folder = tmp_path_factory.mktemp("upgrade")
    code = old_home.check_out(request.param, folder / "code")
    with LenientStore() as store, Peer() as receiver:
        left = Left(store, receiver, folder / "backup.tar")
        with Stack(env={"PYTHONPATH": str(code), "AGENTDESK_OUTBOUND_ALLOW": receiver.address}) as stack:
            assert stack.python("import approvals; print(approvals.__file__)").startswith(str(code))
            old_home.use(stack, left)
            assert stack.stop() == 0
            stack.env["PYTHONPATH"] = str(CHECKOUT)
            yield stack.start(), left


@pytest.fixture
def stack(upgraded):
    return upgraded[0]


@pytest.fixture
def left(upgraded):
    return upgraded[1]


@pytest.fixture
def people(stack, left):
    return People(stack, left.tokens)


def found(people, words, by="requester"):
    return [result["document"] for result in people.call("search/", {"query": words}, by=by)["results"]]


def test_every_action_is_as_it_was_left(people, left):
    for before in left.actions.values():
        after = people.call(f"actions/{before['id']}/")
        assert {name: after[name] for name in SHOWN} == {name: before[name] for name in SHOWN}


def test_a_limit_that_the_old_release_saved_last_counts_what_came_before_it(people):
    assert "1100 dollars a day" in people.refund("ORD-5", 49_900)["reasons"][0]


def test_documents_are_found_by_those_who_may_read_them(people):
    assert found(people, "refund policy")[0] == "policies.md"
    assert found(people, "Zanzibar Freight", by="reviewer")[0] == "board.md"
    assert "board.md" not in found(people, "Zanzibar Freight")


def test_a_conversation_keeps_its_answer_and_goes_on(people, left):
    kept = people.call(f"runs/{left.answer['id']}/")
    assert (kept["answer"], kept["citations"][0]["document"]) == (left.answer["answer"], "policies.md")
    assert "30 days" in people.ask(left.conversation, "Within how many days can an order be refunded?")["answer"]


def test_the_waiting_action_can_be_approved_and_runs_once(people, left):
    waiting = left.actions["waiting"]
    twin = people.refund("ORD-003", 4550)
    assert "Possible duplicate" in " ".join(twin["warnings"])
    people.call(f"actions/{twin['id']}/cancel/", {})
    assert people.outcome(people.approve(waiting))["status"] == "succeeded"
    assert people.approve(waiting)["status"] == "succeeded"
    assert left.store.refunds("ORD-3") == [4550]
    assert left.store.writes[-1]["headers"]["authorization"] == "Bearer the-stores-own-token"


@pytest.mark.parametrize("spelling", ["ORD-01", "ORD-1", "ORD-001"])
def test_the_part_spent_limit_still_binds(people, spelling):
    over, within = people.refund(spelling, 20_001), people.refund(spelling, 20_000)
    assert (over["status"], within["status"]) == ("denied", "awaiting_review")
    assert "500 dollars an order" in over["reasons"][0]
    people.call(f"actions/{within['id']}/cancel/", {})


def test_the_unknown_write_keeps_its_share_and_its_hold_until_it_is_resolved(people, left):
    assert people.refund("ORD-2", 30_001)["status"] == "denied"
    later = [people.approve(people.refund(spelling, 100)) for spelling in ("ORD-02", "ORD-002", "ORD-2")]
    for action in later:
        shown = people.once(f"actions/{action['id']}/", lambda now: now["waiting_for"] or now["status"] != "approved")
        assert (shown["status"], "unknown outcome" in shown["waiting_for"]) == ("approved", True)
    assert left.store.refunds("ORD-2") == []
    for action in later[:-1]:
        people.call(f"actions/{action['id']}/cancel/", {})
    people.call(f"actions/{left.actions['unknown']['id']}/resolution/", {"applied": False}, by="reviewer")
    assert (people.outcome(later[-1])["status"], left.store.refunds("ORD-2")) == ("succeeded", [100])


def test_the_paused_playbook_goes_on_to_its_end(people, left):
    people.approve(left.actions["playbook's"])
    run = people.once(f"runs/{left.playbook_run}/", lambda run: run["status"] not in ("waiting", "running"))
    assert (run["status"], left.store.refunds("ORD-4")) == ("finished", [10_000])
    assert "A tenth of ORD-4 was given back." in run["answer"]


def test_undelivered_notifications_arrive_under_the_old_signing_secret(stack, left):
    accepted = []
    left.receiver.answer = lambda request: accepted.append(request) or (200, {})

    def told():
        query(stack, "UPDATE core_outboxmessage SET due_at = now() WHERE due_at > now() RETURNING id")  # Time passes.
        messages = [Webhook(left.webhook_secret).verify(each.body, dict(each.headers)) for each in list(accepted)]
        return {message["data"]["action"] for message in messages if message["data"]["event"] == "awaiting_review"}

    wait_for(lambda: left.actions["announced"]["id"] in told(), "the notification from before the upgrade")


def test_a_limit_made_after_the_upgrade_counts_what_the_old_release_did(stack, people):
    limits = stack.folder / "limits.yaml"
    limits.write_text("limits: [{name: once an order, tool: refund_order, per: record, window: 1d, max: 1}]\n")
    stack.run("apply", limits)
    assert "once an order" in people.refund("ORD-0001", 1)["reasons"][0]


def test_documents_are_read_again_once_no_open_action_cites_them(stack, people, left):
    def editions():
        return dict(query(stack, "SELECT name, edition FROM retrieval_document"))

    wait_for(lambda: editions()["hours.html"] == EDITION, "the source to be read again", seconds=120)
    assert editions() == {"hours.html": EDITION, "policies.md": 0, "board.md": 0}
    again = people.call("search/", {"query": "gym", "collections": ["gym"]})["results"][0]
    assert "\n  - at six" in again["text"] and "\n  - at six" not in left.hours[1]
    old_citation = f"from retrieval.citations import standing; print(*standing([{left.hours[0]}]).values())"
    assert stack.python(old_citation) == "reread"
    assert "upload again: board.md" in stack.run("audit_retrieval", check=False).stdout
    assert "reread board.md" in stack.run("ingest", stack.folder / "board.md", "--collection", "board").stdout
    assert "board.md" not in found(people, "Zanzibar Freight")

    assert "postponed" in stack.run("ingest", stack.folder / "policies.md", "--collection", "policies").stdout
    for action in people.call("actions/?status=awaiting_review")["results"]:
        people.call(f"actions/{action['id']}/cancel/", {})
    wait_for(lambda: editions()["policies.md"] == EDITION, "the policy to be read again", seconds=120)
    assert "30 days" in people.call(f"runs/{left.answer['id']}/")["citations"][0]["text"]


def test_the_audit_record_verifies(stack):
    assert "intact" in stack.run("audit", "verify").stdout


def test_the_old_backup_restores(stack, left):
    stack.stop()  # Two stacks at once are more than a small machine should have to carry.
    writes = len(left.store.writes)
    copy = Stack()
    try:
        assert "Restored" in copy.run("restore", left.backup).stdout
        with copy.start().api("requester") as api:
            assert (
                api.get("actions/", headers={"Authorization": f"Bearer {left.tokens['requester']}"}).status_code == 401
            )
        query(copy, "UPDATE core_apitoken SET is_suspended = false RETURNING id")  # An admin resumes them.
        people = People(copy, left.tokens)
        statuses = [people.call(f"actions/{action['id']}/")["status"] for action in left.actions.values()]
        assert statuses == ["succeeded", *["unknown"] * 4]
        assert people.call(f"runs/{left.answer['id']}/")["answer"] == left.answer["answer"]
        assert found(people, "refund policy")[0] == "policies.md"
        copy.run("stop", "everything", "--off")
        assert "500 dollars an order" in people.refund("ORD-001", 20_001)["reasons"][0]
        assert "intact" in copy.run("audit", "verify").stdout
        assert len(left.store.writes) == writes
    finally:
        copy.close()
        stack.start()
