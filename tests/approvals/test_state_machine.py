"""Random lives of actions, judged by the target's ledger and by a plain model of who has agreed to what."""

from contextlib import suppress

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from agentdesk.core.errors import Refusal
from agentdesk.core.models import AuditEvent, User
from approvals.actions import deadlines, decisions, edits
from approvals.actions.lifecycle import MOVES
from approvals.actions.undo import undo
from approvals.execution import resolution
from approvals.models import Action, Hold, Reservation
from tests.support.desk import Desk, groups
from tests.support.target import Fault, Target, lost_reply, lost_request, refusal

ALLOWANCE = 90_000
LARGE = 30_000
which = st.integers(0, 2)
orders = st.sampled_from(["ORD-1", "ORD-2"])
amounts = st.sampled_from([1000, 20_000, 40_000])
faults = st.just(Fault()) | st.sampled_from([lost_reply(), lost_request(), refusal(429), refusal(422)])
everyone = ["requester", "reviewer", "second_reviewer", "third"]
voters = st.just(everyone) | st.lists(st.sampled_from(everyone), min_size=1, max_size=3)
reached = set()


class Lives(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.savepoint = transaction.savepoint()
        self.target = Target().__enter__()
        self.people = {user.username: user for user in User.objects.all()}
        self.desk = Desk(self.target, self.people["requester"], self.people["reviewer"], self.people["second_reviewer"])
        self.revoked, self.agreed, self.actions = set(), {}, []

    def teardown(self):
        self.target.__exit__()
        transaction.savepoint_rollback(self.savepoint)

    def pick(self, index, *statuses):
        fitting = [action for action in self.actions if action.status in statuses] or self.actions
        return fitting[index % len(fitting)]

    @initialize(honours=st.booleans())
    def set_up(self, honours):
        if not honours:
            self.desk.without_headers()
            self.desk.define("set_status", call={"method": "PATCH", "path": "/orders/{order_id}"})
        self.desk.rule(tool="refund_order", when=f"args.amount_cents > {LARGE}", effect="review", quorum=2)
        self.desk.limit(tool="refund_order", per="record", window="1d", sum="args.amount_cents", max=ALLOWANCE)
        self.actions = [self.desk.refund(), self.desk.set_status(order_id="ORD-2"), self.desk.refund(40_000)]
        self.decide(0, everyone, 0)
        self.decide(1, everyone, 0)

    @rule(order=orders, amount=st.none() | amounts)
    def propose(self, order, amount):
        self.desk.refund(amount, order) if amount else self.desk.set_status(f"step {len(self.actions)}", order)

    @rule(index=which, names=voters, rejects=st.integers(0, 7))
    def decide(self, index, names, rejects):
        action = self.pick(index, "awaiting_confirmation", "awaiting_review")
        for name in names:
            with suppress(Refusal):
                self.desk.decide(action, self.people[name], "reject" if rejects == 7 else "approve")
                self.agreed.setdefault(action.pk, set()).update([] if rejects == 7 else [name])

    @rule(index=which, fault=faults)
    def approve_and_execute(self, index, fault):
        """Two steps in one, so that walks of a few dozen steps often get as far as the target."""
        self.decide(index, everyone, 0)
        self.actions = list(Action.objects.order_by("created_at"))
        self.execute(index, fault)

    @rule(index=which, amount=amounts)
    def edit(self, index, amount):
        action = self.pick(index, "awaiting_review")
        with suppress(Refusal):
            edits.edit(
                action_id=action.pk, user=self.people["third"], digest=action.digest, arguments={"amount_cents": amount}
            )

    @rule(index=which, cancel=st.booleans())
    def expire_or_cancel(self, index, cancel):
        action = self.actions[index % len(self.actions)]
        if cancel:
            with suppress(Refusal):
                decisions.cancel(action_id=action.pk, user=self.desk.requester)
        else:
            Action.objects.filter(pk=action.pk).update(expires_at=timezone.now())
            deadlines.sweep()

    @rule(name=st.sampled_from(["requester", "reviewer"]))
    def revoke_or_restore(self, name):
        self.revoked ^= {name}
        self.people[name].groups.set(
            [] if name in self.revoked else groups("support" if name == "requester" else "finance")
        )

    @rule(order=orders)
    def someone_else_changes(self, order):
        self.target.change(order, status=f"theirs {len(self.target.requests)}")

    @precondition(lambda self: any(action.status in ("approved", "executing") for action in self.actions))
    @rule(index=which, fault=faults)
    def execute(self, index, fault):
        action, sent, applied = (
            self.pick(index, "approved", "executing"),
            len(self.target.writes),
            len(self.target.ledger),
        )
        self.target.write_faults.append(fault)
        self.desk.execute(action)
        self.target.write_faults.clear()
        if len(self.target.writes) > sent:
            assert "requester" not in self.revoked
        if len(self.target.writes) > sent and action.status == "approved":
            agreed = self.agreed.get(action.pk, set())
            reviewers = agreed - self.revoked - {"requester", action.editor and action.editor.username}
            if action.tool_name == "refund_order":
                assert len(reviewers) >= (2 if action.arguments["amount_cents"] > LARGE else 1)
            assert "requester" in agreed or not (action.editor or action.tool_name == "set_status")
        for entry in self.target.ledger[applied:]:
            entry["action"] = action.pk
            assert {name: entry["before"][name] for name in action.watched["order"]} == action.watched["order"]

    @precondition(lambda self: any(action.status == "unknown" for action in self.actions))
    @rule()
    def resolve_truthfully(self):
        action = self.pick(0, "unknown")
        applied = any(entry["action"] == action.pk for entry in self.target.ledger)
        resolution.resolve(action_id=action.pk, user=self.people["third"], applied=applied)

    @precondition(lambda self: any(action.status == "succeeded" for action in self.actions))
    @rule(index=which)
    def undo(self, index):
        with suppress(Refusal):
            undo(action_id=self.pick(index, "succeeded").pk, user=self.desk.requester, channel="api")
            reached.add("an undo")

    @invariant()
    def the_ledger_agrees(self):
        self.actions = list(Action.objects.order_by("created_at"))
        for action in self.actions:
            reached.add(action.status)
            applied = sum(entry["action"] == action.pk for entry in self.target.ledger)
            assert applied in {"succeeded": [1], "executing": [0, 1], "unknown": [0, 1]}.get(action.status, [0])
        assert all(order["refunded_cents"] <= ALLOWANCE for order in self.target.orders.values())
        unfinished = {action.pk for action in self.actions if action.status in ("executing", "unknown")}
        assert set(Hold.objects.values_list("action", flat=True)) == unfinished
        counted = {
            action.pk
            for action in self.actions
            if action.tool_name == "refund_order" and (action.is_open or action.status == "succeeded")
        }
        assert set(Reservation.objects.values_list("action_id", flat=True)) == counted

    @invariant()
    def every_move_is_recorded_and_allowed(self):
        statuses = {}
        for event in AuditEvent.objects.exclude(action_id=None).select_related("payload").order_by("pk"):
            status = event.kind.removeprefix("action.")
            if status == "proposed":
                statuses[event.action_id] = event.payload.data["status"]
            elif "from" in event.payload.data:
                assert status in MOVES[statuses[event.action_id]]
                statuses[event.action_id] = status
        assert statuses == dict(Action.objects.values_list("pk", "status"))


@pytest.mark.integration
@pytest.mark.usefixtures("requester", "reviewer", "second_reviewer")
def test_no_sequence_of_events_breaks_a_promise(make_user):
    make_user("third", "finance")
    chosen = settings(
        max_examples=20,
        stateful_step_count=30,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(7)(Lives), settings=chosen)
    assert reached >= {"succeeded", "stale", "denied", "superseded", "expired", "unknown", "an undo"}
