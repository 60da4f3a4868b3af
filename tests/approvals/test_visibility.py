import json

import pytest

from agentdesk.core.errors import NotFound
from approvals import erasure
from approvals.display.presentation import Viewer
from approvals.models import Action
from tests.support.desk import groups

TOTAL = 98_765


@pytest.fixture
def telling(desk):
    """A refund whose summary, rule and checks all quote the order's total."""
    desk.target.change("ORD-1", total_cents=TOTAL)
    too_much = {"that": "args.amount_cents < 90000", "message": "Only {{ state.order.total_cents }} is left."}
    desk.define("refund_order", summary="Refund part of {{ state.order.total_cents }}", requires=[too_much])
    desk.rule(tool="refund_order", effect="review", message="The total is {{ state.order.total_cents }}.")


def sees_total(api, user, action):
    reply = api(user).get(f"/api/v1/actions/{action.pk}/")
    assert reply.status_code == 200
    shown = {
        name: value
        for name, value in reply.json().items()
        if name not in ("id", "url", "digest") and not name.endswith("_at")
    }
    return str(TOTAL) in json.dumps(shown)


@pytest.mark.parametrize("stage", ["denied", "waiting", "stale"])
@pytest.mark.parametrize(
    "lose_the_read",
    [
        lambda desk: desk.grant("use_tool", "get_order"),
        lambda desk: desk.agent.tools.remove(desk.tool("get_order")),
        lambda desk: desk.rule("no reads", tool="get_order", groups="support", effect="deny"),
    ],
)
def test_state_shows_to_reviewers_and_to_those_who_could_read_it(desk, api, admin, telling, stage, lose_the_read):
    action = desk.refund(95_000 if stage == "denied" else 5)
    if stage == "stale":
        desk.target.change("ORD-1", total_cents=1)
        assert desk.run(action).status == "stale"
    assert sees_total(api, desk.requester, action)
    lose_the_read(desk)
    assert [sees_total(api, user, action) for user in (desk.requester, admin, desk.reviewer)] == [False, False, True]


def test_the_gate_reads_state_without_the_requesters_grant(desk, telling):
    desk.grant("use_tool", "get_order")
    assert desk.said(desk.refund(95_000)) == "Only … is left."
    action = desk.refund()
    assert (desk.view(action).summary, desk.run(action).status) == ("Refund order: ORD-1, amount $45.50", "succeeded")


def test_an_auditor_with_the_grant_must_still_pass_the_reads_own_check(desk, api, make_user, telling):
    desk.define("get_order", requires=[{"that": "result.customer == user.attributes.customer"}])
    desk.requester.attributes = {"customer": "c1"}
    desk.requester.save()
    auditors = [make_user(name, "support", is_auditor=True, attributes={"customer": name}) for name in ("c1", "c2")]
    for action in (desk.refund(), desk.propose("get_order", {"order_id": "ORD-1"})):
        assert [sees_total(api, auditor, action) for auditor in auditors] == [True, False]


def test_being_in_the_reviewers_group_shows_nothing_of_ones_own_request(desk, api, telling):
    desk.grant("use_tool", "get_order")
    desk.requester.groups.add(*groups("finance"))
    assert not sees_total(api, desk.requester, desk.refund())


def test_the_list_and_the_single_check_agree(desk, outsider, admin, make_user):
    people = [
        desk.requester,
        desk.reviewer,
        outsider,
        admin,
        make_user("colleague", "support"),
        make_user("lawyer", "legal"),
        make_user("granted", "compliance"),
    ]
    for tool in ("set_status", "get_order"):
        desk.grant("audit_tool", tool, "compliance")
    desk.rule(tool="refund_order", when="args.amount_cents == 1", effect="review", reviewed_by="legal")
    actions = [
        desk.refund(1),
        desk.refund(2),
        desk.refund(10**9),
        desk.set_status(),
        desk.propose("get_order", {"order_id": "ORD-1"}),
    ]
    seen = [[Viewer(user).sees(action) for action in actions] for user in people]
    assert seen == [[action in Viewer(user).actions() for action in actions] for user in people]
    assert [sum(row) for row in seen] == [5, 4, 0, 5, 0, 1, 2]
    with pytest.raises(NotFound):
        Viewer(outsider).get(actions[0].pk)


def test_erasure_empties_finished_actions_only(desk, api, telling):
    done, waiting = desk.run(desk.refund()), desk.refund()
    assert [erasure.erase(Action.objects.all()) for _ in range(2)] == [1, 0]
    assert (sees_total(api, desk.reviewer, done), sees_total(api, desk.reviewer, waiting)) == (False, True)
