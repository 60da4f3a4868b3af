import pytest

from agentdesk.core.errors import Conflict, Forbidden
from agentdesk.core.models import User
from approvals import stops
from approvals.actions import decisions
from approvals.execution import executor, recheck, resolution
from approvals.models import Action, Agent, Hold
from connectors.models import Tool
from tests.approvals.threads import at_once
from tests.support.desk import POLICY, groups
from tests.support.target import Fault, Target, refusal
from tests.support.target_tools import TOOLS


def test_changed_watched_state_is_stale_with_the_difference(desk):
    desk.without_headers()
    action = desk.decide(desk.refund())
    desk.target.change("ORD-1", refunded_cents=100_000)  # This fails `requires` too, and stale comes first.
    action = desk.execute(action)
    assert (action.status, desk.target.writes) == ("stale", [])
    assert action.differences == [{"path": "order.refunded_cents", "before": 0, "after": 100_000}]


def test_one_click_proposes_it_again_on_the_new_state(desk):
    action = desk.decide(desk.refund())
    with pytest.raises(Conflict):
        resolution.propose_again(action_id=action.pk, user=desk.requester)
    desk.target.change("ORD-1", refunded_cents=100)
    desk.execute(action)
    with pytest.raises(Forbidden):
        resolution.propose_again(action_id=action.pk, user=desk.reviewer)
    again = resolution.propose_again(action_id=action.pk, user=desk.requester)
    assert resolution.propose_again(action_id=action.pk, user=desk.requester) == again
    assert (again.status, again.changes["order.refunded_cents"]) == ("awaiting_review", {"before": 100, "after": 4650})


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda desk: desk.define(
                "refund_order", call={**TOOLS["refund_order"]["call"], "path": "/orders/{order_id}/x"}
            ),
            "definition",
        ),
        (lambda desk: desk.define("refund_order", requires=[]), "safety contract"),
        (lambda desk: desk.connect(base_url=desk.target.url + "/v2"), "somewhere else"),
        (lambda desk: desk.connect(base_url=desk.target.url, auth={"bearer": "another account"}), "credential"),
        (lambda desk: desk.target.orders.pop("ORD-1"), "record changed"),
        (lambda desk: Action.objects.update(arguments={"order_id": "ORD-1", "amount_cents": 9}), "digest"),
    ],
)
def test_anything_else_in_the_digest_is_stale(desk, change, said):
    action = desk.decide(desk.refund())
    change(desk)
    assert (desk.execute(action).status, desk.target.writes) == ("stale", [])
    assert said in desk.said(action)


def test_a_new_destination_is_not_even_read(desk):
    action = desk.decide(desk.refund())
    with Target() as other:
        desk.connect(base_url=other.url)
        assert (desk.execute(action).status, other.requests) == ("stale", [])


def test_a_request_built_from_unwatched_state_is_bound_too(desk):
    call = TOOLS["refund_order"]["call"]
    desk.define("refund_order", call={**call, "body": {**call["body"], "to": "state.order.customer", "at": "now"}})
    assert desk.run(desk.refund()).status == "succeeded"
    action = desk.decide(desk.refund())
    desk.target.change("ORD-1", customer="someone else")
    assert (desk.execute(action).status, len(desk.target.ledger)) == ("stale", 1)


def test_what_is_outside_the_digest_does_not_stop_it(desk):
    action = desk.decide(desk.refund())
    desk.target.change("ORD-1", note="left at the door")
    desk.define("refund_order", description="New words.", examples=["pay it back"], summary="Pay back")
    desk.grant("use_tool", "refund_order", "support", "sales")
    assert desk.execute(action).status == "succeeded"


def test_a_changed_passage_is_stale_and_a_change_elsewhere_is_pointed_out(desk):
    filler = "".join(
        f"\n## Refund policy, part {n}\n\nThe refund policy has a part {n}. " + "Refunds take time. " * 30
        for n in range(4)
    )
    text = POLICY.replace("## Gardening", filler + "\n## Gardening")
    desk.with_policy(text=text, aside="Water the plants. " * 30)
    action = desk.decide(desk.refund())
    desk.with_policy(text=text, aside="Prune the roses. " * 30)
    action = desk.execute(action)
    assert (action.status, list(action.warnings)) == ("succeeded", ["document_changed"])

    action = desk.decide(desk.refund())
    desk.with_policy(text="# Refund policy\n\nThere are no refunds.")
    assert (desk.execute(action).status, len(desk.target.ledger)) == ("stale", 1)
    assert "refund policy" in desk.view(action).evidence[0].text


@pytest.mark.parametrize(
    "lose",
    [
        lambda desk: desk.requester.groups.clear(),
        lambda desk: User.objects.filter(pk=desk.requester.pk).update(is_active=False),
        lambda desk: desk.agent.tools.clear(),
        lambda desk: Tool.objects.filter(name="refund_order").delete(),
        lambda desk: Agent.objects.all().delete(),
    ],
)
def test_lost_rights_deny_and_come_before_stale(desk, lose):
    action = desk.decide(desk.refund())
    desk.target.change("ORD-1", status="returned")
    lose(desk)
    assert (desk.execute(action).status, desk.target.writes) == ("denied", [])


