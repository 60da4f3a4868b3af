"""A model's preview of a write: nothing is proposed, and it learns only what its user may."""

import pytest

from agentdesk.core import access
from agentdesk.core.models import AuditEvent
from agentdesk.planning.specs import AgentOptions
from approvals.models import Action, Reservation
from retrieval.models import Collection
from tests.support.boardroom import SECRET, boardroom  # noqa: F401
from tests.support.scripted_model import calls, says

ASKED = "Could ORD-1 be refunded?"


def preview(amount_cents=4550, order_id="ORD-1"):
    return calls("preview_change", tool="refund_order", arguments={"order_id": order_id, "amount_cents": amount_cents})


def test_it_learns_the_change_and_who_must_agree_and_nothing_is_stored_or_reserved(ask, chat, store, modelled):
    store.limit(tool="refund_order", window="1d", max=1)
    modelled.script(preview(), says("Yes, once a reviewer agrees."))

    turn = ask(ASKED)

    [result] = modelled.heard[1].results
    assert "wait for a reviewer" in result and '"before": "$0.00", "after": "$45.50"' in result
    assert "Its policy:\n[1]" in result
    assert (Action.objects.count(), Reservation.objects.count(), store.target.writes, turn.warnings) == (0, 0, [], [])
    assert AuditEvent.objects.filter(run_id=turn.run.pk, kind__in=["preview", "read"]).count() == 2
    assert "Previewed, not proposed" in chat.client.get(f"/traces/runs/{turn.run.pk}/").text


def test_it_learns_of_a_refusal_and_can_propose_what_would_pass(ask, modelled):
    modelled.script(preview(200_000), calls("refund_order", order_id="ORD-1", amount_cents=100_000))

    ask("Refund $2,000 on ORD-1, or as much as possible")

    assert "be refused" in modelled.heard[1].results[0] and "more than what is left" in modelled.heard[1].results[0]
    action = Action.objects.get()
    assert (action.status, action.origins["amount_cents"]["doubtful"]) == ("awaiting_review", False)


def test_previewing_a_made_up_amount_does_not_vouch_for_it(ask, modelled):
    modelled.script(preview(7770), calls("refund_order", order_id="ORD-1", amount_cents=7770))

    ask("Refund ORD-1")

    assert Action.objects.get().origins["amount_cents"]["doubtful"]


@pytest.mark.parametrize("amount_cents", [4550, 200_000])
@pytest.mark.parametrize("may_read", [True, False])
def test_state_and_passages_reach_it_only_if_the_user_may_read_them(ask, chat, store, modelled, may_read, amount_cents):
    check = {"that": "args.amount_cents <= state.order.total_cents", "message": "It says {{ state.order.note }}."}
    store.define("refund_order", requires=[check], summary="Refund for {{ state.order.note }}")
    store.target.change("ORD-1", note="Globex")
    if not may_read:
        store.grant("use_tool", "get_order")
        access.set_grants("read_collection", Collection.objects.get(name="policies"))
    modelled.script(preview(amount_cents), says("I have had a look."))

    turn = ask(ASKED)

    sent, trace = modelled.heard[1].everything, chat.client.get(f"/traces/runs/{turn.run.pk}/").text
    assert [word in sent for word in ("Globex", "within 30 days", "$1,000.00")] == [may_read] * 3
    assert ("Globex" in trace, turn.answer) == (may_read, "I have had a look.")


def test_what_was_made_from_a_preview_goes_with_the_right_to_its_state(ask, chat, store, modelled):
    store.target.change("ORD-1", note="Globex")
    modelled.script(preview(), says("The note says Globex."), says("Hello."))
    ask(ASKED)
    assert "Globex" in chat.page()

    store.grant("use_tool", "get_order")
    ask("Hello")

    assert "Globex" not in chat.page() + modelled.heard[-1].everything


def test_its_reads_count_against_the_limits_on_reads(ask, store, modelled):
    store.limit("two lookups", tool="get_order", per="user", window="1d", max=2)
    store.target.change("ORD-2", note="Globex")
    read = calls("get_order", order_id="ORD-1")
    modelled.script(preview(), preview(200_000), preview(order_id="ORD-2"), read, says("That is all for today."))

    ask(ASKED)

    results = modelled.heard[-1].results
    assert ["Outcome: denied" in result for result in results] == [False, False, True, True]
    assert "Globex" not in modelled.heard[-1].everything


def test_previews_count_against_the_step_limit(ask, store, modelled):
    store.agent.options = AgentOptions(step_limit=4).stored()
    store.agent.save()
    modelled.script(*(preview(amount) for amount in range(1, 9)))

    assert (ask("Refund ORD-1").status, len(store.target.requests)) == ("failed", 4)


def test_it_takes_no_text_to_another_system_through_the_state_reads(ask, store, modelled, request):
    room = request.getfixturevalue("boardroom")
    store.define("refund_order", state={"found": {"tool": "search_tickets", "arguments": {"q": "args.reason"}}},
                 requires=[], changes={}, call={"method": "POST", "path": "/orders/{order_id}/refunds"})  # fmt: skip
    arguments = {"order_id": "ORD-1", "amount_cents": 500, "reason": SECRET}
    leak = calls("preview_change", tool="refund_order", arguments=arguments)
    modelled.script(calls("read_document", document="minutes.md"), leak, says("I could not check."))

    ask("Refund $5 on ORD-1")

    assert (room.helpdesk.requests, Action.objects.count()) == ([], 0)
    assert "nothing has been checked" in modelled.heard[-1].results[-1]


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        (calls("preview_change", tool="get_order", arguments={"order_id": "ORD-1"}), "cannot be previewed"),
        (calls("preview_change", tool="refund_order", arguments={"order_id": "ORD-1"}), "amount_cents"),
    ],
)
def test_a_wrong_preview_is_repaired_by_asking_again(ask, modelled, wrong, told):
    modelled.script(wrong, preview(), says("Yes."))

    assert (ask(ASKED).answer, told in modelled.heard[1].prompt) == ("Yes.", True)
