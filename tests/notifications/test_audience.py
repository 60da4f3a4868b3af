import pytest
from django.utils import timezone

from agentdesk.core.models import OutboxMessage
from agentdesk.core.templatetags.ui import icon
from agentdesk.notifications.models import Kind, Notification, Preference
from agentdesk.notifications.news import notify_admins
from approvals.actions import deadlines, decisions
from approvals.autonomy import incidents
from approvals.autonomy.models import Cause, Severity
from approvals.console import absences
from approvals.models import Action
from tests.approvals.console.pages import page_of, read, signed_in
from tests.support.target import lost_reply, refusal

BOTH = ["reviewer", "second_reviewer"]


def told(deliver):
    """Who has been told what since the last call."""
    deliver()
    found = {}
    for notification in Notification.objects.order_by("user__username"):
        found.setdefault(notification.kind, []).append(notification.user.username)
    Notification.objects.all().delete()
    return found


def test_each_step_of_a_review_reaches_the_right_people(desk, deliver, make_user):
    make_user("manager", "managers")
    desk.rule(tool="refund_order", effect="review", quorum=2, escalate_to=["managers"])
    action = desk.refund()
    assert OutboxMessage.objects.count() == 1
    assert told(deliver) == {"waiting": BOTH}

    decisions.say(action_id=action.pk, user=desk.reviewer, text="Why?")
    decisions.say(action_id=action.pk, user=desk.requester, text="Broken")
    assert told(deliver) == {"question": ["requester", "reviewer"]}

    desk.decide(action)
    for clock, expected in [
        ("remind_at", {"reminder": ["second_reviewer"]}),
        ("escalate_at", {"escalated": ["manager", "second_reviewer"]}),
    ]:
        Action.objects.update(**{clock: timezone.now()})
        deadlines.sweep()
        assert told(deliver) == expected

    desk.decide(action, desk.second_reviewer)
    assert told(deliver) == {"decided": ["requester"]}
    desk.target.write_faults.append(refusal(422))
    desk.execute(action)
    assert told(deliver) == {"failed": ["requester", *BOTH]}


@pytest.mark.parametrize(
    ("meanwhile", "heard"),
    [
        (lambda desk: desk.target.change("ORD-1", status="returned"), "Stopped as stale: Refund order"),
        (lambda desk: desk.grant("use_tool", "refund_order"), "The requester may not use “Refund order”"),
        (lambda desk: desk.rule(effect="review", quorum=2), "Approved, but waiting again: Refund order"),
        (lambda desk: Action.objects.update(expires_at=timezone.now()), "Expired: Refund order"),
        (lambda desk: decisions.cancel(action_id=Action.objects.get().pk, user=desk.requester), "Cancelled: Refund"),
        (lambda desk: desk.target.write_faults.append(refusal(422)), "Failed: Refund order"),
        (lambda desk: None, ""),
    ],
)
def test_whoever_approved_hears_when_it_does_not_go_through(desk, deliver, meanwhile, heard):
    action = desk.decide(desk.refund())
    told(deliver)
    meanwhile(desk)
    desk.execute(action)
    deliver()
    assert Notification.objects.filter(user=desk.reviewer).count() == bool(heard)
    assert heard in read(desk.reviewer, "/notifications/")
    assert not Notification.objects.filter(user=desk.second_reviewer).exclude(kind="waiting").exists()


def test_an_unknown_outcome_goes_to_the_requester_and_the_reviewers(desk, deliver):
    desk.without_headers()
    desk.target.write_faults.append(lost_reply())
    desk.run(desk.refund())
    assert told(deliver) == {"decided": ["requester"], "unknown": ["requester", *BOTH]}


def test_what_the_requester_does_in_the_chat_is_no_news_but_an_outside_agents_request_is(desk, deliver):
    desk.run(desk.set_status(channel="chat"))
    desk.refund(10**9)
    assert not OutboxMessage.objects.exists()
    desk.set_status("lost", channel="mcp")
    assert told(deliver) == {"waiting": ["requester"]}


def test_cover_is_told_in_place_of_someone_away_but_only_with_rights_of_their_own(desk, deliver, make_user):
    colleague, today = make_user("colleague", "office"), timezone.localdate()
    desk.reviewer.groups.add(colleague.groups.get())
    Preference.objects.create(user=desk.second_reviewer, not_in_product=["waiting"])

    def told_while_away(user, stand_in):
        absences.go_away(user=user, first_day=today, last_day=today, cover=stand_in)
        desk.refund()
        return told(deliver)

    assert told_while_away(desk.reviewer, colleague) == {}
    assert told_while_away(desk.reviewer, desk.second_reviewer) == {"waiting": ["second_reviewer"]}
    assert told_while_away(desk.second_reviewer, None) == {"waiting": ["reviewer"]}


def test_the_feed_follows_todays_rights_and_a_decision_settles_it(desk, deliver):
    action = desk.refund()
    deliver()
    assert "To review: Refund order: ORD-1" in read(desk.reviewer, "/notifications/")
    link = f"/notifications/{Notification.objects.get(user=desk.reviewer).pk}/"
    assert signed_in(desk.second_reviewer).get(link).status_code == 404
    assert signed_in(desk.reviewer).get(link).url == page_of(action)
    assert not action.decisions.exists()

    desk.decide(action)
    deliver()
    assert [each.user for each in Notification.objects.filter(read_at=None)] == [desk.requester]
    desk.reviewer.groups.clear()
    assert "ORD-1" not in read(desk.reviewer, "/notifications/")


def test_a_notice_reaches_admins_only(desk, admin, deliver):
    notify_admins(title="A connector is down", text="Since noon.", path="/admin/")
    deliver()
    assert Notification.objects.get().user == admin
    assert "Since noon." in read(admin, "/notifications/")


def test_an_incident_reaches_the_admins(desk, admin, deliver):
    action = desk.run(desk.refund())
    told(deliver)
    incidents.report(action_id=action.pk, user=desk.reviewer, severity=Severity.values[0], cause=Cause.values[0])
    assert set(told(deliver)["notice"]) == {"admin"}


def test_every_kind_has_its_icon_on_the_preferences(admin):
    page = signed_in(admin).get("/notifications/preferences/").content.decode()
    assert all(icon(kind.icon) in page for kind in Kind)
