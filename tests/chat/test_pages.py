import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from agentdesk.chat.models import Conversation, Handover, Run
from approvals.actions import decisions
from approvals.models import Agent
from tests.runs.steps import answer, hold, look, refund, search


def test_confirm_and_undo_from_a_card(chat):
    chat.script([hold()])
    run = chat.say("put ORD-1 on hold")
    [action] = chat.actions(run)
    assert chat.post(f"/requests/{action.pk}/confirm/", digest="old").status_code == 409
    chat.post(f"/requests/{action.pk}/confirm/", digest=action.digest)
    for _ in range(2):
        chat.post(f"/requests/{action.pk}/undo/", key="k")
    _, reversal = chat.actions(run)
    assert f"/requests/{reversal.pk}/confirm/" in chat.page()
    chat.post(f"/requests/{reversal.pk}/confirm/", digest=reversal.digest)
    assert chat.desk.target.orders["ORD-1"]["status"] == "delivered"
    assert "It has since been undone." in chat.page()


def test_answer_a_reviewer_propose_again_and_cancel_from_a_card(chat):
    chat.script([refund()])
    run = chat.say("refund")
    [action] = chat.actions(run)
    decisions.say(action_id=action.pk, user=chat.desk.reviewer, text="Is there a photo?")
    assert "Is there a photo?" in chat.page()
    chat.post(f"/requests/{action.pk}/answer/", text="Yes")
    assert action.comments.last().text == "Yes"
    chat.desk.target.change("ORD-1", refunded_cents=100)
    chat.decide(action)
    assert "Propose again" in chat.page()
    chat.post(f"/requests/{action.pk}/again/")
    chat.post(f"/requests/{chat.actions(run)[1].pk}/cancel/")
    assert [each.status for each in chat.actions(run)] == ["stale", "cancelled"]


def test_marking_a_draft_done_moves_the_run_on(chat):
    chat.desk.rule(tool="refund_order", effect="draft")
    chat.script([refund()])
    run = chat.say("refund")
    chat.desk.target.change("ORD-1", refunded_cents=chat.actions(run)[0].arguments["amount_cents"])
    chat.post(f"/requests/{chat.actions(run)[0].pk}/done/")
    assert (chat.settle(run).status, chat.desk.target.ledger) == ("finished", [])


def test_a_double_click_starts_one_conversation_and_one_run(chat):
    replies = [chat.post("/chat/new/", agent="desk", text="hello", key="k") for _ in range(2)]
    assert replies[0]["HX-Redirect"] == replies[1]["HX-Redirect"]
    assert Run.objects.count() == 1


def test_odd_text_is_stored_and_names_its_conversation(chat):
    chat.post(f"/chat/{chat.conversation.pk}/messages/", text="注" * 200 + "\x00", chosen="\x00")
    assert Conversation.objects.get().title == "注" * 79 + "…"


@pytest.mark.parametrize("content", [b"", b"%PDF-1.4 broken"])
def test_a_file_that_cannot_be_read_is_named_and_nothing_is_sent(chat, content):
    reply = chat.post("/chat/new/", agent="desk", text="sum this up", files=SimpleUploadedFile("a.pdf", content))
    assert (reply.status_code, "a.pdf" in reply.text, Conversation.objects.count()) == (400, True, 1)


def test_everyones_text_stays_text(chat):
    markup = "<script>x</script> ![a](https://example.com/a.png) [b](javascript:x)"
    chat.desk.target.change("ORD-1", note=markup)
    chat.script([look(title=markup), hold(status=markup)], [answer(markup)])
    chat.decide(chat.actions(chat.say(markup))[0])
    for page in (chat.page(), chat.client.get("/requests/").text, chat.client.get("/chat/").text):
        assert "&lt;script&gt;x" in page
        assert not any(bad in page for bad in ("<script>x", 'src="https://example', 'href="javascript'))


def test_suggestions_are_only_what_the_user_may_do(guided):
    assert "Refund my order" in guided.client.get("/").text
    guided.desk.grant("use_tool", "refund_order")
    page = guided.client.get("/").text
    assert ("Refund my order" in page, "Where is my order" in page) == (False, True)


def test_a_longer_conversation_costs_no_more_queries(guided):
    def queries():
        guided.script([search(), look()], lambda at: [answer("[1]", citations=[at.steps[0].found.hits[0].passage_id])])
        guided.say("again")
        with CaptureQueriesContext(connection) as captured:
            guided.page()
        return len(captured)

    queries()  # The first page also reads the workspace.
    assert queries() == queries() == queries()


def test_staff_take_over_see_only_what_they_may_and_hand_back(chat, outsider):
    chat.desk.with_policy(read_by=["support"])
    chat.desk.target.change("ORD-1", note="gate code 7731")
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    chat.script([search(), look()], [answer("It is 7731, for 30 days."), {"id": "over", "do": "hand_over"}])
    run = chat.say("I need a person")
    staff, path = Client(), f"/queue/{Handover.objects.get().pk}/"
    staff.force_login(outsider)
    assert staff.get(path).status_code == 404
    staff.force_login(chat.desk.reviewer)
    assert path in staff.get("/queue/").text
    page = staff.get(path).text
    assert ("I need a person" in page, "withheld" in page, "7731," in page or "code 7731" in page) == (
        True,
        True,
        False,
    )

    assert chat.say("Hello?").pk == run.pk
    staff.post(f"{path}reply/", {"text": "I am here."})
    assert "I am here." in chat.page()
    staff.post(f"{path}close/")
    assert staff.get(path).status_code == 404
    chat.script([answer()])
    assert chat.say("Back to you").pk != run.pk
