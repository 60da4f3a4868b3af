"""A playbook and its record: pickers, the names of its runs, and an earlier run that was left unfinished."""

import pytest
from django.db.models.functions import Now

from agentdesk.chat import conversations
from agentdesk.chat.models import Playbook, Run
from agentdesk.chat.offers import Offer
from agentdesk.core.models import User
from agentdesk.runs import control
from agentdesk.runs.playbooks import starting
from approvals.actions import deadlines
from approvals.models import Action
from tests.chat.test_wording import visible
from tests.runs.test_playbooks import LOOK, refund, save, start, status  # noqa: F401
from tests.support.desk import groups
from tests.support.target import refusal

FRESH = {"id": "fresh", "do": "require", "that": "steps.order.status == 'delivered'", "message": "It is on hold."}
ORDERS = {"order_id": {"items": "['ORD-1', 'ORD-2']", "value": "item"}}
STRING = {"type": "string"}


def page_of(chat, run):
    return visible(chat.client.get(run.conversation.get_absolute_url()).text.partition("<main")[2])


def open_form(chat, user=None, **filled):
    chat.client.force_login(user or chat.user)
    chat.post("/playbooks/tidy_up/offer/")
    step = Run.objects.last().steps.get()
    chat.post(f"/runs/{step.run_id}/forms/{step.pk}/preview/", **{f"f{step.pk}-{k}": v for k, v in filled.items()})
    return step


def call(tool, name="call", **arguments):
    return {"id": name, "do": "call", "tool": tool, "arguments": arguments}


@pytest.mark.parametrize(
    ("tool", "inputs", "steps"),
    [
        ("get_order", {"order": STRING}, [call("get_order", order_id=" inputs['order'] ")]),
        ("refund_order", {"order": STRING}, [LOOK, refund()]),
        ("get_order", {"order": STRING, "other": STRING}, [LOOK, call("get_order", order_id="inputs.other")]),
        (
            "get_order",
            {"orders": {"type": "array", "items": STRING}},
            [{**call("get_order", order_id="item"), "for_each": "inputs.orders"}],
        ),
    ],
)
def test_an_input_has_the_picker_of_any_tool_that_takes_its_record(chat, tool, inputs, steps):
    chat.desk.define(tool, options=ORDERS)
    save(*steps, inputs={"type": "object", "properties": inputs})
    pickers = Offer(open_form(chat)).pickers
    assert {name: [each.value for each in picker.options] for name, picker in pickers.items()} == {
        name: ["ORD-1", "ORD-2"] for name in inputs
    }
    assert [picker.multiple for picker in pickers.values()] == ["orders" in inputs] * len(inputs)


def test_a_list_waits_for_another_input_and_never_for_a_step(chat):
    chat.desk.define("set_status", options={"status": {"items": "[state.order.status]", "value": "item"}})
    inputs = {"type": "object", "properties": {"order": STRING, "to": STRING}}
    save(call("set_status", order_id="inputs.order", status="inputs.to"), inputs=inputs)
    offer = Offer(step := open_form(chat))
    assert offer.pickers["to"].waiting_for == ("order",)
    filled = {f"f{step.pk}-order": "ORD-1"}
    assert "delivered" in chat.post(f"/runs/{step.run_id}/forms/{step.pk}/preview/", **filled).text
    which = {"id": "which", "do": "compute", "value": "'ORD-1'"}
    save(which, call("set_status", order_id="steps.which", status="inputs.to"), inputs=inputs)
    assert Offer(open_form(chat)).pickers == {}


def test_its_form_lists_its_steps(chat, start):  # noqa: F811
    save({**LOOK, "title": "Look it up"}, status("hold", "a", title="Hold it", when="true"), refund(title="Pay back"))
    step = open_form(chat)
    form = visible(chat.client.get(f"/runs/{step.run_id}/forms/{step.pk}/").text)
    assert (
        "Look it up Hold it Only if needed Makes a change Pay back Makes a change May need a review Cannot be" in form
    )
    chat.desk.rule("some holds", tool="set_status", when="args.status == 'b'", effect="review")
    assert [each.may_need_review for each in Offer(step).steps] == [False, True, True]
    assert "3 steps 2 make a change May need a review" in visible(chat.client.get("/playbooks/").text)


@pytest.mark.parametrize("steps", [[LOOK], [status("hold", "a")]])
def test_a_run_is_named_after_its_record_for_as_long_as_that_may_be_read(chat, start, api, steps):  # noqa: F811
    chat.desk.target.change("ORD-1", name="Sample Bakery")
    save(*steps)
    named, unnamed = start(), start(order="ORD-2")

    def found():
        return chat.client.get("/chat/?q=bakery").text.partition("<main")[2]

    def everywhere():
        paths = (named.conversation.get_absolute_url(), "/playbooks/", "/chat/")
        return [*(chat.client.get(path).text for path in paths), api(chat.user).get("/api/v1/conversations/").text]

    assert all("Tidy up: Sample Bakery" in text and "Tidy up: ORD-2" in text for text in everywhere())
    assert "Tidy up: ORD-2" in page_of(chat, unnamed)
    assert str(named.conversation_id) in found()
    chat.desk.grant("use_tool", "get_order")
    assert not any("Bakery" in text for text in everywhere())
    assert str(named.conversation_id) not in found()


def test_a_name_that_the_person_gave_stays_and_a_secret_is_in_none(chat, start):  # noqa: F811
    chat.desk.target.change("ORD-1", name="Sample Bakery")
    save(LOOK, inputs={"type": "object", "properties": {"order": STRING, "key_id": {**STRING, "writeOnly": True}}})
    run = start(order="ORD-1", key_id="hunter2")
    assert run.conversation.title == "Tidy up: ORD-1"
    conversations.rename(conversation=run.conversation, title="Mine")
    assert "Bakery" not in chat.client.get("/chat/").text


