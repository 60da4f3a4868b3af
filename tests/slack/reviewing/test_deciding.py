"""Approve and Reject on a card, and every click that must decide nothing."""

import copy

import pytest
from django.utils import timezone

from agentdesk.accounts import recovery
from agentdesk.core.models import AuditEvent, User
from agentdesk.slack.reviewing import switch
from agentdesk.slack.reviewing.models import Deciding
from approvals import stops
from approvals.actions import decisions, edits
from approvals.execution import lookout
from approvals.models import Action, Decision
from tests.slack.reviewing.test_cards import CONSOLE, DECIDING, only
from tests.support.desk import POLICY, groups
from tests.support.slack import buttons, words


def refused(person, message, *, by=None):
    """Press Approve on that copy of a card, and return what the presser alone is told."""
    presser, votes = by or person, Decision.objects.count()
    presser.press("Approve", on=message)
    assert Decision.objects.count() == votes
    return words(presser.whispers[-1]["blocks"])


def test_approving_runs_it_and_is_recorded_as_from_slack(waiting, desk, person, sweep):
    person.press("Approve")
    sweep()
    assert [entry["body"]["amount_cents"] for entry in desk.target.ledger] == [4550]
    voted = AuditEvent.objects.get(kind="action.voted").payload.data
    assert (voted["actor"], voted["via"], voted["digest"]) == ("reviewer", "Slack", waiting.digest)
    assert "Done." in words(only(person)) and list(buttons(only(person))) == CONSOLE


def test_rejecting_needs_a_reason(waiting, desk, person):
    person.press("Reject")
    person.submit({"Reason": "  "})
    assert "Say why" in words(person.modal) and not Decision.objects.exists()
    person.submit({"Reason": "It was <b>used</b> & worn"})
    assert (Action.objects.get().status, Decision.objects.get().comment) == ("rejected", "It was <b>used</b> & worn")
    assert "You have rejected it" in words(person.modal) and "Rejected." in words(only(person))


def test_a_customer_is_told_the_message_and_not_the_note(desk, shop, person, sweep):
    action = desk.refund(user=shop.customer().user)
    sweep()
    person.press("Reject")
    person.submit({"Message to the customer": "It was worn.", "Note for staff": "Fraud?"})
    assert desk.view(action, action.requester).reasons[1:] == ["Our team says: “It was worn.”"]
    assert Decision.objects.get().comment == "Fraud?"


def test_a_rejection_that_comes_too_late_keeps_the_reason(waiting, desk, person):
    person.press("Reject")
    desk.decide(waiting, desk.second_reviewer)
    person.submit({"Reason": "Not in the policy"})
    assert "no longer waits" in words(person.modal) and "Not in the policy" in words(person.modal)
    assert not Decision.objects.filter(user=desk.reviewer).exists()


def test_a_repeated_delivery_or_a_second_click_is_one_vote(slack, desk, person, sweep):
    desk.rule(tool="refund_order", effect="review", quorum=2)
    desk.refund()
    sweep()
    message = only(person)
    person.press("Approve")
    slack.deliver(slack.delivered[-1])
    assert person.whispers == [] and list(buttons(only(person))) == CONSOLE
    assert "already voted" in refused(person, message)
    assert (Decision.objects.count(), Action.objects.get().status) == (1, "awaiting_review")


def test_the_requesters_own_click_decides_nothing(slack, waiting, desk, person):
    desk.requester.groups.add(*groups("finance"))
    assert "nobody reviews their own request" in refused(person, only(person), by=slack.link(desk.requester))


def test_another_reviewers_click_on_the_card_decides_nothing(slack, waiting, desk, person):
    assert "not yours" in refused(person, only(person), by=slack.link(desk.second_reviewer))


def test_an_unlinked_persons_click_decides_nothing(slack, waiting, person):
    assert "not linked" in refused(person, only(person), by=slack.person())


def test_a_deactivated_persons_click_decides_nothing(waiting, desk, person):
    User.objects.filter(pk=desk.reviewer.pk).update(is_active=False)
    assert "not linked" in refused(person, only(person))


def test_a_click_after_losing_the_right_reads_nothing_and_learns_nothing(waiting, desk, person):
    desk.reviewer.groups.clear()
    desk.decide(waiting, desk.second_reviewer, verdict="reject")
    reads = len(desk.target.requests)
    assert refused(person, only(person)) == "Nothing was decided: you are no longer one of this request's reviewers."
    assert len(desk.target.requests) == reads


