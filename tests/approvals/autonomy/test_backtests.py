import uuid

import pytest

from approvals import gate
from approvals.autonomy import backtests, reliance
from approvals.policy.specs import RuleSpec
from connectors.models import Tool


@pytest.fixture
def backtest(desk, drain):
    def run(name="new", **keys):
        requests = len(desk.target.requests)
        drain.lose()
        started = backtests.start(changes={name: RuleSpec(name=name, **keys) if keys else None}, actor=None)
        drain.lose()
        backtests.sweep()
        drain()
        started.refresh_from_db()
        assert len(desk.target.requests) == requests
        return started

    return run


def test_it_names_what_would_have_got_past_a_reviewer(desk, backtest):
    desk.run(desk.refund(100))
    rejected = desk.decide(desk.refund(200), verdict="reject")
    desk.decide(desk.refund(9000), verdict="reject")
    desk.set_status()
    found = backtest(tool="refund_order", when="args.amount_cents < 1000", effect="allow")
    assert (found.total, found.done, found.outcome["moves"]) == (
        3,
        3,
        [{"before": "review", "after": "confirm", "count": 2}],
    )
    assert found.outcome["let_through"] == {"count": 1, "examples": [str(rejected.pk)]}


def test_it_uses_the_state_as_it_was_stored(desk, backtest):
    first = desk.run(desk.refund())
    desk.run(desk.refund())
    found = backtest(tool="refund_order", when="state.order.refunded_cents == 0", effect="deny", shadow=True)
    assert found.outcome["blocked"]["examples"] == [str(first.pk)]


def test_it_shows_where_a_rule_would_break_and_what_removing_one_does(desk, backtest):
    desk.rule("two", tool="refund_order", effect="review", quorum=2)
    desk.refund()
    desk.set_status()
    assert backtest(when="args.amount_cents > 5", effect="review").outcome["broken"]["count"] == 1
    assert backtest("two").outcome["moves"] == [{"before": "review by 2", "after": "review", "count": 1}]


def test_what_relied_on_a_document_a_rule_and_a_record(desk):
    def found(relied):
        return list(relied.actions), [run["run_id"] for run in relied.runs]

    desk.with_policy()
    rule, runs = desk.rule(tool="refund_order", effect="review"), [uuid.uuid4() for _ in range(3)]
    old = desk.refund(run_id=runs[0])
    desk.with_policy(aside="Prune the roses.")
    desk.rule(tool="refund_order", effect="review", quorum=2)
    new = desk.refund(order_id="ORD-2", run_id=runs[1])
    gate.read(desk.proposal("get_order", {"order_id": "ORD-2"}, run_id=runs[2]))
    assert found(reliance.on_document(old.evidence["version_ids"][0])) == ([old], runs[:1])
    assert found(reliance.on_rule(rule.pk, 2)) == ([new], runs[1:2])
    assert found(reliance.on_record(new.records[0])) == ([new], [runs[2], runs[1]])


def test_undo_is_proposed_for_a_selection(desk, client, make_user):
    rule = desk.rule(tool="set_status", effect="confirm")
    fresh, moved_on = desk.run(desk.set_status()), desk.run(desk.set_status(order_id="ORD-2"))
    desk.target.change("ORD-2", status="lost")
    client.force_login(make_user("lead", "support", is_superuser=True))
    page = client.post(f"/autonomy/relied/rules/{rule.pk}/1/", {"action": [fresh.pk, moved_on.pk]}, follow=True)
    assert [action.undos.get().status for action in (fresh, moved_on)] == ["awaiting_confirmation", "stale"]
    assert "has changed since the original action" in page.text


def test_a_stage_that_was_raised_since_hides_nothing(desk, backtest):
    Tool.objects.filter(name="set_status").update(stage="with_approval")
    rejected = desk.decide(desk.set_status(), verdict="reject")
    assert backtest(tool="set_status", effect="allow").outcome["changed"] == 0
    Tool.objects.filter(name="set_status").update(stage="autonomous")
    assert backtest(tool="set_status", effect="allow").outcome["let_through"]["examples"] == [str(rejected.pk)]


def test_it_shows_a_confirmation_added_to_a_review(desk, backtest):
    desk.refund()
    found = backtest(when="tool.risk != 'read'", effect="confirm")
    assert found.outcome["moves"] == [{"before": "review", "after": "confirm, then review", "count": 1}]
