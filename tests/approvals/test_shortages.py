"""Waiting actions that too few people can approve, and people who become able to."""

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone

from agentdesk.core import access
from agentdesk.core.models import User
from agentdesk.notifications.models import Notification
from approvals.actions import deadlines, edits, staffing
from approvals.execution import lookout
from approvals.models import Action
from tests.approvals.console.pages import page_of, read, signed_in, words
from tests.notifications.conftest import deliver  # noqa: F401
from tests.support.desk import groups

TOO_FEW = "Too few people can approve this."


@pytest.fixture
def news(deliver):  # noqa: F811
    """What each person has been told by the sweeper since the last call: titles, and where they lead."""

    def run():
        staffing.sweep()
        deliver()
        rows = Notification.objects.filter(action=None, read_at=None)
        found = sorted((each.user.username, each.news["title"], each.news["path"]) for each in rows)
        rows.update(read_at=timezone.now())
        return found

    return run


def group_page(name):
    return f"/admin/groups/{Group.objects.get(name=name).pk}/"


def two_for_large(desk):
    desk.rule(tool="refund_order", when="args.amount_cents > 50000", effect="review", quorum=2)


def edited(desk, action, cents):
    changed = {"amount_cents": cents}
    return edits.edit(action_id=action.pk, user=desk.reviewer, digest=action.digest, arguments=changed)


def send_edit(desk, action, dollars, **more):
    typed = {"digest": action.digest, "edit-order_id": "ORD-1", "edit-amount_cents": dollars, **more}
    return signed_in(desk.reviewer).post(f"{page_of(action)}edit/", typed)


def by_an_edit(desk):
    two_for_large(desk)
    return desk.decide(edited(desk, desk.refund(64000), 60000))


def by_being_one_of_the_two(desk):
    two_for_large(desk)
    desk.second_reviewer.groups.set(groups("support"))
    desk.requester.groups.add(*groups("finance"))
    return desk.refund(64000)


def by_a_removal_after_a_vote(desk):
    two_for_large(desk)
    action = desk.decide(desk.refund(64000))
    desk.second_reviewer.groups.clear()
    return action


def by_deactivation(desk):
    two_for_large(desk)
    action = desk.refund(64000)
    User.objects.filter(pk=desk.second_reviewer.pk).update(is_active=False)
    return action


def by_a_stricter_rule(desk):
    action = desk.refund()
    desk.rule(tool="refund_order", effect="review", quorum=3)
    lookout.sweep()
    return action


def by_a_stricter_rule_at_the_recheck(desk):
    action = desk.decide(desk.refund())
    desk.rule(tool="refund_order", effect="review", quorum=3)
    return desk.execute(action)


@pytest.mark.parametrize(
    "cause",
    [
        by_an_edit,
        by_being_one_of_the_two,
        by_a_removal_after_a_vote,
        by_deactivation,
        by_a_stricter_rule,
        by_a_stricter_rule_at_the_recheck,
    ],
)
def test_a_shortage_is_shown_and_reported_once_and_clears_by_itself(desk, admin, make_user, news, cause):
    action = cause(desk)
    assert news() == [("admin", "Too few people can approve a request", group_page("finance"))]
    assert news() == []
    assert TOO_FEW in read(desk.reviewer, page_of(action))
    assert "Too few reviewers" in read(desk.reviewer, "/review/history/")
    assert "Add a reviewer to finance" in read(admin, page_of(action))
    assert "Add a reviewer to finance" in read(admin, "/notifications/")
    assert "Too few people are able to approve it" in desk.view(action).told.explanation

    make_user("third", "finance")
    assert TOO_FEW not in read(desk.reviewer, page_of(action))
    assert "Too few" not in desk.view(action).told.explanation
    assert news() == [("third", "A request already waits for you", page_of(action))]
    assert "this has been settled" in read(admin, "/notifications/")


def test_each_short_group_is_reported_once_for_all_its_actions(desk, admin, make_user, news):
    lawyer, _ = make_user("lawyer", "legal"), groups("risk")
    desk.rule("money", tool="refund_order", effect="review", quorum=2)
    desk.rule("law", tool="refund_order", effect="review", reviewed_by=["legal", "risk"])
    actions = [desk.refund(cents) for cents in (1, 2, 3)]
    assert news() == []
    lawyer.groups.clear()
    assert news() == [("admin", "Too few people can approve 3 requests", group_page("legal"))]
    assert "It needs 1 approval from legal or risk, and nobody can give one." in read(admin, page_of(actions[0]))