def _edit(desk, action):
    arguments = {**action.arguments, "amount_cents": 1}
    edits.edit(action_id=action.pk, user=desk.second_reviewer, arguments=arguments, digest=action.digest)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda desk, action: Action.objects.update(digest="0" * 64), "out of date"),
        (_edit, "Replaced by a reviewer's edit"),
        (lambda desk, action: Action.objects.update(expires_at=timezone.now()), "expired"),
        (lambda desk, action: desk.decide(action, desk.second_reviewer, verdict="reject"), "Rejected"),
        (lambda desk, action: decisions.cancel(action_id=action.pk, user=desk.requester), "Cancelled"),
        (lambda desk, action: desk.target.change("ORD-1", refunded_cents=1), "has changed"),
        (lambda desk, action: desk.with_policy(text=POLICY.replace("30 days", "3 days")), "has changed"),
        (lambda desk, action: desk.rule(tool="refund_order", effect="review", quorum=2), "has changed"),
        (lambda desk, action: stops.turn_on(scope="everything", actor=None), "has changed"),
        (lambda desk, action: Action.objects.update(warnings={"duplicate": "Possible duplicate."}), "a warning"),
        (lambda desk, action: switch.turn(on=False, actor=None), "turned off"),
    ],
    ids=["digest", "edit", "late", "decided", "cancel", "record", "policy", "rules", "paused", "warning", "switch"],
)
def test_a_stale_card_decides_nothing(waiting, desk, person, change, told):
    message = only(person)
    change(desk, waiting)
    assert told in refused(person, message)
    assert desk.target.writes == []


def test_drift_that_the_click_finds_shows_on_the_card(waiting, desk, person):
    desk.target.change("ORD-1", refunded_cents=700)
    person.press("Approve")
    assert "$0.00 → $7.00" in words(only(person)) and list(buttons(only(person))) == CONSOLE


def test_the_switch_is_checked_again_after_the_records_are_read(waiting, person, monkeypatch):
    read = lookout.read_and_refresh
    monkeypatch.setattr(lookout, "read_and_refresh", lambda action: (read(action), Deciding.objects.all().delete()))
    assert "turned off" in refused(person, only(person))


def test_a_card_of_an_earlier_round_decides_nothing_and_a_new_one_comes(waiting, desk, person, sweep):
    old = only(person)
    desk.decide(waiting, desk.second_reviewer)
    desk.second_reviewer.groups.clear()
    sent_back = desk.execute(waiting)
    assert (sent_back.status, sent_back.digest) == ("awaiting_review", waiting.digest)
    assert "out of date" in refused(person, old)
    sweep()
    assert only(person)["ts"] != old["ts"] and "no longer counts" in words(only(person))
    person.press("Approve")
    assert len(desk.target.ledger) == 1


def test_an_action_with_a_warning_only_opens_the_console(waiting, desk, person, sweep):
    desk.refund()
    sweep()
    assert "Possible duplicate" in words(person.messages[1]) and list(buttons(person.messages[1])) == CONSOLE


def test_one_that_needs_a_fresh_sign_in_only_opens_the_console(waiting, desk, person, settings):
    settings.REAUTHENTICATION_SECONDS = 300
    assert "fresh sign-in" in refused(person, only(person))
    assert list(buttons(only(person))) == CONSOLE


def test_deciding_is_off_until_it_is_turned_on_and_the_cards_follow(slack, desk, admin, sweep):
    person = slack.link(desk.reviewer)
    desk.refund()
    sweep()
    assert list(buttons(only(person))) == CONSOLE
    for on, offered in [(True, DECIDING), (False, CONSOLE)]:
        switch.turn(on=on, actor=admin)
        sweep()
        assert list(buttons(only(person))) == offered


@pytest.mark.parametrize("value", ["nonsense", "1|2|3|4", "1|00000000-0000-0000-0000-000000000000|x|"])
def test_a_button_with_a_value_that_is_not_ours_decides_nothing(waiting, person, value):
    message = copy.deepcopy(only(person))
    buttons(message)["Approve"]["value"] = value
    assert "fault on our side" not in refused(person, message)


def test_a_restore_turns_deciding_off(person):
    assert Deciding.objects.exists()
    recovery.hold_after_restore(keep_tokens=True)
    assert not Deciding.objects.exists()
