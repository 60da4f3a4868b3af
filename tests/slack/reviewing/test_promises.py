"""The promises of docs/reference/guarantees.md, for a reviewer in Slack."""

import json

import pytest
from django.core.management import call_command
from django.utils import timezone

from agentdesk.accounts.deactivation import end_access
from agentdesk.accounts.erasure import erase_person
from agentdesk.core import access
from agentdesk.core.audit.sealing import seal
from agentdesk.core.models import AuditEvent, OutboxMessage, User
from agentdesk.slack import linking, tasks
from agentdesk.slack.models import Delivery, Post
from agentdesk.stack.privacy.retention import forget_before
from approvals.models import Action, Decision
from retrieval.models import Collection, Document
from tests.slack.reviewing.test_cards import CONSOLE, DECIDING, only
from tests.support.desk import groups
from tests.support.slack import buttons, rate_limit, words
from tests.support.target import lie

DETAILS = ("ORD-1", "45.50", "30 days", "It arrived broken", "requester")


def shown(person):
    """Which details Slack holds, anywhere in the message."""
    return [each for each in DETAILS if each in json.dumps(only(person))]


def test_least_rights(waiting, desk, person):
    desk.grant("use_tool", "refund_order")
    person.press("Approve")
    assert not Decision.objects.exists() and desk.target.writes == []


def test_nobody_reviews_their_own_request_even_under_a_card_of_their_own(slack, waiting, desk, person):
    desk.requester.groups.add(*groups("finance"))
    own, message = slack.link(desk.requester), only(person)
    approve = buttons(message)["Approve"]
    approve["value"] = f"{own.link.pk}|{approve['value'].partition('|')[2]}"
    own.press("Approve", on=message)
    assert not Decision.objects.exists() and "their own request" in words(own.whispers)


def test_what_was_approved_is_what_runs(waiting, desk, person, slack, drain):
    slack.settle = lambda: None
    person.press("Approve")
    tasks.handle(person.id)
    assert Action.objects.get().status == "approved"
    desk.target.change("ORD-1", refunded_cents=1)
    drain()
    assert (Action.objects.get().status, desk.target.writes) == ("stale", [])


def test_postgresql_is_the_truth(waiting, desk, person, slack, drain, sweep):
    slack.settle = drain.lose
    person.press("Approve")
    assert not Decision.objects.exists()
    sweep()
    assert len(desk.target.ledger) == 1


def test_a_card_withholds_a_passage_that_its_reviewer_may_not_read(desk, person, sweep):
    desk.with_policy(read_by=["support"])
    desk.refund()
    sweep()
    assert "Withheld: 1 passage" in words(only(person))
    assert "30 days" not in str(only(person)) and "Refund policy" not in str(only(person))


@pytest.mark.parametrize("has_finished", [False, True])
@pytest.mark.parametrize(
    "end",
    [
        lambda desk: desk.reviewer.groups.clear(),
        lambda desk: desk.grant("review_tool", "refund_order"),
        lambda desk: User.objects.filter(pk=desk.reviewer.pk).update(is_active=False),
        lambda desk: end_access(user=desk.reviewer, actor=None),
        lambda desk: linking.end(user=desk.reviewer, actor=None),
        lambda desk: erase_person(user=desk.reviewer, actor=None),
    ],
    ids=["group", "grant", "inactive", "access-ended", "unlinked", "erased"],
)
def test_a_card_is_blanked_when_the_right_ends(waiting, desk, person, sweep, end, has_finished):
    if has_finished:
        desk.run(waiting)
        sweep()
    assert shown(person) == list(DETAILS)
    end(desk)
    sweep()
    assert (shown(person), buttons(only(person))) == ([], {})


def test_a_value_that_quotes_a_lost_document_leaves_the_card(waiting, desk, person, sweep):
    desk.rule(tool="set_status", effect="review")
    action = desk.set_status("held under clause nine")
    action.origins["status"]["carries"] = {"quotes": {"passages": waiting.passage_ids}}
    action.save()
    sweep()
    assert "clause nine" in words(person.messages[1])
    Document.objects.update(restricted=True)
    sweep()
    assert "clause nine" not in str(person.messages) and "Status: Withheld" in words(person.messages[1])
    assert list(buttons(person.messages[1])) == CONSOLE


def test_a_card_comes_back_with_the_right(waiting, desk, person, sweep):
    for names, offered in [((), []), (("finance",), DECIDING)]:
        desk.reviewer.groups.set(groups(*names))
        sweep()
        assert list(buttons(only(person))) == offered


@pytest.mark.parametrize("has_finished", [False, True])
@pytest.mark.parametrize(
    "end",
    [
        lambda: access.set_grants("read_collection", Collection.objects.get()),
        lambda: Document.objects.update(restricted=True),
    ],
    ids=["collection", "document"],
)
def test_the_passage_goes_with_the_right_to_read_it(waiting, desk, person, sweep, end, has_finished):
    if has_finished:
        desk.run(waiting)
        sweep()
    end()
    sweep()
    assert shown(person) == [each for each in DETAILS if each != "30 days"]


@pytest.mark.parametrize(
    "forget",
    [lambda desk: erase_person(user=desk.requester, actor=None), lambda desk: forget_before(timezone.now())],
    ids=["erasure", "retention"],
)
def test_what_is_erased_here_leaves_the_card(waiting, desk, person, sweep, forget):
    desk.run(waiting)
    sweep()
    forget(desk)
    sweep()
    assert shown(person) == []


def test_an_erased_colleagues_words_leave_the_card(waiting, desk, person, sweep):
    desk.decide(waiting, desk.second_reviewer, verdict="reject", comment="Ring me at home")
    sweep()
    assert "Ring me at home" in words(only(person))
    erase_person(user=desk.second_reviewer, actor=None)
    sweep()
    assert "Ring me" not in words(only(person)) and "second_reviewer" not in words(only(person))


def test_a_card_that_slack_held_up_is_not_sent_once_the_right_has_ended(slack, desk, person, sweep):
    slack.fail("chat.postMessage", rate_limit(0))
    desk.refund()
    sweep()
    assert person.messages == [] and Post.objects.exists()
    desk.reviewer.groups.clear()
    Post.objects.update(due_at=timezone.now())
    sweep()
    assert person.messages == [] and not Post.objects.exists()


def test_no_card_is_stored(waiting, person):
    person.press("Approve")
    assert "ORD-1" not in str([list(rows.objects.values()) for rows in (Post, Delivery, OutboxMessage)])


def test_everything_can_be_reconstructed(waiting, desk, person, client):
    person.press("Approve")
    assert AuditEvent.objects.get(kind="action.voted").actor_id == desk.reviewer.pk
    client.force_login(desk.reviewer)
    assert "Slack" in client.get(f"/traces/actions/{waiting.pk}/").text
    seal()
    call_command("audit", "verify")


def test_evidence_outranks_claims(waiting, desk, person, sweep, settings):
    settings.ACTION_SETTLE_SECONDS = 0
    desk.target.write_faults.append(lie())
    person.press("Approve")
    sweep()
    assert "It is not known whether this was applied" in words(only(person))
    assert "Done" not in words(only(person)) and list(buttons(only(person))) == CONSOLE