def test_no_reviewer_is_sought_for_an_action_that_will_be_stopped(desk, admin, news):
    action = by_deactivation(desk)
    desk.grant("use_tool", "refund_order")
    lookout.sweep()
    assert news() == [] and TOO_FEW not in read(desk.reviewer, page_of(action))


def test_a_tool_that_nobody_reviews_leads_to_the_grants(desk, admin, news):
    desk.grant("review_tool", "refund_order")
    desk.refund()
    assert news() == [("admin", "Too few people can approve a request", "/admin/grants/")]


def test_an_escalation_ends_a_shortage_and_tells_its_group_only_once(desk, admin, make_user, news):
    make_user("manager", "managers")
    desk.rule(tool="refund_order", effect="review", quorum=3, escalate_to=["managers"])
    action = desk.refund()
    assert "to people who can" in read(desk.reviewer, page_of(action)) and news()
    Action.objects.update(escalate_at=timezone.now())
    deadlines.sweep()
    assert (news(), desk.view(action).shortages) == ([], [])


def test_a_vote_that_counts_again_lets_the_action_go_on(desk, news):
    two_for_large(desk)
    action = desk.decide(desk.refund(64000))
    desk.reviewer.groups.clear()
    assert desk.decide(action, desk.second_reviewer).status == "awaiting_review"
    news()
    assert desk.view(action).action.status == "awaiting_review"
    desk.reviewer.groups.set(groups("finance"))
    assert (news(), desk.execute(action).status) == ([], "succeeded")


@pytest.mark.parametrize("way", ["group", "grant", "reactivation"])
def test_a_new_reviewer_is_told_once_of_all_that_waits(desk, make_user, news, way):
    newcomer = make_user("newcomer", *["finance"] * (way == "reactivation"), is_active=way != "reactivation")
    for cents in (1, 2, 3):
        desk.refund(cents)
    desk.decide(desk.refund(4), verdict="reject")
    desk.set_status()
    assert news() == []
    if way == "grant":
        access.set_grants("review_tool", desk.tool("refund_order"), groups=groups("finance"), users=[newcomer])
    elif way == "group":
        newcomer.groups.set(groups("finance"))
    else:
        User.objects.filter(pk=newcomer.pk).update(is_active=True)
    assert news() == [("newcomer", "3 requests already wait for you", "/review/")]
    assert news() == []
    assert "$0.01" in read(newcomer, "/notifications/")
    User.objects.get(pk=newcomer.pk).groups.clear()
    desk.grant("review_tool", "refund_order", "finance")
    assert "$0.01" not in read(newcomer, "/notifications/")


def test_those_who_could_decide_before_an_upgrade_are_not_told_again(desk, make_user, news):
    action = desk.refund()
    Action.objects.update(known_reviewers=None)
    assert news() == []
    make_user("third", "finance")
    assert news() == [("third", "A request already waits for you", page_of(action))]


def test_a_sweep_that_finds_nothing_costs_the_same_for_any_number(desk, django_assert_max_num_queries):
    for cents in range(1, 6):
        desk.refund(cents)
    with django_assert_max_num_queries(2):
        staffing.sweep()


def test_the_warning_before_an_edit_follows_the_edited_values_and_stores_nothing(desk):
    two_for_large(desk)
    action = desk.refund(64000)
    assert "few people could approve this edit" in read(desk.reviewer, f"{page_of(action)}edit/")
    assert "few people could approve" in words(send_edit(desk, action, "600", look="ahead"))
    lower = words(send_edit(desk, action, "400", look="ahead", warned="yes"))
    assert "few people" not in lower and "needs 1 approval" in lower
    assert list(Action.objects.values_list("status", flat=True)) == ["awaiting_review"]
    assert send_edit(desk, action, "400").status_code == 302


def test_an_edit_that_would_be_stuck_is_held_until_its_warning_has_been_shown(desk):
    two_for_large(desk)
    action = desk.refund(100)
    assert "few people" not in read(desk.reviewer, f"{page_of(action)}edit/")
    held = send_edit(desk, action, "600", comment="Shipping too")
    assert (held.status_code, Action.objects.count()) == (409, 1)
    assert "Not sent yet" in words(held) and "Shipping too" in words(held)
    assert send_edit(desk, action, "600", warned="yes").status_code == 302
    assert Action.objects.get(replaces=action).status == "awaiting_confirmation"
