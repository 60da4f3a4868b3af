from functools import partial

import pytest

from agentdesk.core.models import Lease
from approvals.actions import decisions, edits, undo
from approvals.execution import claiming, executor, recheck
from approvals.models import Action
from tests.approvals.threads import at_once
from tests.support.leasing import let_leases_lapse
from tests.support.stack import wait_for

pytestmark = pytest.mark.django_db(transaction=True)


def test_two_approvals_and_many_workers_at_once_write_once(desk):
    desk.without_headers()
    action = desk.refund()
    at_once(partial(desk.decide, action), partial(desk.decide, action, desk.second_reviewer))
    at_once(*[partial(executor.execute, action.pk)] * 6)
    assert (Action.objects.get().status, len(desk.target.writes)) == ("succeeded", 1)


def test_two_votes_at_once_make_a_quorum(desk):
    desk.rule(tool="refund_order", effect="review", quorum=2)
    action = desk.refund()
    at_once(partial(desk.decide, action), partial(desk.decide, action, desk.second_reviewer))
    assert Action.objects.get().status == "approved"


def test_writes_to_one_record_run_in_turn_so_only_the_first_is_fresh(desk):
    desk.without_headers()
    actions = [desk.decide(desk.refund(60_000 + number)) for number in range(5)]
    at_once(*[partial(executor.execute, action.pk) for action in actions])
    assert sorted(desk.execute(action).status for action in actions) == ["stale"] * 4 + ["succeeded"]
    assert len(desk.target.ledger) == 1


def test_proposals_at_once_cannot_share_one_allowance(desk):
    desk.limit(tool="refund_order", per="record", window="1d", sum="args.amount_cents", max=50_000)
    actions = at_once(*[partial(desk.refund, 20_000)] * 6)
    assert sorted(action.status for action in actions) == ["awaiting_review"] * 2 + ["denied"] * 4


def test_a_double_submit_makes_one_action(desk):
    assert len({action.pk for action in at_once(*[partial(desk.refund, key="form 1")] * 4)}) == 1


def test_of_an_edit_an_approval_and_a_cancel_at_once_the_original_ends_one_way(desk):
    action = desk.refund()
    at_once(
        partial(
            edits.edit, action_id=action.pk, user=desk.reviewer, digest=action.digest, arguments={"amount_cents": 5}
        ),
        partial(desk.decide, action, desk.second_reviewer),
        partial(decisions.cancel, action_id=action.pk, user=desk.requester),
    )
    action.refresh_from_db()
    assert (action.status, action.replacements.count()) in [("superseded", 1), ("cancelled", 0)]


def test_two_undos_at_once_make_one(desk):
    done = desk.run(desk.set_status())
    at_once(*[partial(undo.undo, action_id=done.pk, user=desk.requester, channel="api")] * 3)
    assert done.undos.count() == 1


def test_a_worker_that_lost_its_lease_cannot_commit_an_attempt(desk, monkeypatch):
    action = desk.decide(desk.refund())
    examine = recheck.examine

    def stalls(stalled):
        findings = examine(stalled)
        let_leases_lapse(Action)
        assert claiming.claim(action.pk).ticket.token != stalled.ticket.token
        return findings

    monkeypatch.setattr(recheck, "examine", stalls)
    assert (desk.execute(action).attempts.count(), desk.target.writes) == (0, [])


def test_a_heartbeat_keeps_pushing_the_lease_on(desk):
    action = claiming.claim(desk.decide(desk.refund()).pk)
    first = Lease.objects.get().until
    with action.ticket.renewing():
        wait_for(lambda: Lease.objects.get().until > first, "a heartbeat")
    assert claiming.claim(action.pk) is None
