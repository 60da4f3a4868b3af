"""What an edit takes along."""

from importlib import import_module

from django.db import connection

from agentdesk.accounts.erasure import erase_person
from agentdesk.notifications.models import Notification
from approvals import erasure
from approvals.actions import decisions, edits
from approvals.actions.undo import undo
from approvals.models import Action
from tests.approvals.console.pages import page_of, read
from tests.notifications.conftest import deliver  # noqa: F401


def edit(action, user, why, **arguments):
    return edits.edit(action_id=action.pk, user=user, digest=action.digest, arguments=arguments, comment=why)


def test_a_chain_of_edits_shows_every_change_reason_and_question_but_no_vote(desk, make_user):
    third = make_user("third", "finance")
    desk.rule(tool="refund_order", when="args.amount_cents > 50000", effect="review", quorum=2)
    first = desk.decide(desk.refund(64000), third, comment="Fine by me")
    decisions.say(action_id=first.pk, user=desk.reviewer, text="With shipping?")
    decisions.say(action_id=first.pk, user=desk.requester, text="Yes, $40")
    second = desk.decide(edit(first, desk.reviewer, "Shipping is not refunded", amount_cents=60000))
    decisions.say(action_id=second.pk, user=desk.second_reviewer, text="Which order?")
    last = edit(second, desk.second_reviewer, "<b>Wrong</b> order", order_id="ORD-2")

    for reader in (desk.requester, third):
        page = read(reader, page_of(last))
        for said in (
            "from $640.00 to $600.00",
            "Shipping is not refunded",
            "from ORD-1 to ORD-2",
            "<b>Wrong</b> order",
        ):
            assert said in page
        assert page.index("With shipping?") < page.index("Yes, $40") < page.index("Which order?")
        assert page.count("With shipping?") == 1 and "Fine by me" not in page
    assert not last.decisions.exists()
    assert [each.editor for each in desk.view(last).edits] == [desk.reviewer, desk.second_reviewer]


def test_an_open_question_is_answered_on_the_edit_and_its_asker_hears(desk, deliver):  # noqa: F811
    first = desk.refund()
    decisions.say(action_id=first.pk, user=desk.second_reviewer, text="Why?")
    second = edit(first, desk.reviewer, "Half is fair", amount_cents=2275)
    decisions.say(action_id=second.pk, user=desk.requester, text="It broke")
    deliver()
    assert Notification.objects.get(action=second, kind="question").user == desk.second_reviewer
    assert "Half is fair" in read(desk.requester, "/notifications/")


def test_a_changed_secret_is_not_shown(desk):
    parameters = desk.definitions["refund_order"]["parameters"]
    pin = {"pin": {"type": "string", "writeOnly": True}}
    desk.define("refund_order", parameters={**parameters, "properties": {**parameters["properties"], **pin}})
    first = desk.propose("refund_order", {"order_id": "ORD-1", "amount_cents": 5, "pin": "old-secret"})
    second = edit(first, desk.reviewer, "It is new-secret", pin="new-secret")
    assert [change.label for change in desk.view(second).edits[0].changes] == ["Pin"]
    page = read(desk.second_reviewer, page_of(second))
    assert "old-secret" not in page and "new-secret" not in page


def test_erasure_reaches_the_reason(desk, admin):
    by_person = edit(desk.refund(), desk.reviewer, "Private words", amount_cents=1)
    erase_person(user=desk.reviewer, actor=admin)
    assert "Private words" not in read(admin, page_of(by_person)) + read(admin, page_of(by_person.replaces))

    by_age = edit(desk.refund(7), desk.second_reviewer, "Old words", amount_cents=2)
    desk.decide(by_age, verdict="reject")
    erasure.erase(Action.objects.all())
    assert "Old words" not in read(admin, page_of(by_age))


def test_an_upgrade_fills_in_reasons_discussions_and_undos(desk):
    first = desk.refund()
    decisions.say(action_id=first.pk, user=desk.reviewer, text="Why?")
    second = desk.decide(edit(first, desk.reviewer, "Half, “at most”", amount_cents=2000))
    decisions.say(action_id=second.pk, user=desk.requester, text="It broke")
    last = edit(second, desk.second_reviewer, "", amount_cents=1000)
    done = [desk.run(desk.set_status(order_id=order)) for order in ("ORD-1", "ORD-2")]
    undos = [undo(action_id=each.pk, user=desk.requester, channel="api") for each in done]
    desk.run(undos[0])
    Action.objects.update(edit_reason="", undo_status="")
    last.comments.all().delete()
    second.comments.filter(text="Why?").delete()

    migration = import_module("approvals.migrations.0009_reviewers_edits_and_undo")
    with connection.cursor() as cursor:
        for statement in migration.Migration.operations[-1].sql:
            cursor.execute(statement)
    assert [each.reason for each in desk.view(last).edits] == ["Half, “at most”", ""]
    assert [each.text for each in last.comments.all()] == ["Why?", "It broke"]
    assert [desk.view(each).status for each in done] == ["Undone", "Being undone"]
