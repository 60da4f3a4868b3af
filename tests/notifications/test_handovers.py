from django.contrib.auth.models import Group

from agentdesk.chat import handover
from agentdesk.chat.models import Handover
from agentdesk.notifications.models import Notification
from approvals.models import Agent
from tests.approvals.console.pages import signed_in
from tests.chat.conftest import chat  # noqa: F401
from tests.notifications.test_audience import BOTH, told


def hand_over(chat):  # noqa: F811
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    chat.script([{"id": "over", "do": "hand_over", "reason": "my private trouble"}])
    chat.say("I need a person for my private trouble")
    return Handover.objects.get()


def test_staff_hear_of_a_hand_over_and_its_owner_of_the_first_reply(chat, deliver):  # noqa: F811
    handed = hand_over(chat)
    assert told(deliver) == {"waiting": BOTH}

    for key in "12":
        handover.reply(handover=handed, user=chat.desk.reviewer, text="I am here.", key=key)
    assert told(deliver) == {"question": ["requester"]}


def test_it_holds_none_of_the_conversation_and_ends_with_the_membership(chat, deliver, listen, receiver, admin_user):  # noqa: F811
    for name in ("finance", "support"):
        listen("webhook", admin_user, shared=True, group=Group.objects.get(name=name))
    hand_over(chat)
    deliver()
    assert [request.json["data"]["title"] for request in receiver.received] == ["A conversation waits for a person"]

    staff = signed_in(chat.desk.reviewer)
    feed = staff.get("/notifications/").text
    assert ("is in the staff queue" in feed, "private trouble" in feed) == (True, False)
    link = f"/notifications/{Notification.objects.get(user=chat.desk.reviewer).pk}/"
    assert staff.get(link).url == "/queue/"
    chat.desk.reviewer.groups.clear()
    assert staff.get(link).status_code == 404