@pytest.mark.parametrize("effect", ["deny", "draft"])
def test_a_rule_that_now_forbids_it_denies(desk, effect):
    action = desk.decide(desk.refund())
    desk.rule(tool="refund_order", effect=effect)
    assert (desk.execute(action).status, desk.target.writes) == ("denied", [])


def test_a_rule_that_now_wants_more_sends_it_back_with_its_votes(desk):
    action = desk.decide(desk.refund())
    desk.rule(tool="refund_order", effect="review", quorum=2)
    action = desk.execute(action)
    assert (action.status, desk.target.writes, Hold.objects.count()) == ("awaiting_review", [], 0)
    assert desk.execute(desk.decide(action, desk.second_reviewer)).status == "succeeded"


def test_a_vote_lost_after_approval_sends_it_back(desk):
    action = desk.decide(desk.refund())
    desk.reviewer.groups.clear()
    assert (desk.execute(action).status, desk.target.writes) == ("awaiting_review", [])


def test_an_action_allowed_alone_gets_a_person_if_its_tool_becomes_high_stakes(desk):
    desk.rule(tool="set_status", effect="allow")
    action = desk.set_status()
    desk.define("set_status", risk="high_stakes")
    assert (desk.execute(action).status, desk.target.writes) == ("awaiting_review", [])
    assert desk.run(action).status == "succeeded"


def test_a_review_stands_when_the_rules_relax_to_any_person(desk):
    action = desk.decide(desk.refund())
    desk.rule(tool="refund_order", effect="allow")
    assert desk.execute(action).status == "succeeded"


def test_an_unreadable_target_means_wait_and_retry(desk):
    action = desk.decide(desk.refund())
    desk.target.read_faults.append(refusal(503))
    action = desk.execute(action)
    assert (action.status, desk.target.writes, Hold.objects.count()) == ("approved", [], 0)
    assert "could not be read" in action.waiting_for
    assert desk.execute(action).status == "succeeded"


def test_an_approved_action_waits_while_a_stop_switch_is_on(desk):
    action = desk.decide(desk.refund())
    stops.turn_on(scope="connector", name="store", actor=None)
    assert (desk.execute(action).status, desk.target.writes) == ("approved", [])
    stops.turn_off(scope="connector", name="store", actor=None)
    executor.execute(action.pk)
    assert len(desk.target.ledger) == 1


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("meanwhile", "status"),
    [
        (lambda desk, action: decisions.cancel(action_id=action.pk, user=desk.requester), "cancelled"),
        (lambda desk, action: desk.requester.groups.clear(), "denied"),
        (lambda desk, action: stops.turn_on(scope="everything", actor=None), "approved"),
    ],
)
def test_what_happens_during_the_read_still_stops_the_write(desk, meanwhile, status):
    action = desk.decide(desk.refund())
    desk.target.read_faults.append(Fault(after=lambda: at_once(lambda: meanwhile(desk, action))))
    assert (desk.execute(action).status, desk.target.writes) == (status, [])


def test_only_the_newest_of_a_line_of_proposals_can_be_proposed_again(desk):
    def stale(action):
        desk.target.change("ORD-1", status=str(action.pk))
        return desk.run(action)

    def again(action):
        return resolution.propose_again(action_id=action.pk, user=desk.requester)

    first = stale(desk.refund())
    second = stale(again(first))
    with pytest.raises(Conflict, match="already been proposed again"):
        again(first)
    third = desk.run(again(second))
    assert (again(first), again(second), desk.view(first).may_propose_again) == (third, third, False)


def test_a_maintenance_page_is_an_unreadable_target_and_not_a_changed_record(desk):
    action = desk.decide(desk.refund())
    desk.target.read_faults.append(Fault(body=b"<html>Back soon</html>", headers={"Content-Type": "text/html"}))
    assert [desk.execute(action).status for _ in range(2)] == ["approved", "succeeded"]


@pytest.mark.parametrize(
    ("meanwhile", "status"),
    [
        (lambda desk: Tool.objects.filter(name="refund_order").update(enabled=False), "denied"),
        (lambda desk: Agent.objects.update(enabled=False), "denied"),
        (lambda desk: Agent.objects.update(stage="off"), "denied"),
        (lambda desk: Tool.objects.filter(name="refund_order").update(stage="read_only"), "denied"),
        (lambda desk: User.objects.filter(username="requester").update(is_active=False), "denied"),
        (lambda desk: desk.requester.groups.add(*groups("barred")), "denied"),
        (lambda desk: desk.connect(base_url=f"{desk.target.url}/v2"), "stale"),
    ],
)
def test_what_is_turned_off_during_the_reads_stops_the_write(desk, monkeypatch, meanwhile, status):
    desk.rule(when="'barred' in user.groups", effect="deny")
    action = desk.decide(desk.refund())
    examine = recheck.examine
    monkeypatch.setattr(recheck, "examine", lambda action: (examine(action), meanwhile(desk))[0])
    desk.execute(action)
    assert (desk.execute(action).status, desk.target.writes) == (status, [])
