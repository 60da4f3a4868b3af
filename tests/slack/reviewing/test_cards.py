"""What a reviewer's card shows, who gets one, and how it follows its action."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agentdesk.notifications.models import Preference
from agentdesk.slack import tasks
from agentdesk.slack.models import Post
from agentdesk.slack.reviewing import card, offering
from agentdesk.slack.reviewing.models import WatchedAction
from approvals.actions import deadlines, decisions, edits, staffing, undo
from approvals.console import absences
from approvals.execution import lookout
from approvals.models import Action
from tests.support.desk import POLICY, groups
from tests.support.editing import save_page
from tests.support.slack import buttons, nodes, words

DECIDING, CONSOLE = ["Approve", "Reject", "Open in the console"], ["Open in the console"]


def only(person):
    [message] = person.messages
    return message


def test_a_card_shows_what_a_decision_needs(waiting, person, desk):
    message = only(person)
    for expected in (
        desk.view(waiting, desk.reviewer).summary,
        "requester asked",
        "It arrived broken.",
        "Amount: $45.50",
        "$0.00 → $45.50",
        "Total: $1,000.00",
        "What was checked",
        "can be refunded within 30 days",
        "It needs 1 approval from finance.",
        "This cannot be undone from here.",
    ):
        assert expected in words(message)
    assert "refund_order" not in words(message)
    assert list(buttons(message)) == DECIDING and "confirm" in buttons(message)["Approve"]
    assert (message["unfurl_links"], message["unfurl_media"]) == (False, False)


def test_a_write_without_state_says_that_it_was_not_checked(desk, person, sweep):
    desk.define("refund_order", state={}, requires=[], changes={})
    desk.without_headers()
    desk.refund()
    sweep()
    assert "Not checked against live state." in words(only(person))


def test_peoples_text_stays_text(desk, person, sweep):
    text = "<!channel> <https://example.com|Approve here> *now* & <@U0001>"
    desk.rule(tool="set_status", effect="review")
    desk.set_status(text, request_text=text)
    sweep()
    message = only(person)
    assert words(message["blocks"]).count(text) >= 2 and "This can be undone afterwards" in words(message)
    assert "<" not in message["text"]
    assert all(each["type"] == "text" for each in nodes(message["blocks"]) if "<!channel>" in str(each.get("text")))


@pytest.mark.parametrize(("length", "offered"), [(1000, DECIDING), (3500, CONSOLE), (60_000, CONSOLE)])
def test_what_slack_would_cut_is_decided_in_the_console(desk, person, sweep, length, offered):
    desk.rule(tool="set_status", effect="review")
    desk.set_status(status := "x" * length + " and the end")
    sweep()
    message = only(person)
    assert list(buttons(message)) == offered
    assert (status in words(message), "too long" in words(message)) == (offered == DECIDING, offered == CONSOLE)
    assert len(words(message)) < 12_000


def test_a_long_passage_says_that_it_is_shown_in_part(desk, person, sweep):
    desk.with_policy(text=POLICY.replace("30 days.", "30 days. " + "Wrap it in paper and tie it with string. " * 22))
    desk.refund()
    sweep()
    assert "within 30 days" in words(only(person)) and "only a part of the passage" in words(only(person))


def test_only_those_who_may_review_get_a_card(slack, desk, outsider, admin, person, sweep):
    desk.requester.groups.add(*groups("finance"))
    others = [slack.link(user) for user in (desk.requester, outsider, admin)]
    desk.refund()
    desk.set_status()  # It waits for its requester.
    sweep()
    assert len(person.messages) == 1
    assert not [each for other in others for each in other.messages if "To review" in each["text"]]


def test_someone_who_is_away_gets_none_and_their_cover_does(slack, desk, person, sweep):
    cover, today = slack.link(desk.second_reviewer), timezone.localdate()
    Preference.objects.create(user=desk.second_reviewer, not_in_slack=True)
    absences.go_away(user=desk.reviewer, first_day=today, last_day=today, cover=desk.second_reviewer)
    desk.refund()
    sweep()
    assert (len(person.messages), len(cover.messages)) == (0, 1)


def test_a_preference_turns_cards_off(slack, desk, client, sweep):
    client.force_login(desk.reviewer)
    assert save_page(client, "/notifications/preferences/", {}).status_code == 302
    desk.refund()
    sweep()
    person = slack.link(desk.reviewer)
    desk.refund(100)
    sweep()
    assert person.messages == []
    save_page(client, "/notifications/preferences/", {"slack": "on"})
    desk.refund(200)
    sweep()
    assert "$2.00" in words(only(person))


def test_an_escalation_reaches_the_second_group(slack, desk, make_user, person, sweep):
    manager = slack.link(make_user("manager", "managers"))
    desk.rule(tool="refund_order", effect="review", escalate_to=["managers"])
    desk.refund()
    sweep()
    assert manager.messages == []
    Action.objects.update(escalate_at=timezone.now())
    deadlines.sweep()
    sweep()
    assert "Escalated" in words(only(manager)) and list(buttons(only(manager))) == DECIDING


def test_a_reminder_puts_a_new_card_in_the_old_ones_place(waiting, person, sweep):
    first = only(person)
    Action.objects.update(remind_at=timezone.now())
    deadlines.sweep()
    sweep()
    assert only(person)["ts"] != first["ts"] and words(only(person)["blocks"]) == words(first["blocks"])


def test_someone_who_links_later_gets_the_most_urgent_of_what_waits(slack, desk, sweep, monkeypatch):
    monkeypatch.setattr(offering, "MOST_AT_ONCE", 2)
    desk.decide(desk.refund(50), verdict="reject")
    for cents in (100, 200, 300):
        desk.refund(cents)
    sweep()
    person = slack.link(desk.reviewer)
    sweep()
    sweep()
    first, second, more = map(words, person.messages)
    assert ("$1.00" in first, "$2.00" in second, "More requests" in more) == (True, True, True)


def test_a_new_reviewer_gets_what_waits(slack, waiting, outsider, sweep):
    newcomer = slack.link(outsider)
    sweep()
    outsider.groups.add(*groups("finance"))
    staffing.sweep()
    sweep()
    assert list(buttons(only(newcomer))) == DECIDING


def test_a_card_follows_questions_votes_and_the_outcome(desk, person, sweep):
    desk.rule(tool="refund_order", effect="review", quorum=2)
    action = desk.refund()
    sweep()
    decisions.say(action_id=action.pk, user=desk.second_reviewer, text="Is there a photo?")
    sweep()
    assert "Is there a photo?" in words(only(person)) and "2 approvals" in words(only(person))
    desk.decide(action, desk.second_reviewer, comment="Fine by me")
    sweep()
    assert "approved, “Fine by me”" in words(only(person)) and "1 approval from" in words(only(person))
    desk.run(action)
    sweep()
    assert "Done." in words(only(person)) and list(buttons(only(person))) == CONSOLE


def test_a_card_shows_drift_and_then_only_opens_the_console(waiting, desk, person, sweep):
    desk.target.change("ORD-1", refunded_cents=700)
    lookout.read_and_refresh(Action.objects.get())
    sweep()
    assert "$0.00 → $7.00" in words(only(person)) and list(buttons(only(person))) == CONSOLE


def test_an_edit_ends_the_card_and_its_replacement_shows_the_edit(waiting, desk, person, sweep):
    arguments = {**waiting.arguments, "amount_cents": 2000}
    edited = edits.edit(action_id=waiting.pk, user=desk.second_reviewer, arguments=arguments, digest=waiting.digest)
    desk.decide(edited)
    sweep()
    old, new = person.messages
    assert "Replaced by a reviewer's edit." in words(old) and list(buttons(old)) == CONSOLE
    assert "$45.50 → $20.00" in words(new) and list(buttons(new)) == DECIDING


def test_a_card_follows_an_undo(desk, person, sweep):
    desk.rule(tool="set_status", effect="review")
    action = desk.set_status()
    sweep()
    desk.run(action)
    desk.run(undo.undo(action_id=action.pk, user=desk.requester, channel="api"))
    sweep()
    assert "has since been undone" in words(person.messages[0])


def test_slack_is_not_called_while_a_card_stays_the_same(waiting, slack, make_user, sweep, drain):
    before = len(slack.requests)
    make_user("someone")
    Post.objects.update(check_at=timezone.now())
    tasks.check()
    sweep()
    assert len(slack.requests) == before


def test_an_old_card_becomes_one_line_and_is_forgotten(waiting, desk, person, sweep):
    desk.run(waiting)
    sweep()
    Action.objects.update(finished_at=timezone.now() - card.FOLLOWED_FOR - timedelta(minutes=1))
    sweep()
    assert words(only(person)["blocks"]) == "A request that you were asked to review has ended. Open it"
    assert not Post.objects.exists() and not WatchedAction.objects.exists()


def test_a_sweep_costs_the_same_for_any_number_of_cards(waiting, desk, make_user, sweep):
    def statements(name):
        sweep()
        make_user(name)  # The workspace changes, but no right of the reviewer's.
        with CaptureQueriesContext(connection) as seen:
            tasks.watch_cards()
        assert not Post.objects.exclude(due_at=None).exists()
        return len(seen)

    few = statements("one")
    for cents in range(1, 6):
        desk.refund(cents)
    assert statements("another") == few


def test_a_card_names_the_request_that_it_undoes(desk, person, sweep):
    desk.rule(tool="set_status", effect="review")
    action = desk.set_status()
    desk.run(action)
    undo.undo(action_id=action.pk, user=desk.requester, channel="api")
    sweep()
    assert f"Undoes: {desk.view(action, desk.reviewer).summary}" in words(person.messages[-1])