def by_stop(chat, run):
    control.stop(run=run)


def by_rejection(chat, run):
    chat.decide(chat.actions(run)[-1], verdict="reject")


def by_failure(chat, run):
    chat.desk.target.write_faults.append(refusal(422))
    chat.decide(chat.actions(run)[-1])


def by_expiry(chat, run):
    Action.objects.filter(status__startswith="awaiting").update(expires_at=Now())
    deadlines.sweep()


def halfway(chat, start, stop=by_stop):  # noqa: F811
    """It has put ORD-1 on hold, and has ended with that still standing."""
    chat.desk.rule("releases are confirmed", tool="set_status", when="args.status == 'delivered'", effect="confirm")
    save(LOOK, FRESH, status("hold", "held", after="fresh"), refund(after="hold"))
    run = start()
    stop(chat, run)
    if chat.settle(run).is_unfinished:  # Nobody confirms the rollback.
        assert "Your earlier run is still under way" in page_of(chat, start())
        by_expiry(chat, run)
    assert (chat.settle(run).is_unfinished, chat.desk.target.orders["ORD-1"]["status"]) == (False, "held")
    return run


@pytest.mark.parametrize("stop", [by_stop, by_rejection, by_failure, by_expiry])
def test_the_form_and_the_refusal_offer_the_undo_that_clears_the_way(chat, start, stop):  # noqa: F811
    first = halfway(chat, start, stop)
    held, refused, form = chat.actions(first)[0], start(), open_form(chat, order="ORD-1").run
    assert (refused.status, start.read(refused)["undo_first"]) == ("failed", [str(held.pk)])
    for run in (refused, form):
        html = chat.client.get(run.conversation.get_absolute_url()).text
        assert "Your earlier run was not finished" in visible(html)
        assert f"/requests/{held.pk}/undo/" in html and f"#plan-{first.pk}" in html
    assert "earlier run" not in page_of(chat, open_form(chat, order="ORD-2").run)

    chat.post(f"/requests/{held.pk}/undo/", key="once")
    undo = held.undos.get(status="awaiting_confirmation")
    assert f"/requests/{undo.pk}/confirm/" in chat.client.get(refused.conversation.get_absolute_url()).text
    chat.post(f"/requests/{undo.pk}/confirm/", digest=undo.digest)
    assert "has been undone. You can start this again" in page_of(chat, refused)
    assert "Not undone" not in page_of(chat, first)
    assert "earlier run" not in page_of(chat, open_form(chat, order="ORD-1").run)

    chat.post(f"/runs/{refused.pk}/again/", key="again")
    step = Run.objects.last().steps.get()
    assert Offer(step).arguments == {"order": "ORD-1"}
    chat.submit(f"/runs/{step.run_id}/forms/{step.pk}/", **{f"f{step.pk}-order": "ORD-1"})
    assert chat.decide(chat.actions(Run.objects.last())[-1]).status == "finished"


def test_a_refusal_finds_it_under_another_playbook_or_with_its_conversation_deleted(chat, start):  # noqa: F811
    first = halfway(chat, start)
    held = str(chat.actions(first)[0].pk)
    save(LOOK, FRESH, name="other")
    other = Playbook.objects.get(name="other")
    refused = chat.settle(starting.start(playbook=other, user=chat.user, inputs={"order": "ORD-1"}, origins={}))
    assert start.read(refused)["undo_first"] == [held]
    conversations.delete(conversation=first.conversation, actor=chat.user)
    assert start.read(start())["undo_first"] == [held]


def test_once_it_has_gone_through_the_earlier_run_is_in_nobodys_way(chat, start):  # noqa: F811
    halfway(chat, start)
    chat.desk.target.change("ORD-1", status="delivered")
    chat.decide(chat.actions(start())[-1])
    assert "earlier run" not in page_of(chat, open_form(chat, order="ORD-1").run)


def test_what_cannot_be_undone_says_so(chat, start):  # noqa: F811
    first = halfway(chat, start)
    chat.desk.define("set_status", undo=None)
    html = chat.client.get(start().conversation.get_absolute_url()).text
    assert "It cannot be undone here, so ask a member of staff" in visible(html)
    assert "Undo it first" not in html and f"{chat.actions(first)[0].pk}/undo/" not in html


def test_someone_elses_run_shows_only_as_far_as_their_actions_do(chat, start):  # noqa: F811
    first = halfway(chat, start)
    held, colleague = chat.actions(first)[0], User.objects.create(username="colleague")
    colleague.groups.add(*groups("support"))

    def seen():
        return chat.client.get(open_form(chat, colleague, order="ORD-1").run.conversation.get_absolute_url()).text

    html = seen()
    assert "Someone else has begun this and not finished it" in html
    assert not any(str(secret) in html for secret in (held.pk, first.pk, first.conversation_id, "Set status"))
    assert "requester" not in visible(html).lower()

    colleague.groups.add(*groups("finance"))
    html = seen()
    assert "An earlier run by" in html and f"/requests/{held.pk}/undo/" in html
    assert str(first.conversation_id) not in html


def test_nothing_is_told_of_a_record_that_they_may_not_read(chat, start):  # noqa: F811
    save(status("hold", "held"), {"id": "sure", "do": "ask", "question": "Sure?", "after": "hold"})
    control.stop(run=start())
    colleague = User.objects.create(username="colleague")
    colleague.groups.add(*groups("support"))
    assert "Someone else" in page_of(chat, open_form(chat, colleague, order="ORD-1").run)
    chat.desk.grant("use_tool", "get_order")
    assert "Someone else" not in page_of(chat, open_form(chat, colleague, order="ORD-1").run)
