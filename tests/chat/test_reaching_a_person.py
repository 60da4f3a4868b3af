import pytest

from agentdesk.chat.models import Conversation, Handover, Step
from agentdesk.core.models import User
from approvals.models import Agent
from tests.approvals.console.pages import signed_in


@pytest.fixture
def staffed(chat):
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    return chat


def ask(chat):
    return chat.post(f"/chat/{chat.conversation.pk}/person/")


@pytest.mark.parametrize("groups", [[], ["support"], ["finance"]])
def test_there_is_no_button_where_nobody_else_could_answer(chat, groups):
    Agent.objects.update(options={"hand_over_to": groups})
    User.objects.filter(groups__name="finance").update(is_active=False)
    assert "Talk to a person" not in chat.page() + chat.client.get("/").text
    assert (ask(chat).status_code, chat.post("/chat/new/person/", agent="desk").status_code) == (409, 409)
    assert (Conversation.objects.count(), Handover.objects.count()) == (1, 0)


def test_asking_twice_hands_over_once_and_works_again_afterwards(staffed):
    staffed.client.post(f"/chat/{staffed.conversation.pk}/person/")
    ask(staffed)
    ask(staffed)
    assert (staffed.conversation.messages.count(), Handover.objects.get().groups) == (1, ["finance"])
    staffed.post(f"/chat/{staffed.conversation.pk}/take-back/")
    ask(staffed)
    assert Handover.objects.filter(closed_at=None).count() == 1


def test_a_new_chat_can_start_with_a_person(staffed):
    reply = staffed.post("/chat/new/person/", agent="desk", key="k")
    assert reply["HX-Redirect"] == Handover.objects.get().conversation.get_absolute_url()


def test_asking_for_a_person_is_no_answer_to_a_waiting_question(staffed, monkeypatch):
    with monkeypatch.context() as staffed.monkeypatch:
        staffed.script([{"id": "which", "do": "ask", "question": "Which order?", "verbatim": True}])
        staffed.say("refund it")
    ask(staffed)
    assert (Step.objects.get(kind="ask").status, Handover.objects.count()) == ("waiting", 1)


def test_a_conversation_that_is_gone_leaves_its_list_in_its_place(staffed):
    ask(staffed)
    staff, path = signed_in(staffed.desk.reviewer), f"/queue/{Handover.objects.get().pk}/"
    staffed.post(f"/chat/{staffed.conversation.pk}/delete/")
    for reply in (staff.get(path), staff.post(f"{path}close/")):
        assert "<h1>Staff queue</h1>" in reply.text
    assert "<h1>Conversations</h1>" in staffed.page()
