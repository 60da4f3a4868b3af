"""Undo on a review: who gets the button, what the others get, and how an undone action reads."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentdesk.core import access
from agentdesk.notifications.models import Notification
from approvals.actions.undo import undo
from approvals.api.shapes import reply_for
from approvals.erasure import erase
from approvals.gate import events
from approvals.models import Action
from connectors.models import Tool
from tests.approvals.console.pages import page_of, press, read, signed_in
from tests.notifications.conftest import deliver  # noqa: F401
from tests.support.desk import groups
from tests.support.target import refusal

BUTTON = 'name="do" value="undo"'


@pytest.fixture
def done(desk):
    return desk.run(desk.set_status())


def has_button(user, action):
    return BUTTON in signed_in(user).get(page_of(action)).content.decode()


def propose_undo(desk, action):
    return undo(action_id=action.pk, user=desk.requester, channel="console")


def test_a_reviewer_is_told_which_right_they_lack_until_they_have_them_all(desk, done, deliver):  # noqa: F811
    page = read(desk.reviewer, page_of(done))
    assert "you may not use the agent" in page and "Who can: requester" in page
    access.set_grants("use_agent", desk.agent, groups=groups("support", "finance"))
    assert "you may not use the tool that it needs" in read(desk.reviewer, page_of(done))
    assert not has_button(desk.reviewer, done)

    for tool in ("set_status", "get_order"):
        desk.grant("use_tool", tool, "support", "finance")
    assert has_button(desk.reviewer, done)
    press(desk.reviewer, done, "undo")
    assert desk.run(done.undos.get()).status == "succeeded"
    deliver()
    assert "Undone: " in read(desk.requester, "/notifications/")


def test_asking_for_an_undo_reaches_those_who_may_once_with_its_reason(desk, done, admin, deliver):  # noqa: F811
    assert press(desk.reviewer, done, "ask_undo", comment=" ").status_code == 400
    for _ in range(2):
        assert press(desk.reviewer, done, "ask_undo", comment="Wrong order").status_code == 302
    deliver()
    assert [each.user for each in Notification.objects.filter(kind="question")] == [desk.requester]
    assert "reviewer asks: “Please undo this. Wrong order”" in read(desk.requester, "/notifications/")
    assert "Wrong order" in read(desk.requester, "/requests/") and not done.undos.exists()
    assert "You asked for an undo" in read(desk.reviewer, page_of(done))
    assert "You asked for an undo" not in read(desk.second_reviewer, page_of(done))


def test_with_nobody_able_the_admins_are_asked(desk, done, admin, deliver):  # noqa: F811
    Tool.objects.filter(name="set_status").update(enabled=False)
    page = read(desk.reviewer, page_of(done))
    assert "The tool that undoes it is turned off." in page and "Ask the admins" in page
    press(desk.reviewer, done, "ask_undo", comment="Wrong order")
    deliver()
    assert Notification.objects.get(kind="question").user == admin


def test_only_those_involved_ask_and_only_while_an_undo_is_possible(desk, done, make_user, outsider):
    auditor = make_user("auditor", is_auditor=True)
    assert [press(user, done, "ask_undo", comment="x").status_code for user in (auditor, outsider)] == [403, 404]
    propose_undo(desk, done)
    assert press(desk.reviewer, done, "ask_undo", comment="x").status_code == 409


def test_the_status_follows_the_undo(desk, done, admin):
    def shown():
        view = desk.view(done)
        assert view.action.status == "succeeded"
        return view.status, reply_for(view)["undo_status"]

    assert shown() == ("Succeeded", None)
    first = propose_undo(desk, done)
    assert shown() == ("Being undone", "under_way")
    desk.target.write_faults.append(refusal(422))
    desk.run(first)
    assert shown() == ("Succeeded", None)
    second = desk.run(propose_undo(desk, done))
    assert shown() == ("Undone", "undone")
    for path in (page_of(done), page_of(second), "/review/history/", f"/autonomy/report/{done.pk}/"):
        assert "Undone" in read(desk.reviewer, path), path
    for path in (f"/traces/actions/{done.pk}/", "/traces/dashboard/"):
        assert "Undone" in read(admin, path), path


def test_an_undo_that_the_record_does_not_show_is_not_called_undone(desk, done):
    reversal = desk.run(propose_undo(desk, done))
    Action.objects.filter(pk=reversal.pk).update(warnings={"readback": "It differs."})
    events.report(desk.view(reversal).action, "flagged")
    assert (desk.view(done).status, desk.view(done).told.tone) == ("Undone, not verified", "warning")


def test_the_history_makes_no_query_for_each_undone_row(desk, done):
    def queries():
        client = signed_in(desk.reviewer)
        client.get("/review/history/")
        with CaptureQueriesContext(connection) as made:
            client.get("/review/history/")
        return len(made)

    desk.run(propose_undo(desk, done))
    few = queries()
    for status in ("a", "b", "c"):
        desk.run(propose_undo(desk, desk.run(desk.set_status(status))))
    assert queries() == few


def test_nothing_can_be_added_to_an_erased_action_by_asking_for_an_undo(desk):
    action = desk.run(desk.set_status())
    erase(Action.objects.filter(pk=action.pk))
    assert press(desk.reviewer, action, "ask_undo", comment="The customer phoned").status_code == 409
    assert not action.comments.exists() and "cannot be undone" in read(desk.reviewer, page_of(action))


def test_a_request_is_no_duplicate_of_one_that_was_undone(desk):
    action = desk.run(desk.set_status())
    assert desk.run(undo(action_id=action.pk, user=desk.requester, channel="api")).status == "succeeded"
    assert desk.set_status().warnings == {}
